//go:build !linux

package watch

import "syscall"

// EndWithParent needs Linux.
func EndWithParent() *syscall.SysProcAttr { return nil }

// AdoptOrphans needs Linux.
func AdoptOrphans() {}

// EndChildren needs Linux.
func EndChildren() {}

// Without /proc the watcher sees no memory.
func memoryInUse(int, bool) int64 { return 0 }

// InOwnGroup needs Linux.
func InOwnGroup() *syscall.SysProcAttr { return nil }

// EndGroup needs Linux.
func EndGroup(int) {}
