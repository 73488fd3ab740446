package transcript

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Rows in the shapes that Claude Code 2.1, Codex 0.177 and Gemini CLI write, without the fields that are not read.
const (
	claudeRows = `{"type":"user","message":{"role":"user","content":"first"},"cwd":"/p"}
{"type":"api-request-blob","message":{"role":"user","content":[{"type":"text","text":"first"}]}}
{"message":{"content":[{"input":{"skill":"qa"},"name":"Skill","type":"tool_use"}],"role":"assistant"},"type":"assistant"}
{"type":"user","message":{"role":"user","content":[{"type":"tool_result","content":"Launching skill: qa"}]}}
{"type":"user","message":{"role":"user","content":[{"type":"text","text":"Base directory"}]},"isMeta":true}
{"isSidechain":true,"type":"assistant","message":{"content":[{"type":"tool_use","name":"Skill","input":{"skill":"sub"}}]}}
{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Edit","input":{"file_path":"/s/qa/SKILL.md"}}]}}
{"type":"assistant","message":{"content":[{"type":"text","text":"Commit? \ud83d"}]}}
{"type":"system","subtype":"compact_boundary"}
{"type":"user","message":{"role":"user","content":"Summary"},"isCompactSummary":true}
{"type":"user","message":{"content":"<command-message>ship</command-message><command-name>/ship</command-name><command-args>now</command-args>"}}
{"type":"assistant","message":{"content":[{"type":"te`
	codexRows = `{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"first $qa"}]}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":[{"type":"text","text":"first $qa"}]}}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"<skill>\n<name>qa</name>"}]}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","parsed_cmd":[{"type":"read","path":"/s/ship/SKILL.md"}]}}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"FileChange","changes":{"/p/a.rs":{"type":"add"}}}}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"AgentMessage","content":[{"type":"Text","text":"ok"}]}}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"ok"}]}}
`
	geminiRows = `{"id":"1","type":"user","content":[{"text":"first"}]}` + "\r\n" + `{"$set":{"lastUpdated":"2027-01-08"}}
{"id":"2","type":"gemini","content":"","toolCalls":[{"name":"activate_skill","args":{"name":"qa"},"result":[{"functionResponse":{}}]}]}
{"id":"3","type":"user","content":[{"functionResponse":{"name":"activate_skill"}}]}
{"id":"4","type":"gemini","content":"ok"}
`
)

func writeTranscript(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "transcript.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRead_HostFormats(t *testing.T) {
	for rows, expected := range map[string][]Event{
		claudeRows: {{Prompt, "first", "/p"}, {SkillLoad, "qa", ""}, {FileAccess, "/s/qa/SKILL.md", ""},
			{Reply, "Commit? \ufffd", ""},
			{Kind: Compaction}, {Prompt, "now", ""}, {SkillLoad, "ship", ""}},
		codexRows: {{Prompt, "first $qa", ""}, {SkillLoad, "qa", ""}, {SkillLoad, "ship", ""},
			{FileAccess, "/p/a.rs", ""}, {Reply, "ok", ""}},
		geminiRows: {{Prompt, "first", ""}, {SkillLoad, "qa", ""}, {Reply, "ok", ""}},
	} {
		path := writeTranscript(t, rows)
		if diff := cmp.Diff(expected, ReadTail(path)); diff != "" {
			t.Errorf("ReadTail: %s", diff)
		}
		if diff := cmp.Diff(expected, slices.Collect(Scan(path))); diff != "" {
			t.Errorf("Scan: %s", diff)
		}
	}
}

func TestScan_Suggestions(t *testing.T) {
	const row = `{"attachment":{"content":["skillroute: these skills fit.\n- qa (matches: a). Call it.\n- docs:lint (qa needs it)."]}}`
	expected := []Event{{Suggestion, "qa", ""}, {Suggestion, "docs:lint", ""}}
	if diff := cmp.Diff(expected, slices.Collect(Scan(writeTranscript(t, row)))); diff != "" {
		t.Error(diff)
	}
}

func TestReadTail_Unreadable(t *testing.T) {
	for _, path := range []string{"", t.TempDir(), filepath.Join(t.TempDir(), "missing"), os.DevNull} {
		if events := ReadTail(path); events != nil {
			t.Errorf("%q has events %v", path, events)
		}
	}
}

type countingReader struct {
	*strings.Reader
	byteCount int
}

func (r *countingReader) ReadAt(buffer []byte, offset int64) (int, error) {
	r.byteCount += len(buffer)
	return r.Reader.ReadAt(buffer, offset)
}

func TestReadLinesBackward_BoundedRead(t *testing.T) {
	reader := &countingReader{Reader: strings.NewReader(strings.Repeat("x", 16<<20))}
	for line := range readLinesBackward(reader, reader.Size()-maxTailBytes, reader.Size()) {
		t.Errorf("got a line of %d bytes", len(line))
	}
	if reader.byteCount == 0 || reader.byteCount > maxTailBytes {
		t.Errorf("read %d bytes", reader.byteCount)
	}
}

func TestReadLinesBackward_RandomLengths(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var lines, expected []string
		for i := range random.IntN(12) {
			length := []int{0, 1, 300, windowBytes / 2, windowBytes - 3, windowBytes + 1, 3 * windowBytes}[random.IntN(7)]
			line := fmt.Sprintf("%x%s", i, strings.Repeat("x", length))
			lines = append(lines, line)
			if len(line) < windowBytes {
				expected = slices.Insert(expected, 0, line)
			}
		}
		reader := strings.NewReader(strings.Join(lines, "\n") + strings.Repeat("\n", random.IntN(2)))
		var actual []string
		for line := range readLinesBackward(reader, 0, reader.Size()) {
			actual = append(actual, string(line))
		}
		if !slices.Equal(actual, expected) {
			t.Fatalf("got %.3q, expected %.3q", actual, expected)
		}
	}
}

// The tail is a suffix of the whole transcript.
func FuzzReadTail(f *testing.F) {
	for _, rows := range []string{claudeRows, codexRows, geminiRows, strings.Repeat(codexRows, 8)} {
		f.Add(rows)
	}
	f.Fuzz(func(t *testing.T, rows string) {
		path := writeTranscript(t, rows[:min(len(rows), windowBytes-1)])
		all := slices.DeleteFunc(slices.Collect(Scan(path)), func(e Event) bool { return e.Kind == Suggestion })
		tail := ReadTail(path)
		if len(tail) < min(len(all), maxTailEvents) || len(tail) > len(all) ||
			!slices.Equal(tail, all[len(all)-len(tail):]) {
			t.Fatalf("the tail is %v, and the whole transcript %v", tail, all)
		}
	})
}
