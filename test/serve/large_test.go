//go:build unix

package serve_test

import (
	"bufio"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/testutil"
)

// The Python SDK runs one route --batch process for its whole lifetime.
func TestRouteBatch_DetectsEditInLargeLibrary(t *testing.T) {
	t.Parallel()
	home := testutil.NewHome(t)
	for i := range catalog.QuickCheckLimit + 1 {
		home.WriteSkill(fmt.Sprint("skills/count-", i), "Count the sheep.")
	}
	time.Sleep(50 * time.Millisecond) // so that the fingerprints are stable; os.Chtimes cannot set the change time
	batch := home.Command(testutil.Binary(t), "route", "--batch", "--skills-dir", "skills")
	in, err := batch.StdinPipe()
	testutil.Check(t, err)
	out, err := batch.StdoutPipe()
	testutil.Check(t, err)
	testutil.Check(t, batch.Start())
	defer func() { in.Close(); _ = batch.Wait() }()
	answers := bufio.NewReader(out)
	found := func() bool {
		fmt.Fprintln(in, `{"query": "choose a kiln firing schedule for stoneware"}`)
		answer, err := answers.ReadString('\n')
		testutil.Check(t, err)
		return strings.Contains(answer, `"skill":"count-1500"`)
	}
	if found() {
		t.Fatal("found before the edit")
	}
	home.WriteSkill("skills/count-1500", "Choose a kiln firing schedule for stoneware.")
	for deadline := time.Now().Add(time.Minute); !found(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the edit was never seen")
		}
	}
}
