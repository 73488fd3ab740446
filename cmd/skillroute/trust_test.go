package main

import (
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	// takedigest NAME sets a variable to the first digest that the last command printed.
	scriptCommands["takedigest"] = func(ts *testscript.TestScript, _ bool, args []string) {
		found := regexp.MustCompile(`digest ([0-9a-f]+)`).FindStringSubmatch(ts.ReadFile("stdout"))
		if found == nil {
			ts.Fatalf("no digest was printed")
		}
		ts.Setenv(args[0], found[1])
	}
}
