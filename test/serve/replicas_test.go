//go:build unix && integration

package serve_test

import (
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/store/storetest"
	"github.com/skillroute/skillroute/internal/testutil"
)

// databaseProxy forwards the replicas' connections to PostgreSQL, so that a test can simulate an outage.
type databaseProxy struct {
	frozen sync.RWMutex
	down   atomic.Bool
	open   sync.Map
}

const socketName = ".s.PGSQL.5432"

func newDatabaseProxy(t testing.TB, location string) (*databaseProxy, string) {
	address := testutil.Must(url.Parse(location))
	l := &databaseProxy{}
	query := address.Query()
	dir := testutil.Must(os.MkdirTemp("", "link"))
	upstream := filepath.Join(query.Get("host"), socketName)
	listener := testutil.Must(net.Listen("unix", filepath.Join(dir, socketName)))
	t.Cleanup(func() { listener.Close(); l.disconnectAll(); os.RemoveAll(dir) })
	go func() {
		for {
			clientConn, err := listener.Accept()
			if err != nil {
				return
			}
			l.open.Store(clientConn, true)
			if l.down.Load() {
				clientConn.Close()
				continue
			}
			serverConn := testutil.Must(net.Dial("unix", upstream))
			go l.copyStream(clientConn, serverConn)
			go l.copyStream(serverConn, clientConn)
		}
	}()
	query.Set("host", dir)
	address.RawQuery = query.Encode()
	return l, address.String()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (l *databaseProxy) copyStream(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		l.frozen.RLock()
		defer l.frozen.RUnlock()
		return to.Write(p)
	}), from)
}

func (l *databaseProxy) disconnectAll() {
	l.down.Store(true)
	for connection := range l.open.Range {
		connection.(net.Conn).Close()
	}
}

type cluster struct {
	*databaseProxy
	replicas [2]*server
	operator *testEnv // where approve and revoke are run
	db       *sql.DB
}

// newCluster starts two replicas that share nothing but the database. Their bonsai skill needs approval.
func newCluster(t testing.TB) *cluster {
	if os.Getenv("SKILLROUTE_TEST_POSTGRES") == "" {
		t.Fatal("source .ci/postgres.sh first")
	}
	location := storetest.Location(t)
	newReplicaEnv := func(store string) *testEnv {
		m := newTestEnv(t, "SKILLROUTE_STORE="+store, "SKILLROUTE_TOKEN="+token)
		m.Write("skills/bonsai/SKILL.md", bonsaiSkill)
		m.Write("skills/bonsai/water.sh", "#!/bin/sh\n")
		m.addBackend()
		return m
	}
	c := &cluster{operator: newReplicaEnv(location), db: testutil.Must(sql.Open("postgres", location))}
	t.Cleanup(func() { c.db.Close() })
	c.databaseProxy, location = newDatabaseProxy(t, location)
	for i := range c.replicas {
		c.replicas[i] = newReplicaEnv(location).startServer()
	}
	return c
}

// waitForReplicas waits until both replicas' responses for path contain substring, and returns the elapsed time.
func (c *cluster) waitForReplicas(path, substring string) (duration time.Duration) {
	for _, s := range c.replicas {
		s.T.Helper()
		duration += waitForSubstring(s.T, func() string { return s.sendGet(path) }, substring)
	}
	return duration
}

func TestReplicas_EqualResponses(t *testing.T) {
	c := newCluster(t)
	a := c.replicas[0]
	b := c.replicas[1]
	for _, query := range []string{"review this contract for risks", "draft a contract", bonsaiRequest, "thanks"} {
		request := fmt.Sprintf(`{"query": %q, "top": 5, "explain": true}`, query)
		first := a.sendRequest("/route", request)
		second := b.sendRequest("/route", request)
		requireContains(t, first, `"snapshot":"`)
		if strings.ReplaceAll(first, a.Root, b.Root) != second {
			t.Errorf("they differ:\n%s%s", first, second)
		}
	}
}

func TestReplicas_ShareApprovalsFeedbackAndUsage(t *testing.T) {
	c := newCluster(t)
	a := c.replicas[0]
	b := c.replicas[1]
	c.waitForReplicas("/skills/bonsai", "403 ")
	c.operator.approveSkill("bonsai")
	c.waitForReplicas("/skills/bonsai", "Water it.")
	c.waitForReplicas("/stats", `"delivered":2`)
	c.operator.runCommand("revoke", "bonsai")
	c.waitForReplicas("/skills/bonsai", "403 ")

	const jargon = "zorblat the quuxly vrenko"
	requireContains(t, b.routeQuery(jargon), `"results":[]`)
	requireContains(t, a.sendRequest("/feedback", fmt.Sprintf(`{"query": %q, "skill": "meeting-notes"}`, jargon)),
		"200 ")
	waitForSubstring(t, func() string { return b.routeQuery(jargon) }, formatSelection("meeting-notes"))
}

func TestReplicas_ShareSearchIDs(t *testing.T) {
	c := newCluster(t)
	a := c.replicas[0]
	b := c.replicas[1]
	var draft string
	waitForSubstring(t, func() string {
		draft = a.callTool("draft", map[string]any{"need": "ring the doorbell"})
		return draft
	}, "bell__ring")
	id := regexp.MustCompile(`"draft_id":"(\w+)"`).FindStringSubmatch(draft)[1]
	waitForSubstring(t,
		func() string { return b.callTool("call", map[string]any{"tool": "bell__ring", "draft_id": id}) }, "ding dong")
	// The second replica can learn from the call only by finding the first one's search.
	c.waitForReplicas("/stats", `"lessons":1`)
}

func TestReplicas_AcknowledgedWritesAreDurable(t *testing.T) {
	c := newCluster(t)
	a := c.replicas[0]
	b := c.replicas[1]
	acknowledged := 0
	for strings.HasPrefix(a.sendRequest("/feedback",
		fmt.Sprintf(`{"query": "zorblat%d vrenko", "skill": "qa"}`, acknowledged)), "200 ") {
		acknowledged++
		if acknowledged == 20 {
			go a.process.Kill() //nolint:errcheck // the loop ends only if it worked
		}
	}
	var stored int
	panicOnError(c.db.QueryRow("SELECT COUNT(*) FROM lessons").Scan(&stored))
	if acknowledged < 20 || stored < acknowledged {
		t.Errorf("%d acknowledged, %d stored", acknowledged, stored)
	}
	waitForSubstring(t, func() string { return b.routeQuery("zorblat19 vrenko") }, formatSelection("qa"))
}

func TestReplicas_DatabaseOutage(t *testing.T) {
	for _, fault := range []string{"down", "frozen"} {
		t.Run(fault, func(t *testing.T) {
			c := newCluster(t)
			c.operator.approveSkill("bonsai")
			c.waitForReplicas("/skills/bonsai", "Water it.")
			restore := sync.OnceFunc(func() { c.down.Store(false); c.frozen.Unlock() })
			defer restore()
			if fault == "down" {
				c.disconnectAll()
			}
			c.frozen.Lock()
			c.operator.runCommand("revoke", "bonsai") // which the replicas cannot see

			c.waitForReplicas("/health", `200 {"status":"degraded"`)
			c.waitForReplicas("/skills/bonsai", "403 ")
			for _, s := range append(c.replicas[:], c.replicas[0].startServer()) { // the last one starts without it
				requireContains(t, s.routeQuery("review this contract for risks"), formatSelection("contract-review"))
				requireContains(t, s.sendGet("/skills/contract-review"), "200 ")
				requireContains(t, s.sendGet("/skills/bonsai"), "approvals could not be read")
			}
			if fault == "down" {
				requireContains(t, c.replicas[0].sendRequest("/feedback", `{"query": "zorblat", "skill": "qa"}`),
					"503 ")
			}

			restore()
			c.waitForReplicas("/health", `"status":"ok"`)
			c.operator.approveSkill("bonsai")
			c.waitForReplicas("/skills/bonsai", "Water it.")
		})
	}
}

// BenchmarkRevocation reports the longest time from the end of revoke until both replicas reject the skill.
func BenchmarkRevocation(b *testing.B) {
	c := newCluster(b)
	var longest time.Duration
	for b.Loop() {
		c.operator.approveSkill("bonsai")
		c.waitForReplicas("/skills/bonsai", "Water it.")
		c.operator.runCommand("revoke", "bonsai")
		longest = max(longest, c.waitForReplicas("/skills/bonsai", "403 "))
	}
	b.ReportMetric(float64(longest.Milliseconds()), "longest-ms")
}
