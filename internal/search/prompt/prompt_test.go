package prompt

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const serverLog = `2027-01-04 10:00:01 INFO weather forecast fetched for the trip planner
2027-01-04 10:00:02 WARN spreadsheet export is slow
retrying the email to the meeting
2027-01-04 10:00:03 ERROR contract review failed
`

func extractTyped(text string) string {
	typed, _ := SplitPasted(StripHostMarkup(text))
	return typed
}

func TestSplitPasted_Typed(t *testing.T) {
	for _, c := range []struct{ prompt, expected string }{
		{"<system-reminder>a\nb</system-reminder>fix <b>this</b> if a < b", "fix <b>this</b> if a < b"},
		{"<ide_opened_file>contract.md</ide_opened_file>\nhello", "hello"},
		{"what does <task-notification> mean?", "what does <task-notification> mean?"},
		{"[Mon 2027-01-04 14:00 UTC] Sender: ⟦openclaw:ctx⟧\n```json\n{}\n```\nhello", "hello"},
		{"[Request interrupted by user for tool use]", ""},
		{"sum up @a.md\n--- Content from referenced files ---\nweather", "sum up @a.md"},
		{"why is this failing?\n" + serverLog, "why is this failing?"},
		{serverLog + "\nwhy is this failing?", "why is this failing?"},
		{"why is this failing: " + serverLog, "why is this failing"},
		{strings.ReplaceAll("explain\n"+serverLog, "\n", "\r\n"), "explain"},
		{"review this:\n```go\nweather forecast\n```\nthanks", "review this:\nthanks"},
		{"help\nTraceback (most recent call last):\n  File \"trip.py\", line 1\n    plan()\nKeyError: 1", "help"},
		{"help\nnpm ERR! missing weather\nnpm ERR! in the forecast\nnpm ERR! of the trip", "help"},
		{"help\nJan  4 10:00:01 box mail[1]: weather forecast was sent\n" +
			"Jan  4 10:00:02 box mail[1]: the contract was reviewed\n" +
			"Jan  4 10:00:03 box mail[1]: the trip was planned", "help"},
	} {
		if actual := extractTyped(c.prompt); actual != c.expected {
			t.Errorf("%q:\n got %q\nexpected %q", c.prompt, actual, c.expected)
		}
	}
	for _, prompt := range []string{
		"Do these:\n1. review the contract\n2. draft an email\n3. plan the trip",
		"Do these:\n- a\n    - b\n    - c\n    - d",
		"I want a trip.\nI want it cheap.\nI want it soon.", "ERROR: why?", "请审查这份合同\n请找出风险\n请写邮件",
		"TODO: review the contract\nTODO: draft an email\nTODO: plan the trip",
		"    Review the contract.\n    Look for risks.\n    Be brief.",
	} {
		if actual := extractTyped(prompt); actual != strings.TrimSpace(prompt) {
			t.Errorf("%q became %q", prompt, actual)
		}
	}
}

func TestSplitPasted_Pasted(t *testing.T) {
	const trace = "Traceback (most recent call last):\n  File \"a.py\", line 1\n    plan()\nKeyError: 1"
	for _, text := range []string{trace, "help\n" + trace, "help\n```\n" + trace + "\n```"} {
		if _, pasted := SplitPasted(text); pasted != trace {
			t.Errorf("%q: pasted is %q", text, pasted)
		}
	}
}

func TestSplitPasted_LongLog(t *testing.T) {
	typed, pasted := SplitPasted("why is this slow?\n" + strings.Repeat(serverLog, 5000) + "and fix it")
	if typed != "why is this slow?\nand fix it" || len(pasted) > 2*maxScannedBytes {
		t.Errorf("typed is %q, and pasted has %d bytes", typed, len(pasted))
	}
}

// What counts as typed is drawn from the prompt in order, whatever its line ends and the notices around it.
func FuzzTypedPart(f *testing.F) {
	f.Add("<bash-input>a</bash-input>/b ```\n" + serverLog)
	f.Add("why does this fail: " + serverLog + "  at a.b(c)\nmend it")
	f.Fuzz(func(t *testing.T, prompt string) {
		prompt = strings.ToValidUTF8(prompt, "") // as JSON gives it
		typed, rest := extractTyped(prompt), prompt
		if len(typed) > 2*maxTypedBytes+1 || !utf8.ValidString(typed) {
			t.Fatalf("%q became %q", prompt, typed)
		}
		for _, r := range strings.Join(strings.Fields(typed), "") {
			var found bool
			_, rest, found = strings.Cut(rest, string(r))
			if !found {
				t.Fatalf("%q is not drawn from %q", typed, prompt)
			}
		}
		if len(prompt) > maxTypedBytes || strings.ContainsAny(prompt, "<\r") {
			return
		}
		const notice = "<system-reminder>\n```weather\n</system-reminder>"
		for _, variant := range []string{notice + prompt + notice, strings.ReplaceAll(prompt, "\n", "\r\n")} {
			if actual := extractTyped(variant); !slices.Equal(strings.Fields(actual), strings.Fields(typed)) {
				t.Fatalf("%q gives %q, but %q gives %q", prompt, typed, variant, actual)
			}
		}
	})
}

func TestAnalyzeTurn_Approval(t *testing.T) {
	for _, c := range []struct{ text, reply, subject string }{
		{"yes, do it", "Done. Want me to commit this, or wait?", "yes, do it commit this"},
		{"ok", "Is it v1.2? It builds.\n\nShall I open a PR? Say so.", "ok open a PR"},
		{"好的", "测试通过。需要提交吗？", "好的 需要提交吗"},
		{"yes", "I committed it.", "yes"},
		{"no", "Want me to commit this?", "no"},
		{"ok, don't commit", "Want me to commit this?", "ok,"},
	} {
		if actual := AnalyzeTurn(c.text, c.reply).Subject; actual != c.subject {
			t.Errorf("%q after %q: got %q, expected %q", c.text, c.reply, actual, c.subject)
		}
	}
}
