package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// newHelpCommand differs from cobra's in that an unknown topic is wrong usage.
func newHelpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND]",
		Example: "  skillroute help project add",
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, _ := cmd.Root().Find(args)
			if len(rest) > 0 {
				return usageError{errors.New(describeUnknownCommand(topic, rest[0]))}
			}
			topic.InitDefaultHelpFlag()
			topic.InitDefaultVersionFlag()
			return topic.Help()
		},
	}
}

// printUsage differs from cobra's in that a command's own flags come first, and its example last.
func printUsage(cmd *cobra.Command) error {
	var out strings.Builder
	section := func(title, lines string) {
		if lines != "" {
			fmt.Fprintf(&out, "\n%s\n%s", title, lines)
		}
	}
	children := func(group string) (lines string) {
		for _, child := range cmd.Commands() {
			if child.GroupID == group && child.IsAvailableCommand() {
				lines += fmt.Sprintf("  %-*s %s\n", child.NamePadding(), child.Name(), child.Short)
			}
		}
		return lines
	}
	fmt.Fprintf(&out, "Usage:\n  %s\n", formatUseLine(cmd))
	title := "Commands:"
	for _, group := range cmd.Groups() {
		section(group.Title, children(group.ID))
		title = "Other commands:"
	}
	section(title, children(""))
	var own, common pflag.FlagSet
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if slices.Contains([]string{"skills-dir", "config", "manifest", "project", "for", "store", "approvals",
			"allow-unapproved", "help"}, flag.Name) {
			common.AddFlag(flag)
		} else {
			own.AddFlag(flag)
		}
	})
	section("Flags:", own.FlagUsages())
	section("Common flags:", common.FlagUsages())
	if cmd.HasExample() {
		section("Example:", cmd.Example+"\n")
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), out.String())
	return err
}

func formatUseLine(cmd *cobra.Command) string {
	if cmd.HasSubCommands() {
		return cmd.CommandPath() + " COMMAND"
	}
	return cmd.UseLine()
}
