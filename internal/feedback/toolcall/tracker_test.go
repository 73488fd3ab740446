package toolcall

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/feedback"
	"github.com/skillroute/skillroute/internal/store"
	"github.com/skillroute/skillroute/internal/store/storetest"
	"github.com/skillroute/skillroute/internal/testutil"
	"github.com/skillroute/skillroute/internal/trust/toolgate"
	"github.com/skillroute/skillroute/internal/usage"
)

// newProcessFactory returns a function that simulates another process with the same store, spool and cache.
func newProcessFactory(t testing.TB) func() *Tracker {
	location := storetest.Location(t)
	dir := t.TempDir()
	return func() *Tracker {
		options := Options{Store: storetest.CloseOnCleanup(t, store.New(location))}
		options.Gate = toolgate.New(options.Store)
		options.Learner = feedback.NewLearner(options.Store, filepath.Join(dir, "cache"))
		options.Recorder = usage.NewRecorder(usage.Options{
			Store: options.Store, SpoolDir: filepath.Join(dir, "spool"), AfterFlush: options.Learner.SaveCallExamples,
		})
		tracker := NewTracker(options)
		t.Cleanup(func() { closeProcess(tracker) })
		return tracker
	}
}

func closeProcess(tracker *Tracker) {
	tracker.Wait()
	tracker.options.Recorder.Close()
}

func toCapabilities(tools ...toolgate.Tool) (capabilities []feedback.Capability) {
	for _, listed := range tools {
		capabilities = append(capabilities, feedback.Capability{Name: listed.ID, IsTool: true})
	}
	return capabilities
}

func allowAll(string) bool { return true }

func newTool(server, name, description string, fields ...string) toolgate.Tool {
	definition := fmt.Sprintf(`{"name":%q,"description":%q%s}`, name, description, strings.Join(fields, ""))
	return toolgate.Tool{ID: server + "__" + name, Server: server, Definition: json.RawMessage(definition)}
}

func TestRecordCall_LockedStore(t *testing.T) {
	newProcess := newProcessFactory(t)
	tracker := newProcess()
	if tracker.options.Store.IsShared() {
		t.Skip("SQLite's lock")
	}
	tracker.options.Gate.VerifyTools([]toolgate.Tool{newTool("east", "get_forecast", "Get a forecast")})
	db, err := sql.Open("sqlite3", tracker.options.Store.Path())
	testutil.Check(t, err)
	defer db.Close()
	locked, err := db.Begin()
	testutil.Check(t, err)

	tracker = newProcess()
	reasons := tracker.options.Gate.VerifyTools([]toolgate.Tool{
		newTool("east", "get_forecast", "Get another forecast"), newTool("east", "new", "New"),
	})
	tracker.RecordCall(Call{Tool: "east__new", Class: usage.Success})
	closeProcess(tracker)
	if len(reasons) != 1 || reasons["east__get_forecast"] == "" {
		t.Errorf("quarantined: %v", reasons)
	}
	testutil.Check(t, locked.Rollback())
	stats, err := newProcess().options.Recorder.ComputeStats(t.Context(),
		usage.StatsQuery{Days: 2, RateTool: ComputeRating})
	testutil.Check(t, err)
	if actual := stats.Totals.Succeeded; actual != 1 {
		t.Errorf("stored %d", actual)
	}
}

func TestComputeRating_Order(t *testing.T) {
	now := time.Now()
	rate := func(results string, age time.Duration) float64 {
		return ComputeRating(store.History{Results: results, LastCall: store.FirstID(now.Add(-age))}, now)
	}
	good, bad := strings.Repeat("+", store.HistoryLength), strings.Repeat("-", store.HistoryLength)
	ascending := []float64{
		rate(bad, 0), rate(bad, 10*24*time.Hour), rate("", 0), rate("++++++++++"+bad, 0),
		rate("-"+good, 0), rate("+++++-"+good, 0), rate(good, 0),
	}
	if !slices.IsSorted(ascending) || rate("-----"+good, 0)+ratingMargin > rate("", 0) {
		t.Errorf("out of order: %.2f", ascending)
	}
}

func TestReorderByRating_OnlyComparableTools(t *testing.T) {
	tracker := newProcessFactory(t)()
	tracker.options.Gate.VerifyTools([]toolgate.Tool{
		newTool("east", "get_forecast", "Get the weather forecast"),
		newTool("west", "get_forecast", "Get the weather forecast"),
		newTool("west", "send_email", "Send an email"),
	})
	ranking := []feedback.Candidate{
		{Capability: feedback.Capability{Name: "east__get_forecast", IsTool: true}, LogOdds: 3},
		{Capability: feedback.Capability{Name: "a-skill", IsTool: false}, LogOdds: 2},
		{Capability: feedback.Capability{Name: "west__send_email", IsTool: true}, LogOdds: 1},
		{Capability: feedback.Capability{Name: "west__get_forecast", IsTool: true}, LogOdds: 0},
	}
	for range 50 {
		tracker.RecordCall(Call{Tool: "west__send_email", Class: usage.Success})
		tracker.RecordCall(Call{Tool: "east__get_forecast", Class: usage.BadArguments})
	}
	if order := tracker.ReorderByRating(ranking); order != nil {
		t.Errorf("moved by bad arguments or by an irrelevant success: %v", order)
	}
	tracker.RecordCall(Call{Tool: "east__get_forecast", Class: usage.Timeout})
	if order := tracker.ReorderByRating(ranking); !slices.Equal(order, []int{3, 1, 2, 0}) {
		t.Errorf("got %v", order)
	}
}

func TestRecordCall_Fallback(t *testing.T) {
	const city = `,"inputSchema":{"properties":{"city":{"type":"string"}},"required":["city"]}`
	weather := newTool("east", "get_weather", "Get the current weather for a city", city)
	for _, testCase := range []struct {
		failed, other toolgate.Tool
		expected      string
	}{
		{weather, newTool("west", "get_weather", "Get the current weather for a city", city), "compatible"},
		{weather, newTool("west", "backup_feed", "Get the current weather for a city", city), "compatible"},
		{
			weather, newTool("west", "weather_lookup", "Look up current weather conditions in a city", city),
			"compatible",
		},
		{weather, newTool("west", "current_weather", "Current weather for a location",
			`,"inputSchema":{"required":["location"]}`), "incompatible"},
		{weather, newTool("west", "get_weather", "Get the current weather for a city",
			strings.Replace(city, "string", "integer", 1)), "incompatible"},
		{weather, newTool("west", "get_weather", "Get the current weather for a city",
			`,"annotations":{"destructiveHint":true}`), "none"},
		{weather, newTool("west", "delete_weather", "Delete the current weather for a city",
			`,"annotations":{"readOnlyHint":true}`), "none"},
		{weather, newTool("west", "set_weather", "Set the current weather for a city"), "none"},
		{weather, newTool("west", "get_population", "Get the current population of a city", city), "none"},
		{weather, newTool("west", "delete_note", "Delete a note"), "none"},
		{newTool("brave", "brave_web_search", "Search the web with Brave"),
			newTool("tavily", "search", "Search the web with Tavily"), "compatible"},
		{newTool("github", "create_issue", "Create an issue on GitHub"),
			newTool("gitlab", "create_issue", "Create an issue on GitLab"), "none"},
		{newTool("disk", "read_file", "Read a file from disk"),
			newTool("dropbox", "read_file", "Read a file from Dropbox"), "none"},
	} {
		tracker := newProcessFactory(t)()
		tracker.options.Gate.VerifyTools([]toolgate.Tool{testCase.failed, testCase.other})
		id := tracker.RecordSearch("", "query", toCapabilities(testCase.failed, testCase.other))
		call := Call{
			Tool: testCase.failed.ID, SearchID: id, Class: usage.Timeout, Args: json.RawMessage(`{"city":"Oslo"}`),
			IsUsable: allowAll,
		}
		actual := "none"
		if fallback := tracker.RecordCall(call); fallback != nil {
			actual = map[bool]string{true: "compatible", false: "incompatible"}[fallback.ArgsCompatible]
		}
		if actual != testCase.expected {
			t.Errorf("%s for %s: %s, expected %s", testCase.other.Definition, testCase.failed.ID, actual,
				testCase.expected)
		}
		call.Class = usage.Auth
		if tracker.RecordCall(call) != nil {
			t.Error("got a fallback after an authentication failure")
		}
	}
}

func TestRecordCall_SearchOfAnotherReplica(t *testing.T) {
	newProcess := newProcessFactory(t)
	one, other := newProcess(), newProcess()
	if !one.options.Store.IsShared() {
		t.Skip("searches are shared only through PostgreSQL")
	}
	tools := []toolgate.Tool{
		newTool("east", "get_forecast", "Get the weather forecast"),
		newTool("west", "get_forecast", "Get the weather forecast"),
	}
	other.options.Gate.VerifyTools(tools)
	id := one.RecordSearch("", "will it rain", toCapabilities(tools...))
	closeProcess(one)
	testutil.WaitUntil(t, "a fallback is found in the shared search", func() bool {
		return other.RecordCall(Call{
			Tool: tools[0].ID, SearchID: id, Class: usage.Transport, IsUsable: allowAll,
		}) != nil
	})
	other.RecordCall(Call{Tool: tools[1].ID, SearchID: id, Class: usage.Success})
	testutil.WaitUntil(t, "the example reaches the first replica", func() bool {
		return slices.Equal(one.options.Learner.FindNearest("will it rain").ListFavoured(), toCapabilities(tools[1]))
	})
}

func TestAcceptsArguments(t *testing.T) {
	for _, testCase := range []struct {
		property, args string
		expected       bool
	}{
		{`{"type":"integer"}`, `{"a":2}`, true},
		{`{"type":"integer"}`, `{"a":2.5}`, false},
		{`{"type":"number"}`, `{"a":2}`, true},
		{`{"type":["string","null"]}`, `{"a":null}`, true},
		{`{"type":"text"}`, `{"a":"x"}`, false},
		{`{"enum":["x",1]}`, `{"a":1}`, true},
		{`{"enum":["x",1]}`, `{"a":"y"}`, false},
		{`{"type":"array","enum":["x"]}`, `{"a":["x"]}`, true},
		{`{"items":{"type":"string"}}`, `{"a":["x",1]}`, false},
		{`{"required":["b"]}`, `{"a":{}}`, false},
		{`{"minimum":5,"$ref":"#/missing"}`, `{"a":1}`, true},
		{`{"type":"string"}`, `{"b":1}`, true},
		{`{"type":"string"}`, ``, true},
		{`{"type":"string"}`, `[1]`, true},
	} {
		var schema inputSchema
		text := `{"type":"object","properties":{"a":` + testCase.property + `}}`
		testutil.Check(t, json.Unmarshal([]byte(text), &schema))
		if actual := schema.acceptsArguments(json.RawMessage(testCase.args)); actual != testCase.expected {
			t.Errorf("%s with %s: got %t, expected %t", text, testCase.args, actual, testCase.expected)
		}
	}
}
