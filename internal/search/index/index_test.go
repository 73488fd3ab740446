package index

import (
	"slices"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/intent"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/skill"
)

// The IDs of the documents from analyzeFixtures.
const (
	commitID ID = iota
	debugID
	djangoID
)

func analyzeFixtures() (docs []*Doc) {
	analyzer := NewAnalyzer(model.Shipped())
	for _, c := range []struct{ name, description, body, trigger string }{
		{"commit", "Create a git commit with a clear commit message.", "Stage each file.", "save my work"},
		{"debugging", "Debug a bug or test failure and find its root cause.", "Read the stack trace.", "dig in"},
		{"django-models", "Design Django database models.", "Edit the schema file, then commit.", "dig in"},
	} {
		parsed := skill.Parse(c.name, "---\nname: "+c.name+"\ndescription: "+c.description+"\n---\n"+c.body+"\n")
		parsed.ExactTriggers = []string{c.trigger}
		docs = append(docs, analyzer.Analyze(parsed))
	}
	return docs
}

func writeSegment(docs []*Doc) *Segment {
	return Read(mmapfile.NewInMemory(func(w *mmapfile.Writer) { Write(w, docs) }))
}

// buildLibrary puts the fixtures in two segments, so that an ID differs from a document number.
func buildLibrary() *Library {
	docs := analyzeFixtures()
	return NewLibrary([]*Segment{writeSegment(docs[:1]), writeSegment(docs[1:])}, []bool{true, true, true})
}

func hashWord(word string) tokenize.Term { return tokenize.HashStem(tokenize.Stem(word)) }

func listPostings(library *Library, term tokenize.Term) (ids []ID) {
	for id := range library.Postings(term) {
		ids = append(ids, id)
	}
	return ids
}

func TestLibrary_Postings(t *testing.T) {
	library := buildLibrary()
	for word, expected := range map[string][]ID{
		"commits": {commitID, djangoID},
		"trace":   {debugID},
		"django":  {djangoID},
		"the":     nil,
		"weather": nil,
	} {
		if actual := listPostings(library, hashWord(word)); !slices.Equal(actual, expected) {
			t.Errorf("%q: got %v, expected %v", word, actual, expected)
		}
	}
}

func TestPostingList_Find(t *testing.T) {
	list := writeSegment(analyzeFixtures()).Lookup(hashWord("commit"))
	for _, c := range []struct {
		id       ID
		field    Field
		expected int
	}{
		{commitID, InName, 1},
		{commitID, InDescription, 2},
		{debugID, InBody, 0},
		{djangoID, InName, 0},
		{djangoID, InBody, 1},
	} {
		counts, _ := list.Find(int(c.id))
		if actual := counts.In(c.field); actual != c.expected {
			t.Errorf("document %d, field %d: got count %d, expected %d", c.id, c.field, actual, c.expected)
		}
	}
	_, nameImpact := list.Find(int(commitID))
	_, bodyImpact := list.Find(int(djangoID))
	if bodyImpact == 0 || nameImpact <= bodyImpact {
		t.Errorf("impact is %d in a name and %d in a body, expected name > body > 0", nameImpact, bodyImpact)
	}
}

func TestLibrary_FindTriggered(t *testing.T) {
	library := buildLibrary()
	for request, expected := range map[string][]ID{
		"save my work":                 {commitID},
		"Please SAVE my work, thanks!": {commitID},
		"dig in":                       {debugID, djangoID},
		"save my work to a file":       nil,
		"save":                         nil,
		"":                             nil,
		"dig in" + strings.Repeat(" ", maxTriggerBytes): nil,
	} {
		if actual := library.FindTriggered(request); !slices.Equal(actual, expected) {
			t.Errorf("%q: got %v, expected %v", request, actual, expected)
		}
	}
}

func TestLibrary_SwapLive(t *testing.T) {
	original := buildLibrary()
	swapped := original.SwapLive([]ID{debugID}, nil)
	if actual := swapped.FindTriggered("dig in"); !slices.Equal(actual, []ID{djangoID}) {
		t.Errorf("got %v, expected only document %d", actual, djangoID)
	}
	list := swapped.Segments[1].Lookup(hashWord("trace"))
	actual := [...]int{original.Size, original.CountLive(1, &list), swapped.Size, swapped.CountLive(1, &list)}
	if expected := [...]int{3, 1, 2, 0}; actual != expected {
		t.Errorf("size and live count, before and after: got %v, expected %v", actual, expected)
	}
}

func TestAnalyze_Intents(t *testing.T) {
	library := buildLibrary()
	for name, expected := range map[string]ID{"commit": commitID, "debug": debugID, "database": djangoID} {
		term := HashIntent(intent.Intent(slices.Index(intent.Names[:], name)))
		actual := ID(-1)
		var maxImpact uint8
		for id, impact := range library.Postings(term) {
			if impact > maxImpact {
				actual = id
				maxImpact = impact
			}
		}
		if actual != expected {
			t.Errorf("intent %q: document %d has the highest impact, expected %d", name, actual, expected)
		}
	}
	for id, expected := range map[ID]bool{commitID: false, djangoID: true} {
		if actual := library.Profile(id).Traits.NamesTechnology; actual != expected {
			t.Errorf("document %d: NamesTechnology is %v, expected %v", id, actual, expected)
		}
	}
}

func TestSegment_RoundTrip(t *testing.T) {
	docs := analyzeFixtures()
	for _, numbers := range [][]int{{0, 1, 2}, {2, 0}, {1}} {
		extracted := writeSegment(docs).ExtractDocs(numbers)
		segment := writeSegment(extracted)
		for i, number := range numbers {
			expected := docs[number]
			if segment.Keys()[i] != expected.key || segment.Embeddings()[i] != expected.embedding ||
				!slices.Equal(segment.profiles.Bytes(i), expected.profile) ||
				len(extracted[i].terms) != len(expected.terms) {
				t.Errorf("%v: document %d has a different key, embedding, profile or term count", numbers, number)
			}
			for j, term := range expected.terms {
				list := segment.Lookup(term)
				if counts, impact := list.Find(i); counts != expected.counts[j] || impact != expected.impacts[j] {
					t.Errorf("%v: document %d, term %d: got counts %d and impact %d, expected %d and %d",
						numbers, number, term, counts, impact, expected.counts[j], expected.impacts[j])
				}
			}
		}
	}
}
