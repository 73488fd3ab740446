package toolgate

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/store"
	"github.com/skillroute/skillroute/internal/store/storetest"
	"github.com/skillroute/skillroute/internal/testutil"
)

// newProcessFactory returns a function that simulates another process with the same store.
func newProcessFactory(t testing.TB) func() *Gate {
	location := storetest.Location(t)
	return func() *Gate { return New(storetest.CloseOnCleanup(t, store.New(location))) }
}

func newTool(server, name, description string, fields ...string) Tool {
	definition := fmt.Sprintf(`{"name":%q,"description":%q%s}`, name, description, strings.Join(fields, ""))
	return Tool{ID: server + "__" + name, Server: server, Definition: json.RawMessage(definition)}
}

func TestVerifyTools_UnreadableStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store")
	testutil.Check(t, os.WriteFile(path, []byte(strings.Repeat("not a database ", 100)), 0o600))
	if reasons := New(store.New(path)).VerifyTools([]Tool{newTool("east", "a", "A")}); len(reasons) != 1 {
		t.Errorf("quarantined: %v", reasons)
	}
}

func TestVerifyTools_DetectsChanges(t *testing.T) {
	const schema = `,"inputSchema":{"type":"object","required":["a","b"]}`
	newProcess := newProcessFactory(t)
	newProcess().VerifyTools([]Tool{newTool("s", "t", "Text", schema)})
	for fields, isChanged := range map[string]bool{
		`,"_meta":{"n":1}, "inputSchema":{"required":["b","a"],"type":"object"}`: false,
		`,"inputSchema":{"type":"object","required":["a"]}`:                      true,
		schema + `,"annotations":{"readOnlyHint":true}`:                          true,
		schema + `,"outputSchema":{}`:                                            true,
		schema + `,"title":"T"`:                                                  true,
	} {
		if reasons := newProcess().VerifyTools([]Tool{newTool("s", "t", "Text",
			fields)}); (len(reasons) == 1) != isChanged {
			t.Errorf("%s: quarantined %v", fields, reasons)
		}
	}
}

func TestReverifyTools_FollowsAnotherProcess(t *testing.T) {
	newProcess := newProcessFactory(t)
	server, command := newProcess(), newProcess()
	server.VerifyTools([]Tool{newTool("s", "t", "Text")})
	assertUnchanged := func() {
		time.Sleep(30 * time.Millisecond)
		if _, isChanged := server.ReverifyTools(); isChanged {
			t.Error("ReverifyTools reported a change although the store is unchanged")
		}
	}
	assertUnchanged()
	_, err := command.store.Revoke(t.Context(), store.Tool, "s__t", "")
	testutil.Check(t, err)
	if reasons, isChanged := server.ReverifyTools(); !isChanged || len(reasons) != 1 {
		t.Errorf("after revoke: %v", reasons)
	}
	assertUnchanged()
	quarantined, err := command.ListQuarantined(t.Context())
	testutil.Check(t, errors.Join(err, command.ApproveTools(t.Context(), quarantined...)))
	if reasons, isChanged := server.ReverifyTools(); !isChanged || len(reasons) != 0 {
		t.Errorf("after approve: %v", reasons)
	}
}
