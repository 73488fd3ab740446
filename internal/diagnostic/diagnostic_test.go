package diagnostic

import "testing"

func TestError(t *testing.T) {
	for expected, d := range map[string]Diagnostic{
		"a.yaml:3: invalid": {File: "a.yaml", Line: 3, Message: "invalid"},
		"a.yaml: invalid":   {File: "a.yaml", Message: "invalid"},
		"line 3: invalid":   {Line: 3, Message: "invalid"},
	} {
		if actual := d.Error(); actual != expected {
			t.Errorf("Error() = %q, expected %q", actual, expected)
		}
	}
}
