// Command fill makes a store as full as it can get, so that commands can be timed on it.
//
//	SKILLROUTE_HOME=SCRATCH go run ./bench/fill -skills DIR [-outcomes N] [-lessons N]
//
// The outcomes are spread over the retention period. Half are about the skills in
// DIR, and half are calls of made-up tools. Each feedback example is some words of a skill's description.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/store"
	"github.com/skillroute/skillroute/internal/usage"
)

func main() {
	skillsDir := flag.String("skills", "", "a directory of skills")
	outcomes := flag.Int("outcomes", 2_000_000, "how many outcomes to record")
	exampleCount := flag.Int("lessons", 8000, "how many feedback examples to record")
	flag.Parse()
	if os.Getenv("SKILLROUTE_HOME") == "" || *skillsDir == "" {
		log.Fatal("set SKILLROUTE_HOME to a scratch directory, and give -skills")
	}
	// The store is named explicitly, since a configuration could point to a real one.
	options := router.Options{SkillDirs: []string{*skillsDir}}
	options.Store = store.New("").Path()
	err := router.WithRouter(options, func(r *router.Router, view *router.View) error {
		skills, random := view.Snapshot.Entries(), rand.New(rand.NewPCG(1, 1))
		if len(skills) == 0 {
			return fmt.Errorf("%s contains no skill", *skillsDir)
		}
		if err := recordOutcomes(r.Store(), skills, *outcomes, random); err != nil {
			return err
		}
		_, err := r.RecordFeedbackBatch(context.Background(), view, generateFeedback(skills, *exampleCount, random))
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
}

func recordOutcomes(to *store.Store, skills []*catalog.Entry, count int, random *rand.Rand) error {
	const tools, projects, perBatch, period = 100, 10, 50_000, (usage.RetentionDays - 1) * 24 * time.Hour
	// As in real use, a few skills get most of the events.
	start, popular := time.Now().Add(-period), rand.NewZipf(random, 1.1, 4, uint64(len(skills)-1))
	var batch []store.Outcome
	for n := range count {
		events := []string{store.EventSuggest, store.EventSuggest, store.EventLoad, store.EventServe}
		outcome := store.Outcome{
			Event:      events[random.IntN(len(events))],
			Kind:       store.Skill,
			Capability: skills[popular.Uint64()].Name,
		}
		if n%2 == 0 {
			outcome = store.Outcome{
				Event:      store.EventCall,
				Kind:       store.Tool,
				Capability: fmt.Sprint("server__tool", random.IntN(tools)),
				Class:      store.Success,
				Micros:     random.Int64N(50_000),
			}
			if random.IntN(10) == 0 {
				outcome.Class = string(usage.Timeout)
			}
		}
		outcome.ID = store.FirstID(start.Add(period / time.Duration(count) * time.Duration(n)))
		outcome.Project = fmt.Sprint("project", n/500%projects)
		batch = append(batch, outcome)
		if len(batch) == perBatch || n == count-1 {
			if err := to.AddOutcomes(context.Background(), batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return nil
}

func generateFeedback(skills []*catalog.Entry, count int, random *rand.Rand) (all []router.Feedback) {
	for n := range count {
		skill := skills[n%len(skills)]
		words := strings.Fields(skill.Description)
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		all = append(all, router.Feedback{Query: "prepare " + strings.Join(words[:min(len(words), 12)], " "),
			Expected: skill.Name})
	}
	return all
}
