// Package tempdir makes temporary folders that do not pile up. One whose owner
// was killed is removed by the next run that makes a folder beside it.
package tempdir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Prefix starts the name of each folder. In the sidecar one lies at the
// repository's root, where renders must not see it.
const Prefix = ".argocd-loom-"

// ownerFile is locked for as long as the folder's owner lives.
const ownerFile = ".owner"

// Dir is a temporary folder. It must stay reachable, or the collector closes its lock.
type Dir struct {
	// Path is absolute, and free of symlinks.
	Path  string
	owner *flock.Flock
}

// New makes a folder in parent, or in the system's temp folder if that is empty.
func New(parent string) (*Dir, error) {
	parent, err := filepath.EvalSymlinks(cmp.Or(parent, os.TempDir()))
	if err == nil {
		parent, err = filepath.Abs(parent)
	}
	if err != nil {
		return nil, Fault(err)
	}
	sweep(parent)
	path, err := os.MkdirTemp(parent, Prefix)
	if err != nil {
		return nil, Fault(err)
	}
	dir := &Dir{Path: path, owner: flock.New(filepath.Join(path, ownerFile))}
	// A sweep spares an empty file, which is one that may not be locked yet.
	// Where the file system has no locks it stays empty.
	if dir.owner.Lock() == nil {
		_ = os.Truncate(dir.owner.Path(), 1)
	}
	return dir, nil
}

// Exists reports whether the directory and its lock file are still there. It is
// false once another program, such as a cleanup job, has deleted either.
func (d *Dir) Exists() bool {
	_, err := os.Lstat(d.owner.Path())
	return err == nil
}

// Remove removes the folder and all in it.
func (d *Dir) Remove() error {
	_ = d.owner.Unlock() // Windows removes no open file
	return os.RemoveAll(d.Path)
}

func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), Prefix) {
			continue
		}
		dir := Dir{Path: filepath.Join(parent, entry.Name())}
		dir.owner = flock.New(filepath.Join(dir.Path, ownerFile), flock.SetFlag(os.O_RDONLY))
		if info, err := os.Lstat(dir.owner.Path()); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			continue
		}
		if abandoned, _ := dir.owner.TryLock(); abandoned {
			_ = dir.Remove()
		}
	}
}

// WriteFile writes a file in a temporary folder, and makes the folders above it.
func WriteFile(name string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return Fault(err)
	}
	return Fault(os.WriteFile(name, data, mode))
}

// ErrDiskFull matches a [Fault] that freeing disk space would resolve.
var ErrDiskFull = errors.New("the disk is full")

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Fault words a failure to write in a temporary folder. It returns nil for nil.
func Fault(err error) error {
	if err == nil {
		return nil
	}
	failure := &fault.Error{Fault: fmt.Sprintf("the temp folder cannot be written: %v", fault.WithoutPath(err)),
		Fix: "set TMPDIR to a directory that exists and is writable", Kind: fault.Internal}
	if isDiskFull(err) {
		failure.Fix, failure.Kind = "make room in it, or set TMPDIR to a folder that has some", errors.Join(fault.Internal, ErrDiskFull)
	}
	return failure
}

// CheckDiskSpace is for after a program has failed while it wrote under dir. It
// returns an error if that was for lack of disk space, which programs rarely say plainly.
func CheckDiskSpace(dir, stderr string) error {
	// A program often removes its half-written file, which frees the space again.
	if strings.Contains(strings.ToLower(stderr), syscall.ENOSPC.Error()) {
		return Fault(syscall.ENOSPC)
	}
	const probeSize = 64 << 10
	probe := filepath.Join(dir, ".probe")
	defer func() { _ = os.Remove(probe) }()
	if err := os.WriteFile(probe, make([]byte, probeSize), 0o600); isDiskFull(err) {
		return Fault(err)
	}
	return nil
}
