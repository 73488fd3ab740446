//go:build unix

// Command speed times skillroute, and prints Markdown tables with a column for each library size.
//
//	go run ./bench/speed -skills DIR -requests FILE [-sizes 300,1000] [-tables routing,commands] [-with rules]
//
// DIR has a directory for each skill; smaller libraries are samples of it, and larger ones renamed
// copies. FILE has one {"query"} object per line. Run it from the repository's root directory.
package main

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/skillroute/skillroute/internal/testutil"
)

var (
	skillsDir    = flag.String("skills", "", "a directory of skills")
	requestsFile = flag.String("requests", "", "a file of requests")
	sizes        = flag.String("sizes", "10,300,1000,14090", "library sizes")
	tables       = flag.String("tables", "routing,interfaces,commands", "any of routing, interfaces, commands and peers")
	extras       = flag.String("with", "",
		"any of rules and scripts for every skill, a manifest that lists 20, and a store full of outcomes")
	python      = flag.String("python", "python3", "for the SDK and, with bench/requirements.txt, for the peers")
	figuresFile = flag.String("json", "", "also write the times to this file, for bench/chart.py")
)

func hasItem(list *string, item string) bool { return slices.Contains(strings.Split(*list, ","), item) }

func main() {
	flag.Parse()
	scratch := testutil.Must(os.MkdirTemp("", "speed"))
	defer os.RemoveAll(scratch)
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", scratch, "./cmd/skillroute", "./bench/speed/empty",
		"./bench/speed/measure", "./bench/fill")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	panicOnError(build.Run())
	queries, all := readRequests(*requestsFile), &report{}
	for size := range strings.SplitSeq(*sizes, ",") {
		all.sizes = append(all.sizes, testutil.Must(strconv.Atoi(size)))
		l := newLibrary(scratch, all.sizes[len(all.sizes)-1])
		// The commands come last, since they change the library.
		for _, kind := range []struct {
			name string
			time func(*table, requests)
		}{{"routing", l.timeRouting}, {"interfaces", l.timeInterfaces}, {"peers", l.timePeers},
			{"commands", l.timeCommands}} {
			if hasItem(tables, kind.name) {
				log.Printf("%s skills: %s", size, kind.name)
				kind.time(all.getTable(kind.name), queries)
			}
		}
		removeDir(l.home)
	}
	all.printTables(os.Stdout)
	if *figuresFile != "" {
		writeFile(*figuresFile, all.encodeJSON())
	}
}

func panicOnError(err error) {
	if err != nil {
		log.Panic(err)
	}
}
