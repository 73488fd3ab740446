package mcp_test

import (
	"os/exec"
)

// Windows has no SIGTERM to ignore, and a child stays in its job.

func ignoreTermination() {}

func detachProcess(*exec.Cmd) {}
