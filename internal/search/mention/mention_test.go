package mention

import (
	"slices"
	"strings"
	"testing"
)

func isSkill(name string) bool {
	return slices.Contains([]string{"qa", "pdf", "usr", "path", "health", "design-review", "docs:lint"},
		strings.ToLower(name))
}

func TestFind(t *testing.T) {
	for request, expected := range map[string]string{
		"/qa":                                      "qa",
		"/QA the checkout":                         "QA",
		"now run /qa, then /design-review.":        "qa design-review",
		"can you /qa this page":                    "qa",
		"check it with $qa":                        "qa",
		"/docs:lint":                               "docs:lint",
		"Use the pdf skill":                        "pdf",
		"use the `pdf` skill.":                     "pdf",
		"use the design review skill":              "design-review",
		"use skill pdf":                            "pdf",
		"please use design-review here":            "design-review",
		"请使用pdf技能合并文件":                             "pdf",
		"don't use the pdf skill":                  "!pdf",
		"do not ever use /qa":                      "!qa",
		"I don’t want you to use the pdf skill":    "!pdf",
		"do it without the pdf skill":              "!pdf",
		"use /qa instead of /design-review":        "qa !design-review",
		"不要用pdf技能":                                 "!pdf",
		"no, use the pdf skill":                    "pdf",
		"look in /usr/bin":                         "",
		"what is under /usr":                       "",
		"GET /health returns 500":                  "",
		"add a /health endpoint":                   "",
		"echo $PATH and $path":                     "",
		"SELECT * FROM t WHERE a = $qa AND b = $1": "",
		"where id = 1 and $qa <> 0":                "",
		"insert into t values ($id, $qa)":          "",
		"why did you load the pdf skill?":          "",
		"you keep using the pdf skill":             "",
		"why didn't you use the pdf skill":         "pdf",
		"why is $qa empty here":                    "",
		"/qa keeps failing":                        "",
		"$qa the checkout":                         "qa",
		"fix a typo in the pdf skill":              "",
		"see https://example.invalid/qa for it":    "",
		"this fails:\n```\n/qa\nuse $pdf\n```\n":   "",
	} {
		var actual []string
		for _, m := range Find(request, isSkill) {
			if m.Declined {
				m.Name = "!" + m.Name
			}
			actual = append(actual, m.Name)
		}
		if strings.Join(actual, " ") != expected {
			t.Errorf("%q mentions %q, expected %q", request, actual, expected)
		}
	}
}

func TestSplitSubqueries(t *testing.T) {
	for request, expected := range map[string]int{
		"review the contract and draft an email":          2,
		"merge the sheets, then chart them by month":      2,
		"1. audit the design\n2. test the checkout flow":  2,
		"check the terms and conditions of this purchase": 0,
		"do it and then stop":                             0,
	} {
		if actual := SplitSubqueries(request); len(actual) != expected {
			t.Errorf("%q has parts %q, expected %d", request, actual, expected)
		}
	}
}

func FuzzFind_ReturnsOnlySkills(f *testing.F) {
	f.Add("don't use the `pdf` skill; /qa, then $ 技能")
	f.Fuzz(func(t *testing.T, request string) {
		SplitSubqueries(request)
		CutRefusals(RemoveVariables(request))
		FindDiscussed(request, isSkill)
		for _, m := range Find(request, isSkill) {
			if !isSkill(m.Name) {
				t.Fatalf("%q is no skill", m.Name)
			}
		}
	})
}

func TestIsGreeting(t *testing.T) {
	for request, expected := range map[string]bool{
		"Hi there!": true, "ok, thanks a lot": true, "thanks, that is all": true, "你好！": true, "👍": true,
		"hi, merge these": false, "hello world in C": false,
	} {
		if IsGreeting(request) != expected {
			t.Errorf("%q: expected %v", request, expected)
		}
	}
}

func TestFind_ManyFillerWords(t *testing.T) {
	if actual := Find(strings.Repeat("the skill ", 20_000)+"use $qa", isSkill); len(actual) != 1 {
		t.Errorf("got %v", actual)
	}
}
