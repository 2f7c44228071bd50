package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// endWithParent has the kernel kill a program if this process dies first.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// programRules are the process's Landlock rules less the chart cache. A program
// inherits both sets, and may do only what both allow. The zero value adds none.
//
// They are built from system calls, since package landlock restricts only whole processes.
type programRules struct{ ruleset *os.File }

func newProgramRules(version int, scratch string, readable []string) (programRules, error) {
	const read = landlocksys.AccessFSExecute | landlocksys.AccessFSReadFile | landlocksys.AccessFSReadDir
	// Each version of Landlock knows the rights up to its newest.
	newest := []uint64{landlocksys.AccessFSMakeSym, landlocksys.AccessFSRefer, landlocksys.AccessFSTruncate}[min(version, 3)-1]
	all := newest<<1 - 1
	fd, err := landlocksys.LandlockCreateRuleset(&landlocksys.RulesetAttr{HandledAccessFS: all}, 0)
	if err != nil {
		return programRules{}, err
	}
	err = errors.Join(allow(fd, scratch, all), allow(fd, os.DevNull, all))
	for _, path := range readable {
		err = errors.Join(err, allow(fd, path, read))
	}
	return programRules{os.NewFile(uintptr(fd), "landlock")}, err
}

// allow passes over a path that is not there.
func allow(ruleset int, path string, rights uint64) error {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if !info.IsDir() {
		rights &= landlocksys.AccessFSExecute | landlocksys.AccessFSReadFile | landlocksys.AccessFSWriteFile | landlocksys.AccessFSTruncate
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	return landlocksys.LandlockAddPathBeneathRule(ruleset, &landlocksys.PathBeneathAttr{ParentFd: fd, AllowedAccess: rights}, 0)
}

// run starts the program from a thread that has the rules. The thread stays
// locked, so Go ends it with the goroutine and runs nothing else on it.
func (r programRules) run(process *exec.Cmd) error {
	if r.ruleset == nil {
		return process.Run()
	}
	ended := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		if err == nil {
			err = landlocksys.LandlockRestrictSelf(int(r.ruleset.Fd()), 0)
		}
		if err == nil {
			err = process.Run()
		}
		ended <- err
	}()
	return <-ended
}
