package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/app"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
)

func (c *caller) listSkillManifests(params *skillsParams) (rawjson.Object, error) {
	skills := c.server.listSkills()
	return buildPage("skills", params.Cursor, len(skills.entries), skillsPageSize, func(i int) json.RawMessage {
		served, err := c.openSkill(skills.view, skills.entries[i])
		if err != nil || served.ManualOnly != "" {
			return nil
		}
		return encodeSkillManifest(served)
	})
}

// encodeSkillManifest returns the extension's entry for served, or nil if it violates the specification or exceeds the
// extension's limits. Hosts must compare the frontmatter with the file, so it cannot be normalized.
func encodeSkillManifest(served app.ServedSkill) json.RawMessage {
	raw, err := served.Files.Read(served.MainFile())
	if err != nil {
		return nil
	}
	encoded, _ := json.Marshal(frontmatter.DecodeStrict(textfile.Decode(raw))) // on failure, name is empty
	fields := rawjson.Parse(encoded)
	name := fields.String("name")
	if !isValidSkillName(name) || name != path.Base(formatSkillURI(served, "")) || fields.String("description") == "" ||
		!isText(raw) {
		return nil
	}
	var files []map[string]any
	var total int64
	for _, file := range served.Files.ServedFiles() {
		if file.Path == served.MainFile() {
			file.Hash = fsutil.ComputeDigest(raw)
			file.Size = int64(len(raw))
		}
		files = append(files, map[string]any{
			"uri":    formatSkillURI(served, file.Path),
			"digest": "sha256:" + file.Hash,
			"size":   file.Size,
		})
		total += file.Size
		if total > maxExtensionBytes || len(files) > maxExtensionFiles || file.Hash == "" {
			return nil
		}
	}
	return rawjson.Encode(map[string]any{
		"uri": formatSkillURI(served, skill.FileName), "frontmatter": fields, "resources": files,
	})
}

func isValidSkillName(name string) bool {
	return len(name) <= 64 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" &&
		!strings.Contains("-"+name+"-", "--")
}

type skillsParams struct {
	mcp.ParamsBase
	Cursor string `json:"cursor"`
	URI    string `json:"uri"`
}

func (s *Server) addSkillsExtension() {
	for method, handler := range map[string]func(*caller, *skillsParams) (rawjson.Object, error){
		"skills/list":              (*caller).listSkillManifests,
		"skills/get":               (*caller).getSkill,
		"resources/directory/read": (*caller).readSkillDirectory,
	} {
		// This fails only for a method of the base protocol.
		_ = mcp.AddReceivingCustomMethod(s.sdk, method, func(
			_ context.Context, session *mcp.ServerSession, params *skillsParams,
		) (*rawResult, error) {
			params = cmp.Or(params, &skillsParams{})
			result, err := handler(&caller{server: s, session: session}, params)
			if errors.Is(err, errNotSkillURI) {
				err = mcp.ResourceNotFoundError(params.URI)
			}
			if err != nil {
				return nil, err
			}
			return &rawResult{raw: rawjson.Encode(result), isCacheable: true}, nil
		})
	}
}

func (c *caller) getSkill(params *skillsParams) (rawjson.Object, error) {
	served, file, err := c.resolveSkillURI(params.URI)
	if err != nil || file != served.MainFile() {
		return nil, cmp.Or(err, errNotSkillURI)
	}
	manifest := encodeSkillManifest(served)
	if manifest == nil {
		return nil,
			newInvalidParamsError("skill %s does not meet the Agent Skills specification or the extension's limits; "+
				"use the call tool", served.Name)
	}
	return rawjson.Object{"skill": manifest}, nil
}

func (c *caller) readSkillDirectory(params *skillsParams) (rawjson.Object, error) {
	served, directory, err := c.resolveSkillURI(params.URI)
	if err != nil {
		return nil, err
	}
	var children []string // a directory's name ends in a slash
	for _, file := range served.Files.ServedFiles() {
		if rest, inside := strings.CutPrefix(file.Path, strings.TrimPrefix(directory+"/", "/")); inside {
			children = append(children, strings.SplitAfter(rest, "/")[0])
		}
	}
	if children == nil {
		return nil, errNotSkillURI
	}
	slices.Sort(children)
	children = slices.Compact(children)
	return buildPage("resources", params.Cursor, len(children), pageSize, func(i int) json.RawMessage {
		name, isDirectory := strings.CutSuffix(children[i], "/")
		kind := detectMIMEType(name, true)
		if isDirectory {
			kind = "inode/directory"
		}
		return rawjson.Encode(map[string]string{
			"uri":      formatSkillURI(served, path.Join(directory, name)),
			"name":     name,
			"mimeType": kind,
		})
	})
}
