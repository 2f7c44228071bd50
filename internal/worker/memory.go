package worker

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/worker/watch"
)

const steadyGCPercent = 400

// The starting percentage would waste memory on a heap that has grown, so it
// lasts only until the first collection, and no other program inherits it.
func init() {
	if watch.IsWorker() && os.Getenv("GOGC") == watch.StartingGCPercent {
		_ = os.Unsetenv("GOGC")
		runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, steadyGCPercent)
	}
}

// shrinkTo returns the memory that the process holds. If that is above a wanted
// size that is not 0, it first gives all that it can back to the system.
func shrinkTo(wanted int64) int64 {
	if wanted > 0 && heldMemory() > wanted {
		debug.FreeOSMemory()
	}
	return heldMemory()
}

func heldMemory() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// watchOwnMemory has the worker report itself where the watcher has no /proc to read.
func watchOwnMemory(limit int64) (stop func()) {
	if runtime.GOOS == "linux" {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		polls := time.Tick(watch.MemoryPollInterval)
		for {
			select {
			case <-done:
				return
			case <-polls:
				if heldMemory() > limit {
					watch.Tell("out-of-memory", "")
				}
			}
		}
	}()
	return func() { close(done) }
}
