//go:build !linux

package stack

import (
	"syscall"
	"testing"
)

func childAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

// InOwnNetwork skips the test: only Linux has network namespaces.
func InOwnNetwork(t *testing.T, _ func(t *testing.T)) {
	t.Helper()
	unavailable(t, "network namespaces need Linux")
}

// HasLandlock reports whether the kernel can confine a render.
func HasLandlock() bool { return false }
