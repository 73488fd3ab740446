package diagnose

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Problem is a diagnostic with the host and the skills that it applies to. Its Code is a host or routing state.
// It is an error if a host skips a skill that the user meant to enable or the setup is broken, and a warning if a
// host lists a skill incompletely.
type Problem struct {
	diagnostic.Diagnostic
	Host   string
	Title  string // the host's display name
	Skills []string
}

// MarshalJSONTo writes the documented format of doctor, in which Code is "state" and File is "path".
func (p Problem) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return json.MarshalEncode(encoder, struct {
		Severity diagnostic.Severity `json:"severity"`
		Host     string              `json:"host,omitzero"`
		Code     string              `json:"state"`
		Skills   []string            `json:"skills"`
		File     string              `json:"path,omitzero"`
		Line     int                 `json:"line,omitzero"`
		Message  string              `json:"message"`
		Fix      string              `json:"fix"`
	}{p.Severity, p.Host, p.Code, p.Skills, p.File, p.Line, p.Message, p.Fix})
}

// HostReport is one host in a Report.
type HostReport struct {
	HostRecord
	Title     string `json:"title"`
	Installed bool   `json:"installed"`
	Verified  string `json:"verified"`
	// Unlisted counts by state the skills under its roots that it does not list.
	Unlisted map[string]int `json:"unlisted"`
}

// Row is a skill that has a problem in some host, and its state in each of the report's hosts.
type Row struct {
	Skill  string   `json:"skill"`
	States []string `json:"states"` // "" where the host has no such skill

	severity int
}

// Report is the state of the whole set-up.
type Report struct {
	Hosts    []HostReport `json:"hosts"`
	Table    []Row        `json:"table"`
	Problems []Problem    `json:"problems"` // worst first
}

// CountProblems returns the number of problems of a severity.
func (r *Report) CountProblems(severity diagnostic.Severity) (count int) {
	for _, p := range r.Problems {
		if p.Severity == severity {
			count++
		}
	}
	return count
}

// MergeSimilarProblems returns the problems with those alike merged, where there are more than a few.
func (r *Report) MergeSimilarProblems() (problems []Problem) {
	const maxUnmerged = 3
	kind := func(p Problem) [3]string { return [3]string{p.Title, p.Message, p.Fix} }
	counts, merged := map[[3]string]int{}, map[[3]string]int{}
	for _, p := range r.Problems {
		counts[kind(p)]++
	}
	for _, p := range r.Problems {
		if index, seen := merged[kind(p)]; seen {
			problems[index].Skills = append(problems[index].Skills, p.Skills...)
			continue
		}
		if counts[kind(p)] > maxUnmerged && len(p.Skills) > 0 {
			merged[kind(p)] = len(problems)
			p.File = ""
			p.Skills = slices.Clone(p.Skills)
		}
		problems = append(problems, p)
	}
	sortProblems(problems)
	return problems
}

func sortProblems(problems []Problem) {
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(getSeverityRank(a.Severity)-getSeverityRank(b.Severity), len(b.Skills)-len(a.Skills))
	})
}

func getSeverityRank(severity diagnostic.Severity) int {
	return slices.Index([]diagnostic.Severity{diagnostic.Error, diagnostic.Warning, diagnostic.Note}, severity)
}

// CheckHosts checks the router's host, or else every installed one. checkSetup returns the problems of skillroute's
// installation in a host.
func CheckHosts(r *router.Router, checkSetup func(*host.Host) []diagnostic.Diagnostic) (*Report, error) {
	s, err := inspectAllHosts(r)
	if err != nil {
		return nil, err
	}
	report := &Report{Hosts: []HostReport{}, Table: []Row{}, Problems: []Problem{}}
	rows := map[string]*Row{}
	for i, h := range s.hosts {
		report.Hosts = append(report.Hosts, HostReport{s.newHostRecord(h), formatHostTitle(h.Host), h.IsInstalled(),
			h.VerifiedVersion, countUnlisted(h)})
		problems := slices.Concat(findHostProblems(h), findSkillProblems(h), findSessionProblems(h))
		if i == 0 || s.hosts[i-1].Name != h.Name {
			for _, d := range checkSetup(h.Host) {
				d.Code = "connection"
				problems = append(problems, Problem{Diagnostic: d})
			}
		}
		for _, p := range problems {
			p.Host = h.Name
			p.Title = formatHostTitle(h.Host)
			p.Skills = append([]string{}, p.Skills...)
			if h.Traits.NamesOnlyListing == host.NamesOnlyConfigurable && p.Code == host.NameOnly && s.view.Config.Listing != config.ListingNames {
				p.Fix += "; or " + FormatNamesListingFix(s.view)
			}
			report.Problems = append(report.Problems, p)
		}
		for _, c := range h.Skills {
			if f, severity := findWorstFinding(c); severity != "" && f.Step != host.StepListed &&
				f.State != host.OverBudget {
				rows[c.DirName()] = cmp.Or(rows[c.DirName()],
					&Row{Skill: c.DirName(), States: make([]string, len(s.hosts)), severity: getSeverityRank(severity)})
				rows[c.DirName()].severity = min(rows[c.DirName()].severity, getSeverityRank(severity))
			}
		}
	}
	report.fillTable(s, rows)
	report.Problems = append(report.Problems, s.findRoutingProblems()...)
	sortProblems(report.Problems)
	return report, nil
}

func countUnlisted(h *hostState) map[string]int {
	counts := map[string]int{}
	for _, c := range h.Skills {
		if f := cmp.Or(c.Blocker, c.Uncertainty); f != nil {
			counts[f.State]++
		}
	}
	return counts
}

// FormatNamesListingFix is the advice for a listing of Claude Code's that overflows.
func FormatNamesListingFix(view *router.View) string {
	return "put `listing: names` in " + termtext.Path(view.Config.Path) +
		" and run `skillroute sync`, so that it lists names alone and the hook supplies the description that fits"
}

func (r *Report) fillTable(s *inspection, rows map[string]*Row) {
	for i, h := range s.hosts {
		for _, c := range h.Skills {
			if row := rows[c.DirName()]; row != nil {
				if f, severity := findWorstFinding(c); severity != "" &&
					(row.States[i] == "" || row.States[i] == stateVisible || c.Blocker != nil) {
					row.States[i] = f.State
				} else if row.States[i] == "" || row.States[i] == host.Duplicate {
					row.States[i] = getSkillVisibility(c).State
				}
			}
		}
	}
	for _, row := range rows {
		r.Table = append(r.Table, *row)
	}
	slices.SortFunc(r.Table, func(a, b Row) int {
		return cmp.Or(a.severity-b.severity, strings.Compare(a.Skill, b.Skill))
	})
}

// findWorstFinding returns the most severe finding about c, or nil if the user chose or cannot change it.
func findWorstFinding(c *host.Skill) (f *host.Finding, severity diagnostic.Severity) {
	f = cmp.Or(c.Blocker, c.Uncertainty)
	for _, state := range []string{host.Misread, host.NameCollision, host.NameOnly, host.Truncated} {
		if index := slices.IndexFunc(c.Notes, func(f host.Finding) bool {
			return f.State == state && !f.IsIntentional
		}); f == nil && index >= 0 {
			f = &c.Notes[index]
		}
	}
	isUnmanaged := c.Root.Scope == catalog.Bundled || c.Root.Plugin != ""
	switch {
	case f == nil, f.IsIntentional, c.IsCommand() && f.Step != host.StepListed:
		return nil, ""
	case f.Step == host.StepListed && f.State != host.Disabled || f.State == host.OverBudget:
		return f, diagnostic.Warning
	case isUnmanaged && f.State != host.Invalid:
		return nil, ""
	}
	switch f.State {
	case host.Misplaced, host.SymlinkRejected, host.Invalid:
		if isUnmanaged {
			return f, diagnostic.Warning
		}
		return f, diagnostic.Error
	case host.Shadowed, host.Ineligible, host.Misread, host.NameCollision, host.Unknown:
		return f, diagnostic.Warning
	}
	return nil, ""
}

func findHostProblems(h *hostState) (problems []Problem) {
	if err := h.Err(); err != nil {
		problems = append(problems, Problem{Severity: diagnostic.Error, Code: host.Unknown,
			Message: "cannot tell what its settings hide, because " + err.Error(), Fix: "correct that file"})
	}
	for _, obstacle := range h.WalkErrors {
		problems = append(problems, Problem{Severity: diagnostic.Error, Code: obstacle.State, File: obstacle.Path,
			Message: obstacle.Reason, Fix: obstacle.Fix})
	}
	return problems
}

// findSkillProblems returns one problem for each skill, but merges those caused by the same listing budget.
func findSkillProblems(h *hostState) (problems []Problem) {
	grouped := map[[2]string]int{}
	add := func(c *host.Skill, f *host.Finding, severity diagnostic.Severity) {
		p := Problem{Severity: severity, Code: f.State, Skills: []string{c.Name}, File: c.Path, Line: f.Line,
			Message: f.Reason, Fix: f.Fix}
		if f.Step == host.StepListed || f.State == host.OverBudget {
			_, cause, found := strings.Cut(f.Reason, ": ")
			if !found {
				cause = f.Reason
			}
			if index, seen := grouped[[2]string{f.State, cause}]; seen {
				problems[index].Skills = append(problems[index].Skills, c.Name)
				return
			}
			effect := map[string]string{host.NameOnly: "listed without a description",
				host.Truncated: "listed with the description cut short", host.OverBudget: "left out"}
			grouped[[2]string{f.State, cause}] = len(problems)
			p.File = ""
			p.Message = cmp.Or(effect[f.State], "in doubt") + ", since " + cause
		}
		problems = append(problems, p)
	}
	for _, c := range h.Skills {
		worst, severity := findWorstFinding(c)
		if worst != nil && (worst.State != host.Unknown || worst.Step != host.StepEnabled) {
			add(c, worst, severity)
		}
		// A finding about the listing budget is reported in addition to worst.
		for i := range c.Notes {
			if note := &c.Notes[i]; note != worst && note.Step == host.StepListed && !note.IsIntentional {
				add(c, note, diagnostic.Warning)
			}
		}
	}
	return problems
}

func findSessionProblems(h *hostState) (problems []Problem) {
	for i, session := range h.sessions {
		p := Problem{Severity: diagnostic.Warning, Code: session.State, Message: session.Reason, Fix: session.Fix}
		var parts []string
		for _, kind := range []string{host.Added, host.Removed, host.Edited} {
			var names []string
			for _, change := range session.Changes {
				if change.Kind == kind && change.State == session.State {
					names = append(names, change.Skill)
				}
			}
			if names != nil {
				parts = append(parts, kind+" "+termtext.SummarizeList(names))
			}
		}
		switch {
		case session.State == host.Stale:
			p.Message = fmt.Sprintf("the session %s is stale, and keeps a list from before you %s", session.Key,
				strings.Join(parts, "; "))
		case session.State == host.Idle && i == 0:
			p.Severity = diagnostic.Note
			p.Message = fmt.Sprintf("the session %s is idle, and will learn at its next turn that you %s", session.Key,
				strings.Join(parts, "; "))
		case session.State != host.Unknown:
			continue
		}
		problems = append(problems, p)
	}
	return problems
}

// findRoutingProblems reports the skills that the trust gate blocks but a host lists, and the unparsable skills that
// no host reads.
func (s *inspection) findRoutingProblems() (problems []Problem) {
	var listings []HostListing
	for _, h := range s.hosts {
		listings = append(listings, newHostListing(h.Simulation))
	}
	for _, listed := range s.view.ListSkills() {
		block := listed.Visibility.Block
		if block == nil {
			continue
		}
		p := Problem{Severity: diagnostic.Warning, Title: "skillroute", Code: listed.State,
			Skills: []string{listed.Skill}, File: listed.Path, Message: block.Reason, Fix: block.Fix}
		var listers, readers []string
		for _, listing := range listings {
			if visibility := listing.GetVisibility(listed.Path); visibility.State == stateVisible {
				listers = append(listers, listing.Title)
			} else if visibility.State != host.Misplaced {
				readers = append(readers, listing.Title)
			}
		}
		if block.Step == router.StepTrusted && listers != nil {
			p.Message += "; " + termtext.SummarizeList(slices.Compact(listers)) + " will list it all the same"
		} else if block.Step != router.StepParsed || readers != nil {
			continue
		}
		problems = append(problems, p)
	}
	return problems
}
