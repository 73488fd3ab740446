package termtext

import "testing"

func TestLine_EscapesInvisibleCharacters(t *testing.T) {
	for input, expected := range map[string]string{
		"plain 中文 é":         "plain 中文 é",
		"\x1b[2Jgone":        `\x1b[2Jgone`,
		"a\u202eb\U000e0041": `a\u202eb\U000e0041`,
		"two\n lines\x9b":    `two lines\ufffd`,
	} {
		if actual := Line(input); actual != expected {
			t.Errorf("Line(%q) = %q, expected %q", input, actual, expected)
		}
	}
	if actual := Clip("one two three", 9); actual != "one two…" {
		t.Errorf("Clip = %q", actual)
	}
}

func TestQuoteArgument(t *testing.T) {
	for name, expected := range map[string]string{"plugin:pdf-2": "plugin:pdf-2", "表格": "表格", "": "''",
		"a; $(b)\nc": "'a; $(b) c'", "it's": `'it'\''s'`} {
		if actual := QuoteArgument(name); actual != expected {
			t.Errorf("%q: got %s, expected %s", name, actual, expected)
		}
	}
}
