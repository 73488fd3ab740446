package connector

import (
	"slices"
	"sync"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/parallel"
)

// Policy classifies the skills in one host's roots, for one project or for the user.
type Policy struct {
	Host        *host.Host
	Owner       string // of the plan, in the journal
	ProjectDir  string // "" at the user level
	IsLimited   bool   // the manifest has a skill list for the project
	IsNamesOnly bool   // the configuration has `listing: names`
	// KnownProjectDirs are the known projects that a user-level setting affects.
	KnownProjectDirs []string

	Allowed, Unlisted, Dangerous []*catalog.Entry
}

// ListHidden returns the skills to exclude from the host's listing.
func (p *Policy) ListHidden() []*catalog.Entry { return slices.Concat(p.Unlisted, p.Dangerous) }

// keyCache caches Host.GetSkillKey, which reads a file and is called for every project of a sync.
var keyCache sync.Map

// GetKey returns the name by which the host's settings identify e.
func (p *Policy) GetKey(e *catalog.Entry) string {
	type file struct {
		host, root, path string
		digest           uint64
	}
	cacheKey := file{p.Host.Name, e.Root.Path, e.Path, e.Digest}
	key, known := keyCache.Load(cacheKey)
	if !known {
		key, _ = keyCache.LoadOrStore(cacheKey, p.Host.GetSkillKey(e))
	}
	return key.(string)
}

// ListKeys returns the sorted, distinct keys of the given skills.
func (p *Policy) ListKeys(entries []*catalog.Entry) []string {
	keys := make([]string, len(entries))
	parallel.For(len(entries), 64, func() func(int) {
		return func(i int) { keys[i] = p.GetKey(entries[i]) }
	})
	slices.Sort(keys)
	return slices.Compact(keys)
}

// PartitionEntries returns the entries for which predicate is true, and the others.
func PartitionEntries(
	entries []*catalog.Entry,
	predicate func(*catalog.Entry) bool,
) (matching, others []*catalog.Entry) {
	for _, e := range entries {
		if predicate(e) {
			matching = append(matching, e)
		} else {
			others = append(others, e)
		}
	}
	return matching, others
}
