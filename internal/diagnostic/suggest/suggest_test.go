package suggest

import (
	"strings"
	"testing"
)

func TestClosest(t *testing.T) {
	known := []string{"qa", "design-review", "Weather", "天气"}
	for name, expected := range map[string]string{
		"desing-review": "design-review", "review": "design-review", "WETHER": "Weather", "qaa": "qa", "天汽": "天气",
		"": "", "go": "", "表格": "", "invoice": "", strings.Repeat("weather", 1000): "",
	} {
		if actual := Closest(name, known); actual != expected {
			t.Errorf("%.20q: got %q, expected %q", name, actual, expected)
		}
	}
}
