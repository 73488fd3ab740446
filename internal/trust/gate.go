package trust

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/store"
)

// Options configure a Gate. The zero value has no disk cache and no approvals.
type Options struct {
	Store         *store.Store
	CacheDir      string
	ApprovalFiles []string // exported approvals, read only
	OwnDirs       []string // skills in these skip review
	// Allow is the operator's override: Review, or Danger, which includes it.
	Allow State
	// NewSymlinkPolicy is called for each scan. By default a repository's symlinks cannot lead to installed skills.
	NewSymlinkPolicy func() *confine.Policy
}

// Gate assesses skills. It scans a skill on first use and again after any change on disk. It is safe for concurrent
// use.
type Gate struct {
	options     Options
	cache       func() diskCache
	reports     sync.Map // directory → *cachedReport
	reportCount atomic.Int64
	approvals   approvalCache
}

// NewGate returns a gate. It does not access the disk or the store.
func NewGate(options Options) *Gate {
	if options.Store == nil {
		options.Store = new(store.Store)
	}
	if options.NewSymlinkPolicy == nil {
		options.NewSymlinkPolicy = func() *confine.Policy { return confine.RepositoryOnly }
	}
	return &Gate{options: options, cache: sync.OnceValue(func() diskCache {
		program, _ := os.Executable()
		return diskCache{options.CacheDir, formatFingerprint(fingerprint.Compute(program))}
	})}
}

// Check assesses the skill in dir. It reuses a cached report if no file has changed.
func (g *Gate) Check(dir string) Assessment {
	if cached, ok := g.reports.Load(dir); ok && cached.(*cachedReport).isCurrent(dir) {
		return g.assessReport(dir, cached.(*cachedReport).Report)
	}
	if saved := decodeCachedReport(g.cache().loadFields(dir)); saved.isCurrent(dir) {
		g.storeReport(dir, saved)
		return g.assessReport(dir, saved.Report)
	}
	return g.Rescan(dir)
}

// Rescan is like Check, but ignores cached reports.
func (g *Gate) Rescan(dir string) Assessment {
	scan := scanSkill(dir, g.options.NewSymlinkPolicy())
	result := &cachedReport{Report: scan.Report}
	isUnstable := func(path pathFingerprint) bool { return path.fingerprint == fingerprint.Unstable }
	if scan.isCacheable && !slices.ContainsFunc(scan.fingerprints, isUnstable) {
		result.fingerprints = scan.fingerprints
		g.cache().saveFields(dir, result.encodeFields())
	}
	g.storeReport(dir, result)
	return g.assessReport(dir, result.Report)
}

// storeReport caches report in memory. It clears the cache after every maxReports insertions, which bounds the memory
// of a server whose skills change.
func (g *Gate) storeReport(key string, report *cachedReport) {
	const maxReports = 20_000
	if _, replaced := g.reports.Swap(key, report); !replaced && g.reportCount.Add(1)%maxReports == 0 {
		g.reports.Clear()
	}
}

// DeferScan queues dir for RunDeferredScans, in case this process exits before its scan ends.
func (g *Gate) DeferScan(dir string) {
	g.cache().saveFields(deferredScansKey, append(g.cache().loadFields(deferredScansKey), dir))
}

// RunDeferredScans scans the directories that DeferScan queued, so that the next process finds their reports cached.
func (g *Gate) RunDeferredScans() {
	if dirs := g.cache().loadFields(deferredScansKey); len(dirs) > 0 {
		g.cache().saveFields(deferredScansKey, nil)
		for _, dir := range dirs {
			g.Check(dir)
		}
	}
}

const deferredScansKey = "postponed"

// CheckText assesses an in-memory skill, given the text of its SKILL.md.
func (g *Gate) CheckText(text string) Assessment {
	key := "\x00" + fsutil.ComputeDigest(text)
	cached, ok := g.reports.Load(key)
	if !ok {
		fresh := &cachedReport{Report: ScanText("SKILL.md", text)}
		g.storeReport(key, fresh)
		cached = fresh
	}
	assessment := g.assessReport("", cached.(*cachedReport).Report)
	assessment.text = text
	return assessment
}

// CheckFile assesses a skill that is a single file, such as a Claude Code command.
func (g *Gate) CheckFile(path string) Assessment {
	name := filepath.Base(path)
	if g.options.NewSymlinkPolicy().CheckPath(path) != nil {
		return g.assessReport("", Report{Findings: []Finding{newFinding(ruleExternalLink, name, 0, "")}})
	}
	text, err := textfile.ReadLossy(path, maxScannedPerSkill)
	if err != nil {
		return g.assessReport("", Report{Findings: []Finding{newFinding(ruleUnreadable, name, 0, "")}})
	}
	assessment := g.assessReport("", ScanText(name, text))
	assessment.text = text
	return assessment
}

func (g *Gate) assessReport(dir string, report Report) Assessment {
	if len(report.Findings) > 0 && report.Digest != "" && g.isInOwnDir(dir) {
		report.Findings = slices.DeleteFunc(slices.Clone(report.Findings), func(f Finding) bool {
			return f.Level == Review
		})
	}
	v := Assessment{Report: report, State: ComputeState(report.Findings), dir: dir}
	if v.State == OK {
		return v
	}
	approvedDigest, err := g.findApproval(report)
	if approvedDigest != "" {
		v.State = Approved
		v.ApprovedDigest = approvedDigest
		return v
	}
	v.ApprovalError = err
	v.Overridden = g.options.Allow == Danger || g.options.Allow == v.State
	return v
}

// isInOwnDir reports whether dir is within one of Options.OwnDirs. It resolves symlinks first, so that a symlink in
// such a directory does not exempt its target from review.
func (g *Gate) isInOwnDir(dir string) bool {
	if dir == "" || len(g.options.OwnDirs) == 0 {
		return false
	}
	resolvedDir, err := filepath.EvalSymlinks(dir)
	return err == nil && slices.ContainsFunc(g.options.OwnDirs, func(ownDir string) bool {
		ownDir, err := filepath.EvalSymlinks(ownDir)
		return err == nil && fsutil.IsWithin(ownDir, resolvedDir)
	})
}
