package httpserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/testutil"
)

func TestRoute(t *testing.T) {
	f := startFixture(t)
	r := f.routeQuery(contractRequest, "top", 3, "explain", true, "context",
		map[string]any{"file_types": []string{".pdf"}})
	r.assertField("results.skill", "contract-review").assertField("results.context_score", "1").
		assertField("snapshot", r.Header.Get(snapshotHeader))
	if n := len(strings.Fields(r.getField("ranked.skill"))); n != 3 {
		t.Errorf("%d are ranked, expected 3", n)
	}
	f.routeQuery("thanks, that is all").assertContains(`"results":[]`)
	conversation := map[string]any{"turn": 1, "reply": "Want me to review this contract for risky clauses?"}
	f.routeQuery("yes please", "explain", true, "context", map[string]any{"conversation": conversation}).
		assertField("results.skill", "contract-review").assertField("interpretation.approves_reply", "true")
	f.routeQuery(weatherRequest, "project", "legal").assertField("results.skill", "").
		assertField("excluded.skill", "weather")
	f.sendPost("/route?project=legal", "query", weatherRequest).assertField("results.skill", "")
	f.routeQuery(weatherRequest, "projcet", "legal").assertError(400, "bad_request").assertContains("did you mean")
	f.routeQuery(weatherRequest, "id", 7, "prompt", "", "session", "", "Project", "legal").
		assertField("excluded.skill", "weather")
	f.routeQuery(weatherRequest, "project", "legl").assertError(404, "unknown_project")
}

func TestRoute_BatchWithInvalidItem(t *testing.T) {
	f := startFixture(t)
	batch := fmt.Sprintf(`[{"query": %q}, 7, {"query": %q, "project": "nope"}, {"query": %[2]q}]`, contractRequest,
		weatherRequest)
	f.sendRequest("POST", "/route", batch).assertStatus(200).assertField("results.skill", "contract-review weather").
		assertField("code", "bad_request unknown_project")
	f.sendRequest("POST", "/route", "[]").assertContains("[]")
}

func TestRoute_BodyEncodings(t *testing.T) {
	f := startFixture(t)
	plain := fmt.Sprintf("{\"query\": %q,\r\n \"context\": {\"file_types\": \".pdf\"}, \"project\": null}\r\n",
		contractRequest)
	wide := testutil.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain))
	for _, body := range []string{plain, "\ufeff" + plain, wide} {
		f.sendRequest("POST", "/route", body, "Content-Type", "application/x-www-form-urlencoded").
			assertField("results.skill", "contract-review")
	}
}

func TestRoute_UnsupportedBodyEncoding(t *testing.T) {
	f := startFixture(t)
	f.sendRequest("POST", "/route", "{\"query\": \"caf\xe9\"}").assertError(400, "bad_request").
		assertContains("not valid UTF-8")
	f.sendRequest("POST", "/feedback", "{\x00}\x00").assertError(400, "bad_request").
		assertContains("UTF-16 without a byte order mark")
}

func TestInvalidRequests_StatusCodes(t *testing.T) {
	f := startFixture(t)
	for _, body := range []string{"", "{", "null", `"text"`, "{}", `{"query": " "}`, `{"query": 3}`,
		`{"query": "a", "top": -1}`,
		`{"query": "a", "top": 101}`, `{"query": "a", "context": 4}`, `{"query": "a"} {}`, "[{]"} {
		f.sendRequest("POST", "/route", body).assertError(400, "bad_request")
	}
	f.routeQuery(strings.Repeat("a", router.MaxRequestBytes+1)).assertError(413, "too_large")
	f.sendRequest("POST", "/route", "["+strings.Repeat("{},", maxBatchSize)+"{}]").assertError(413, "too_large")
	f.sendRequest("POST", "/route", strings.Repeat(" ", maxBodyBytes+1), "Expect", "100-continue").
		assertError(413, "too_large")
	if allowed := f.sendGet("/route").assertError(405, "wrong_method").Header.Get("Allow"); allowed != "POST" {
		t.Errorf("Allow is %q", allowed)
	}
	f.sendRequest("DELETE", "/skills/qa", "").assertError(405, "wrong_method")
	f.sendGet("/nothing").assertError(404, "not_found")
	f.sendGet("/skills?limit=ten").assertError(400, "bad_request")
	f.sendGet("/skills?state=odd").assertError(400, "bad_request")
	f.sendGet("/stats?days=0").assertError(400, "bad_request")
}

func TestFeedback_RecordAndUndo(t *testing.T) {
	f := startFixture(t)
	const jargon = "zorblat the quuxly vrenko"
	f.routeQuery(jargon).assertField("results.skill", "")
	f.sendPost("/feedback", "query", jargon, "skill", "meeting-notes").assertField("skill", "meeting-notes")
	f.routeQuery(jargon).assertField("results.skill", "meeting-notes")
	f.routeQuery(jargon, "project", "legal").assertField("results.skill", "")
	f.sendPost("/feedback", "query", jargon, "undo", true).assertField("undone", "true")
	f.routeQuery(jargon).assertField("results.skill", "")

	f.sendPost("/feedback", "query", jargon, "none", true).assertStatus(200)
	f.sendPost("/feedback", "undo", true).assertError(400, "bad_request")
	f.sendPost("/feedback", "query", weatherRequest, "undo", true).assertError(404, "nothing_to_undo")
	f.sendPost("/feedback", "query", jargon).assertError(400, "bad_request")
	f.sendPost("/feedback", "query", jargon, "skill", "qa", "none", true).assertError(400, "bad_request")
	f.sendPost("/feedback", "query", jargon, "skill", "wether").assertError(404, "unknown_skill").
		assertContains("weather")
}

func TestStatsAndMetrics_CountRecordedRequests(t *testing.T) {
	f := startFixture(t)
	f.routeQuery(contractRequest)
	f.routeQuery(contractRequest, "project", "legal")
	f.routeQuery(contractRequest, "record", false)
	f.sendGet("/skills/contract-review")
	f.sendGet("/skills/contract-review?record=false")
	f.sendGet("/skills/nothing")
	f.sendGet("/stats").assertField("totals.suggested", "2").assertField("totals.delivered", "1").
		assertField("skills.skill", "contract-review")
	f.sendGet("/stats?project=legal&days=1").assertField("totals.suggested", "1")
	f.sendGet("/metrics").assertContains(`skillroute_routes_total{result="skill"} 2`).
		assertContains("skillroute_skills 12").
		assertContains(`skillroute_http_requests_total{endpoint="GET /skills/{name}",status="404"} 1`).
		assertContains(`skillroute_http_request_duration_seconds_bucket{endpoint="POST /route",le="+Inf"} 3`)
}

func FuzzRouteBody(f *testing.F) {
	for _, seed := range []string{
		`{"query":"/qa now","top":3,"explain":true}`, `[{"query":"a","snapshot":"b"},[]]`, "\xff\xfe{\x00",
		`{"context":{"file_types":"a"}}`,
	} {
		f.Add(seed)
	}
	server := startFixture(f)
	f.Fuzz(func(t *testing.T, body string) {
		w := httptest.NewRecorder()
		server.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost/route", strings.NewReader(body)))
		if w.Code >= 500 || !json.Valid(w.Body.Bytes()) {
			t.Errorf("%d %s", w.Code, w.Body)
		}
	})
}
