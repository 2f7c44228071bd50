//go:build !linux

package sandbox

import (
	"os/exec"
	"syscall"
)

func endWithParent() *syscall.SysProcAttr { return nil }

// programRules take Landlock, which only Linux has.
type programRules struct{}

func newProgramRules(int, string, []string) (programRules, error) { return programRules{}, nil }

func (programRules) run(process *exec.Cmd) error { return process.Run() }
