package mcpconfig

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/host/settings"
)

// Importer translates one server from a host's format. Fields has the keys that are not yet translated.
type Importer struct {
	config.Server
	Fields    settings.Tree
	Timeout   float64
	Rejection string
}

// Reject records why the server cannot be imported, unless a reason is already recorded.
func (e *Importer) Reject(format string, args ...any) {
	if e.Rejection == "" {
		e.Rejection = fmt.Sprintf(format, args...)
	}
}

// Take removes a key, and returns its value if that has the expected type.
func Take[T any](e *Importer, key string) T {
	value, ok := e.Fields[key].(T)
	if !ok && e.Fields[key] != nil {
		e.Reject("its %s has a form that skillroute does not know", key)
	}
	delete(e.Fields, key)
	return value
}

func (e *Importer) formatScalar(key string, value any) string {
	switch value.(type) {
	case map[string]any, []any, nil:
		e.Reject("its %s has a form that skillroute does not know", key)
	}
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// TakeList returns nil only if the key is absent.
func (e *Importer) TakeList(key string) (texts []string) {
	values := Take[[]any](e, key)
	if values != nil {
		texts = []string{}
	}
	for _, value := range values {
		texts = append(texts, e.formatScalar(key, value))
	}
	return texts
}

// TakeTable removes key, and returns its members as strings.
func (e *Importer) TakeTable(key string) map[string]string {
	texts := map[string]string{}
	for name, value := range Take[map[string]any](e, key) {
		texts[name] = e.formatScalar(key, value)
	}
	return texts
}

// Ignore removes keys without translating them.
func (e *Importer) Ignore(keys ...string) {
	for _, key := range keys {
		delete(e.Fields, key)
	}
}

// TakeTimeout removes key, and stores its value in Timeout.
func (e *Importer) TakeTimeout(key string) {
	if e.Fields[key] != nil {
		e.Timeout, _ = strconv.ParseFloat(e.formatScalar(key, Take[any](e, key)), 64)
	}
}

// ImportSharedFields translates the keys that all hosts share.
func (e *Importer) ImportSharedFields() {
	e.Command = Take[string](e, "command")
	e.Args = e.TakeList("args")
	e.Env = e.TakeTable("env")
	e.Cwd = Take[string](e, "cwd")
	e.URL = Take[string](e, "url")
	e.Headers = e.TakeTable("headers")
	if e.Fields["enabled"] == false || e.Fields["disabled"] == true {
		e.Reject("it is switched off")
	}
	if e.Fields["oauth"] != nil || e.Fields["auth"] != nil || e.Fields["scopes"] != nil {
		e.Reject("it signs in through the host")
	}
	e.Ignore("enabled", "disabled", "description")
	e.SetTransport(Take[string](e, "type"))
}

// SetTransport sets the server's type, and rejects an unsupported transport.
func (e *Importer) SetTransport(name string) {
	switch name {
	case "":
	case "sse":
		e.Type = name
	case "stdio", "http", "streamable-http":
		e.Type = ""
	default:
		e.Reject("it uses the %s transport", name)
	}
}

// Validate rejects a server that has untranslated keys, or that depends on the host.
func (e *Importer) Validate() {
	if unknown := slices.Sorted(maps.Keys(e.Fields)); len(unknown) > 0 {
		e.Reject("it uses %s, which only the host knows", unknown[0])
	}
	written := fmt.Sprint(e.Server)
	hasCredential := slices.ContainsFunc(slices.Collect(maps.Keys(e.Headers)), func(header string) bool {
		return slices.ContainsFunc(
			[]string{"auth", "key", "token", "secret"},
			func(word string) bool { return strings.Contains(strings.ToLower(header), word) },
		)
	})
	switch {
	case (e.Command == "") == (e.URL == ""):
		e.Reject("its entry needs either command or url")
	case e.URL != "" && !hasCredential:
		e.Reject("it is remote and has no token in its headers, so it may sign in through the host")
	case strings.Contains(written, "${workspaceFolder") || strings.Contains(written, "${pathSeparator}") ||
		strings.Contains(written, "${/}"):
		e.Reject("it uses a variable that only the host can fill in")
	case strings.TrimSuffix(path.Base(strings.ReplaceAll(e.Command, `\`, "/")), ".exe") == EntryName:
		e.Reject("it is skillroute")
	}
}
