package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"github.com/skillroute/skillroute/internal/testutil"
)

// The README's commands run in order, in the checkout, for a user who has Claude Code and says yes.
func TestReadme_Commands(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	testutil.Check(t, err)
	home := t.TempDir()
	testutil.Check(t, os.Mkdir(filepath.Join(home, ".claude"), 0o755))
	var routed []string
	pattern := regexp.MustCompile(`(?m)^skillroute ([a-z]+)[^#\n]*`)
	for _, line := range pattern.FindAllStringSubmatch(extractShellBlocks(string(readme)), -1) {
		args, err := shell.Fields(line[0], nil)
		testutil.Check(t, err)
		if line[1] == "setup" || line[1] == "eject" {
			args = append(args, "--yes")
		}
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = "../.."
		cmd.Env = []string{"HOME=" + home, "USERPROFILE=" + home, "SKILLROUTE_HOME=" + filepath.Join(home, "own"),
			"GORACE=atexit_sleep_ms=0"}
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", line[0], err, output)
		}
		if line[1] == "route" {
			first, _, _ := strings.Cut(strings.TrimSpace(string(output)), "  ")
			routed = append(routed, first)
		}
	}
	if expected := []string{"contract-review", "weather", "No skill applies."}; !slices.Equal(routed, expected) {
		t.Errorf("the README's requests give %q, expected %q", routed, expected)
	}
}

func extractShellBlocks(page string) string {
	return strings.Join(regexp.MustCompile("(?s)```sh\n.*?```").FindAllString(page, -1), "\n")
}
