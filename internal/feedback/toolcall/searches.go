package toolcall

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/feedback"
)

const (
	maxSearches = 256
	// sharedIDLength distinguishes the IDs that any replica can look up from those local to one process.
	sharedIDLength = 17
)

// search is one MCP search session.
type search struct {
	id            string
	tools         []string // the results that are tools, best first
	getTerms      func() feedback.Terms
	probabilities []feedback.Weight
	learnedTools  []string
}

// ranking is the tools' probabilities for a query that is about to become a search.
type ranking struct {
	query         string
	probabilities []feedback.Weight
}

// searchHistory keeps the latest searches and rankings in ring buffers.
type searchHistory struct {
	mutex       sync.Mutex
	searches    [maxSearches]*search
	searchCount int
	// processPrefix makes a local ID such as "d1" unique in the store.
	processPrefix string
	rankings      [16]ranking
	rankingCount  int
}

func (h *searchHistory) addRanking(latest ranking) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.rankingCount++
	h.rankings[h.rankingCount%len(h.rankings)] = latest
}

func (h *searchHistory) findProbabilities(query string) []feedback.Weight {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for age := range min(h.rankingCount, len(h.rankings)) {
		if cached := h.rankings[(h.rankingCount-age)%len(h.rankings)]; cached.query == query {
			return cached.probabilities
		}
	}
	return nil
}

// addLocal assigns session an ID, which is random if isShared and otherwise sequential.
func (h *searchHistory) addLocal(session *search, isShared bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.searchCount++
	if h.searchCount == 1 {
		h.processPrefix = strings.ToLower(rand.Text()[:6])
	}
	session.id = "d" + strconv.Itoa(h.searchCount)
	if isShared {
		session.id = "d" + strings.ToLower(rand.Text()[:sharedIDLength-1])
	}
	h.searches[h.searchCount%maxSearches] = session
}

func (h *searchHistory) addRemote(session *search) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.searchCount++
	h.searches[h.searchCount%maxSearches] = session
}

// findSearch returns the search with id or, if id is "", the latest search if it returned tool. Otherwise it is nil.
func (h *searchHistory) findSearch(id, tool string) *search {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for age := range min(h.searchCount, maxSearches) {
		session := h.searches[(h.searchCount-age)%maxSearches]
		if session.id == id || id == "" && slices.Contains(session.tools, tool) {
			return session
		}
		if id == "" {
			break
		}
	}
	return nil
}

// toStoredID returns "" for an id that skillroute cannot have issued, so that client text is never stored.
func (h *searchHistory) toStoredID(id string) string {
	if len(id) == sharedIDLength && id[0] == 'd' && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") == "" {
		return id
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if number, err := strconv.Atoi(strings.TrimPrefix(id, "d")); err != nil || number < 1 || number > h.searchCount {
		return ""
	}
	return h.processPrefix + "-" + id
}

// claimExample reports whether a successful call of tool is an example for session's query, and marks it as used.
// The first success always is. After that the agent may be on another task, so only the search's own results are,
// each once.
func (h *searchHistory) claimExample(session *search, tool string) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if slices.Contains(session.learnedTools, tool) ||
		len(session.learnedTools) > 0 && !slices.Contains(session.tools, tool) {
		return false
	}
	session.learnedTools = append(session.learnedTools, tool)
	return true
}
