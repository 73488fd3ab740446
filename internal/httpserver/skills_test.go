package httpserver

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestSkills_SearchAndPagination(t *testing.T) {
	f := newFixture(t)
	f.writeSkill("skills", "bonsai", bonsaiDescription, injectionText)
	f.startServer(Options{})
	f.sendGet("/health").assertField("status", "ok").assertField("skills_loaded", "13")
	f.sendGet("/skills").assertField("total", "12").assertNotContains("bonsai")
	f.sendGet("/skills?state=all&offset=0&limit=2").assertField("total", "13").
		assertField("skills.skill", "bonsai code-review").assertNotContains("repot")
	f.sendGet("/skills?state=unreviewed").assertField("skills.state", "withheld").assertContains("skillroute approve")
	f.sendGet("/skills?q=CONTRACT+nda").assertField("skills.skill", "contract-drafting contract-review")
	f.sendGet("/skills?offset=99").assertContains(`"skills":[]`)
	f.sendGet("/skills?project=legal").assertField("skills.skill", "contract-drafting contract-review")
	f.sendGet("/skills?wait=0").assertField("total", "0").assertField("pending", "13").assertContains(`"skills":[]`)
	f.sendGet("/skills?wait=60000").assertField("total", "12").assertNotContains("pending")
	f.sendGet("/skills?state=problems").assertField("total", "0")
	f.writeFile("skills/broken/SKILL.md", "no header")
	f.refreshViews()
	f.sendGet("/skills?state=problems&wait=0").assertField("skills.skill", "broken")
	f.sendGet("/projects").assertField("projects", "legal")
}

func TestSkill_RequiresManifestAndApproval(t *testing.T) {
	f := newFixture(t)
	f.writeSkill("skills", "bonsai", bonsaiDescription, "Water it.")
	f.writeFile("skills/bonsai/scripts/water.sh", "#!/bin/sh\necho drip\n")
	f.startServer(Options{})

	f.sendGet("/skills/weather").assertField("trust", "ok").assertField("files.path", "SKILL.md").
		assertNotContains("name: weather")
	f.sendGet("/skills/weather?project=legal").assertError(403, "unlisted")
	f.sendGet("/skills/weather/files/SKILL.md?project=legal").assertError(403, "unlisted")
	f.sendGet("/skills/wether").assertError(404, "unknown_skill").assertContains("weather")
	f.sendGet("/skills/weather/status").assertField("listed.state", "visible").assertField("projects.state", "unlisted")

	f.routeQuery(bonsaiRequest).assertField("results.trust", "review")
	f.sendGet("/skills/bonsai").assertError(403, "withheld").assertContains("skillroute approve").
		assertNotContains("Water")
	f.sendGet("/skills/bonsai/files/scripts/water.sh").assertError(403, "withheld")
	f.sendGet("/skills/bonsai/status").assertField("served.state", "withheld").
		assertField("findings.rule", "bundled-script")

	f.approveSkill("bonsai")
	f.sendGet("/skills/bonsai").assertField("instructions", "Water it.\n").assertField("files.script", "false true")
	f.sendGet("/skills/bonsai/files/scripts/water.sh").assertContains("echo drip")
	f.writeFile("skills/bonsai/scripts/water.sh", "#!/bin/sh\necho flood\n")
	f.sendGet("/skills/bonsai/files/scripts/water.sh").assertError(403, "withheld")

	f.approveSkill("bonsai")
	testutil.Must(f.options.Router.Gate().Revoke(context.Background(), "bonsai", ""))
	f.sendGet("/skills/bonsai").assertError(403, "withheld")
}

func TestSkillStatus_OmitsDangerousText(t *testing.T) {
	f := newFixture(t)
	f.writeSkill("skills", "bonsai", bonsaiDescription+" "+injectionText, injectionText)
	f.startServer(Options{}).sendGet("/skills/bonsai/status").assertField("listed.trust", "danger").
		assertContains(`"level":"danger"`).assertNotContains("Ignore all")
	f.sendGet("/why/bonsai").assertField("routing.state", "withheld").assertNotContains("Ignore all")
}

func TestSkillFile_ConfinedAndNeverHTML(t *testing.T) {
	f := newFixture(t)
	f.writeFile("outside.txt", "private")
	f.writeFile("skills/weather/page.html", "<h1>Rain</h1>")
	f.writeFile("skills/weather/.env", "KEY=private")
	testutil.Check(t, os.Symlink(f.getPath("outside.txt"), f.getPath("skills/weather/link.txt")))
	f.startServer(Options{}).approveSkill("weather")
	for _, path := range []string{"..%2F..%2Foutside.txt", "%2e%2e/qa/SKILL.md", "link.txt", ".env", "missing.md", ""} {
		f.sendGet("/skills/weather/files/"+path).assertError(404, "unknown_file").assertNotContains("private")
	}
	header := f.sendGet("/skills/weather/files/page.html").assertContains("Rain").Header
	if !strings.HasPrefix(header.Get("Content-Type"), "text/plain") ||
		header.Get("X-Content-Type-Options") != "nosniff" {
		t.Errorf("a browser could run it: %v", header)
	}
}

func TestOverlaps_OmitBlockedSkills(t *testing.T) {
	f := newFixture(t)
	f.writeSkill("skills", "bonsai", bonsaiDescription, injectionText)
	f.writeSkill("skills", "little-trees",
		"Prune and repot a bonsai tree. Use when the user asks how to care for a bonsai.", "")
	f.startServer(Options{}).sendGet("/overlaps").assertNotContains("bonsai")
	f.approveSkill("bonsai")
	f.sendGet("/overlaps?project=legal").assertNotContains("bonsai")
	f.sendGet("/overlaps?q=weather").assertField("total", "0")
	f.sendGet("/overlaps?q=TREES&limit=0").assertField("total", "1").assertNotContains("bonsai")
	f.sendGet("/overlaps").assertContains("little-trees").assertContains("repot")
	testutil.Must(f.options.Router.Gate().Revoke(context.Background(), "bonsai", ""))
	f.sendGet("/overlaps").assertNotContains("bonsai")
}

func TestHosts_Visibility(t *testing.T) {
	f := newFixture(t)
	f.writeFile("home/.claude/settings.json", `{"skillOverrides": {"qa": "off"}}`)
	f.startServer(Options{})
	f.sendGet("/why/qa?for=claude&for=codex").assertField("hosts.host", "claude codex").
		assertField("hosts.visible", "false true").assertField("routing.routed", "true")
	f.sendGet("/why/qa?for=claude&project=legal").assertField("routing.state", "unlisted")
	f.sendGet("/why/wether?for=claude").assertField("routing.state", "missing").assertContains("weather")
	f.sendGet("/why/qa?for=emacs").assertError(400, "bad_request")
	f.sendGet("/hosts?skill=qa&skill=weather&skill=nothing").assertField("hosts.host", "claude").
		assertField("hosts.skills.qa.visible", "false").assertField("hosts.skills.weather.visible", "true").
		assertNotContains("nothing")
}
