package ngram

import (
	"slices"
	"testing"
)

// The index cache stores hashes, so the expected values change only with the index version.
func TestHashes(t *testing.T) {
	for _, test := range []struct {
		text     string
		width    int
		expected []Hash
	}{
		{"", 4, nil},
		{"ab", 4, []Hash{38488}},
		{"abcd", 3, []Hash{34842, 55164}},
		{"abcde", 4, []Hash{59516, 59615}},
	} {
		actual := slices.Collect(Hashes(test.text, test.width))
		if !slices.Equal(actual, test.expected) {
			t.Errorf("Hashes(%q, %d) = %v, expected %v", test.text, test.width, actual, test.expected)
		}
	}
}

func TestSet_RejectsAbsentText(t *testing.T) {
	var set LargeSet
	set.AddText("merge two files", 3)
	if set.HasText("merge three", 3) || set.Has(HashTrigram("pdf")) {
		t.Error("the set contains a trigram that was not added")
	}
}

// FuzzSet checks that no substring is a false negative.
func FuzzSet(f *testing.F) {
	f.Add("merge ", "two \xff合同", " files")
	f.Fuzz(func(t *testing.T, prefix, substring, suffix string) {
		var set SmallSet
		for width := 1; width <= MaxWidth; width++ {
			set.AddText(prefix+substring+suffix, width)
		}
		if !set.HasText(substring, MaxWidth) {
			t.Errorf("HasText(%q) = false", substring)
		}
		if len(substring) >= 3 && !set.Has(HashTrigram(substring)) {
			t.Errorf("the first trigram of %q is missing", substring)
		}
	})
}
