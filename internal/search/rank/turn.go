package rank

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/intent"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// Turn is a request as one turn of a conversation. Every field but Text.Typed may be empty.
type Turn struct {
	Text         intent.PromptText
	Index        int // the number of earlier prompts
	Files        []string
	Technologies []string
	Loaded       []index.ID
}

// Limits on a Turn's context.
const (
	maxReplyBytes = 400
	maxFiles      = 8
	maxLoaded     = 12
	maxTurnIndex  = 6
)

// intentPoolSize is the number of documents that are retrieved by intent, beside those retrieved by subject.
const intentPoolSize = 6

// turnQuery is a Turn prepared for one library.
type turnQuery struct {
	index        int
	intents      intent.Scores
	hasFailure   bool
	reply, files vector.QueryVector
	technologies []tokenize.Term // sorted
	loaded       []intent.Scores
}

// SetTurn classifies the request and gives the search its context, for RankTurn.
func (s *Search) SetTurn(turn Turn) {
	reply := turn.Text.Reply[max(len(turn.Text.Reply)-maxReplyBytes, 0):]
	s.turn = &turnQuery{
		index:      turn.Index,
		intents:    turn.Text.Classify(s.weights),
		hasFailure: turn.Text.HasFailure(),
		reply:      embedText(s.vectors, reply),
		files:      embedText(s.vectors, joinFileNames(turn.Files)),
	}
	for _, name := range turn.Technologies {
		s.turn.technologies = append(s.turn.technologies, tokenize.HashStem(tokenize.Stem(tokenize.Fold(name))))
	}
	slices.Sort(s.turn.technologies)
	for _, id := range turn.Loaded[max(len(turn.Loaded)-maxLoaded, 0):] {
		s.turn.loaded = append(s.turn.loaded, s.library.Profile(id).Traits.Scores())
	}
}

// Intents returns the kinds of work that the request asks for, or nil before SetTurn.
func (s *Search) Intents() *intent.Scores {
	if s.turn == nil {
		return nil
	}
	return &s.turn.intents
}

// joinFileNames returns the name and the parent directory of the last maxFiles paths.
func joinFileNames(paths []string) string {
	var names []string
	for _, path := range paths[max(len(paths)-maxFiles, 0):] {
		segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
		names = append(names, segments[max(len(segments)-2, 0):]...)
	}
	return strings.Join(names, " ")
}

func embedText(vectors model.Vectors, text string) vector.QueryVector {
	analyzer := tokenize.NewAnalyzer(len(text) / 6)
	analyzer.Append(nil, text)
	var sum vector.Sum
	for _, word := range analyzer.Words {
		if row := vectors.Find(word.Term); row != nil {
			sum.Add(&row.Embedding, row.Weight())
		}
	}
	return sum.ToQuery()
}

// retrieveByIntent returns the documents in scope that best match the turn's intents. The subject breaks near ties,
// which a large library has many of.
func (s *Search) retrieveByIntent(scope Scope) []index.ID {
	const queryIntents, subjectWeight = 4, 0.25
	s.scratch.intentScores = slices.Grow(s.scratch.intentScores[:0], len(s.retrieval))
	scores := s.scratch.intentScores[:len(s.retrieval)]
	for id, score := range s.retrieval {
		scores[id] = subjectWeight * score
	}
	for _, kind := range s.turn.intents.Top(queryIntents) {
		weight := s.turn.intents[kind] / 255
		for id, impact := range s.library.Postings(index.HashIntent(kind)) {
			scores[id] += float32(weight * float32(impact))
		}
	}
	return s.selectTop(scores, scope, intentPoolSize, func(a, b index.ID) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), s.Compare(a, b))
	})
}
