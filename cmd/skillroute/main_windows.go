// Installers link skills with junctions, which need no privilege. Without this setting a junction is
// no link to Go, as it is to the agent hosts, and filepath.EvalSymlinks fails on a path through one.
//go:debug winsymlink=0

package main

import (
	"github.com/spf13/cobra"
	"golang.org/x/sys/windows"
)

func init() {
	// Cobra would list the machine's processes on every prompt, to learn whether Explorer started us.
	cobra.MousetrapHelpText = ""

	// The classic console prints colour codes as text unless asked not to.
	for _, stream := range []windows.Handle{windows.Stdout, windows.Stderr} {
		var mode uint32
		if windows.GetConsoleMode(stream, &mode) == nil {
			_ = windows.SetConsoleMode(stream, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
		}
	}
}
