package hostile_test

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/skillroute/skillroute/internal/testutil"
)

// namespaceVariable is set once the tests have a mount namespace of their own.
const namespaceVariable = "HOSTILE_OWN_MOUNTS"

// errNamespace is the error from creating the mount namespace, or nil.
var errNamespace error

func TestMain(m *testing.M) {
	if os.Getenv(namespaceVariable) == "" {
		tests := exec.Command(os.Args[0], os.Args[1:]...)
		tests.Env = append(os.Environ(), namespaceVariable+"=1")
		tests.Stdout = os.Stdout
		tests.Stderr = os.Stderr
		tests.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
		if attr := tests.SysProcAttr; os.Geteuid() != 0 {
			attr.Cloneflags = syscall.CLONE_NEWUSER
			attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
			attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
			attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		}
		if errNamespace = tests.Start(); errNamespace == nil {
			_ = tests.Wait()
			os.Exit(tests.ProcessState.ExitCode())
		}
	}
	testutil.Main(m)
}

// newSmallDiskEnv returns an environment whose home is on a tmpfs of 4 MiB.
func newSmallDiskEnv(t *testing.T) *testEnv {
	if errNamespace != nil {
		t.Skip("this machine gives no mount namespace:", errNamespace)
	}
	env := &testEnv{Home: testutil.NewHome(t)}
	if err := unix.Mount("tmpfs", env.Root, "tmpfs", 0, "size=4m,nr_inodes=400,huge=never"); err != nil {
		t.Skip("this machine cannot mount a tmpfs:", err)
	}
	t.Cleanup(func() { _ = unix.Unmount(env.Root, unix.MNT_DETACH) })
	env.populateHome()
	return env
}
