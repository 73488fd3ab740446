package hook_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/hook"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/testutil"
)

// privateText occurs in events, and must not occur in errors or stored files.
const privateText = "zqprivate"

// FuzzEvent checks that the response to any event is empty, or is JSON that hosts accept and names only installed
// skills, and that the event's text is neither quoted in an error nor stored.
func FuzzEvent(f *testing.F) {
	type input struct {
		event     string
		hostIndex uint8
	}
	// These seeds require a response, so that the checks of a response cannot pass by never running.
	expectedSkills := map[input]string{
		{`{"session_id": "zqprivate", "prompt": "review this contract for risks, zqprivate"}`, 0}: "contract-review",
		{`{"prompt": "use the weather skill, zqprivate"}`, 1}:                                     "weather",
	}
	for seed := range expectedSkills {
		f.Add(seed.event, seed.hostIndex)
	}
	for i, event := range []string{
		"\ufeff" + `{"hook_event_name": "BeforeAgent", "prompt": "will it rain today?\r\n@zqprivate.pdf", ` +
			`"transcript_path": "."}`,
		`{"hook_event_name": "PostToolUse", "tool_name": "Skill", ` +
			`"tool_input": {"skill": "weather", "command": "cat zqprivate/SKILL.md"}}`,
		`{"hook_event_name": "SessionStart", "source": "compact"}`,
		`{"prompt": "/weather zqprivate"}`,
		`{"prompt": zqprivate}`,
	} {
		f.Add(event, uint8(i+1))
	}
	home := f.TempDir()
	skillsDir := testutil.RepositoryPath("examples/skills")
	for _, name := range []string{"HOME", "USERPROFILE", "SKILLROUTE_HOME"} {
		f.Setenv(name, home)
	}
	f.Fuzz(func(t *testing.T, event string, hostIndex uint8) {
		var fields struct{ Cwd string }
		_ = json.NewDecoder(textfile.NewReader(strings.NewReader(event))).Decode(&fields)
		if fields.Cwd != "" {
			t.Skip("cwd would select the directories that are read")
		}
		defer os.RemoveAll(filepath.Join(home, "state"))
		defer os.RemoveAll(filepath.Join(home, "cache", "conversations"))
		expectedSkill, requiresResponse := expectedSkills[input{event, hostIndex}]
		hostName := registry.Names()[int(hostIndex)%len(registry.Names())]
		options := router.Options{WorkDir: home, SkillDirs: []string{skillsDir}, Host: hostName, Recheck: func() {}}
		call, err := hook.ReadCall(strings.NewReader(event), options)
		if err != nil {
			if requiresResponse || strings.Contains(err.Error(), privateText) {
				t.Fatalf("event %q: %v", event, err)
			}
			return
		}
		var response bytes.Buffer
		testutil.Check(t, call.BuildResponse())
		testutil.Check(t, call.WriteResponse(&response))

		names := parseSkillNames(t, response.String())
		if requiresResponse && !slices.Contains(names, expectedSkill) {
			t.Fatalf("event %q: skills = %q, expected %q", event, names, expectedSkill)
		}
		for _, name := range names {
			_, err := os.Stat(filepath.Join(skillsDir, name))
			testutil.Check(t, err)
		}
		for _, dir := range []string{"state", "cache/conversations"} {
			_ = fs.WalkDir(os.DirFS(home), dir, func(path string, _ fs.DirEntry, _ error) error {
				content, _ := os.ReadFile(filepath.Join(home, path))
				if strings.Contains(path+string(content), privateText) {
					t.Fatalf("%s contains text of event %q", path, event)
				}
				return nil
			})
		}
	})
}

// parseSkillNames returns the skills that response suggests. It fails the test unless response is empty, or is one
// JSON object with known fields that suggests at least one skill.
func parseSkillNames(t *testing.T, response string) (names []string) {
	t.Helper()
	if response == "" {
		return nil
	}
	var decoded struct {
		HookSpecificOutput struct{ HookEventName, AdditionalContext string }
		SystemMessage      string
	}
	decoder := json.NewDecoder(strings.NewReader(response))
	decoder.DisallowUnknownFields()
	testutil.Check(t, decoder.Decode(&decoded))
	listItem := regexp.MustCompile(`(?m)^- (\S+) `)
	for _, match := range listItem.FindAllStringSubmatch(decoded.HookSpecificOutput.AdditionalContext, -1) {
		names = append(names, match[1])
	}
	if len(names) == 0 || decoder.More() {
		t.Fatalf("unexpected response %s", response)
	}
	return names
}
