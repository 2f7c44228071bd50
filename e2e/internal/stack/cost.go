package stack

import (
	"syscall"
	"time"
)

// Cost is what a repo-server's sidecars took for some work.
type Cost struct {
	// CPU includes all their processes, and cleaning up after the work.
	CPU time.Duration
	// Memory is what they held when the work was done.
	Memory int64
}

// Measure does work, and then ends the repo-server and its sidecars.
func (r *RepoServer) Measure(work func()) (cost Cost) {
	for _, sidecar := range r.sidecars {
		for _, process := range Family(sidecar.pid) {
			cost.CPU -= process.CPU
		}
	}
	work()
	for _, own := range r.own {
		own.stop()
	}
	for _, sidecar := range r.sidecars {
		for _, process := range Family(sidecar.pid) {
			cost.Memory += process.Memory
		}
		// A process's time counts only once its parent has waited for it.
		if sidecar.hasWorkers {
			_ = syscall.Kill(sidecar.pid, syscall.SIGTERM)
			<-sidecar.exited
		}
		sidecar.stop()
		cost.CPU += sidecar.ending.UserTime() + sidecar.ending.SystemTime()
	}
	return cost
}
