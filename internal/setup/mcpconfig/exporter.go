package mcpconfig

import (
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/host/settings"
)

// Exporter translates one server of the servers file into a host's format.
type Exporter struct {
	config.Server
	Dialect *Dialect
	// EntryEnv has the literal variables of skillroute's entry, which the host no longer sets once that entry is gone.
	EntryEnv map[string]string

	Definition settings.Tree
	DenyRules  []string
	Rejection  string // the first setting that the host cannot express
}

// RejectIf records that the host cannot express setting, if condition is true.
func (x *Exporter) RejectIf(condition bool, setting string) {
	if condition && x.Rejection == "" {
		x.Rejection = "the host has no equivalent of its " + setting
	}
}

// TranslateVariables rewrites the variable references in text in the host's notation.
func (x *Exporter) TranslateVariables(text string) string {
	return config.ExpandVariables(text, func(name, fallback string, hasFallback bool) string {
		if name == "userHome" {
			return userdirs.Home()
		} else if literal, ok := x.EntryEnv[name]; ok {
			return literal
		}
		reference := x.Dialect.FormatVariable(name, fallback, hasFallback)
		x.RejectIf(reference == "", "reference to the variable "+name)
		return reference
	})
}

// SetTable sets key to table with its variables translated, unless table is empty.
func (x *Exporter) SetTable(key string, table map[string]string) {
	translated := map[string]string{}
	for name, value := range table {
		translated[name] = x.TranslateVariables(value)
	}
	if len(translated) > 0 {
		x.Definition[key] = translated
	}
}

// ExportSharedFields adds the fields that all hosts share and that the dialect has not cleared.
func (x *Exporter) ExportSharedFields() {
	for key, value := range map[string]string{"command": x.Command, "cwd": x.Cwd, "url": x.URL} {
		if value != "" {
			x.Definition[key] = x.TranslateVariables(value)
		}
	}
	var args []string
	for _, argument := range x.Args {
		args = append(args, x.TranslateVariables(argument))
	}
	if args != nil {
		x.Definition["args"] = args
	}
	x.SetTable("env", x.Env)
	x.SetTable("headers", x.Headers)
	x.RejectIf(x.EnvFile != "", "envFile")
}

// RejectUnsupportedToolLists rejects a disabled server and an allowlist of tools.
func (x *Exporter) RejectUnsupportedToolLists() {
	x.RejectIf(x.IsDisabled(), "disabled")
	x.RejectIf(x.EnabledTools != nil && !slices.Contains(x.EnabledTools, "*"), "enabledTools")
}

// ParseReference returns the variable's name if text is one reference without a default value, and otherwise "".
func (x *Exporter) ParseReference(text string) string {
	var names []string
	rest := config.ExpandVariables(text, func(name, fallback string, _ bool) string {
		names = append(names, name)
		return fallback
	})
	if rest != "" || len(names) != 1 || names[0] == "userHome" || x.EntryEnv[names[0]] != "" {
		return ""
	}
	return names[0]
}

// BuildVariableFormatter returns a Dialect.FormatVariable for a host that has no default values.
func BuildVariableFormatter(prefix string) func(name, fallback string, hasFallback bool) string {
	return func(name, fallback string, _ bool) string {
		if fallback != "" {
			return ""
		}
		return "${" + prefix + name + "}"
	}
}

// ContainsAnyRune reports whether any of patterns contains any of runes.
func ContainsAnyRune(patterns []string, runes string) bool {
	return strings.ContainsAny(strings.Join(patterns, ""), runes)
}
