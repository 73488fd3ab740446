package mcpserver

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/app"
	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
	"github.com/skillroute/skillroute/internal/router"
)

const (
	maxListedResources = 200
	scriptsNote        = "This skill bundles scripts. skillroute never runs them. If the instructions call for one, " +
		"run it with your own tools, within your own permissions."
)

// openSkill applies the deny lists in addition to app.OpenSkill. A manual-only skill is served only to a client
// that has a grant for it.
func (c *caller) openSkill(view *router.View, entry *catalog.Entry) (app.ServedSkill, error) {
	manualOnly := app.RejectManualOnly
	if entry.ManualOnly != "" && c.isGranted(entry.Name) {
		manualOnly = app.AllowManualOnly
	}
	served, err := app.OpenSkill(view, entry, manualOnly)
	if err != nil && !errors.Is(err, app.ErrManualOnly) {
		return served, err
	}
	if denial := c.server.getInventory().findSkillDenial(entry.Name); denial != "" {
		return app.ServedSkill{}, fmt.Errorf("skill %s is not available: a tool list denies %q", entry.Name, denial)
	}
	if err != nil {
		return served, c.newManualOnlyError(entry)
	}
	return served, nil
}

func (s *Server) getSkillView() (*router.View, error) {
	return s.router.View(router.Scope{Exposure: router.ExposeContent})
}

func (c *caller) openSkillByID(id string) (app.ServedSkill, error) {
	view, err := c.server.getSkillView()
	if err != nil {
		return app.ServedSkill{}, err
	}
	e := view.Find(strings.TrimPrefix(id, toolid.SkillPrefix))
	if e == nil {
		if e, err = findSkillBySanitizedID(view, id); err != nil {
			return app.ServedSkill{}, err
		}
	}
	return c.openSkill(view, e)
}

// findSkillBySanitizedID returns the skill whose name toolid.FormatSkillID maps to id.
func findSkillBySanitizedID(view *router.View, id string) (*catalog.Entry, error) {
	names := view.ListNames()
	ids := make([]string, len(names))
	for i, name := range names {
		ids[i] = toolid.FormatSkillID(name)
		if ids[i] == id {
			return view.Find(name), nil
		}
	}
	id = id[:min(len(id), 2*toolid.MaxLength)]
	// A suggestion for a mistyped ID must not reveal a hidden skill.
	if index := slices.Index(ids, suggest.Closest(id, ids)); index >= 0 &&
		view.CheckVisibility(view.Find(names[index])).IsVisible() {
		return nil, newInvalidParamsError("unknown skill %q (did you mean %q?)", id, ids[index])
	}
	return nil, newInvalidParamsError("unknown skill %q", id)
}

type skillResponse struct {
	Name         string   `json:"name"`
	Description  string   `json:"description"`
	Instructions string   `json:"instructions"`
	Resources    []string `json:"resources"`
	ScriptsNote  *string  `json:"scriptsNote"`
	Usage        string   `json:"usage,omitempty"`
}

// callSkill returns a skill's instructions or, for hosts that cannot read resources, one of its files.
func (c *caller) callSkill(id string, args rawjson.Object, searchID string) (json.RawMessage, error) {
	if args.Has("resource") && args["resource"][0] != '"' {
		return nil, newInvalidParamsError("args.resource must be a string")
	}
	served, err := c.openSkillByID(id)
	if err != nil {
		return convertToResult(err)
	}
	if path := args.String("resource"); path != "" {
		relativePath := strings.TrimPrefix(path, served.Dir()+string(filepath.Separator))
		return readSkillFileResult(served, filepath.ToSlash(relativePath)), nil
	}
	description, instructions, err := served.ReadInstructions()
	if err != nil {
		return newErrorResult("skill %s: %v", served.Name, err), nil
	}
	result := skillResponse{
		Name:         served.Name,
		Description:  description,
		Instructions: strings.TrimSpace(instructions),
		Resources:    []string{},
	}
	for _, file := range served.Files.ServedFiles() {
		if file.Path != served.MainFile() && len(result.Resources) < maxListedResources {
			result.Resources = append(result.Resources, filepath.Join(served.Dir(), filepath.FromSlash(file.Path)))
			result.Usage = `To read a resource, call this id again with "args": {"resource": path}.`
		}
	}
	if served.Files.HasScripts() {
		result.ScriptsNote = new(scriptsNote)
	}
	c.server.router.ToolCalls().RecordServe(c.server.getInventory().policy.project, served.Name, searchID)
	return newJSONResult(result), nil
}

func readSkillFileResult(served app.ServedSkill, path string) json.RawMessage {
	content, err := served.Files.Read(strings.TrimPrefix(path, "./"))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return newErrorResult("skill %s has no resource %q", served.Name, path)
	case err != nil:
		return newErrorResult("skill %s: %v", served.Name, err)
	case isText(content):
		return rawjson.Encode(toolResult{Content: []textBlock{{"text", string(content)}}})
	}
	resource := encodeResourceContents(formatSkillURI(served, path), path, content)
	block := map[string]any{"type": "resource", "resource": resource}
	return rawjson.Encode(map[string]any{"content": []any{block}})
}

func isText(content []byte) bool {
	return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0
}

// encodeResourceContents is a file as resources/read gives it, byte for byte.
func encodeResourceContents(uri, path string, content []byte) map[string]string {
	encoded := map[string]string{"uri": uri, "mimeType": detectMIMEType(path, isText(content))}
	if isText(content) {
		encoded["text"] = string(content)
	} else {
		encoded["blob"] = base64.StdEncoding.EncodeToString(content)
	}
	return encoded
}
