package trust

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/trust/credential"
	"github.com/skillroute/skillroute/internal/trust/detect"
)

func hasAnySignature(content []byte, signatures ...string) bool {
	return slices.ContainsFunc(signatures, func(signature string) bool {
		return bytes.HasPrefix(content, []byte(signature))
	})
}

func isBinary(content []byte) bool {
	return hasAnySignature(content, "%PDF-", "PK\x03\x04", "\x1f\x8b", "\x7fELF") ||
		bytes.IndexByte(content, 0) >= 0 && !hasAnySignature(content, "\xff\xfe", "\xfe\xff")
}

// isMedia reports whether a file is a raster image or a font, which needs no review. The extension must agree with the
// signature; otherwise a signature prefixed to a text file would exempt it from the scan.
func isMedia(name string, content []byte) bool {
	extensions := []string{".png", ".apng", ".jpg", ".jpeg", ".jfif", ".gif", ".ico", ".webp", ".ttf", ".otf", ".woff",
		".woff2"}
	if !slices.Contains(extensions, strings.ToLower(path.Ext(name))) {
		return false
	}
	return isBinary(content) && (hasAnySignature(content, "\x89PNG\r\n", "\xff\xd8\xff", "GIF87a", "GIF89a",
		"\x00\x00\x01\x00", "\x00\x01\x00\x00\x00", "OTTO", "wOFF", "wOF2") ||
		hasAnySignature(content, "RIFF") && hasAnySignature(content[min(8, len(content)):], "WEBP"))
}

// isMetadataFile reports whether a file is a file manager's metadata, or a temporary file of an atomic write.
func isMetadataFile(name string, content []byte) bool {
	base := strings.ToLower(path.Base(name))
	return slices.Contains([]string{".ds_store", "thumbs.db", "desktop.ini", ".directory"}, base) ||
		strings.HasPrefix(base, "._") && hasAnySignature(content, "\x00\x05\x16\x07") ||
		strings.HasPrefix(base, ".routing.yaml") && strings.Contains(base, ".skillroute-")
}

// hasMetadataSignature reports whether content starts as a .DS_Store, Thumbs.db or AppleDouble file does.
func hasMetadataSignature(content []byte) bool {
	return hasAnySignature(content, "\x00\x00\x00\x01Bud1", "\xd0\xcf\x11\xe0", "\x00\x05\x16\x07")
}

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

func hasCredentialName(file File) bool {
	return credential.IsFileName(file.Path) || file.Link != "" && credential.IsFileName(filepath.ToSlash(file.Link))
}

// isCredential reports whether file, which has or starts with content, must not be served.
func isCredential(file File, content []byte) bool {
	switch {
	case hasCredentialName(file):
		return true
	case isMedia(file.Path, content):
		return false
	case isSkillFile(file.Path):
		// Its tokens are usually examples, and every host sends it to the model.
		return credential.ContainsPrivateKey(textfile.Decode(content))
	}
	syntax := credential.Data
	isDocument := slices.Contains([]string{".md", ".mdx", ".rst", ".html", ".htm"},
		strings.ToLower(path.Ext(file.Path)))
	if isDocument || isBinary(content) || detect.IsScript(file.Path, string(content[:min(len(content), 256)])) {
		syntax = credential.Source
	}
	return credential.ContainsSecret(textfile.Decode(content), syntax)
}
