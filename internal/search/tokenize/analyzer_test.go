package tokenize

import (
	"strings"
	"testing"
)

func joinStems(text string) string {
	var all []string
	for _, word := range Split(text) {
		all = append(all, word.Stem)
	}
	return strings.Join(all, " ")
}

func TestSplit(t *testing.T) {
	for text, expected := range map[string]string{
		"Reviewing contracts":       "review contract",
		"kebab-case and snake_case": "kebab case and snake case",
		"parseHTTPRequest":          "parsehttprequest pars http request",
		"report.xlsx, PDFs, APIs":   "report xlsx pdf api",
		"C++ or C#":                 "c++ or c#",
		"don’t, user's":             "not user",
		"Café, cafe\u0301, ＣＡＦＥ":    "cafe cafe cafe",
		"Создай задачи":             "созда задач",
		"茶叶种类PDF":                   "茶 茶叶 叶 叶种 种 种类 类 pdf",
		"id 1234567890 ✔️":          "id",
	} {
		if actual := joinStems(text); actual != expected {
			t.Errorf("%q gives %q, expected %q", text, actual, expected)
		}
	}
}

func FuzzAnalyzer_CacheIsTransparent(f *testing.F) {
	f.Add("camelCase don't 茶叶 \xff", "Camel CASE й")
	f.Fuzz(func(t *testing.T, earlier, text string) {
		var analyzer Analyzer
		analyzer.Append(nil, earlier)
		ids, fresh := analyzer.Append(nil, text), Split(text)
		if len(ids) != len(fresh) {
			t.Fatalf("%d terms, expected %d", len(ids), len(fresh))
		}
		for i, id := range ids {
			if actual := analyzer.Words[id]; actual.Term != fresh[i].Term || actual.Kind != fresh[i].Kind {
				t.Fatalf("term %d is %v, expected %v", i, actual, fresh[i])
			}
		}
	})
}
