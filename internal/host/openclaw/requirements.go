package openclaw

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/termtext"
)

// CheckEntryRequirements implements host.RequirementChecker.
func (a *adapter) CheckEntryRequirements(e *catalog.Entry) *host.Finding {
	key := a.getSettingsKey(e.Name, e.Dir(), e.Requires)
	if e.Root.Host == a.Name {
		if stop := a.checkDisabled(e.Name, key, a.ResolveRoot(e.Root).HasAllowlist); stop != nil {
			return stop
		}
	}
	return a.checkRequirements(key, e.Requires)
}

// getSettingsKey returns a skill's key in skills.entries. It reads no file if the settings have no entries.
func (a *adapter) getSettingsKey(name, dir string, needs *frontmatter.Requirements) string {
	if a.config.GetTree("skills", "entries") == nil {
		return name
	}
	return getEntryKey(name, dir, needs)
}

func getEntryKey(name, dir string, needs *frontmatter.Requirements) string {
	if needs != nil && needs.SkillKey != "" {
		return needs.SkillKey
	}
	if dir == "" {
		return name
	}
	origin, _ := settings.ReadCached(filepath.Join(dir, ".openclaw", "source-origin.json"), settings.DecodeJSON)
	return cmp.Or(origin.GetString("slug"), name)
}

// checkRequirements names every requirement that fails, or else those that depend on an unknown gateway.
func (a *adapter) checkRequirements(key string, needs *frontmatter.Requirements) *host.Finding {
	if needs == nil {
		return nil
	}
	var unmet, fixes, unknown []string
	addUnmet := func(what, fix string) {
		unmet = append(unmet, what)
		fixes = append(fixes, fix)
	}
	platform := strings.Replace(runtime.GOOS, "windows", "win32", 1)
	if len(needs.OS) > 0 && !slices.Contains(needs.OS, platform) {
		addUnmet(
			fmt.Sprintf("the OS %s (this is %s)", joinClipped(needs.OS, " or "), platform),
			fmt.Sprintf("add %q, spelt just so, to its os if it works here", platform),
		)
	}
	if needs.Always {
		needs = &frontmatter.Requirements{}
	}
	isEnvUnknown := a.gateway != nil && a.gateway.UnknownReason != ""
	programs := slices.Collect(slices.Chunk(needs.Bins, 1))
	if len(needs.AnyBins) > 0 {
		programs = append(programs, needs.AnyBins)
	}
	for _, choices := range programs {
		if what := "the program " + joinClipped(choices, " or "); isEnvUnknown {
			unknown = append(unknown, what)
		} else if !slices.ContainsFunc(choices, a.hasProgram) {
			addUnmet(what, "install "+joinClipped(choices, " or ")+" on the gateway's PATH, then restart the gateway")
		}
	}
	entry := a.config.GetTree("skills", "entries", key)
	for _, name := range needs.Env {
		switch what := "the variable " + termtext.Clip(name, 64); {
		case entry.GetString("env", name) != "" || name == needs.PrimaryEnv && isTruthy(entry.Get("apiKey")) ||
			a.getConfiguredVariable(name) != "":
		case isEnvUnknown:
			unknown = append(unknown, what)
		case !a.hasVariable(name):
			addUnmet(
				what,
				fmt.Sprintf(
					"set %s in %s, then restart the gateway",
					termtext.Clip(name, 64),
					termtext.Path(host.JoinPath(a.Dir, ".env")),
				),
			)
		}
	}
	for _, path := range needs.Config {
		value := a.config.Get(strings.FieldsFunc(path, func(r rune) bool { return r == '.' })...)
		if !isTruthy(value) && (value != nil || path != "browser.enabled" && path != "browser.evaluateEnabled") {
			addUnmet(
				"the setting "+termtext.Clip(path, 64),
				fmt.Sprintf("set %s in %s", termtext.Clip(path, 64), termtext.Path(a.ConfigFile)),
			)
		}
	}
	if unmet != nil {
		return &host.Finding{
			Step:   host.StepEligible,
			State:  host.Ineligible,
			Reason: "it needs " + host.JoinWithAnd(unmet),
			Fix:    strings.Join(fixes, "; "),
		}
	}
	if unknown != nil {
		return host.NewUnknownFinding(
			host.StepEligible,
			errors.New("it needs "+host.JoinWithAnd(unknown)+", and "+a.gateway.UnknownReason),
			"run this command where the gateway runs, as its user, while it runs",
		)
	}
	return nil
}

// joinClipped truncates and joins frontmatter values, which are untrusted.
func joinClipped(words []string, separator string) string {
	return termtext.Clip(strings.Join(words, separator), 64)
}

func isTruthy(value any) bool {
	if text, ok := value.(string); ok {
		return strings.TrimSpace(text) != ""
	}
	return value != nil && value != false && value != 0.0
}

func (a *adapter) hasProgram(name string) bool {
	path := os.Getenv("PATH")
	if a.gateway != nil {
		path = a.gateway.Path
	}
	// OpenClaw adds the default directories of package managers to its PATH.
	dirs := append(
		filepath.SplitList(path),
		"/usr/bin",
		"/bin",
		"/usr/local/bin",
		"/opt/homebrew/bin",
		"/home/linuxbrew/.linuxbrew/bin",
	)
	for _, dir := range []string{
		".local/bin",
		".npm-global/bin",
		".local/share/pnpm",
		".local/share/mise/shims",
		".bun/bin",
		".yarn/bin",
		".linuxbrew/bin",
	} {
		dirs = append(dirs, host.JoinPath(a.Home, dir))
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, name))
		return dir != "" && err == nil
	})
}

func (a *adapter) hasVariable(name string) bool {
	if a.gateway != nil {
		return a.gateway.Variables[name]
	}
	return strings.TrimSpace(os.Getenv(name)) != ""
}

// getConfiguredVariable returns a variable that OpenClaw's own files set.
func (a *adapter) getConfiguredVariable(name string) string {
	return cmp.Or(
		a.getDotEnv().GetString(name),
		a.config.GetString("env", "vars", name),
		a.config.GetString("env", name),
	)
}

func (a *adapter) readDotEnv() settings.Tree {
	return a.Settings.Read(host.JoinPath(a.Dir, ".env"), func(text []byte, into *settings.Tree) error {
		*into = settings.Tree{}
		// OpenClaw skips a line that it cannot parse.
		for line := range strings.Lines(string(text)) {
			variables, _ := godotenv.Unmarshal(line)
			for name, value := range variables {
				(*into)[name] = value
			}
		}
		return nil
	})
}
