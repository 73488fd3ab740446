package cli

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/approval"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/diagnostic/sarif"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
	"github.com/skillroute/skillroute/internal/trust"
	"github.com/skillroute/skillroute/internal/trust/toolgate"
)

type scanCommand struct {
	*cobra.Command
	failOn, baseline, writeBaseline string

	skills          []approval.Skill // their findings less those in the baseline
	suppressedCount int
	tools           []toolgate.QuarantinedTool
}

func newScanCommand() *cobra.Command {
	c := &scanCommand{failOn: string(trust.Review), Command: &cobra.Command{
		Use:   "scan [NAME|PATH]...",
		Short: "Show what in each skill needs a review",
		Long: `Show what in each skill needs a review. Nothing is run.

The status is 1 if an unapproved skill has a finding. A skill without findings
is "ok", which is no certificate: the rules know common attacks, not all.`,
		GroupID: groupTrust,
		Example: `  skillroute scan
  skillroute scan ./skills --fail-on danger --format sarif`,
	}}
	source, format := addSourceFlags(c.Command), addFormatFlag(c.Command, "sarif")
	addChoiceFlag(c.Command, &c.failOn, "fail-on", "the least level of finding that makes the status 1",
		string(trust.Review), string(trust.Danger))
	c.Flags().StringVar(&c.baseline, "baseline", "",
		"leave out the known findings listed in `FILE`; this approves nothing")
	c.Flags().StringVar(&c.writeBaseline, "write-baseline", "", "list the present findings in `FILE`, for --baseline")
	c.ValidArgsFunction = source.completeSkills
	c.RunE = func(_ *cobra.Command, args []string) error {
		return source.withNamesOrPaths(c.Command, args,
			func(r *router.Router, view *router.View, names []string) (err error) {
				if c.skills, err = approval.AssessSkills(view, names); err != nil {
					return err
				}
				if len(c.skills) == 0 {
					warnIfNoSkills(c.Command, view)
				}
				if c.writeBaseline != "" {
					return c.saveBaseline()
				}
				if err := c.applyBaseline(); err != nil {
					return err
				}
				c.addTools(r, len(args) == 0)
				return c.printReport(*format)
			})
	}
	return c.Command
}

func (c *scanCommand) saveBaseline() error {
	if err := checkSymlinks(c.writeBaseline); err != nil {
		return err
	}
	findingCount, err := approval.SaveBaseline(c.writeBaseline, c.skills)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.OutOrStdout(), "Listed %s in %s. Nothing was approved.\n", formatCount(findingCount, "finding"),
		termtext.DisplayPath(c.writeBaseline))
	return nil
}

func (c *scanCommand) applyBaseline() (err error) {
	if c.baseline == "" {
		return nil
	}
	if err := checkSymlinks(c.baseline); err != nil {
		return err
	}
	c.suppressedCount, err = approval.ApplyBaseline(c.baseline, c.skills)
	return err
}

// addTools loads the quarantined tools if includeTools is true, and warns if approvals cannot be read.
func (c *scanCommand) addTools(r *router.Router, includeTools bool) {
	var problem error
	if index := slices.IndexFunc(c.skills, func(s approval.Skill) bool { return s.ApprovalError != nil }); index >= 0 {
		problem = c.skills[index].ApprovalError
	} else if includeTools {
		c.tools, problem = r.ToolGate().ListQuarantined(c.Context())
	}
	if problem != nil {
		fmt.Fprintln(c.ErrOrStderr(), "warning: approvals could not be read:", termtext.Line(problem.Error()))
	}
}

func (c *scanCommand) printReport(format string) (err error) {
	failed := approval.HasBlockingFinding(c.skills, trust.State(c.failOn))
	switch format {
	case "json":
		err = c.printJSON(!failed)
	case "sarif":
		err = c.printSARIF()
	default:
		err = c.printText()
	}
	if err == nil && failed {
		return errFailed
	}
	return err
}

func (c *scanCommand) printJSON(ok bool) error {
	type scannedSkill struct {
		Skill    string          `json:"skill"`
		Path     string          `json:"path"`
		Trust    trust.State     `json:"trust"`
		Digest   string          `json:"digest"`
		Findings []trust.Finding `json:"findings"`
	}
	type quarantinedTool struct {
		Tool     string          `json:"tool"`
		Server   string          `json:"server"`
		Digest   string          `json:"digest"`
		Findings []trust.Finding `json:"findings"`
	}
	report := struct {
		Skills    []scannedSkill    `json:"skills"`
		HeldTools []quarantinedTool `json:"held_tools,omitempty"`
		Silenced  int               `json:"silenced,omitempty"`
		OK        bool              `json:"ok"`
	}{Skills: []scannedSkill{}, Silenced: c.suppressedCount, OK: ok}
	for _, s := range c.skills {
		report.Skills = append(report.Skills,
			scannedSkill{s.Name, s.Path, s.State, s.Digest, append([]trust.Finding{}, s.Findings...)})
	}
	for _, tool := range c.tools {
		report.HeldTools = append(report.HeldTools,
			quarantinedTool{tool.ID, tool.Server, tool.Digest, append([]trust.Finding{}, tool.Findings...)})
	}
	return printJSON(c.OutOrStdout(), report)
}

func (c *scanCommand) printSARIF() error {
	var results []sarif.Result
	for _, s := range c.skills {
		for _, f := range s.Findings {
			if !s.IsBlocked() {
				break
			}
			result := sarif.Result{Code: f.Rule, Help: "The file " + f.Message + ".", Severity: diagnostic.Warning,
				Line: f.Line, Fingerprint: f.Fingerprint(),
				File: filepath.Join(filepath.Dir(s.Path),
					f.File), Message: termtext.Line(s.Name+": "+f.File) + " " + f.Message}
			if f.Text != "" {
				result.Message += ": " + f.Text
			}
			if f.Level == trust.Danger {
				result.Severity = diagnostic.Error
			}
			results = append(results, result)
		}
	}
	base, _ := os.Getwd()
	return sarif.Write(c.OutOrStdout(), getVersion(), base, results)
}

func (c *scanCommand) printText() error {
	out, colour := bufio.NewWriter(c.OutOrStdout()), newPalette(c.OutOrStdout())
	states, shown := map[trust.State]int{}, 0
	for _, s := range c.skills {
		states[s.State]++
		if s.IsBlocked() && len(s.Findings) > 0 {
			printSkillHeading(out, colour, s)
			printFindings(out, colour, s.Findings)
			printDigest(out, colour, s.Digest)
			fmt.Fprintln(out)
			shown++
		}
	}
	for _, tool := range c.tools {
		printToolHeading(out, colour, tool)
		printFindings(out, colour, tool.Findings)
		printDigest(out, colour, tool.Digest)
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "%s: %d ok, %d approved, %d review, %d danger\n", formatCount(len(c.skills), "skill"),
		states[trust.OK], states[trust.Approved], states[trust.Review], states[trust.Danger])
	if c.suppressedCount > 0 {
		fmt.Fprintf(out, "The baseline silenced %s, and approved nothing.\n", formatCount(c.suppressedCount, "finding"))
	}
	if shown+len(c.tools) > 0 {
		fmt.Fprintln(out, "Read the files, then run `skillroute approve NAME` or `skillroute approve --all`.")
	}
	return out.Flush()
}
