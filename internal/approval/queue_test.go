package approval

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func joinNames(items []Item) string {
	var names []string
	for _, item := range items {
		names = append(names, item.Name)
	}
	return strings.Join(names, ",")
}

func TestGroupPending(t *testing.T) {
	for _, test := range []struct {
		pending  []Item
		expected []string
	}{
		{nil, nil},
		{[]Item{{Name: "a", IsDangerous: true}, {Name: "b", IsDangerous: true}}, []string{"a", "b"}},
		{[]Item{{Name: "a", IsDangerous: true}, {Name: "b"}, {Name: "c"}}, []string{"b,c", "a"}},
	} {
		var actual []string
		for _, group := range (&Queue{Pending: test.pending}).GroupPending() {
			actual = append(actual, joinNames(group))
		}
		testutil.AssertEqual(t, actual, test.expected)
	}
}

func TestMatchDigests(t *testing.T) {
	for _, test := range []struct {
		name          string
		request       Request
		expected      string
		expectedError string
	}{
		{"every named item matches", Request{Digests: []string{"aa", "bb"}}, "a,b", ""},
		{"a named item has another digest", Request{Digests: []string{"aa"}}, "", "b does not have that digest"},
		{"all selects a subset", Request{All: true, Digests: []string{"bb"}}, "b", ""},
		{"a server selects a subset", Request{Server: "s", Digests: []string{"aa"}}, "a", ""},
		{"a trusted item is no error", Request{All: true, Digests: []string{"cc"}}, "", ""},
		{"unknown digest", Request{All: true, Digests: []string{"aa", "dd"}}, "", "nothing here has the digest dd"},
	} {
		t.Run(test.name, func(t *testing.T) {
			queue := Queue{
				Request: test.request,
				Pending: []Item{{Name: "a", Digest: "aa11"}, {Name: "b", Digest: "bb22"}},
				Trusted: []Item{{Name: "c", Digest: "cc33"}},
			}
			actual, err := queue.MatchDigests()
			testutil.AssertEqual(t, joinNames(actual), test.expected)
			if test.expectedError == "" {
				testutil.Check(t, err)
			} else {
				testutil.AssertContains(t, fmt.Sprint(err), test.expectedError)
			}
		})
	}
}
