package technology

import (
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
)

// findDependencyParser returns the function that lists the dependencies in a file called name, or nil.
// A parser returns what it could read of a malformed file.
func findDependencyParser(name string) func(text string) []string {
	switch name {
	case "package.json", "composer.json":
		return parseJSONDependencies
	case "pyproject.toml", "Cargo.toml":
		return parseTOMLDependencies
	case "requirements.txt":
		return func(text string) []string { return strings.Split(text, "\n") }
	case "Gemfile":
		return func(text string) []string { return extractAfter(text, "gem ") }
	case "pom.xml":
		return func(text string) []string { return extractAfter(text, "<artifactId>") }
	case "go.mod":
		return parseGoDependencies
	}
	return nil
}

func parseJSONDependencies(text string) (names []string) {
	var manifest map[string]any
	_ = json.Unmarshal([]byte(text), &manifest)
	for _, key := range [...]string{"dependencies", "devDependencies", "require", "require-dev"} {
		names = append(names, listNames(manifest[key])...)
	}
	return names
}

func parseTOMLDependencies(text string) []string {
	type table struct{ Dependencies any }
	var manifest struct {
		Dependencies       any
		Project, Workspace table
		Tool               struct{ Poetry table }
	}
	_ = toml.Unmarshal([]byte(text), &manifest)
	return slices.Concat(listNames(manifest.Dependencies), listNames(manifest.Project.Dependencies),
		listNames(manifest.Workspace.Dependencies), listNames(manifest.Tool.Poetry.Dependencies))
}

// listNames returns the keys of a table, or the strings of a list.
func listNames(value any) (names []string) {
	switch value := value.(type) {
	case map[string]any:
		return slices.Collect(maps.Keys(value))
	case []any:
		for _, item := range value {
			if name, isString := item.(string); isString {
				names = append(names, name)
			}
		}
	}
	return names
}

// parseGoDependencies returns the repository name of each direct requirement.
func parseGoDependencies(text string) (names []string) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(strings.TrimPrefix(line, "require "))
		if len(fields) == 2 && strings.HasPrefix(fields[1], "v") {
			segments := strings.Split(fields[0], "/")
			names = append(names, segments[min(len(segments)-1, 2)])
		}
	}
	return names
}

// extractAfter returns the rest of each line that starts with prefix.
func extractAfter(text, prefix string) (values []string) {
	for line := range strings.Lines(text) {
		if value, found := strings.CutPrefix(strings.TrimSpace(line), prefix); found {
			values = append(values, value)
		}
	}
	return values
}

// normalizeDependency returns the technology of a dependency, which is its first word: "stripe" for
// "@stripe/stripe-js", "django" for "Django>=5". It returns "" for a word that says nothing of the project.
func normalizeDependency(dependency string) string {
	word := strings.ToLower(strings.TrimLeft(dependency, "@\"' \t"))
	if end := strings.IndexFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		word = word[:end]
	}
	switch word {
	case "next":
		return "nextjs"
	case "tailwindcss":
		return "tailwind"
	case "torch":
		return "pytorch"
	case "pg", "pq", "pgx", "psycopg":
		return "postgres"
	case "types", "debug", "test", "testing", "lint", "code", "git", "github", "commit", "release", "core", "node",
		"web":
		return ""
	}
	if len(word) < 3 {
		return ""
	}
	return word
}
