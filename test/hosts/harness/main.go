//go:build integration && linux

// Package harness runs real agent hosts, offline, against a scripted model.
//
// A test package calls Main from its TestMain, and New in each test. test/hosts/install.sh
// installs the hosts.
package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/skillroute/skillroute/internal/testutil"
)

// binaryVariable names the built skillroute, and is set only inside the namespace.
const binaryVariable = "HARNESS_SKILLROUTE"

// Main builds skillroute, then runs the tests in a network namespace that has loopback alone.
func Main(m *testing.M) {
	var err error
	if Binary() == "" {
		err = rerunIsolated()
	} else if err = enableLoopback(); err == nil {
		os.Exit(m.Run())
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		os.Exit(1)
	}
}

// Binary is the path of the skillroute under test.
func Binary() string { return os.Getenv(binaryVariable) }

func getInstallDir() string {
	cache, _ := os.UserCacheDir()
	return filepath.Join(cmp.Or(os.Getenv("TOOLS"), filepath.Join(cache, "skillroute-ci")), "hosts")
}

func rerunIsolated() error {
	if _, err := os.Stat(filepath.Join(getInstallDir(), "installed")); err != nil {
		return errors.New("the hosts are not installed; run test/hosts/install.sh")
	}
	dir, err := os.MkdirTemp("", "bin")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary, err := testutil.Build(dir, testutil.Package)
	if err != nil {
		return err
	}
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env = append(os.Environ(), binaryVariable+"="+binary)
	tests.Stdout = os.Stdout
	tests.Stderr = os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		tests.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		tests.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		tests.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return tests.Run()
}

func enableLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
