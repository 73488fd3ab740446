package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/approval"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

type approveCommand struct {
	*cobra.Command
	queue              approval.Queue
	export             string
	approvedSkillCount int
	router             *router.Router
	view               *router.View
	colour             palette
}

func newApproveCommand() *cobra.Command {
	c := &approveCommand{Command: &cobra.Command{
		Use:   "approve [NAME|PATH]...",
		Short: "Accept a skill or a changed tool exactly as it is now",
		Long: `Show a skill's findings, or how a tool has changed, and ask whether to accept it.

An approval holds for this exact content: any later change withdraws it.
Without a terminal, give the digest that scan prints.`,
		GroupID: groupTrust,
		Example: `  skillroute approve pdf
  skillroute approve --all
  skillroute approve --server github
  skillroute approve --export approvals.json`,
	}}
	source, flags := addSourceFlags(c.Command), c.Flags()
	flags.BoolVar(&c.queue.All, "all", false,
		"go through everything that waits: review skills in one go, danger ones singly")
	flags.StringVar(&c.queue.Server, "server", "", "go through the changed tools of the MCP server `NAME`")
	flags.StringSliceVar(&c.queue.Digests, "digest", nil,
		"approve without asking, if the content has this `DIGEST` from scan (repeatable)")
	flags.StringVar(&c.export, "export", "",
		"write the approvals of skills to `FILE` (- for standard output), for --approvals")
	c.ValidArgsFunction = source.completeSkills
	c.RunE = func(_ *cobra.Command, args []string) error {
		c.queue.IsExplicit = len(args) > 0
		if err := c.checkUsage(); err != nil {
			return err
		}
		return source.withNamesOrPaths(c.Command, args,
			func(r *router.Router, view *router.View, names []string) error {
				c.router = r
				c.view = view
				c.colour = newPalette(c.OutOrStdout())
				if c.export != "" {
					return c.exportApprovals()
				}
				c.queue.Names = names
				err := c.queue.Collect(c.Context(), r, view)
				c.printSkippedItems()
				if err != nil {
					return err
				}
				if len(c.queue.Digests) > 0 {
					err = c.approveByDigest()
				} else {
					err = c.approveInteractively()
				}
				if c.approvedSkillCount > 0 {
					source.warnStaleOverrides(c.Command)
				}
				return err
			})
	}
	return c.Command
}

func (c *approveCommand) checkUsage() (err error) {
	modes := []bool{c.queue.IsExplicit, c.queue.All, c.queue.Server != "", c.export != ""}
	if len(slices.DeleteFunc(modes, func(isSet bool) bool { return !isSet })) != 1 {
		return newUsageError("give a NAME, or one of --all, --server and --export")
	}
	for i, digest := range c.queue.Digests {
		if c.queue.Digests[i], err = approval.NormalizeDigest(digest); err != nil {
			return err
		}
	}
	return nil
}

func (c *approveCommand) exportApprovals() error {
	content, approvalCount, err := approval.Export(c.Context(), c.router, c.view)
	if err != nil {
		return err
	}
	if c.export == "-" {
		_, err = c.OutOrStdout().Write(content)
		return err
	}
	if err := checkSymlinks(c.export); err != nil {
		return err
	}
	if err := approval.SaveExport(c.export, content); err != nil {
		return err
	}
	fmt.Fprintf(c.OutOrStdout(), "Exported %s to %s.\n", formatCount(approvalCount, "approval"),
		termtext.DisplayPath(c.export))
	return nil
}

func (c *approveCommand) printSkippedItems() {
	for _, item := range c.queue.Trusted {
		state := "as it was approved"
		if item.Skill != nil {
			state = c.colour.formatTrustState(item.Skill.State)
		}
		fmt.Fprintf(c.OutOrStdout(), "%s is %s, and needs no approval.\n", termtext.Line(item.Name), state)
	}
	for _, item := range c.queue.Unapprovable {
		fmt.Fprintf(c.ErrOrStderr(),
			"%s is left out: it is unreadable, too large to approve, or leads outside its repository.\n",
			termtext.Line(item.Name))
	}
}

func (c *approveCommand) approveInteractively() (result error) {
	if len(c.queue.Pending)+len(c.queue.Trusted) == 0 {
		fmt.Fprintln(c.OutOrStdout(), "Nothing waits for approval.")
	}
	for _, group := range c.queue.GroupPending() {
		if err := c.printItems(group); err != nil {
			return err
		}
		switch {
		case !isTerminal(c.InOrStdin()):
			result = errors.New("nothing was approved: there is no terminal to ask on; run this in one or, " +
				"once you have read the files, add --digest with the digest shown above")
		case askConfirmation(c.Command, formatApprovalPrompt(group)):
			if err := c.approveItems(group); err != nil {
				return err
			}
		default:
			fmt.Fprintln(c.ErrOrStderr(), "Not approved.")
			result = errFailed
		}
	}
	return result
}

func formatApprovalPrompt(group []approval.Item) string {
	switch {
	case len(group) > 1:
		return fmt.Sprintf("Approve these %d? None has a danger finding.", len(group))
	case group[0].IsDangerous:
		return fmt.Sprintf("Approve %s in spite of its danger findings?", termtext.Line(group[0].Name))
	}
	return fmt.Sprintf("Approve %s?", termtext.Line(group[0].Name))
}

func (c *approveCommand) approveByDigest() error {
	items, err := c.queue.MatchDigests()
	if err != nil || len(items) == 0 {
		return err
	}
	if err := c.printItems(items); err != nil {
		return err
	}
	return c.approveItems(items)
}

func (c *approveCommand) approveItems(items []approval.Item) error {
	skillCount, err := approval.ApproveItems(c.Context(), c.router, items)
	c.approvedSkillCount += skillCount
	if err != nil {
		return err
	}
	var names []string
	for _, item := range items {
		names = append(names, termtext.Line(item.Name))
	}
	fmt.Fprintf(c.OutOrStdout(), "Approved %s.\n", strings.Join(names, ", "))
	return nil
}

func (c *approveCommand) printItems(items []approval.Item) error {
	out := c.OutOrStdout()
	for _, item := range items {
		if item.Skill == nil {
			printToolDiff(out, c.colour, *item.Tool)
		} else if err := c.printSkill(out, *item.Skill); err != nil {
			return err
		}
		printDigest(out, c.colour, item.Digest)
		fmt.Fprintln(out)
	}
	return nil
}

func (c *approveCommand) printSkill(out io.Writer, s approval.Skill) error {
	printSkillHeading(out, c.colour, s)
	printFindings(out, c.colour, s.Findings)
	changes, err := c.router.Gate().ListChanges(c.Context(), s.NamedAssessment)
	if len(changes) > 0 {
		fmt.Fprintln(out, "  changed since you last approved it:")
	}
	for _, change := range changes {
		fmt.Fprintf(out, "    %-12s %s\n", change.Kind, termtext.Line(change.Path))
	}
	return err
}
