package main

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/htmlindex"
)

func init() { scriptCommands["transcode"] = transcodeFiles }

// transcodeFiles implements `transcode ENCODING FILE…`, which rewrites UTF-8 files without a byte order mark.
func transcodeFiles(ts *testscript.TestScript, _ bool, args []string) {
	encoding, err := htmlindex.Get(args[0])
	ts.Check(err)
	for _, path := range args[1:] {
		encoded, err := encoding.NewEncoder().String(ts.ReadFile(path))
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(path), []byte(encoded), 0o644))
	}
}
