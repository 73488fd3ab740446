package host

import (
	"slices"
	"strings"
	"testing"
)

func TestComputeCollationKey_MatchesJavaScript(t *testing.T) {
	expected := []string{
		"_a",
		"-a",
		".a",
		"10",
		"9",
		"a",
		"A",
		"a b",
		"a_b",
		"a-b",
		"a:b",
		"a/b",
		"a1",
		"ab",
		"e",
		"é",
		"ea",
		"Z",
		"会",
	}
	actual := slices.Sorted(slices.Values(expected))
	slices.SortFunc(
		actual,
		func(a, b string) int { return strings.Compare(ComputeCollationKey(a), ComputeCollationKey(b)) },
	)
	if !slices.Equal(actual, expected) {
		t.Errorf("actual %q", actual)
	}
}

func TestCompareVersions_NumericOrder(t *testing.T) {
	versions := []string{"", "1.9.0", "1.10.0-beta", "1.10.0", "2026.5.22", "2026.6", "2026.10.1"}
	for i, earlier := range versions[1 : len(versions)-1] {
		if later := versions[i+2]; CompareVersions(earlier, later) >= 0 || CompareVersions(later, versions[0]) <= 0 {
			t.Errorf("%s is not before %s", earlier, later)
		}
	}
}
