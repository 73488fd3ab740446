package strutil

import "testing"

func TestIsInList(t *testing.T) {
	for word, expected := range map[string]bool{
		"bash": true, "sh": true, "zsh": true, "": false, "ash": false, "bas": false, "bash sh": false,
	} {
		if actual := IsInList(word, "bash sh zsh"); actual != expected {
			t.Errorf("IsInList(%q) = %t, expected %t", word, actual, expected)
		}
	}
}
