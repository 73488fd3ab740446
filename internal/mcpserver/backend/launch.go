package backend

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/mcpserver/redact"
)

// ChainVariable lists the server files of the skillroute processes above this one.
const ChainVariable = "SKILLROUTE_MCP_CHAIN"

// inheritedVariables lists the environment variables that any executable needs. Servers inherit only these, LC_* and
// XDG_*.
const inheritedVariables = ` ` +
	`PATH HOME USER LOGNAME SHELL TERM LANG LANGUAGE TZ TMPDIR TEMP TMP DISPLAY WAYLAND_DISPLAY XAUTHORITY ` +
	`HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE ` +
	`CURL_CA_BUNDLE DOCKER_HOST JAVA_HOME VIRTUAL_ENV CLAUDE_PROJECT_DIR __CF_USER_TEXT_ENCODING APPDATA ` +
	`LOCALAPPDATA USERPROFILE USERNAME USERDOMAIN HOMEDRIVE HOMEPATH SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC ` +
	`PATHEXT PROGRAMFILES PROGRAMFILES(X86) PROGRAMDATA PROCESSOR_ARCHITECTURE SKILLROUTE_HOME ` +
	ChainVariable + ` `

// IsInherited reports whether every server inherits a variable.
func IsInherited(name string) bool {
	return strings.Contains(inheritedVariables, " "+strings.ToUpper(name)+" ") || strings.HasPrefix(name, "LC_") ||
		strings.HasPrefix(name, "XDG_")
}

// launchConfig is a server's settings with every variable expanded.
type launchConfig struct {
	config.Server
	secrets        redact.Secrets
	unsetVariables []string
}

func newLaunchConfig(server config.Server) (*launchConfig, error) {
	if (server.Command == "") == (server.URL == "") {
		return nil, errors.New("its entry needs either command or url")
	}
	l := &launchConfig{Server: server}
	l.Command = l.expandPath(l.Command)
	l.Cwd = l.expandPath(l.Cwd)
	l.EnvFile = l.expandPath(l.EnvFile)
	l.URL = l.expandPath(l.URL)
	l.Args = nil
	l.Env = map[string]string{}
	l.Headers = map[string]string{}
	for _, argument := range server.Args {
		l.Args = append(l.Args, l.expandText(argument))
	}
	if l.EnvFile != "" {
		text, err := textfile.Read(l.EnvFile, 1<<20)
		if err != nil {
			return nil, err
		}
		if l.Env, err = godotenv.Unmarshal(text); err != nil {
			// The parser's own message quotes the file, which contains secrets.
			return nil, fmt.Errorf("%s is not a list of NAME=value lines", l.EnvFile)
		}
	}
	l.expandInto(l.Env, server.Env)
	l.expandInto(l.Headers, server.Headers)
	l.collectSecrets()
	if len(l.unsetVariables) > 0 {
		return nil, fmt.Errorf("its entry uses ${%s}, which is not set", l.unsetVariables[0])
	}
	if address, err := url.Parse(l.URL); l.URL != "" &&
		(err != nil || address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("its url must start with http:// or https://")
	}
	return l, nil
}

// expandInto expands the values of written into expanded. It omits an empty ${NAME:-}, since many executables
// distinguish empty from unset.
func (l *launchConfig) expandInto(expanded, written map[string]string) {
	for name, text := range written {
		if value := l.expandText(text); value != "" || !strings.HasSuffix(text, ":-}") {
			expanded[name] = value
		}
	}
}

func (l *launchConfig) expandPath(written string) string {
	written = strings.TrimSpace(l.expandText(written))
	if strings.HasPrefix(written, "~") {
		return userdirs.Expand(written, "")
	}
	return written
}

func (l *launchConfig) expandText(text string) string {
	return config.ExpandVariables(text, func(name, fallback string, hasFallback bool) string {
		switch name {
		case "userHome":
			return userdirs.Home()
		case "workspaceFolder":
			dir, _ := os.Getwd()
			return dir
		}
		value, set := os.LookupEnv(name)
		if !set && !hasFallback {
			l.unsetVariables = append(l.unsetVariables, name)
		}
		if !IsInherited(name) {
			l.secrets.AddVariable(name, value)
		}
		return cmp.Or(value, fallback)
	})
}

func (l *launchConfig) buildEnvironment() []string {
	environment := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !IsInherited(name)
	})
	for name, value := range l.Env {
		environment = append(environment, name+"="+value)
	}
	return environment
}

func (l *launchConfig) collectSecrets() {
	// A command that includes its arguments by mistake is quoted in the error that reports it as missing.
	_, inlineArguments, _ := strings.Cut(l.Command, " ")
	l.secrets.AddArguments(slices.Concat(strings.Fields(inlineArguments), l.Args))
	l.secrets.AddEmbedded(l.URL)
	for _, variables := range []map[string]string{l.Env, l.Headers} {
		for name, value := range variables {
			l.secrets.AddVariable(name, value)
		}
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if IsInherited(name) && strings.Contains(value, "@") { // a proxy's URL may contain a password
			l.secrets.AddEmbedded(value)
		}
	}
}

// redactText removes this server's secrets from diagnostic text that is bound for a log or an agent.
func (l *launchConfig) redactText(text string) string { return l.secrets.Values.Redact(text) }

// redactError returns err without this server's secrets. A JSON-RPC error stays one.
func (l *launchConfig) redactError(err error) error {
	if response, ok := errors.AsType[*jsonrpc.Error](err); ok {
		credentials := &l.secrets.Credentials
		return &jsonrpc.Error{
			Code: response.Code, Message: credentials.Redact(response.Message),
			Data: credentials.RedactJSON(response.Data),
		}
	}
	if err == nil {
		return nil
	}
	return errors.New(l.redactText(err.Error()))
}

// redactResult removes credentials from a result that has isError set. Any other result is data, and is not changed.
func (l *launchConfig) redactResult(result json.RawMessage) json.RawMessage {
	if bytes.Contains(result, []byte(`"isError"`)) && rawjson.Decode[bool](rawjson.Parse(result)["isError"]) {
		return l.secrets.Credentials.RedactJSON(result)
	}
	return result
}

// isSSE reports whether the server uses the transport that streamable HTTP replaced.
func (l *launchConfig) isSSE() bool { return strings.EqualFold(l.Type, "sse") }
