package mcpserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"mime"
	"net/url"
	"path"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/app"
	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/skill"
)

// Skills as resources, and the skills extension (SEP-2640).
const (
	skillsExtension = "io.modelcontextprotocol/skills"
	skillScheme     = "skill://"
	skillsPageSize  = 100
	// The size of one skill that the extension requires a host to accept.
	maxExtensionFiles = 512
	maxExtensionBytes = 16 << 20
)

// formatSkillURI returns skill://NAME/FILE or skill://PLUGIN/NAME/FILE. An empty file names the skill's directory.
func formatSkillURI(served app.ServedSkill, file string) string {
	segments := []string{served.Name}
	if plugin := served.Root.Plugin; plugin != "" {
		segments = []string{plugin, strings.TrimPrefix(served.Name, plugin+":")}
	}
	if file == served.MainFile() {
		file = skill.FileName
	}
	if file != "" {
		segments = append(segments, strings.Split(file, "/")...)
	}
	for i := range segments {
		segments[i] = strings.ReplaceAll(url.PathEscape(segments[i]), ":", "%3A")
	}
	return skillScheme + strings.Join(segments, "/")
}

// errNotSkillURI reports a URI that names no skill, and may therefore belong to a backend.
var errNotSkillURI = errors.New("the URI names no skill")

// resolveSkillURI opens the skill that uri names, and returns the file path within it.
func (c *caller) resolveSkillURI(uri string) (served app.ServedSkill, file string, err error) {
	rest, ok := strings.CutPrefix(uri, skillScheme)
	if !ok || c.server.getMode() != config.ModeSearch {
		return served, "", errNotSkillURI
	}
	view, err := c.server.getSkillView()
	if err != nil {
		return served, "", err
	}
	segments := strings.Split(rest, "/")
	for i := range segments {
		if decoded, err := url.PathUnescape(segments[i]); err == nil {
			segments[i] = decoded
		}
	}
	for depth := min(len(segments), 2); depth > 0; depth-- {
		name := strings.Join(segments[:depth], ":")
		if e := view.Find(name); e != nil && e.Name == name {
			if served, err = c.openSkill(view, e); err != nil {
				rpcError := newInvalidParamsError("%v", err)
				rpcError.Data = rawjson.Encode(map[string]string{"uri": uri})
				return served, "", rpcError
			}
			file = strings.Join(segments[depth:], "/")
			if file == skill.FileName {
				file = served.MainFile()
			}
			return served, file, nil
		}
	}
	return served, "", errNotSkillURI
}

func (c *caller) readSkillFile(uri string) (json.RawMessage, error) {
	served, file, err := c.resolveSkillURI(uri)
	if err != nil {
		return nil, err
	}
	content, err := served.Files.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, mcp.ResourceNotFoundError(uri)
	}
	if err != nil {
		return nil, err
	}
	return rawjson.Encode(map[string]any{"contents": []any{encodeResourceContents(uri, file, content)}}), nil
}

func detectMIMEType(file string, text bool) string {
	extension := strings.ToLower(path.Ext(file))
	known, _, _ := strings.Cut(mime.TypeByExtension(extension), ";")
	switch {
	case extension == ".md":
		return "text/markdown"
	case text && (known == "" || strings.HasPrefix(known, "video/")): // .ts is also a video format
		return "text/plain"
	}
	return cmp.Or(known, "application/octet-stream")
}

// skillList contains the skills of search mode. Their visibility is checked as each page is encoded.
type skillList struct {
	inventory *inventory
	view      *router.View
	entries   []*catalog.Entry
}

// listSkills returns an empty list if the skills cannot be loaded, so that the backends' resources are still listed.
func (s *Server) listSkills() skillList {
	if s.getMode() != config.ModeSearch {
		return skillList{}
	}
	view, err := s.getSkillView()
	if err != nil {
		s.logf("%v", err)
		return skillList{}
	}
	s.watcher.UpdateVersion(view.Snapshot.ID)
	return skillList{s.getInventory(), view, view.Snapshot.Entries()}
}

func (l skillList) encodeResource(i int) json.RawMessage {
	e := l.entries[i]
	if !l.view.CheckVisibility(e).IsVisible() || l.inventory.findSkillDenial(e.Name) != "" {
		return nil
	}
	served := app.ServedSkill{Entry: e}
	return rawjson.Encode(map[string]string{
		"uri":         formatSkillURI(served, skill.FileName),
		"name":        strings.TrimPrefix(e.Name, e.Root.Plugin+":"),
		"description": e.Description,
		"mimeType":    "text/markdown",
	})
}
