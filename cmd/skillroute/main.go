// Command skillroute picks the right Agent Skill or MCP tool for a request, or none.
package main

import (
	"os"

	"github.com/skillroute/skillroute/internal/cli"
)

func main() {
	growStack(0)
	os.Exit(cli.Main())
}

// growStack grows the stack to the size that a request needs while it is still empty. Growing it later reads the stack
// maps of every function on it, which costs a short process many page faults.
//
//go:noinline
func growStack(index int) byte {
	var frame [16 << 10]byte
	return frame[index]
}
