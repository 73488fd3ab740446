package rank

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/skill"
)

type testLibrary struct {
	names, texts []string
	library      *index.Library
}

func newTestLibrary(names, texts []string) *testLibrary {
	analyzer := index.NewAnalyzer(model.Shipped())
	var docs []*index.Doc
	for i, text := range texts {
		docs = append(docs, analyzer.Analyze(skill.Parse(names[i], text)))
	}
	segment := index.Read(mmapfile.NewInMemory(func(w *mmapfile.Writer) { index.Write(w, docs) }))
	return &testLibrary{names, texts, index.NewLibrary([]*index.Segment{segment},
		slices.Repeat([]bool{true}, len(docs)))}
}

func loadExamples(t testing.TB) *testLibrary {
	paths, _ := filepath.Glob("../../../examples/skills/*/SKILL.md")
	var names, texts []string
	for _, path := range paths {
		names = append(names, filepath.Base(filepath.Dir(path)))
		texts = append(texts, readFile(t, path))
	}
	return newTestLibrary(names, texts)
}

func readFile(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func (s *testLibrary) findBest(request string) (name string, probability float64) {
	search := NewSearch(s.library, model.Shipped(), request)
	defer search.Close()
	compareLogits := func(a, b Candidate) int { return int(math.Copysign(1, a.Logit-b.Logit)) }
	best := slices.MaxFunc(search.Rank(Scope{}).Candidates, compareLogits)
	return s.names[best.ID], Probability(best.Logit)
}

func TestSubjectNetwork_InputCount(t *testing.T) {
	if actual := model.Shipped().Subject.InputCount(); actual != FeatureCount {
		t.Fatalf("the network takes %d features, and there are %d: run train/ again", actual, FeatureCount)
	}
}

func TestRank_NoTermOverlap(t *testing.T) {
	s := loadExamples(t)
	correctCount := 0
	all := 0
	for line := range strings.Lines(readFile(t, "../../../train/requests/examples-indirect.txt")) {
		name, requests, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if strings.HasPrefix(line, "#") {
			continue
		}
		matchedBits := tokenize.Split(s.texts[slices.Index(s.names, name)])
		for request := range strings.SplitSeq(requests, " | ") {
			for _, word := range tokenize.Split(request) {
				if word.Kind != tokenize.Stop &&
					slices.ContainsFunc(matchedBits,
						func(other tokenize.Word) bool { return other.Term == word.Term }) {
					t.Errorf("%q shares %q with %s", request, word.Surface, name)
				}
			}
			if actual, _ := s.findBest(request); actual == name {
				correctCount++
			}
			all++
		}
	}
	if all < 100 || correctCount*100 < all*65 {
		t.Errorf("%d of %d found their skill", correctCount, all)
	}
}

func TestRank_MultilingualAndNoisyQueries(t *testing.T) {
	s := loadExamples(t)
	log := strings.Repeat("2026-03-01T10:00:01Z WARN pool[7] rain_gauge=0.2 temp=21 forecast_cache=miss\n", 200)
	for request, expected := range map[string]string{
		"明天的天气怎么样":                                   "weather",
		"帮我规划一次去日本的旅行":                               "trip-planner",
		"какая завтра погода":                        "weather",
		"whats the wether forcast":                   "weather",
		"plan an itinerray for Zyxtown":              "trip-planner",
		"write an email to the vendor about\n" + log: "email-craft",
	} {
		if actual, _ := s.findBest(request); actual != expected {
			t.Errorf("%.40q finds %s, expected %s", request, actual, expected)
		}
	}
}

func TestRank_NearDuplicates(t *testing.T) {
	s := loadExamples(t)
	request := "get the weather forecast for my trip"
	crowded := &testLibrary{names: s.names, texts: s.texts}
	for i := range 40 {
		crowded.names = append(crowded.names, fmt.Sprint("weather-", i))
		crowded.texts = append(crowded.texts, s.texts[slices.Index(s.names, "weather")])
	}
	crowded = newTestLibrary(crowded.names, crowded.texts)
	if _, probability := crowded.findBest(request); probability < 0.5 {
		t.Errorf("among copies, the score is %.2f", probability)
	}
	shortlist := NewSearch(crowded.library, model.Shipped(), request).SelectCandidates(Scope{})
	if !slices.Contains(shortlist, index.ID(slices.Index(s.names, "trip-planner"))) {
		t.Errorf("the shortlist is %v", shortlist)
	}
}

func FuzzExplain_SignalsSumToLogit(f *testing.F) {
	for _, request := range []string{"review this contract, not the code", "the", "…", "茶 茶叶 ```\nx",
		strings.Repeat("test the page ", 400)} {
		f.Add(request)
	}
	s := loadExamples(f)
	f.Fuzz(func(t *testing.T, request string) {
		search := NewSearch(s.library, model.Shipped(), request)
		defer search.Close()
		pool := search.Rank(Scope{})
		for _, c := range pool.Candidates {
			sum := 0.0
			for _, signal := range pool.Explain(c.ID) {
				sum += signal.Value
			}
			if !(math.Abs(sum-c.Logit) < 0.01*max(1, math.Abs(c.Logit))) {
				t.Fatalf("signals add up to %v, and the log-odds are %v", sum, c.Logit)
			}
		}
	})
}
