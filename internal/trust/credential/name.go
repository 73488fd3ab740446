// Package credential recognises files that contain credentials, by name and by content.
package credential

import (
	"path"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/trust/strutil"
)

// IsFileName reports whether the slash-separated path is a conventional location for credentials, or a
// backup copy of one. Templates such as .env.example are not.
func IsFileName(filePath string) bool {
	directory, name := path.Split("/" + strings.ToLower(filePath))
	name = trimBackupMarkers(removeCopyLabel(name))
	extension := path.Ext(name)
	stem := strings.TrimLeft(strings.ReplaceAll(strings.TrimSuffix(name, extension), "_", "-"), ".")
	switch {
	case slices.Contains([]string{".md", ".pub", ".example", ".sample", ".template", ".dist"}, extension):
		return false
	case strutil.IsInList(extension, ".env .pem .key .p8 .p12 .pfx .ppk .jks .keystore .kdbx .keytab .tfstate .ovpn"):
		return true
	case strutil.IsInList(name, ".envrc .netrc _netrc .npmrc .pypirc .pgpass .git-credentials .htpasswd .my.cnf "+
		".s3cfg .boto .dockercfg .dev.vars .vault-token .mcp.json .claude.json wallet.dat key4.db login.keychain-db "+
		"kubeconfig id_rsa id_dsa id_ecdsa id_ed25519 .ssh .aws .gnupg"):
		return true
	case strings.HasPrefix(name, ".") && strings.HasSuffix(name, "_history"): // of a shell or a database client
		return true
	case strutil.HasAnyPrefix(name, ".env.", ".env-", ".env_", "client_secret"):
		return !isTemplateName(name)
	case strings.Contains(directory, "/.ssh/"):
		return !strutil.IsInList(name, "config known_hosts authorized_keys")
	case strutil.HasAnySuffix(directory+name, "/.kube/config", "/.docker/config.json", "/gh/hosts.yml", "/etc/shadow",
		"/environ", "/login data"):
		return true
	case extension == name: // a dotfile such as .token
		return isCredentialStem(name[min(1, len(name)):])
	}
	isDataFile := extension == "" || strutil.IsInList(extension,
		".json .yaml .yml .toml .ini .txt .sqlite .db .pickle .jar")
	isInSecretsDir := strutil.ContainsAny(directory, "/secrets/", "/.secrets/", "/credentials/", "/.aws/", "/.gnupg/")
	return isDataFile && (isInSecretsDir || isCredentialStem(stem))
}

func isCredentialStem(stem string) bool {
	if isTemplateName(stem) {
		return false
	}
	return strutil.HasAnySuffix(stem, "-credentials", "-secret", "-secrets", "-token", "-api-key", "-cookies",
		"-password") ||
		strutil.IsInList(stem, "credentials secret secrets token auth cookie cookies cookiejar logins password "+
			"passwords api-key apikey oauth-creds auth-profiles storage-state service-account serviceaccount "+
			"serviceaccountkey service-account-key")
}

func isTemplateName(name string) bool {
	return strutil.ContainsAny(name, "example", "sample", "template")
}

// removeCopyLabel removes what file managers and browsers insert before the extension, such as " (1)" or " - copy".
func removeCopyLabel(name string) string {
	for _, label := range []string{" - copy", " copy", " (", "("} {
		stem, rest, found := strings.Cut(name, label)
		rest = strings.TrimLeft(rest, " ()0123456789")
		if found && (rest == "" || rest[0] == '.') {
			return stem + rest
		}
	}
	return name
}

// trimBackupMarkers removes what editors and users add to the name of a copy.
func trimBackupMarkers(name string) string {
	for {
		trimmed := strings.Trim(name, "~#")
		extension := path.Ext(trimmed)
		isNumber := len(extension) > 1 && strings.Trim(extension[1:], "0123456789") == ""
		if extension != trimmed && (isNumber ||
			strutil.IsInList(extension, ".bak .backup .old .orig .save .swp .swo .tmp")) {
			trimmed = strings.TrimSuffix(trimmed, extension)
		}
		if trimmed == name {
			return name
		}
		name = trimmed
	}
}
