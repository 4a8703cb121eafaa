//go:build !unix

package spark

import "os/exec"

func detach(*exec.Cmd) {}

// killGroup relies on the JVM ending when Python does.
func killGroup(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // It may have ended.
}
