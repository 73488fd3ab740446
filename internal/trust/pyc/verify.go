// Package pyc verifies that Python bytecode is the compilation of its source. A .pyc header cannot show that, since
// anyone can copy it onto other code. The installed interpreter compiles the source, and executes none of it.
package pyc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Limits for one Verifier. Past either, bytecode is reported as unverified.
const (
	maxFiles = 256
	timeout  = 20 * time.Second
)

const (
	magicSize       = 4
	headerSize      = 16
	maxCompiledSize = 16 << 20
)

// compileLoop responds to each "OPTIMIZATION SIZE SOURCE" request with a length, the magic number and the marshalled
// code. A newline precedes SOURCE.
const compileLoop = `
import sys, marshal, _frozen_importlib_external as importer
while header := sys.stdin.buffer.readline():
    optimization, size = map(int, header.split())
    source = sys.stdin.buffer.read(size)
    try:
        code = marshal.dumps(compile(source, "", "exec", dont_inherit=True, optimize=optimization))
    except Exception:
        code = b""
    sys.stdout.buffer.write((len(code) + 4).to_bytes(4, "little") + importer.MAGIC_NUMBER + code)
    sys.stdout.buffer.flush()
`

// Verifier starts an interpreter when it first needs one. The zero value is ready; it is not safe for concurrent use.
type Verifier struct {
	compilers map[string]*compiler // by program name; nil if it could not be started
	fileCount int
}

// Verify reports whether bytecode, the content of the file baseName such as util.cpython-313.pyc, is what an
// interpreter on PATH compiles from source.
func (v *Verifier) Verify(baseName string, bytecode, source []byte) bool {
	v.fileCount++
	_, tag, _ := strings.Cut(strings.TrimSuffix(baseName, ".pyc"), ".cpython-3")
	minorText, optimizationText, _ := strings.Cut(tag, ".opt-")
	minor, err := strconv.Atoi(minorText)
	if err != nil || len(bytecode) < headerSize || v.fileCount > maxFiles {
		return false
	}
	optimization, _ := strconv.Atoi(optimizationText) // 0 without the suffix
	actual, err := computeCanonicalDigest(bytecode[headerSize:], minor)
	if err != nil {
		return false
	}
	for _, program := range []string{"python3." + strconv.Itoa(minor), "python3", "python"} {
		compiled := v.getCompiler(program).compileSource(source, optimization)
		if bytes.HasPrefix(compiled, bytecode[:magicSize]) {
			expected, err := computeCanonicalDigest(compiled[magicSize:], minor)
			if err == nil && expected == actual {
				return true
			}
		}
	}
	return false
}

// Close ends the interpreters.
func (v *Verifier) Close() {
	for _, c := range v.compilers {
		if c != nil {
			c.cancel()
			_ = c.process.Wait() // it reports the kill
		}
	}
}

func (v *Verifier) getCompiler(program string) *compiler {
	if v.compilers == nil {
		v.compilers = map[string]*compiler{}
	}
	if _, isKnown := v.compilers[program]; !isKnown {
		v.compilers[program] = startCompiler(program)
	}
	return v.compilers[program]
}

type compiler struct {
	process *exec.Cmd
	cancel  context.CancelFunc
	input   io.Writer
	output  io.Reader
}

// startCompiler returns nil if program cannot be started. Isolated mode and the root as working directory keep a
// repository's modules and version files from affecting it.
func startCompiler(program string) *compiler {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	process := exec.CommandContext(ctx, program, "-I", "-S", "-B", "-c", compileLoop)
	process.Dir = string(filepath.Separator)
	input, inputErr := process.StdinPipe()
	output, outputErr := process.StdoutPipe()
	if inputErr != nil || outputErr != nil || process.Start() != nil {
		cancel()
		return nil
	}
	return &compiler{process, cancel, input, bufio.NewReader(output)}
}

// compileSource returns the interpreter's magic number followed by the marshalled code, or nil.
func (c *compiler) compileSource(source []byte, optimization int) []byte {
	if c == nil {
		return nil
	}
	var size uint32
	_, err := fmt.Fprintf(c.input, "%d %d\n%s", optimization, len(source), source)
	if err != nil || binary.Read(c.output, binary.LittleEndian, &size) != nil || size > maxCompiledSize {
		c.cancel()
		return nil
	}
	compiled := make([]byte, size)
	_, err = io.ReadFull(c.output, compiled)
	if err != nil {
		return nil
	}
	return compiled
}
