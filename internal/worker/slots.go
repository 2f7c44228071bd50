package worker

import (
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/argocd-loom/argocd-loom/internal/tempdir"
)

// slot is held until the process ends, when the kernel frees it, however that happens.
var slot *flock.Flock

// takeSlot waits until fewer than count processes hold a slot in the shared
// folder. Argo CD's own parallelism limit does not bound a plugin's renders.
func takeSlot(shared string, count int) error {
	folder := filepath.Join(shared, "argocd-loom-slots-"+strconv.Itoa(os.Getuid()))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return tempdir.Fault(err)
	}
	// Only the head of the queue looks for a slot, so that no newcomer can overtake it.
	queue := flock.New(filepath.Join(folder, "queue"))
	if err := queue.Lock(); err != nil {
		return tempdir.Fault(err)
	}
	defer func() { _ = queue.Unlock() }()
	const pause = 5 * time.Millisecond
	for ; ; time.Sleep(pause) {
		for i := range count {
			slot = flock.New(filepath.Join(folder, strconv.Itoa(i)))
			if taken, err := slot.TryLock(); err != nil {
				return tempdir.Fault(err)
			} else if taken {
				return nil
			}
		}
	}
}
