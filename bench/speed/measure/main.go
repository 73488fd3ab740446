//go:build unix

// Command measure runs a command, drops its output, and prints its nanoseconds and peak resident
// bytes. A child's peak starts at its parent's, so the parent must be as small as this.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

func main() {
	var messages strings.Builder
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Stderr = &messages
	start := time.Now()
	err := command.Run()
	elapsed := time.Since(start)
	// Status 1 may be for what the command found in the skills. An error of its own is not timed.
	if err != nil && command.ProcessState.ExitCode() != 1 || strings.Contains(messages.String(), "skillroute: ") {
		log.Fatalf("%s: %v\n%s", command, err, &messages)
	}
	memory := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		memory <<= 10
	}
	fmt.Println(elapsed.Nanoseconds(), memory)
}
