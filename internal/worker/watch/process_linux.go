package watch

import (
	"io"
	"os"
	"strconv"
	"sync"
	"syscall"
)

// EndWithParent has a child get SIGTERM if this process dies, as on a timeout,
// when Argo CD sends SIGKILL to it alone. The child stays in our process group,
// which Argo CD and terminals end.
func EndWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }

// InOwnGroup is EndWithParent for a server's child, which must not get the
// signal that a terminal sends to the server.
func InOwnGroup() *syscall.SysProcAttr {
	attributes := EndWithParent()
	attributes.Setpgid = true
	return attributes
}

// EndGroup kills what a child from InOwnGroup left behind when it was killed.
// After [AdoptOrphans], or in a container's first process, it reaps them too.
func EndGroup(child int) {
	_ = syscall.Kill(-child, syscall.SIGKILL)
	for {
		if _, err := syscall.Wait4(-child, nil, 0, nil); err != nil && err != syscall.EINTR {
			return
		}
	}
}

// processes is /proc. Once open it can be listed even under Landlock.
var processes struct {
	sync.Mutex
	folder *os.File
}

// AdoptOrphans makes this process the parent of whatever its children leave
// behind, so that [EndChildren] finds it. Call it before Landlock is set up.
func AdoptOrphans() {
	const setChildSubreaper = 36
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
	processes.Lock()
	defer processes.Unlock()
	if processes.folder == nil {
		processes.folder, _ = os.Open("/proc")
	}
}

// EndChildren kills and reaps all that this process started, and theirs.
func EndChildren() {
	processes.Lock()
	defer processes.Unlock()
	for found := processes.folder != nil; found; {
		if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); err == syscall.ECHILD {
			return
		}
		found = false
		_, _ = processes.folder.Seek(0, io.SeekStart)
		names, _ := processes.folder.Readdirnames(0)
		for _, name := range names {
			pid, err := strconv.Atoi(name)
			if err != nil {
				continue
			}
			// Waiting fails for a process that is not our child.
			ended, err := syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
			found = found || err == nil
			if err == nil && ended == 0 && syscall.Kill(pid, syscall.SIGKILL) == nil {
				_, _ = syscall.Wait4(pid, nil, 0, nil)
			}
		}
	}
}
