package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skillroute/skillroute/internal/hook"
	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/termtext"
)

// maxHookBuildSkills is how many new skills the hook indexes itself. More are left to the refresher.
const maxHookBuildSkills = 1500

func newHookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "hook",
		GroupID: groupConnect,
		Short:   "Tell an agent host which skill fits a prompt (setup installs this)",
		Long: `Read a host's event as JSON on standard input, and name the skills that fit its prompt.

It prints nothing when none fits, and its status is 0 whatever happens. Failures show in doctor.`,
		Example: `  echo '{"prompt": "review this contract for risks"}' | skillroute hook --for claude`,
		Args:    cobra.NoArgs,
	}
	source := addSourceFlags(cmd)
	deadline := cmd.Flags().Duration("deadline", 2*time.Second,
		"let the prompt go without a suggestion after this `TIME`")
	home := cmd.Flags().String("home", "", "stands in for SKILLROUTE_HOME=`DIR`, which a host may not pass on")
	// Main passes this command's errors to handleHookError.
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if isTerminal(cmd.InOrStdin()) {
			return cmd.Help()
		}
		avoidBlockingStatus()
		if *home != "" {
			_ = os.Setenv("SKILLROUTE_HOME", *home)
		}
		return runWithRecover(func() error { return runHook(cmd, source, *deadline) })
	}
	return cmd
}

func runHook(cmd *cobra.Command, s *sourceOptions, deadline time.Duration) error {
	var call atomic.Pointer[hook.Call]
	refresh := sync.OnceFunc(func() {
		if c := call.Load(); c != nil {
			refresherSource := *s
			refresherSource.WorkDir = c.WorkDir()
			refresherSource.startRefresher()
		}
	})
	// The hook's I/O cannot be cancelled, so abandoning a request ends the process.
	abandon := func() {
		refresh()
		os.Exit(0)
	}
	defer time.AfterFunc(deadline, func() {
		setup.RecordFailure(s.Host,
			fmt.Errorf("no answer within %s, so the prompt went on without one; a first build of the index can "+
				"take that long", deadline))
		abandon()
	}).Stop()
	options := s.Options
	options.Recheck = refresh
	options.BeforeBuild = func(skillCount int) {
		if skillCount > maxHookBuildSkills {
			abandon()
		}
	}
	c, err := hook.ReadCall(cmd.InOrStdin(), options)
	if err != nil {
		return err
	}
	call.Store(c)
	if err := c.BuildResponse(); err != nil {
		return err
	}
	return c.WriteResponse(cmd.OutOrStdout())
}

// runWithRecover converts a panic in operation to an error. It includes only the messages of runtime errors, because
// other panic values can contain the request's text.
func runWithRecover(operation func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a mapped file can be truncated
	defer func() {
		if cause := recover(); cause != nil {
			if _, fromRuntime := cause.(runtime.Error); !fromRuntime {
				cause = fmt.Sprintf("a panic with a %T", cause)
			}
			err = fmt.Errorf("a fault in skillroute: %v", cause)
		}
	}()
	return operation()
}

// handleHookError reports whether a failed command line was the hook's, and if so keeps the error for
// doctor. Status 2 would erase the user's prompt, and any output could enter it.
func handleHookError(command *cobra.Command, err error, stderr io.Writer) bool {
	// In `skillroute --unknown hook`, cobra parses "hook" as the flag's value and fails on the root command.
	_, isUnknownFlag := errors.AsType[*pflag.NotExistError](err)
	isHookConsumedByFlag := isUnknownFlag && !command.HasParent() && slices.Contains(os.Args[1:], "hook")
	if command.Name() != "hook" && !isHookConsumedByFlag {
		return false
	}
	var hostName string
	if flag := command.Flags().Lookup("for"); flag != nil {
		hostName = flag.Value.String()
	}
	setup.RecordFailure(hostName, err)
	if isTerminal(stderr) {
		fmt.Fprintln(stderr, "skillroute:", termtext.Text(err.Error()))
	}
	return true
}
