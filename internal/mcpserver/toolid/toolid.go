// Package toolid formats the names under which the MCP endpoint lists tools, prompts and skills.
package toolid

import (
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil"
)

const (
	// MaxLength is the longest tool name that every model API takes.
	MaxLength   = 64
	Separator   = "__"
	SkillPrefix = "skill" + Separator
)

// FormatToolID returns the ID of a backend's tool or prompt. The ID depends only on server and name, and is unique to
// the pair: a name that had to be sanitized or shortened gets a digest of the original.
func FormatToolID(server, name string) string {
	prefix := sanitizeName(server)
	switch {
	case server == "skill":
		prefix = "skill-server"
	case prefix == "skill-server", strings.Contains(prefix+"_", Separator):
		prefix = strings.ReplaceAll(prefix, "_", "-") + "-" + ComputeNameDigest(server)
	}
	return joinID(prefix, sanitizeName(name))
}

// FormatSkillID returns the ID of the skill called name.
func FormatSkillID(name string) string { return joinID("skill", sanitizeName(name)) }

func joinID(prefix, name string) string {
	id := prefix + Separator + name
	if len(id) <= MaxLength {
		return id
	}
	suffix := "-" + ComputeNameDigest(id)
	id = prefix[:min(len(prefix), 20)] + Separator + name
	return id[:min(len(id), MaxLength-len(suffix))] + suffix
}

// FormatClaudeName returns a server or tool name in the form that Claude Code's permission rules use.
func FormatClaudeName(name string) string { return replaceIllegal(name, '_') }

func replaceIllegal(name string, with rune) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-' {
			return r
		}
		return with
	}, name)
}

func sanitizeName(name string) string {
	mapped := replaceIllegal(name, '-')
	if mapped == name && name != "" {
		return name
	}
	return mapped + "-" + ComputeNameDigest(name)
}

// ComputeNameDigest returns the first 5 bytes of the SHA-256 of text, in hexadecimal.
func ComputeNameDigest(text string) string {
	return fsutil.ComputeShortDigest(text, 10)
}
