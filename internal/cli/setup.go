package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/diagnose"
	"github.com/skillroute/skillroute/internal/hook"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/setup/workflow"
	"github.com/skillroute/skillroute/internal/termtext"
)

func newSetupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "setup",
		GroupID: groupConnect,
		Short:   "Have your agents told which skill fits each prompt",
		Long: `Find the installed agent hosts, show what would change in their settings, and ask.

Each file is backed up first, a second run changes nothing, and eject undoes it all.`,
		Example: "  skillroute setup --dry-run\n  skillroute setup --for claude --yes",
		Args:    cobra.NoArgs,
	}
	var options workflow.SetupOptions
	consent := addConsentFlags(cmd)
	addChoiceFlag(cmd, &options.Host, "for", "connect only this host, even if it is not found", registry.Names()...)
	cmd.Flags().StringArrayVar(&options.SkillDirs, "skill-into", nil,
		"for any other agent, put the self-routing skill into its skills directory `DIR` (repeatable)")
	cmd.Flags().BoolVar(&options.ImportMCP, "mcp", false, "also put the hosts' MCP servers behind skillroute")
	cmd.Flags().StringVarP(&options.ConfigFile, "config", "c", "", "have the hook read settings from `FILE`")
	cmd.Flags().StringVar(&options.Manifest, "manifest", "", "have the hook read the manifest from `FILE`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return runSetup(cmd, options, consent) }
	return cmd
}

func runSetup(cmd *cobra.Command, options workflow.SetupOptions, consent *consentOptions) error {
	plan, err := workflow.PlanSetup(options)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if plan.HasNoTarget {
		fmt.Fprintln(out,
			"No agent host was found. Name one with --for, or another agent's skills directory with --skill-into.")
	}
	if consent.dryRun {
		printBatch(out, &plan.Batch, detailContent)
	} else {
		printBatch(out, &plan.Batch, detailEntries)
	}
	if proceed, err := consent.requestConsent(cmd, plan.CountWrites()); !proceed {
		return cmp.Or(reportFailures(cmd, plan.Failures), err)
	}
	plan.Apply(func(hostName string) {
		reportConnectedHost(cmd, &sourceOptions{ConfigFile: options.ConfigFile, Manifest: options.Manifest,
			Host: hostName})
	})
	if plan.CountWrites() > 0 {
		fmt.Fprintln(out, "Next, `skillroute sync` takes dangerous skills, and those off a project's list, out of "+
			"the hosts' own prompts.")
		fmt.Fprintf(out, "`skillroute eject` undoes both. Backups go to %s.\n",
			termtext.DisplayPath(journal.BackupDir()))
	} else if len(plan.Failures) == 0 {
		fmt.Fprintln(out, "Nothing to change.")
	}
	return reportFailures(cmd, plan.Failures)
}

// reportConnectedHost prints the state of s.Host. It also builds that host's index and imports its history, so that
// both are ready for the first prompt.
func reportConnectedHost(cmd *cobra.Command, s *sourceOptions) {
	out := cmd.OutOrStdout()
	h := registry.Open(s.Host, userdirs.Home())
	err := s.withView(cmd, func(view *router.View) error {
		if state := connector.GetHookState(h, userdirs.Home()); state.Problem != "" {
			fmt.Fprintf(out, "%s is not connected yet: %s. To finish, %s.\n", h.Title, state.Problem, state.Fix)
		} else {
			fmt.Fprintf(out, "%s is connected.\n", h.Title)
		}
		if eventCount, err := hook.ImportHistory(view, h); err != nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "skillroute: cannot learn from earlier conversations: %s\n",
				termtext.Line(err.Error()))
		} else if eventCount > 0 {
			fmt.Fprintf(out, "  Learned from %s in your earlier conversations. No prompt text is stored.\n",
				formatCount(eventCount, "skill event"))
		}
		listing := view.Host().SimulateListing(&host.FileCache{Symlinks: registry.NewSymlinkPolicy(view.Host().WorkDir, nil)}, nil).Listing
		fmt.Fprintf(out, "  It %s.\n", describeListing(listing))
		if view.Host().Traits.NamesOnlyListing == host.NamesOnlyConfigurable && listing.Dropped > 0 && view.Config.Listing != config.ListingNames {
			fmt.Fprintf(out, "  To save that room, %s.\n", diagnose.FormatNamesListingFix(view))
		}
		return nil
	})
	if err != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "skillroute: %s has the hook, which stays silent until this is mended: %s\n",
			h.Title, termtext.Line(err.Error()))
	}
}
