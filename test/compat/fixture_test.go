//go:build unix

// Package compat_test checks that the current binary reads the state that commit f4e53ca wrote.
//
// testdata/input.txtar is a home directory before that binary ran, and testdata/f4e53ca.txtar and
// testdata/f4e53ca.sqlite are the same directory afterwards. Never record them with a newer binary.
package compat_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/skillroute/skillroute/internal/testutil"
)

const (
	inputPath        = "testdata/input.txtar"
	fixturePath      = "testdata/f4e53ca.txtar"
	storeFixturePath = "testdata/f4e53ca.sqlite"
	fixtureHome      = "/home/user" // $HOME in the fixture's paths

	// Paths relative to $HOME.
	storePath  = "own/state/store.sqlite"
	binaryPath = "own/state/bin/skillroute" // setup copies a binary in a temporary directory to this path

	learnedQuery    = "kick the tyres on the zeppelin"
	suppressedQuery = "what is the weather forecast for Oslo"
	toolDescription = "Get the forecast for a city"
)

func TestMain(m *testing.M) { testutil.Main(m) }

// readArchive returns the contents of the txtar file at path by file name. Each has one newline appended,
// since txtar cannot represent a file without a final newline.
func readArchive(t *testing.T, path string) map[string]string {
	archive, err := txtar.ParseFile(path)
	testutil.Check(t, err)
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = strings.TrimSuffix(string(file.Data), "\n")
	}
	return files
}

func writeFiles(home *testutil.Home, files map[string]string) {
	for name, content := range files {
		home.Write(name, content)
	}
}

// installBinary copies the binary to binaryPath, and makes the test run that copy.
func installBinary(t *testing.T, home *testutil.Home) {
	binary := home.Write(binaryPath, string(testutil.Must(os.ReadFile(testutil.Binary(t)))))
	testutil.Check(t, os.Chmod(binary, 0o755))
	t.Setenv("SKILLROUTE_BINARY", binary)
}

// restoreFixture returns a scratch home with the recorded state.
func restoreFixture(t *testing.T) *testutil.Home {
	home := testutil.NewHome(t)
	files := relocateFiles(readArchive(t, fixturePath), fixtureHome, home.Root)
	for name, content := range files {
		if filepath.Base(name) == "open" {
			files[name] = refreshSpool(content)
		}
	}
	files[storePath] = string(testutil.Must(os.ReadFile(storeFixturePath)))
	writeFiles(home, files)
	return home
}

// relocateFiles returns files as they would have been written under newHome instead of oldHome. File names and
// undo records contain SHA-256 digests of paths and contents, which it computes independently of the product.
func relocateFiles(files map[string]string, oldHome, newHome string) map[string]string {
	replacements := []string{oldHome, newHome}
	addDigest := func(text string, digitCounts ...int) {
		oldDigest := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
		newDigest := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ReplaceAll(text, oldHome, newHome))))
		for _, digitCount := range digitCounts {
			replacements = append(replacements, oldDigest[:digitCount], newDigest[:digitCount])
		}
	}
	addDigest(oldHome+"/"+storePath, 8)
	for name, content := range files {
		addDigest(oldHome+"/"+name, 16, 8)
		addDigest(content, 64)
	}
	replacer := strings.NewReplacer(replacements...)
	relocated := map[string]string{}
	for name, content := range files {
		relocated[replacer.Replace(name)] = replacer.Replace(content)
	}
	return relocated
}

// refreshSpool moves the events of spool to the present, since old events expire. An event's ID is its time in Unix
// microseconds followed by 10 random bits.
func refreshSpool(spool string) string {
	microseconds := time.Now().Add(-time.Minute).UnixMicro()
	return regexp.MustCompile(`(?m)^1\t\d+`).ReplaceAllStringFunc(spool, func(string) string {
		microseconds++
		return fmt.Sprintf("1\t%d", microseconds<<10)
	})
}

// runForOutput runs skillroute and returns its standard output, whatever its exit status.
func runForOutput(home *testutil.Home, args ...string) string {
	output, _ := home.Command(testutil.Binary(home.T), args...).Output()
	return string(output)
}

// queryJSON returns the value in document at path, a dot-separated list of keys and indexes.
func queryJSON(t *testing.T, document, path string) string {
	t.Helper()
	var value any
	testutil.Check(t, json.Unmarshal([]byte(document), &value))
	for key := range strings.SplitSeq(path, ".") {
		if list, ok := value.([]any); ok && testutil.Must(strconv.Atoi(key)) < len(list) {
			value = list[testutil.Must(strconv.Atoi(key))]
			continue
		}
		object, _ := value.(map[string]any)
		value = object[key]
		if value == nil {
			t.Fatalf("no %s in %s", path, document)
		}
	}
	return fmt.Sprint(value)
}
