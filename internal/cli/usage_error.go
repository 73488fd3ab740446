package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
)

// usageError ends a command with status 2.
type usageError struct{ error }

func newUsageError(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// flagError is an error from parsing flags.
type flagError struct{ error }

func (e flagError) Unwrap() error { return e.error }

// describeUsageError returns the message for err if it is a usage error of cmd, and otherwise "". hasStarted is true
// if cobra accepted the flags and positional arguments in args. Cobra's errors have no types, so they are classified
// by the stage at which they occur.
func describeUsageError(cmd *cobra.Command, args []string, hasStarted bool, err error) string {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return err.Error() + suggestFlag(cmd, unknown.GetSpecifiedName())
	}
	_, isFlagError := errors.AsType[flagError](err)
	_, isUsageError := errors.AsType[usageError](err)
	switch {
	case isFlagError || isUsageError:
		return err.Error()
	case !hasStarted && cmd.HasSubCommands():
		return describeUnknownCommand(cmd, findSubcommandName(cmd, args))
	case !hasStarted:
		return "usage: " + formatUseLine(cmd)
	case cmd.ValidateFlagGroups() != nil:
		var names []string
		cmd.Flags().Visit(func(flag *pflag.Flag) {
			if flag.Annotations[exclusiveAnnotation] != nil {
				names = append(names, "--"+flag.Name)
			}
		})
		return strings.Join(names, " and ") + " do not go together"
	}
	return ""
}

// findSubcommandName returns the first positional argument of cmd. Cobra rejects an unknown top-level command before
// it parses args, and skips each flag with its value while it looks for the command.
func findSubcommandName(cmd *cobra.Command, args []string) string {
	if cmd.Flags().Parsed() {
		return cmd.Flags().Arg(0)
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringP("help", "h", "", "") // pflag would print its usage for an undefined --help
	_ = flags.Parse(args)              // the arguments before an error are retained
	return flags.Arg(0)
}

func describeUnknownCommand(parent *cobra.Command, word string) string {
	var names []string
	for _, child := range parent.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	return fmt.Sprintf("unknown command %q%s", word, formatSuggestion("", suggest.Closest(word, names)))
}

func suggestFlag(cmd *cobra.Command, name string) string {
	if format := cmd.Flag("format"); format != nil && format.Value.Set(name) == nil {
		return formatSuggestion("--format ", name)
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return formatSuggestion("--", suggest.Closest(name, names))
}

func formatSuggestion(prefix, name string) string {
	if name == "" {
		return ""
	}
	return "; did you mean " + prefix + name + "?"
}
