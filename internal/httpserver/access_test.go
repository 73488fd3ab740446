package httpserver

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestCheckAccess_HostAndOrigin(t *testing.T) {
	f := newFixture(t).startServer(Options{AllowedHosts: []string{"skills.example"}, Address: "own.example"})
	for _, path := range []string{"/", "/health", "/skills", "/mcp", "/nothing"} {
		for _, host := range []string{"other.example", "localhost.other.example", "127.0.0.1.other.example:8900"} {
			f.sendGet(path, "Host", host).assertError(403, "foreign_host")
		}
		for _, origin := range []string{
			"https://other.example", "null", "http://own.example", "http://127.0.0.1:3", "http://skills.example:81",
			f.url + ".other.example",
		} {
			f.sendGet(path, "Origin", origin).assertError(403, "foreign_origin")
		}
		f.sendGet(path, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "script").assertError(403, "foreign_origin")
	}
	for _, host := range []string{
		"localhost:1234", "LOCALHOST", "[::1]:8900", "skills.example:8900", "own.example:8900",
	} {
		f.sendGet("/skills", "Host", host).assertStatus(200)
	}
	f.sendGet("/health", "Host", "192.0.2.7:8900").assertStatus(200)
	f.sendGet("/skills", "Host", "192.0.2.7:8900").assertError(403, "foreign_host")
	f.sendGet("/skills", "Origin", f.url).assertStatus(200)
	f.sendGet("/skills", "Origin", "https://skills.example").assertStatus(200)
	f.sendGet("/", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document").assertStatus(200)
}

func TestCheckAccess_Token(t *testing.T) {
	const token = "0123456789abcdef"
	f := newFixture(t).startServer(Options{Token: token, AllowAnyHost: true})
	for _, e := range f.listEndpoints() {
		pattern := strings.NewReplacer("{name}", "qa", "{path...}", "SKILL.md").Replace(e.pattern)
		method, path, found := strings.Cut(pattern, " ")
		if !found {
			method, path = "POST", method
		}
		for _, header := range []string{"", "Bearer", "Bearer " + token[1:], "Basic " + token, token} {
			if !e.isPublic {
				f.sendRequest(method, path, "", "Authorization", header).assertError(401, "unauthorized")
			}
		}
	}
	f.sendGet("/skills", "Authorization", "bearer "+token, "Host", "skills.example").assertStatus(200)
	f.sendGet("/skills", "Authorization", "Bearer "+token, "Origin", "https://other.example").
		assertError(403, "foreign_origin")
	f.sendGet("/health").assertContains(`{"status":"ok"}`)
	f.sendGet("/health", "Authorization", "Bearer "+token).assertField("skills_loaded", "12")
}

func TestLog_OmitsRequestData(t *testing.T) {
	f := newFixture(t).startServer(Options{
		AccessLog: true,
		MCP:       http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { panic(r.URL.String()) }),
	})
	f.routeQuery("confidential", "project", "confidential")
	f.sendGet("/skills/confidential?q=confidential")
	f.sendGet("/confidential")
	f.sendGet("/mcp?confidential").assertError(500, "internal")
	testutil.Check(t, f.stop())
	if log := f.log.String(); strings.Contains(log, "confidential") ||
		!strings.Contains(log, "GET /skills/{name} 404") {
		t.Error(log)
	}
}

func TestShutdown_CompletesRequestsAndClosesStreams(t *testing.T) {
	arrived := make(chan bool)
	release := make(chan bool)
	f := newFixture(t).startServer(Options{MCP: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived <- true
		if r.Method == http.MethodGet {
			<-r.Context().Done()
			return
		}
		<-release
		_, _ = io.WriteString(w, "finished")
	})})
	stream := make(chan testResponse)
	call := make(chan testResponse)
	stopped := make(chan error)
	go func() { stream <- f.sendGet("/mcp") }()
	go func() { call <- f.sendRequest("POST", "/mcp", "") }()
	<-arrived
	<-arrived
	go func() { stopped <- f.stop() }()
	<-stream
	close(release)
	(<-call).assertContains("finished")
	testutil.Check(t, <-stopped)
}
