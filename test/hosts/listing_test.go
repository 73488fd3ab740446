//go:build integration && linux

// Package hosts_test compares skillroute's simulation of each host with the requests that the real host sends.
package hosts_test

import (
	"encoding/json"
	"html"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/diagnose"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/test/hosts/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// listedSkill is one entry of a recorded listing.
type listedSkill struct{ name, description string }

func extractSection(t *testing.T, requests []harness.Request, start, end string) string {
	t.Helper()
	if len(requests) == 0 {
		t.Fatal("no request reached the model")
	}
	_, text, _ := strings.Cut(requests[0].Text(), start)
	text, _, _ = strings.Cut(text, end)
	return text
}

func parseClaudeListing(t *testing.T, requests []harness.Request) (listed []listedSkill) {
	listing := extractSection(t, requests, "available for use with the Skill tool:\n", "\n\n")
	listing, _, _ = strings.Cut(listing, "\n</system-reminder>")
	for _, entry := range strings.Split(listing, "\n- ")[1:] {
		name, description, _ := strings.Cut(entry, ": ")
		name, _, _ = strings.Cut(name, " (")
		listed = append(listed, listedSkill{name, strings.NewReplacer("&lt;", "<", "&gt;", ">").Replace(description)})
	}
	return listed
}

func parseCodexListing(t *testing.T, requests []harness.Request) (listed []listedSkill) {
	listing := extractSection(t, requests, "### Available skills", "</skills_instructions>")
	pattern := regexp.MustCompile(`(?m)^- (.+?): (?:(.*) )?\(file: .*\)$`)
	for _, match := range pattern.FindAllStringSubmatch(listing, -1) {
		listed = append(listed, listedSkill{match[1], match[2]})
	}
	return listed
}

func parseOpenClawListing(t *testing.T, requests []harness.Request) (listed []listedSkill) {
	listing := extractSection(t, requests, "<available_skills>\n", "</available_skills>")
	pattern := regexp.MustCompile(`(?s)<name>(.*?)</name>\s*(?:<description>(.*?)</description>)?`)
	for _, match := range pattern.FindAllStringSubmatch(listing, -1) {
		listed = append(listed, listedSkill{html.UnescapeString(match[1]), html.UnescapeString(match[2])})
	}
	return listed
}

func decodeJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// predictHost returns skillroute's simulation of host, for one agent in the case of OpenClaw.
func predictHost(t *testing.T, m *harness.Environment, host, agent string) diagnose.HostRecord {
	t.Helper()
	hosts := decodeJSON[diagnose.Snapshot](t, m.Run("skillroute", "snapshot", "save", "--for", host)).Hosts
	return hosts[slices.IndexFunc(hosts, func(h diagnose.HostRecord) bool { return h.Agent == agent })]
}

// requireEqual fails unless the host listed exactly the predicted skills, each with the predicted description. It
// ignores builtIn, which have no files.
func requireEqual(t *testing.T, predicted diagnose.HostRecord, listed []listedSkill, builtIn ...listedSkill) {
	t.Helper()
	skills, described := slices.Clone(predicted.Skills), 0
	for _, o := range listed {
		digest := ""
		if o.description != "" {
			digest = fsutil.ComputeShortDigest(o.description, 16)
			described++
		}
		index := slices.IndexFunc(skills, func(s diagnose.SkillRecord) bool {
			return s.Name == o.name && s.State == "visible" && s.ShownDigest == digest
		})
		if index >= 0 {
			skills = slices.Delete(skills, index, index+1)
		} else if !slices.ContainsFunc(builtIn, func(b listedSkill) bool { return b.name == o.name }) {
			t.Errorf("listed, but not predicted: %s with %d characters: %.200q", o.name, len([]rune(o.description)),
				o.description)
		}
	}
	for _, s := range skills {
		if s.Visible == nil || *s.Visible {
			t.Errorf("predicted, but not listed: %s (%s) with %d characters, from %s", s.Name, s.State, s.ShownLength, s.Path)
		}
	}
	t.Logf("%d files checked; %d skills listed, %d with a description", len(predicted.Skills), len(listed), described)
}

// requireRoutable fails if routing for a host could select a skill that the host excludes, or a shadowed copy. It also
// calls requireScanned.
func requireRoutable(t *testing.T, m *harness.Environment, predicted diagnose.HostRecord) {
	t.Helper()
	requireScanned(t, m, predicted)
	routing := decodeJSON[diagnose.Snapshot](t, m.Run("skillroute", "snapshot", "save", "--for", predicted.Host)).Routing
	routed := 0
	for _, r := range routing {
		if r.State != "visible" {
			continue
		}
		routed++
		index := slices.IndexFunc(predicted.Skills, func(s diagnose.SkillRecord) bool { return s.Path == r.Path })
		if index < 0 || predicted.Skills[index].State != "visible" && predicted.Skills[index].State != "duplicate" {
			t.Errorf("%s is routed, but the host does not load it", r.Path)
		}
	}
	if routed < 40 {
		t.Errorf("only %d skills are routed", routed)
	}
}

// requireScanned fails if scan, without --for, omits a skill that the host lists.
func requireScanned(t *testing.T, m *harness.Environment, predicted diagnose.HostRecord) {
	t.Helper()
	output, _ := m.Command("skillroute", "scan", "--format", "json").Output() // a finding makes the status 1
	isScanned := map[string]bool{}
	for _, s := range decodeJSON[struct{ Skills []struct{ Path string } }](t, string(output)).Skills {
		isScanned[fsutil.RealPath(s.Path)] = true
	}
	for _, s := range predicted.Skills {
		path := m.Path(s.Path)
		if !filepath.IsAbs(s.Path) && !strings.HasPrefix(s.Path, "~") {
			path = filepath.Join(m.Dir, s.Path)
		}
		if s.State == "visible" && !isScanned[fsutil.RealPath(path)] {
			t.Errorf("%s is listed, but not scanned", s.Path)
		}
	}
}
