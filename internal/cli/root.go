// Package cli parses the command line and prints results. Other packages implement the commands.
//
// Results go to standard output and all else to standard error.
package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/termtext"
)

// version is set by release builds; others report the module's version.
var version string

// commands contains a constructor for each command.
var commands = []func() *cobra.Command{
	newApproveCommand, newCheckCommand, newDoctorCommand, newEjectCommand, newFeedbackCommand,
	newHookCommand, newInitCommand, newListCommand, newMCPCommand, newProjectCommand,
	newRefreshCommand, newRevokeCommand, newRouteCommand, newScanCommand, newServeCommand,
	newSetupCommand, newShowCommand, newSnapshotCommand, newStatsCommand, newSyncCommand,
	newTestCommand, newVersionCommand, newWhyCommand,
}

// Headings of the command list in the help.
const (
	groupRoute    = "route"
	groupProjects = "projects"
	groupExplain  = "explain"
	groupTrust    = "trust"
	groupConnect  = "connect"
)

// errFailed ends a command with status 1 after it has reported the failure itself.
var errFailed = errors.New("failed")

// Main runs the command line and returns the exit status.
func Main() int {
	root := newRootCommand(selectCommands(os.Args[1:]))
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.RunE = runCommandGroup
	// Cobra has accepted the command, its flags and its arguments once this hook runs.
	hasStarted := false
	root.PersistentPreRun = func(*cobra.Command, []string) { hasStarted = true }
	command, err := root.ExecuteC()
	if err == nil || handleHookError(command, err, os.Stderr) {
		return 0
	}
	if message := describeUsageError(command, os.Args[1:], hasStarted, err); message != "" {
		fmt.Fprintf(os.Stderr, "skillroute: %s (see %s --help)\n", termtext.Line(message), command.CommandPath())
		return 2
	}
	printError(os.Stderr, err)
	return 1
}

// printError reports a failure, unless err is nil or the command has reported it already.
func printError(out io.Writer, err error) {
	if err == nil || errors.Is(err, errFailed) {
		return
	}
	message := err.Error()
	if failure, ok := errors.AsType[*fs.PathError](err); ok && (failure.Op == "open" || failure.Op == "stat") &&
		errors.Is(failure, fs.ErrNotExist) {
		message = strings.Replace(message, failure.Error(), termtext.DisplayPath(failure.Path)+" does not exist", 1)
	}
	fmt.Fprintln(out, "skillroute:", termtext.Text(message))
}

// selectCommands returns only the requested command for hook and route, whose start-up time matters.
func selectCommands(args []string) []func() *cobra.Command {
	if len(args) > 0 {
		switch args[0] {
		case "hook":
			return []func() *cobra.Command{newHookCommand}
		case "route":
			return []func() *cobra.Command{newRouteCommand}
		}
	}
	return commands
}

func newRootCommand(commands []func() *cobra.Command) *cobra.Command {
	root := &cobra.Command{
		Use:     "skillroute",
		Short:   "Pick the right Agent Skill or MCP tool for a request, or none",
		Example: `  skillroute route "review this contract for risks"`,
		Version: getVersion(),
		RunE:    runCommandGroup,
		// describeUsageError makes its own suggestion, on one line.
		DisableSuggestions: true,
		SilenceErrors:      true,
		SilenceUsage:       true,
	}
	root.AddGroup(
		&cobra.Group{ID: groupRoute, Title: "Route requests:"},
		&cobra.Group{ID: groupConnect, Title: "Connect an agent:"},
		&cobra.Group{ID: groupProjects, Title: "Limit what each project sees:"},
		&cobra.Group{ID: groupExplain, Title: "Find out why a skill is missing:"},
		&cobra.Group{ID: groupTrust, Title: "Review skills:"},
	)
	for _, construct := range commands {
		root.AddCommand(construct())
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return flagError{err} })
	root.SetUsageFunc(printUsage)
	root.SetHelpCommand(newHelpCommand())
	return root
}

// runCommandGroup prints the help of a command that has only subcommands. Without a RunE, cobra
// would also print it, with status 0, for an unknown subcommand.
func runCommandGroup(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usageError{errors.New(describeUnknownCommand(cmd, args[0]))}
	}
	return cmd.Help()
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  skillroute version",
		Args:    cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintln(cmd.OutOrStdout(), "skillroute version", getVersion())
		},
	}
}

func getVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
