package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"
)

// parseCommandLines returns the arguments of each call of skillroute in a shell script.
func parseCommandLines(script string) (lines [][]string, err error) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(parsed) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 &&
			filepath.Base(call.Args[0].Lit()) == "skillroute" {
			var args []string
			for _, word := range call.Args[1:] {
				args = append(args, strings.Trim(script[word.Pos().Offset():word.End().Offset()], `"'`))
			}
			lines = append(lines, args)
		}
	}
	return lines, nil
}

// checkLine requires a known command and flags. A whole line, unlike a mention in prose, must also
// have valid values and the right number of arguments.
func checkLine(args []string, whole bool) error {
	root := newRootCommand(commands)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if cmd.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		return fmt.Errorf("unknown command %q", rest[0])
	}
	if whole {
		if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") {
			return err
		}
		return cmd.ValidateArgs(cmd.Flags().Args())
	}
	for _, flag := range regexp.MustCompile(`--([a-z-]+)`).FindAllStringSubmatch(strings.Join(rest, " "), -1) {
		if cmd.Flag(flag[1]) == nil {
			return fmt.Errorf("unknown flag %s", flag[0])
		}
	}
	return nil
}

func checkScript(t *testing.T, location, script string) (count int) {
	t.Helper()
	lines, err := parseCommandLines(script)
	if err != nil {
		t.Errorf("%s: %v in\n%s", location, err, script)
	}
	for _, args := range lines {
		if err := checkLine(args, true); err != nil {
			t.Errorf("%s: skillroute %s: %v", location, strings.Join(args, " "), err)
		}
	}
	return len(lines)
}

func TestCheckLine_InvalidCommands(t *testing.T) {
	for _, line := range []string{"rout hello", "route --tpo 3", "snapshot restore", "project add blog --skils qa"} {
		if args := strings.Fields(line); checkLine(args, true) == nil || checkLine(args, false) == nil {
			t.Errorf("%q passes", line)
		}
	}
}

func TestHelp_EndsWithValidExample(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		if checkScript(t, cmd.CommandPath()+" --help", cmd.Example) == 0 ||
			!strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		if !strings.HasSuffix(cmd.UsageString(), cmd.Example+"\n") {
			t.Errorf("the help of %s does not end with its example", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRootCommand(commands))
}

func readDocs(t *testing.T) map[string]string {
	texts := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "sdk/python/*.md", "internal/setup/connector/assets/skill/*.md"} {
		paths, _ := filepath.Glob("../../" + pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = string(text)
		}
	}
	return texts
}

var codeFencePattern = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

func TestDocs_CommandsExist(t *testing.T) {
	prompted, mentioned := regexp.MustCompile(`(?m)^\$ (.*)`), regexp.MustCompile("`skillroute ([^`]+)`")
	count := 0
	for path, text := range readDocs(t) {
		for _, block := range codeFencePattern.FindAllStringSubmatch(text, -1) {
			if typed := prompted.FindAllStringSubmatch(block[2], -1); typed != nil {
				for _, line := range typed {
					count += checkScript(t, path, line[1])
				}
			} else if block[1] == "sh" || block[1] == "bash" {
				count += checkScript(t, path, block[2])
			}
		}
		for _, mention := range mentioned.FindAllStringSubmatch(text, -1) {
			if args := strings.Fields(mention[1]); args[0] != "COMMAND" {
				if err := checkLine(args, false); err != nil {
					t.Errorf("%s: %s: %v", path, mention[0], err)
				}
			}
		}
	}
	if count < 30 {
		t.Errorf("only %d command lines were found", count)
	}
}

func TestDocs_LinksResolve(t *testing.T) {
	texts := readDocs(t)
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading := regexp.MustCompile(`(?m)^#+ (.*)`)
	dropped := regexp.MustCompile(`[^\pL\pN _-]`)
	for path, text := range texts {
		for _, found := range link.FindAllStringSubmatch(codeFencePattern.ReplaceAllString(text, ""), -1) {
			target := filepath.Clean(path)
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(path), found[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if found[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(texts[target], -1),
				func(title []string) bool {
					return strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(title[1]), ""), " ",
						"-") == found[2]
				}) {
				t.Errorf("%s: %s has no heading #%s", path, target, found[2])
			}
		}
	}
}
