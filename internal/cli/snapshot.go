package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/diagnose"
	"github.com/skillroute/skillroute/internal/termtext"
)

// maxDifferences is how many of one layer and host diff prints without --all.
const maxDifferences = 10

func newSnapshotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "snapshot",
		Short:   "Save what each host sees, and compare machines or moments",
		GroupID: groupExplain,
		Example: "  skillroute snapshot save pod-a.json\n  skillroute snapshot diff pod-a.json pod-b.json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return newUsageError("give save or diff") },
	}
	cmd.AddCommand(newSnapshotSaveCommand(), newSnapshotDiffCommand())
	return cmd
}

func newSnapshotSaveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "save [FILE]",
		Short: "Record roots, skills, digests, verdicts and sessions",
		Long: `Record each installed host's roots, skills, digests, verdicts and sessions as JSON, in FILE or on
standard output. It holds no skill's text, and of the settings only directories, budgets and the model's name.`,
		Example: "  skillroute snapshot save before.json\n  kubectl exec pod-a -- skillroute snapshot save > " +
			"pod-a.json",
		Args: cobra.MaximumNArgs(1),
	}
	source := addSourceFlags(cmd)
	addFormatFlag(cmd)
	_ = cmd.Flags().MarkHidden("format") // a snapshot is always JSON
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		snapshot, err := source.takeSnapshot(cmd)
		if err != nil {
			return err
		}
		text, err := json.MarshalIndent(snapshot, "", " ")
		if err != nil {
			return err
		}
		text = append(text, '\n')
		if len(args) == 0 || args[0] == "-" {
			_, err = cmd.OutOrStdout().Write(text)
			return err
		}
		err = checkSymlinks(args[0])
		if err != nil {
			return err
		}
		if err := diagnose.SaveSnapshot(args[0], text); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Saved %s and %s to %s.\n", formatCount(len(snapshot.Hosts), "host"),
			formatCount(len(snapshot.Routing), "skill"), termtext.Line(args[0]))
		return nil
	}
	return cmd
}

func (s *sourceOptions) takeSnapshot(cmd *cobra.Command) (*diagnose.Snapshot, error) {
	reserveHeap(diagnoseHeapReserve)
	r, err := s.openRouter(cmd)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return diagnose.TakeSnapshot(r)
}

func newSnapshotDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff A [B...]",
		Short: "Say in which layer snapshots differ",
		Long: `Say in which layer snapshots differ: host, disk, eligibility, listing, session or routing. One
snapshot is compared with this machine now. Many are grouped, and the odd ones compared with the rest.`,
		Example: "  skillroute snapshot diff before.json\n  skillroute snapshot diff pods/*.json",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return newUsageError("give one or more saved snapshots")
			}
			return nil
		},
	}
	source, format := addSourceFlags(cmd), addFormatFlag(cmd)
	all := cmd.Flags().Bool("all", false, "print every difference")
	cmd.RunE = func(cmd *cobra.Command, labels []string) error {
		var snapshots []*diagnose.Snapshot
		for _, path := range labels {
			snapshot, err := diagnose.LoadSnapshot(path)
			if err != nil {
				return err
			}
			snapshots = append(snapshots, snapshot)
		}
		only := source.Host
		if len(snapshots) == 1 {
			source.Host = cmp.Or(source.Host, snapshots[0].For)
			now, err := source.takeSnapshot(cmd)
			if err != nil {
				return err
			}
			labels = append(labels, "now")
			snapshots = append(snapshots, now)
		}
		for _, snapshot := range snapshots {
			snapshot.FilterHost(only)
		}
		comparison := diagnose.CompareSnapshots(labels, snapshots)
		if *format == "json" {
			return printJSON(cmd.OutOrStdout(), comparison)
		}
		return printComparison(cmd.OutOrStdout(), comparison, *all)
	}
	return cmd
}

func printComparison(writer io.Writer, comparison diagnose.Comparison, all bool) error {
	out, colour := bufio.NewWriter(writer), newPalette(writer)
	names := func(g diagnose.Group) string { return termtext.Line(strings.Join(g.Snapshots, ", ")) }
	first := comparison.Groups[0]
	a := termtext.Line(first.Snapshots[0])
	if comparison.Same {
		fmt.Fprintf(out, "No differences between %s.\n", names(first))
	} else if len(first.Snapshots) > 1 {
		a = "the rest"
		fmt.Fprintf(out, "%d are alike: %s\n\n", len(first.Snapshots), names(first))
	}
	for i, group := range comparison.Groups[1:] {
		if i > 0 {
			fmt.Fprintln(out)
		}
		b, verb := termtext.Line(group.Snapshots[0]), "differs"
		if len(group.Snapshots) > 1 {
			b = "these"
			verb = "differ"
		}
		fmt.Fprintf(out, "%s %s from %s in: %s\n", colour.formatBold(names(group)), verb, a,
			strings.Join(group.Layers, ", "))
		for rest := group.Differences; len(rest) > 0; {
			end := 1
			for end < len(rest) && rest[end].Layer == rest[0].Layer && rest[end].Host == rest[0].Host {
				end++
			}
			printDifferences(out, colour, rest[:end], a, b, all)
			rest = rest[end:]
		}
	}
	return out.Flush()
}

// printDifferences prints the differences of one layer and host between a and b.
func printDifferences(out io.Writer, colour palette, differences []diagnose.Difference, a, b string, all bool) {
	fmt.Fprintf(out, "\n%s\n",
		colour.formatBold(termtext.Line(strings.TrimSuffix(differences[0].Layer+", "+differences[0].Host, ", "))))
	fix, printed := "", map[string]int{}
	for _, d := range differences {
		side, text := "both", fmt.Sprintf("\n    %s: %s\n    %s: %s", a, termtext.Line(d.A), b, termtext.Line(d.B))
		if d.A == "" {
			side = b
			text = "  only in " + b + ": " + termtext.Line(d.B)
		} else if d.B == "" {
			side = a
			text = "  only in " + a + ": " + termtext.Line(d.A)
		}
		printed[side]++
		if all || printed[side] <= maxDifferences {
			fmt.Fprintf(out, "  %s%s\n", termtext.Line(d.Subject), text)
		}
		fix = cmp.Or(fix, d.Fix)
	}
	for _, side := range []string{a, b, "both"} {
		if rest := printed[side] - maxDifferences; rest > 0 && !all {
			fmt.Fprintf(out, "  and %d more in %s; --all prints them\n", rest, side)
		}
	}
	printFix(out, colour, "  ", fix)
}
