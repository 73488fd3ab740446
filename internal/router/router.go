// Package router turns a request into a selection of skills and tools. It owns the visibility checks, scoring and
// selection, keeps its views of the catalog current, and connects the trust gate, usage recording and feedback.
package router

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/model"
)

// Options locates skills and settings. The zero value uses the user's own configuration.
type Options struct {
	SkillDirs  []string       // replace the default roots
	Items      []catalog.Item // skills from memory; with no SkillDirs they too replace the default roots
	ConfigFile string
	Manifest   string
	Project    string // the manifest's project, when a request names none
	Host       string // apply this agent host's loading rules
	WorkDir    string // default: the working directory
	Scoring    string // ScoringAuto, the default, or ScoringRules
	Strategy   string

	TrustOptions
	LearningOptions

	// Progress is called from several goroutines while skills are parsed.
	Progress func(done, total int)
	// BeforeBuild and AfterBuild, if set, are called around the parsing of skillCount new or changed skills.
	BeforeBuild, AfterBuild func(skillCount int)
	// Recheck is called periodically for a library too large to check on every request. A short-lived process
	// passes a function that starts another process to call Refresh. By default a goroutine calls it.
	Recheck func()
}

// Router routes requests against the skills currently on disk. It is safe for concurrent use.
type Router struct {
	options Options
	loader  catalog.Loader
	items   *catalog.Items
	gate    gate
	// installedDirs are the configured directories of the user's skills. Walks read them with and without the mutex.
	installedDirs atomic.Pointer[[]string]
	learning

	mutex              sync.Mutex
	config             *config.Config
	configFingerprint  fingerprint.Fingerprint
	scoring            scoring
	searchedRoots      []catalog.Root
	diskSnapshot       *catalog.Snapshot
	installed          *catalog.Snapshot // the user's skills under every host's roots; nil until needed
	isVerified         bool
	tools              *catalog.Items
	snapshot           *catalog.Snapshot // diskSnapshot plus items; nil until needed
	views              map[Scope]*View
	selections         selections
	nextCheck          time.Time
	activeRefreshCount int
	refreshedAt        time.Time
}

// Open reads the configuration. Skills are discovered on first use.
func Open(options Options) (*Router, error) {
	r := &Router{options: options, items: catalog.Prepare(options.Items), loader: catalog.Loader{
		Progress: options.Progress, BeforeBuild: options.BeforeBuild, AfterBuild: options.AfterBuild,
	}}
	if dir := userdirs.Cache(); dir != "" {
		r.loader.Dir = filepath.Join(dir, "index")
	}
	r.loader.NewSymlinkPolicy = r.NewSymlinkPolicy
	var err error
	if r.options.WorkDir, err = filepath.Abs(options.WorkDir); err != nil {
		return nil, err
	}
	if options.Host != "" && !slices.Contains(registry.Names(), options.Host) {
		return nil, fmt.Errorf("unknown host %q", options.Host)
	}
	r.options.SkillDirs = nil
	for _, path := range options.SkillDirs {
		dir := userdirs.Expand(path, r.options.WorkDir)
		if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || path == "" {
			return nil, fmt.Errorf("skills directory %s does not exist", cmp.Or(path, `""`))
		} else if err != nil {
			return nil, err
		} else if !info.IsDir() {
			return nil, fmt.Errorf("%s is not a directory; name the directory that contains the skills", path)
		}
		r.options.SkillDirs = append(r.options.SkillDirs, dir)
	}
	if err := r.readConfig(); err != nil {
		return nil, err
	}
	if err := r.openGate(); err != nil {
		return nil, err
	}
	r.openLearning()
	return r, nil
}

// WithView is WithRouter for a caller that only reads.
func WithView(options Options, use func(*View) error) error {
	return WithRouter(options, func(_ *Router, view *View) error { return use(view) })
}

// WithRouter opens a router, calls use with it and its default view, and closes it.
func WithRouter(options Options, use func(*Router, *View) error) error {
	r, err := Open(options)
	if err != nil {
		return err
	}
	defer r.Close()
	view, err := r.View(Scope{})
	if err != nil {
		return err
	}
	return use(r, view)
}

// Close releases the store, if it was opened.
func (r *Router) Close() error {
	r.closeLearning()
	return r.gate.store.Close()
}

// Options returns the options, with paths made absolute.
func (r *Router) Options() Options { return r.options }

// Config returns the configuration as last read.
func (r *Router) Config() *config.Config {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.config
}

// SetTools replaces the tools that are ranked beside the skills for Scope.Tools.
func (r *Router) SetTools(tools []catalog.Item) {
	prepared := catalog.Prepare(tools)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.tools = prepared
	r.views = nil
}

// Route routes one request.
func (r *Router) Route(request Request) (Response, error) {
	if err := request.validateQuery(); err != nil {
		return Response{}, err
	}
	var response Response
	var err error
	// A selected skill is compared with the disk before it is returned. One that keeps changing is
	// returned as last read.
	check := catalog.CheckQuick
	for range 3 {
		isEdited := false
		err = r.WithSnapshot(func() error {
			view, err := r.getView(request.Scope, check, false)
			if err != nil {
				return err
			}
			response, err = view.Route(request)
			isEdited = slices.ContainsFunc(response.examined, view.Snapshot.IsEdited)
			return err
		})
		if !isEdited && !errors.Is(err, ErrIndexRebuilt) {
			break
		}
		check = catalog.CheckAll
	}
	return response, err
}

// ErrIndexRebuilt is wrapped by the error of WithSnapshot when the index was corrupt.
var ErrIndexRebuilt = errors.New("it has been rebuilt, so ask again")

// WithSnapshot calls read, which may access the memory-mapped index through any View, and returns its error. If read
// encounters corruption, WithSnapshot aborts it, rebuilds the index and returns an error that wraps ErrIndexRebuilt.
// The caller must then discard the views that it has cached.
func (r *Router) WithSnapshot(read func() error) (err error) {
	corruption := mmapfile.Guard(func() { err = read() })
	if corruption == nil {
		return err
	}
	r.rebuildIndex()
	return fmt.Errorf("%w; %w", corruption, ErrIndexRebuilt)
}

// WithQuickView calls use with the view that Route would use, which does not check all of a large library.
// If the index is corrupt, it is rebuilt and use is called again.
func (r *Router) WithQuickView(scope Scope, use func(*View)) (err error) {
	for range 2 {
		err = r.WithSnapshot(func() error {
			view, err := r.getView(scope, catalog.CheckQuick, false)
			if err == nil {
				use(view)
			}
			return err
		})
		if !errors.Is(err, ErrIndexRebuilt) {
			break
		}
	}
	return err
}

// Preload loads the index, the model and the feedback examples, so that the first request in scope does not wait.
func (r *Router) Preload(scope Scope) error {
	model.Shipped()
	r.learner.CountExamples()
	return r.WithQuickView(scope, func(*View) {})
}

// View returns the current skills, for any use but routing. Its first call verifies the whole index, so the view
// may be read outside WithSnapshot.
func (r *Router) View(scope Scope) (view *View, err error) {
	return r.getView(scope, catalog.CheckQuick, true)
}

// Refresh compares every skill and setting with the disk, without blocking requests.
func (r *Router) Refresh() error {
	r.mutex.Lock()
	err := r.readConfig()
	if err != nil {
		r.mutex.Unlock()
		return err
	}
	searched := r.listRoots()
	previous := r.diskSnapshot
	r.activeRefreshCount++
	r.mutex.Unlock()
	disk := r.loader.Load(catalog.FilterExistingRoots(searched), previous, catalog.CheckInBackground)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.activeRefreshCount--
	r.refreshedAt = time.Now()
	if r.diskSnapshot == previous {
		r.setSnapshot(searched, disk)
	}
	return nil
}

// listRoots returns the directories to search, whether or not they exist.
func (r *Router) listRoots() []catalog.Root {
	dirs := r.options.SkillDirs
	defaults := len(r.options.SkillDirs)+len(r.options.Items) == 0
	if defaults && r.options.Host == "" {
		dirs = r.config.ResolvePaths(r.config.SkillSources)
	}
	var roots []catalog.Root
	for _, dir := range dirs {
		roots = append(roots, catalog.Root{Path: dir, Scope: catalog.Configured})
	}
	if defaults {
		roots = append(roots, registry.ListRoots(r.options.Host, r.options.WorkDir)...)
	}
	return roots
}

func (r *Router) readConfig() error {
	if r.config != nil && fingerprint.Compute(r.config.Path) == r.configFingerprint {
		return nil
	}
	now := fingerprint.ComputeStable(cmp.Or(r.options.ConfigFile, config.DefaultPath()))
	loaded, err := config.Load(r.options.ConfigFile)
	if err != nil {
		return err
	}
	scoring, err := newScoring(r.options, loaded)
	if err != nil {
		return err
	}
	r.installedDirs.Store(new(loaded.ResolvePaths(slices.Concat(loaded.SkillSources, loaded.OwnSkills))))
	r.config = loaded
	r.configFingerprint = now
	r.scoring = scoring
	r.views = nil
	return nil
}
