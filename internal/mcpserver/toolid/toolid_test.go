package toolid

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestFormatID(t *testing.T) {
	for _, c := range [][2]string{
		{FormatToolID("github", "create_issue"), "github__create_issue"},
		{FormatToolID("skill", "x"), "skill-server__x"},
		{
			FormatToolID("my server", "a.b"), "my-server-" + ComputeNameDigest("my server") + "__a-b-" +
				ComputeNameDigest("a.b"),
		},
		{FormatSkillID("pdf"), "skill__pdf"},
		{FormatSkillID("docs:pdf"), "skill__docs-pdf-" + ComputeNameDigest("docs:pdf")},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, expected %s", c[0], c[1])
		}
	}
}

func TestFormatID_ValidAndUnique(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "b", "_", "__", "-", ".", " ", "é", "skill", "-server", strings.Repeat("long", 8)}
	name := func() (s string) {
		for range random.IntN(4) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	isLegal := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	origins := map[string]string{}
	for range 50_000 {
		server := name()
		tool := name()
		for id, origin := range map[string]string{
			FormatToolID(server, tool): server + "|" + tool, FormatSkillID(tool): tool,
		} {
			if earlier, taken := origins[id]; taken && earlier != origin || !isLegal.MatchString(id) {
				t.Fatalf("%q names %q and %q", id, origin, earlier)
			}
			origins[id] = origin
		}
		if id := FormatToolID(server, tool); strings.HasPrefix(id, SkillPrefix) {
			t.Fatalf("tool %q looks like a skill", id)
		}
	}
}
