package sidecar

import (
	"cmp"
	"log/slog"
	"os"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
)

// errWorkDirectoryDeleted replaces the result of a render that may have seen only part of its repository.
var errWorkDirectoryDeleted = &fault.Error{
	Kind:  fault.Internal,
	Fault: "the sidecar's work directory was deleted during the render",
	Fix:   "refresh the Application, and ask the operator to exclude the sidecar's temp directory from cleanup jobs",
}

// workDirectory holds the server's archives, unpacked repositories, scratch
// directories and default chart cache. It is safe for concurrent use.
type workDirectory struct {
	// parent is empty for the system's temp directory.
	parent string
	log    *slog.Logger

	mu      sync.Mutex
	current *tempdir.Dir
}

// ensure returns the directory, and creates it if it is missing. A replacement
// has a new path, so that no cached repository or worker of the old one matches.
func (w *workDirectory) ensure() (*tempdir.Dir, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current != nil {
		if w.current.Exists() {
			return w.current, nil
		}
		w.log.Warn("the work directory was deleted; creating a new one", "path", w.current.Path)
		_ = w.current.Remove()
		w.current = nil
	}
	parent := cmp.Or(w.parent, os.TempDir())
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, tempdir.Fault(err)
	}
	// New also removes the directory of a server that was killed.
	var err error
	w.current, err = tempdir.New(parent)
	return w.current, err
}

func (w *workDirectory) remove() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current != nil {
		_ = w.current.Remove() // or else the next server does
	}
}
