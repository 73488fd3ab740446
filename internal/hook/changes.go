package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/termtext"
	"github.com/skillroute/skillroute/internal/trust"
)

// hasChangedSince reports whether a skill was written, moved or symlinked after the given time.
func hasChangedSince(e *catalog.Entry, since time.Time) bool {
	if fingerprint.ReadChangeTime(e.Path).After(since) {
		return true
	}
	// A directory also changes when a script writes into it, but then its parent does not.
	if !fingerprint.ReadChangeTime(filepath.Dir(e.Dir())).After(since) {
		return false
	}
	info, err := os.Lstat(e.Dir())
	return err == nil && info.ModTime().After(since) || fingerprint.ReadChangeTime(e.Dir()).After(since)
}

// describeStaleSettings returns a one-time warning about a skill that the host lists although sync would hide it.
func (c *Call) describeStaleSettings(answer *router.Response) string {
	name, reason := c.findUnhiddenSkill(answer)
	if name == "" || !c.conversation.markOnce("stale settings") {
		return ""
	}
	command := "skillroute sync"
	if answer.View.ProjectPolicy().Project == manifest.Default {
		command += " --project " + manifest.Default
	}
	return fmt.Sprintf(
		"skillroute: your agent can still see the skill %s, which %s. Run `%s` to hide it.",
		termtext.Line(name),
		reason,
		command,
	)
}

func (c *Call) findUnhiddenSkill(answer *router.Response) (name, reason string) {
	const dangerous = "the scan rates as danger"
	view := answer.View
	if c.options.Host == "" {
		return "", ""
	}
	// The visibility check reaches the trust and manifest steps only for skills that the host has not disabled.
	if index := slices.IndexFunc(answer.Excluded, func(x router.Exclusion) bool {
		return x.Trust == string(trust.Danger) && x.Entry.Root.Plugin == ""
	}); index >= 0 {
		return answer.Excluded[index].Skill, dangerous
	}
	synced, ever := setup.GetLastSync(c.options.Host, view.ProjectPolicy().Project)
	if !ever || !fingerprint.ReadChangeTime(view.Snapshot.WatchedDirs()...).After(synced) ||
		!c.conversation.markOnce("examined "+view.Snapshot.ID) {
		return "", ""
	}
	for _, e := range view.Snapshot.Entries() {
		if e.Root.Plugin != "" || !hasChangedSince(e, synced) {
			continue
		}
		if visibility := view.CheckVisibility(e); visibility.Trust == string(trust.Danger) {
			return e.Name, dangerous
		} else if visibility.Block != nil && visibility.Block.Step == router.StepManifest && c.traits.HidesByName {
			return e.Name, "is new and not on this project's list"
		}
	}
	return "", ""
}
