package diagnose

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/router"
)

// The format of a snapshot. Fields may be added; any other change needs a new version, and a reader for the old.
const (
	snapshotFormat   = "skillroute-snapshot"
	snapshotVersion  = 1
	maxSnapshotBytes = 256 << 20
)

// Snapshot is a portable record of what each host sees. It contains names, paths and digests: no
// skill's text, and of the settings only directories, budgets and the model's name.
type Snapshot struct {
	Format   string         `json:"format"`
	Version  int            `json:"version"`
	Created  time.Time      `json:"created"`
	Hostname string         `json:"machine"`
	OS       string         `json:"os"`
	For      string         `json:"for,omitempty"` // the one host asked about
	Hosts    []HostRecord   `json:"hosts"`
	Routing  []RoutedRecord `json:"routing"`
}

// HostRecord is one host, or one of OpenClaw's agents.
type HostRecord struct {
	Host     string          `json:"host"`
	Agent    string          `json:"agent,omitempty"`
	Version  string          `json:"version,omitempty"`
	Error    string          `json:"error,omitempty"`
	Roots    []RootRecord    `json:"roots"`
	Listing  host.Listing    `json:"listing"`
	Skills   []SkillRecord   `json:"skills,omitzero"`
	Sessions []SessionRecord `json:"sessions"`
}

// RootRecord is a directory that a host reads.
type RootRecord struct {
	Path   string        `json:"path"`
	Scope  catalog.Scope `json:"scope"`
	Skills int           `json:"skills"`
}

// SkillRecord is a host's result on one file.
type SkillRecord struct {
	Name    string `json:"name"`
	Path    string `json:"path"`
	Digest  string `json:"digest"` // of its SKILL.md
	Visible *bool  `json:"visible"`
	State   string `json:"state"`
	Step    string `json:"step,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// The description that the model gets: its length in characters, and its digest.
	ShownLength int    `json:"shown_length,omitempty"`
	ShownDigest string `json:"shown_digest,omitempty"`
}

// SessionRecord is the list that a session contains, and how the disk differs from it.
type SessionRecord struct {
	Key      string        `json:"key"`
	LastTurn time.Time     `json:"last_turn,omitzero"`
	State    string        `json:"state"`
	Reason   string        `json:"reason,omitempty"`
	Fix      string        `json:"fix,omitempty"`
	Skills   []string      `json:"skills,omitzero"`
	Changes  []host.Change `json:"changes"`
}

// RoutedRecord is the router's result on one skill.
type RoutedRecord struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Digest string `json:"digest"` // of its SKILL.md and the routing files beside it
	State  string `json:"state"`
	Trust  string `json:"trust,omitempty"`
}

// TakeSnapshot records the router's host, or else every installed one.
func TakeSnapshot(r *router.Router) (*Snapshot, error) {
	s, err := inspectAllHosts(r)
	if err != nil {
		return nil, err
	}
	hostname, _ := os.Hostname()
	snapshot := &Snapshot{snapshotFormat, snapshotVersion, time.Now().UTC().Truncate(time.Second), hostname,
		runtime.GOOS, s.options.Host, []HostRecord{}, []RoutedRecord{}}
	for _, h := range s.hosts {
		record := s.newHostRecord(h)
		record.Skills = make([]SkillRecord, len(h.Skills))
		parallel.For(len(h.Skills), 64, func() func(int) {
			return func(i int) { record.Skills[i] = s.newSkillRecord(h.Skills[i]) }
		})
		for i, session := range h.sessions {
			record.Sessions[i].Key = maskKey(session.Key)
			record.Sessions[i].Skills = append([]string{}, slices.Sorted(maps.Keys(session.Listed))...)
		}
		snapshot.Hosts = append(snapshot.Hosts, record)
	}
	for _, listed := range s.view.ListSkills() {
		snapshot.Routing = append(snapshot.Routing,
			RoutedRecord{listed.Skill, s.makePortablePath(listed.Path, listed.Root.Scope),
				fmt.Sprintf("%016x", listed.Entry.Digest), listed.State, listed.Trust})
	}
	return snapshot, nil
}

func inspectAllHosts(r *router.Router) (*inspection, error) {
	hosts, err := chooseHosts(r.Options(), nil)
	if err != nil {
		return nil, err
	}
	return inspectHosts(r, router.Scope{}, expandAgents(hosts))
}

// newHostRecord records all of a host but its skills.
func (s *inspection) newHostRecord(h *hostState) HostRecord {
	record := HostRecord{Host: h.Name, Agent: h.Agent, Version: h.Version(), Listing: h.Listing, Roots: []RootRecord{},
		Sessions: []SessionRecord{}}
	if err := h.Err(); err != nil {
		record.Error = err.Error()
	}
	counts := map[string]int{}
	for _, c := range h.Skills {
		counts[c.Root.Path]++
	}
	for _, root := range h.Roots {
		record.Roots = append(record.Roots,
			RootRecord{s.makePortablePath(root.Path, root.Scope), root.Scope, counts[root.Path]})
	}
	for _, session := range h.sessions {
		record.Sessions = append(record.Sessions,
			SessionRecord{Key: session.Key, LastTurn: session.LastTurn.UTC(), State: session.State,
				Reason: session.Reason, Fix: session.Fix, Changes: append([]host.Change{}, session.Changes...)})
	}
	return record
}

func (s *inspection) newSkillRecord(c *host.Skill) SkillRecord {
	visibility := getSkillVisibility(c)
	record := SkillRecord{Name: c.Name, Path: s.makePortablePath(c.Path, c.Root.Scope), Digest: s.getSkillDigest(c),
		Visible: visibility.Visible, State: visibility.State}
	if stop := c.Blocker; stop != nil {
		record.Step = stop.Step
		record.Reason = stop.Reason
	} else if c.Uncertainty != nil {
		record.Step = c.Uncertainty.Step
		record.Reason = c.Uncertainty.Reason
	} else if c.ListedDescription != "" {
		record.ShownLength = utf8.RuneCountInString(c.ListedDescription)
		record.ShownDigest = computeSnapshotDigest([]byte(c.ListedDescription))
	}
	return record
}

// getSkillDigest reads a file once, however many hosts have it.
func (s *inspection) getSkillDigest(c *host.Skill) string {
	if c.IsForbidden() {
		return computeSnapshotDigest(nil)
	}
	cached, found := s.digests.Load(c.File)
	if !found {
		text, _ := textfile.ReadBytes(c.Path, maxSnapshotBytes) // an unreadable file has a finding
		cached, _ = s.digests.LoadOrStore(c.File, computeSnapshotDigest(text))
	}
	return cached.(string)
}

func computeSnapshotDigest(text []byte) string {
	return fsutil.ComputeShortDigest(text, 16)
}

// makePortablePath writes a project's path from the working directory, and the user's from the home directory.
func (s *inspection) makePortablePath(path string, scope catalog.Scope) string {
	if scope == catalog.Project || scope == catalog.Configured {
		if relative, err := filepath.Rel(s.options.WorkDir, path); err == nil &&
			(scope == catalog.Project || filepath.IsLocal(relative)) {
			return filepath.ToSlash(relative)
		}
	}
	return filepath.ToSlash(userdirs.Abbreviate(path))
}

// maskKey drops the end of a session's key, which may be a telephone number or a chat's name.
func maskKey(key string) string {
	if parts := strings.SplitN(key, ":", 4); len(parts) == 4 {
		return strings.Join(parts[:3], ":") + ":…"
	}
	return key
}

// FilterHost drops all but one host, unless name is "".
func (s *Snapshot) FilterHost(name string) {
	if name != "" {
		s.Hosts = slices.DeleteFunc(s.Hosts, func(h HostRecord) bool { return h.Host != name })
		s.Routing = nil
	}
}

// SaveSnapshot writes the encoded snapshot to path. It replaces only an empty file or an earlier snapshot.
func SaveSnapshot(path string, encoded []byte) error {
	if err := confine.CheckWriteTarget(path); err != nil {
		return err
	}
	existing, err := textfile.ReadBytes(path, maxSnapshotBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var header struct {
		Format string `json:"format"`
	}
	_ = json.NewDecoder(textfile.NewReader(bytes.NewReader(existing))).Decode(&header) // other content has no format
	if len(existing) > 0 && header.Format != snapshotFormat {
		return fmt.Errorf("%s exists and is not a snapshot; choose another path, or remove that file", path)
	}
	return textfile.ReplaceIfUnchanged(path, existing, encoded, 0o644)
}

// LoadSnapshot reads a saved snapshot, which may come through a pipe.
func LoadSnapshot(path string) (*Snapshot, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), maxSnapshotBytes+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxSnapshotBytes {
		return nil, fmt.Errorf("%s is %w of %d MiB", path, textfile.ErrTooLarge, maxSnapshotBytes>>20)
	}
	err = textfile.Validate(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a snapshot: %w", path, err)
	}
	var snapshot Snapshot
	err = json.Unmarshal(text, &snapshot)
	switch {
	case snapshot.Format == snapshotFormat && snapshot.Version > snapshotVersion:
		return nil, fmt.Errorf("%s is a snapshot of version %d, and this skillroute reads up to version %d; upgrade it",
			path, snapshot.Version, snapshotVersion)
	case err != nil && bytes.Contains(text, []byte(snapshotFormat)):
		return nil, fmt.Errorf("%s is a damaged snapshot: %w", path, err)
	case snapshot.Format != snapshotFormat || snapshot.Version < 1:
		return nil, fmt.Errorf("%s is not a snapshot; make one with: skillroute snapshot save FILE", path)
	}
	return &snapshot, nil
}
