//go:build unix

package cli

import (
	"os/signal"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// avoidBlockingStatus makes a fault that cannot be recovered end in a signal. Go's usual status, 2,
// tells a host to block the prompt. No core is written, since it would contain the request.
func avoidBlockingStatus() {
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	debug.SetTraceback("crash")
	signal.Ignore(unix.SIGPIPE) // a host that has stopped listening
}
