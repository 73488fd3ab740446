package hostile_test

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestOrdinaryEnvironment(t *testing.T) {
	env := newTestEnv(t)
	original := env.readUserFiles()
	for _, reader := range readers {
		if actual := reader.sendRequest(env, contractRequest); !actual.isSuccessWith("contract-review") {
			t.Errorf("%s: %v", reader.name, actual)
		}
	}
	for _, writer := range env.listWriters() {
		if writer.isApplied(env) && writer.args[0] != "eject" {
			t.Errorf("%s has nothing to do", writer.args[0])
		}
		if actual := env.runSkillroute(writer.args...); actual.status != 0 || !writer.isApplied(env) {
			t.Errorf("%s: %v", writer.args[0], actual)
		}
	}
	env.Run("sync", "--remove")
	env.assertNoPartialWrites("eject", env.readUserFiles(), original, original)
	env.assertNoTempFiles("all commands")
}

// Windows lets nobody replace or remove a file that a process has mapped.
func TestCaches_ReplacedWhileMapped(t *testing.T) {
	env := newTestEnv(t)
	indexFiles := func() map[string]string {
		files := map[string]string{}
		env.walkHome(func(path string, entry fs.DirEntry) {
			if strings.Contains(path, "/index/") && !strings.HasSuffix(path, ".lock") {
				info, err := entry.Info()
				testutil.Check(t, err)
				files[path] = info.ModTime().String()
			}
		})
		return files
	}
	env.Run("feedback", "an earlier example", "--skill=verify")
	env.Run("route", contractRequest)
	env.runInteractive([]string{"route", "--batch"}, func(in io.Writer, out *bufio.Reader) string {
		ask := func(request string) string {
			fmt.Fprintf(in, "{\"query\": %q}\n", request)
			answer, _ := out.ReadString('\n')
			return answer
		}
		ask(contractRequest)

		before := indexFiles()
		env.WriteSkill(".claude/skills/ferns", "Mist and feed ferns. Use when asked about fern care.")
		if actual := env.runSkillroute("route", "how often should I mist my ferns"); !actual.isSuccessWith("ferns") {
			t.Error(actual)
		}
		if maps.Equal(before, indexFiles()) {
			t.Errorf("the index was not stored, so each command will build it again: %v", before)
		}
		recordFeedback := env.listWriters()[1]
		env.Run(recordFeedback.args...)
		if !recordFeedback.isApplied(env) {
			t.Error("the new feedback is not used")
		}
		env.assertNoTempFiles("route and feedback")
		if answer := ask(contractRequest); !strings.Contains(answer, `"results":[{"skill":"contract-review"`) {
			t.Errorf("the first process now answers %s", answer)
		}
		return ""
	})
}
