package cli

import "runtime/debug"

// avoidBlockingStatus makes a fault that cannot be recovered end in an exception. Go's usual
// status, 2, tells a host to block the prompt.
func avoidBlockingStatus() { debug.SetTraceback("crash") }
