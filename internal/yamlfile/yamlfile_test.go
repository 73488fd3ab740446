package yamlfile

import (
	"strings"
	"testing"
)

func TestDecode_AliasLimit(t *testing.T) {
	decode := func(aliases int) (lists []Strings, err error) {
		text := "- &long [" + strings.Repeat("a-skill, ", 5000) + "]\n" + strings.Repeat("- *long\n", aliases)
		_, err = Decode("lists.yaml", text, 1, &lists)
		return lists, err
	}
	if lists, err := decode(20); err != nil || len(lists[20]) != 5000 {
		t.Errorf("20 aliases: %v", err)
	}
	if _, err := decode(3000); err == nil || !strings.HasPrefix(err.Error(), "lists.yaml:106: aliasing adds more") {
		t.Errorf("3000 aliases: %v", err)
	}
}

func TestParse_KeyLimit(t *testing.T) {
	if _, err := Parse("keys.yaml", strings.Repeat("a:\n", maxKeys)); err != nil {
		t.Error(err)
	}
	if _, err := Parse("keys.yaml", strings.Repeat("a:\n", maxKeys+1)); err == nil ||
		!strings.HasPrefix(err.Error(), "keys.yaml:1: more than the limit") {
		t.Errorf("got %v", err)
	}
}
