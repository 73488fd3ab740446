//go:build unix

package proctree

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// guardScript is the leader of the command's process group. It kills the group when its own input closes, which the
// kernel does if this process exits. It keeps the command's input open as descriptor 3 until it has listed the
// descendants that left the group, so that the command is still their ancestor.
const guardScript = `trap '' HUP INT TERM
read -r command; read -r _
detached=$(ps -A -o pid= -o ppid= -o pgid= | awk -v guard=$$ '
  { parent[$1] = $2; group[$1] = $3 }
  END { for (p in parent) if (group[p] != guard)
    for (q = parent[p]; q > 1 && steps++ < 1e6; q = parent[q]) if (group[q] == guard) { print p; break } }')
exec 3>&-
wait_for_exit() { n=0; while [ $((n += 1)) -le 40 ] && kill -0 "$command"; do sleep 0.025; done; }
wait_for_exit
kill -TERM $detached 0
wait_for_exit
kill -KILL $detached 0`

func (t *Tree) startCommand(cmd *exec.Cmd) (end func(), err error) {
	guard := exec.Command("/bin/sh", "-c", guardScript, "skillroute-guard")
	guard.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	guard.Dir = "/"
	guard.ExtraFiles = []*os.File{t.Stdin}
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	guardInput, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	end = func() {
		guardInput.Close()
		_ = guard.Wait()
	}
	// Passing a file to a child makes it blocking, and then Close could not interrupt a blocked Write.
	err = syscall.SetNonblock(int(t.Stdin.Fd()), true)
	if err == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
		err = cmd.Start()
	}
	if err != nil {
		end()
		return nil, err
	}
	fmt.Fprintln(guardInput, cmd.Process.Pid)
	return end, nil
}
