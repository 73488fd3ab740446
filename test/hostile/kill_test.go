package hostile_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/testutil"
)

const killCount = 12

// killer runs a command, either to completion or until a kill at a random time.
type killer struct {
	*testEnv
	args        []string
	random      *rand.Rand
	duration    time.Duration
	killedCount int
}

func (env *testEnv) newKiller(args ...string) *killer {
	testutil.Binary(env.T) // so that the build is not timed
	k := &killer{testEnv: env, args: args, random: rand.New(rand.NewPCG(1, 2)), duration: time.Hour}
	env.T.Cleanup(func() {
		if k.killedCount == 0 && !env.T.Failed() {
			env.T.Errorf("%s always ended before it was killed", args[0])
		}
	})
	return k
}

func (k *killer) runToCompletion() string {
	k.T.Helper()
	actual := k.runSkillroute(k.args...)
	if actual.status != 0 {
		k.T.Fatalf("%s: %v", k.args[0], actual)
	}
	return actual.stdout
}

// runAndKill runs the command and kills it at a random time. It estimates the duration from the runs that finish first.
func (k *killer) runAndKill() {
	cmd, began := k.newCommand(k.args...), time.Now()
	var timer *time.Timer
	actual := k.runCommand(cmd, func() {
		timer = time.AfterFunc(time.Duration(k.random.Float64()*float64(k.duration)), func() { _ = cmd.Process.Kill() })
	})
	switch fired := !timer.Stop(); {
	case actual.status == 0:
		k.duration = time.Since(began)
	case fired:
		k.killedCount = k.killedCount + 1
		k.duration = k.duration * 11 / 10
	default:
		k.T.Fatalf("%s: %v", k.args[0], actual)
	}
}

func (env *testEnv) addSkills(n int) {
	words := strings.Fields(env.Read(".claude/skills/qa/SKILL.md") + env.Read(".claude/skills/spreadsheet/SKILL.md"))
	random := rand.New(rand.NewPCG(3, 4))
	for i := range n {
		random.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
		env.WriteSkill(fmt.Sprint(".claude/skills/made-", i), fmt.Sprintf("%q", strings.Join(words[:40], " ")))
	}
}

func TestKilledIndexBuild(t *testing.T) {
	env := newTestEnv(t)
	env.addSkills(300)
	route := env.newKiller("route", contractRequest, "--top=20", "--format=json")
	expected := route.runToCompletion()
	for range killCount {
		env.emptyCache()
		route.runAndKill()
		if actual := route.runToCompletion(); actual != expected {
			t.Fatalf("got  %s\nexpected %s", actual, expected)
		}
		env.assertNoTempFiles("the run after a kill")
	}
}

func TestKilledEdits(t *testing.T) {
	env := newTestEnv(t)
	cycle := []*killer{env.newKiller("sync"), env.newKiller("setup", "--yes"), env.newKiller("eject", "--yes"),
		env.newKiller("sync", "--remove")}
	states := []map[string]string{env.readUserFiles()}
	for _, step := range cycle {
		step.runToCompletion()
		states = append(states, env.readUserFiles())
	}
	for range killCount {
		for i, step := range cycle {
			name := strings.Join(step.args, " ")
			step.runAndKill()
			env.assertNoPartialWrites("a killed "+name, env.readUserFiles(), states[i], states[i+1])
			step.runToCompletion()
			env.assertNoPartialWrites(name+" run again", env.readUserFiles(), states[i+1], states[i+1])
			env.assertNoTempFiles(name + " run again")
		}
	}
	// Undo works without first rerunning the killed commands.
	for range killCount {
		cycle[0].runAndKill()
		cycle[1].runAndKill()
		cycle[2].runToCompletion()
		cycle[3].runToCompletion()
		env.assertNoPartialWrites("undoing killed commands", env.readUserFiles(), states[0], states[0])
	}
}

func TestKilledFeedback(t *testing.T) {
	env := newTestEnv(t)
	writers := env.listWriters()
	approve, recordFeedback := writers[0], writers[1]
	env.Run(approve.args...)
	feedback := env.newKiller(recordFeedback.args...)
	for range killCount {
		feedback.runAndKill()
	}
	feedback.runToCompletion()
	if !approve.isApplied(env) || !recordFeedback.isApplied(env) {
		t.Error("the store has lost the approval or the feedback")
	}
	env.assertNoTempFiles("the run after the kills")
}

func TestFiftyHooksDuringEdits(t *testing.T) {
	const declaredTrigger = "review this contract" // is suggested however often it is ignored
	env := newTestEnv(t)
	env.addSkills(100)
	testutil.Binary(t)
	var hooks sync.WaitGroup
	for i := range 50 {
		hooks.Go(func() {
			if actual := env.queryHook(declaredTrigger); !actual.isSuccessWith("contract-review") || actual.stderr != "" {
				failure, _ := os.ReadFile(env.Path(".local/state/skillroute/hook-failures/claude"))
				t.Errorf("%v\nits recorded failure: %s", actual, failure)
			}
		})
		env.WriteSkill(fmt.Sprint(".claude/skills/made-", i), fmt.Sprint("Edit number ", i))
		testutil.Check(t, os.RemoveAll(env.Path(fmt.Sprint(".claude/skills/made-", 50+i))))
	}
	hooks.Wait()
	answer := func() string { return env.Run("route", "edit number 7", "--top=100", "--format=json") }
	actual := answer()
	env.assertNoTempFiles("the hooks")
	env.emptyCache()
	if expected := answer(); actual != expected {
		t.Errorf("the index that the hooks left gives\n%s\nand a new one\n%s", actual, expected)
	}
}
