// Package proctree runs a command so that it and its descendants are terminated on request, and when this process
// exits, even by SIGKILL.
package proctree

import (
	"errors"
	"os"
	"os/exec"
	"sync"
)

// Tree is a running command with its descendants.
type Tree struct {
	Stdin, Stdout, Stderr *os.File

	exited  chan struct{}
	exitErr error
	end     func()
}

// Start runs cmd with pipes for its three streams.
func Start(cmd *exec.Cmd) (*Tree, error) {
	childIn, stdin, errIn := os.Pipe()
	stdout, childOut, errOut := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)
	cmd.Stdin = childIn
	cmd.Stdout = childOut
	cmd.Stderr = childErr

	tree := &Tree{Stdin: stdin, Stdout: stdout, Stderr: stderr, exited: make(chan struct{})}
	err := errors.Join(errIn, errOut, errErr)
	var end func()
	if err == nil {
		end, err = tree.startCommand(cmd)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}
	tree.end = sync.OnceFunc(func() {
		stdin.Close()
		end()
		_ = cmd.Process.Kill()
		<-tree.exited
	})
	go func() {
		tree.exitErr = cmd.Wait()
		close(tree.exited)
	}()
	return tree, nil
}

// Wait returns when the command itself has exited, with the error that exec.Cmd gives.
func (t *Tree) Wait() error {
	<-t.exited
	return t.exitErr
}

// Terminate closes the command's input, waits a second for it to exit, and then kills the whole tree. Stdout and Stderr
// stay open for the caller to drain and close.
func (t *Tree) Terminate() { t.end() }

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}
