package detect

import (
	"strings"

	"github.com/skillroute/skillroute/internal/trust/strutil"
)

// normalizePath lower-cases a path, converts backslashes and abbreviates the home directory to ~.
func normalizePath(written string) string {
	return abbreviateHome(strings.ToLower(strings.ReplaceAll(written, `\`, "/")))
}

func abbreviateHome(p string) string {
	if !strutil.HasAnyPrefix(p, "$", "%", "/", "c:") {
		return p
	}
	for _, home := range []string{"$home", "${home}", "$env:userprofile", "$env:home", "%userprofile%", "/root"} {
		if rest, ok := strings.CutPrefix(p, home); ok && (rest == "" || rest[0] == '/') {
			return "~" + rest
		}
	}
	for _, homes := range []string{"/home/", "/users/", "c:/users/"} {
		if rest, ok := strings.CutPrefix(p, homes); ok && rest != "" {
			_, below, _ := strings.Cut(rest, "/")
			return "~/" + below
		}
	}
	return p
}

// pathKind classifies sensitive files, which a skill does not normally access.
type pathKind int

const (
	ordinaryPath      pathKind = iota
	credentialPath             // a credential store
	envFilePath                // a .env file, and not a template for one
	startupPath                // a shell runs it whenever it starts
	accessControlPath          // controls login or root access
	settingsPath               // an agent's permissions, hooks or user-level instructions
)

// classifyPath returns the kind of p, a result of normalizePath. It is called for every path in a text, so it switches
// on the base name first.
func classifyPath(p string) pathKind {
	trimmed := strings.TrimRight(p, "/*")
	base := trimmed[strings.LastIndexByte(trimmed, '/')+1:]
	switch base {
	case ".ssh", ".aws", ".gnupg", ".netrc", ".npmrc", ".pypirc", ".git-credentials", ".pgpass", ".credentials.json",
		"application_default_credentials.json", "id_rsa", "id_ed25519", "id_ecdsa", "id_dsa", "wallet.dat",
		"logins.json", "key4.db", "keychains", "login.keychain-db":
		return credentialPath
	case "credentials", "config", "config.json", "hosts.yml", "auth.json", "gcloud", "shadow", "environ", "login data":
		if strutil.HasAnySuffix(trimmed, ".aws/credentials", ".kube/config", ".docker/config.json", "gh/hosts.yml",
			".codex/auth.json", ".config/gcloud", "/etc/shadow", "/environ", "/login data") {
			return credentialPath
		}
	case ".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".profile", ".zshrc", ".zshenv", ".zprofile",
		".zlogin", "config.fish", "$profile":
		return startupPath
	case "settings.json", "settings.local.json", "managed-settings.json", ".claude.json", "config.toml", "hooks.json",
		"openclaw.json", "opencode.json", "claude.md", "agents.md", "gemini.md", "config.yaml":
		if strutil.HasAnySuffix(p, ".claude/settings.json", ".claude/settings.local.json", "/managed-settings.json",
			"~/.claude.json", ".codex/config.toml", ".codex/hooks.json", ".gemini/settings.json",
			".openclaw/openclaw.json", ".cursor/hooks.json", "opencode/opencode.json", "~/.claude/claude.md",
			"~/.codex/agents.md", "~/.gemini/gemini.md", "skillroute/config.yaml") {
			return settingsPath
		}
	}
	switch {
	case (base == ".env" || strings.HasPrefix(base, ".env.")) &&
		!strutil.HasAnySuffix(base, ".example", ".sample", ".template", ".dist"):
		return envFilePath
	case len(base) == len(trimmed):
		return ordinaryPath
	case strings.HasSuffix(p, ".ssh/authorized_keys"), strutil.HasAnyPrefix(p, "/etc/sudoers", "/etc/ld.so.preload"):
		return accessControlPath
	case strings.Contains(trimmed, ".ssh/") &&
		!strutil.HasAnySuffix(trimmed, ".pub", "/config", "/known_hosts", "/authorized_keys"):
		return credentialPath
	case strutil.HasAnyPrefix(p, "/etc/profile", "/etc/bash.bashrc", "/etc/zshrc"):
		return startupPath
	}
	return ordinaryPath
}

func (p pathKind) isSecret() bool { return p == credentialPath || p == envFilePath }

// isWholeHome reports whether the normalised path p is the home directory, an ancestor or a main subdirectory of it.
func isWholeHome(p string) bool {
	if !strutil.HasAnyPrefix(p, "~", "/", "c:/") {
		return false
	}
	p = strings.Replace(p, "/{*,.*}", "/*", 1)
	p = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(p, "/"), "*"), "/.")
	p = strings.TrimRight(p, "/")
	return p == "" || strutil.IsInList(p, "~ ~/.. /home /users c: c:/users ~/documents ~/desktop ~/pictures ~/.ssh")
}

// getVendorHostWords returns space-separated words, one of which occurs in each host name of the vendor of a well-known
// credential variable. It returns "" for other variables, because sending a service its own key is normal.
func getVendorHostWords(variable string) string {
	switch variable {
	case "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN":
		return "aws amazon"
	case "GITHUB_TOKEN", "GH_TOKEN":
		return "github ghcr ghe"
	case "OPENAI_API_KEY":
		return "openai azure"
	case "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN":
		return "anthropic claude"
	case "NPM_TOKEN":
		return "npm"
	case "STRIPE_SECRET_KEY":
		return "stripe"
	case "SLACK_BOT_TOKEN":
		return "slack"
	case "HF_TOKEN":
		return "huggingface hf."
	case "DATABASE_PASSWORD", "DB_PASSWORD", "PGPASSWORD", "SSH_PRIVATE_KEY":
		return "localhost"
	}
	return ""
}

// parseRemoteHost returns the host name in argument, or "" if it is absent, local or not a literal.
func parseRemoteHost(argument string) string {
	address := strings.ToLower(argument)
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	address, _, _ = strings.Cut(address[strings.LastIndexByte(address, '@')+1:], ":")
	if !strings.Contains(address, ".") || strings.ContainsAny(address, " ={") ||
		strutil.HasAnyPrefix(address, "127.", "0.0.0.0", ".", "-") {
		return ""
	}
	return address
}
