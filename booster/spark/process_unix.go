//go:build unix

package spark

import (
	"os/exec"
	"syscall"
)

// detach keeps Ctrl-C from reaching Spark, so that a cancelled run can end in order.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killGroup(cmd *exec.Cmd) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // It may have ended.
}
