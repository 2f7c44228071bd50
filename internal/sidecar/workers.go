package sidecar

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/internal/worker/pool"
	"github.com/argocd-loom/argocd-loom/internal/worker/watch"
)

const (
	// workerLifetime ends a worker before the service account's token that it has read does.
	workerLifetime = 5 * time.Minute
	// largeWorker is the most memory that a worker may hold between jobs.
	largeWorker = 64 << 20
	// supervisorMemory is about what a worker's supervisor adds to that.
	supervisorMemory = 2 << 20
	// busyWorkerTimeout is how long a request waits for one of its project's workers
	// before it gets a new one, whose start costs as much CPU time as ten small renders.
	busyWorkerTimeout = 100 * time.Millisecond
)

type process = pool.Worker[Job, Reply]

// workers starts and keeps the processes that render. It is safe for concurrent use.
//
// Landlock cannot be undone, so a worker serves only the project and the grants that it was
// confined to, and only while the policy and the operator's files stay as they were.
type workers struct {
	onExit func(exitReason)

	busy  atomic.Int64
	spare atomic.Pointer[process] // started, and not yet confined

	mu   sync.Mutex
	idle []*worker // the one that was used longest ago first
	// jobCounts holds the number of running jobs by confinement.root.
	jobCounts map[string]int
	// jobEnded is closed and replaced when one of those ends.
	jobEnded chan struct{}

	stopping sync.WaitGroup
}

func newWorkers(onExit func(exitReason)) *workers {
	return &workers{onExit: onExit, jobCounts: map[string]int{}, jobEnded: make(chan struct{})}
}

type worker struct {
	*process
	confinement
	started time.Time
	memory  int64
	// directories holds, by path, those that Landlock's rules were bound to.
	directories map[string]fs.FileInfo
}

// recordDirectories must follow the first job, which creates the chart cache.
func (w *worker) recordDirectories() {
	w.directories = map[string]fs.FileInfo{}
	for _, path := range []string{w.root, w.options.CacheDir} {
		if info, err := os.Stat(path); err == nil {
			w.directories[path] = info
		}
	}
}

// hasDeletedDirectory reports whether a recorded directory is missing or was
// created again. Landlock's rules name inodes, so they do not cover a new one.
func (w *worker) hasDeletedDirectory() bool {
	for path, recorded := range w.directories {
		if current, err := os.Stat(path); err != nil || !os.SameFile(recorded, current) {
			return true
		}
	}
	return false
}

// confinement is what a worker may do for as long as it lives.
type confinement struct {
	options sandbox.Options
	// root is the one folder of repositories that it may read.
	root string
	// scratchParent is the directory in which it creates its scratch directory.
	scratchParent string
	// grants are the indexes of the policy's grants that it holds. They differ by repository within one project.
	grants []int
	// once is for a worker that must not outlive its first job.
	once  bool
	files sandbox.Snapshot
}

// hasSameAccess reports whether two confinements are for one project and the same grants.
func (c confinement) hasSameAccess(other confinement) bool {
	return c.root == other.root && slices.Equal(c.grants, other.grants)
}

func (c confinement) isCurrent(now confinement) bool {
	return c.options.Policy == now.options.Policy && c.files.Equal(now.files)
}

// exitReason is a label of a metric.
type exitReason string

const (
	exitUsedOnce exitReason = "used_once"
	exitOutdated exitReason = "outdated"
	exitOld      exitReason = "old"
	exitLarge    exitReason = "large"
	exitCrowded  exitReason = "crowded"
	exitFailed   exitReason = "failed"
)

// do runs a job on an idle worker with this confinement, or else on a new one.
// The reply is as much as is known, even with an error.
func (w *workers) do(ctx context.Context, required confinement, job *Job) (reply Reply, reused bool, err error) {
	idle := w.beginJob(ctx, required)
	defer w.endJob(required)
	for ; ; idle = nil {
		chosen, isNew, err := w.take(required, idle)
		var answer *pool.Answer[Reply]
		if err == nil {
			reused = chosen.memory > 0
			answer, err = chosen.Do(ctx, job)
		}
		lost, isLost := errors.AsType[*pool.Lost](err)
		switch {
		case err == nil:
			w.putBack(chosen, answer)
			if answer.Fault != nil {
				return answer.Reply, reused, answer.Fault
			}
			return answer.Reply, reused, nil
		case !isLost:
			return reply, false, err
		}
		w.onExit(exitFailed)
		// One that was killed as it waited is no reason to fail a request.
		if isNew || !lost.BeforeJob {
			return Reply{Engines: lost.Label}, reused, err
		}
	}
}

// beginJob returns an idle worker with the required confinement, or nil. It
// first waits, for up to busyWorkerTimeout, while such workers are all busy.
func (w *workers) beginJob(ctx context.Context, required confinement) *worker {
	ctx, cancel := context.WithTimeout(ctx, busyWorkerTimeout)
	defer cancel()
	w.mu.Lock()
	defer w.mu.Unlock()
	for {
		idle := w.takeIdle(required)
		if idle != nil || required.once || w.jobCounts[required.root] == 0 || ctx.Err() != nil {
			w.jobCounts[required.root]++
			w.busy.Add(1)
			return idle
		}
		jobEnded := w.jobEnded
		w.mu.Unlock()
		select {
		case <-jobEnded:
		case <-ctx.Done():
		}
		w.mu.Lock()
	}
}

func (w *workers) endJob(required confinement) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.jobCounts[required.root]--; w.jobCounts[required.root] == 0 {
		delete(w.jobCounts, required.root)
	}
	w.busy.Add(-1)
	close(w.jobEnded)
	w.jobEnded = make(chan struct{})
}

// take returns idle, or a new worker if that is nil. It says whether the worker's process was started just now.
func (w *workers) take(required confinement, idle *worker) (_ *worker, isNew bool, err error) {
	if idle != nil {
		return idle, false, nil
	}
	started := w.replaceSpare()
	if isNew = started == nil; isNew {
		if started, err = startProcess(); err != nil {
			return nil, true, err
		}
	}
	setup := pool.Setup[struct{}]{Options: required.options, Roots: []string{required.root}, Temp: required.scratchParent}
	if !required.once {
		setup.IdleMemory = idleLimit(required.options.Policy.Limits)
	}
	return &worker{process: started, confinement: required, started: time.Now()}, isNew, started.SetUp(setup)
}

// idleLimit leaves a render most of its memory, whatever ran before it.
func idleLimit(limits policy.Limits) int64 { return min(largeWorker, int64(limits.Memory)/2) }

// takeIdle must be called with w.mu held.
func (w *workers) takeIdle(required confinement) *worker {
	if required.once {
		return nil
	}
	w.stopIdle(exitOutdated, func(idle *worker) bool {
		return idle.hasSameAccess(required) && (!idle.isCurrent(required) || idle.hasDeletedDirectory())
	})
	for i, idle := range slices.Backward(w.idle) {
		if idle.hasSameAccess(required) {
			w.idle = slices.Delete(w.idle, i, i+1)
			return idle
		}
	}
	return nil
}

func startProcess() (*process, error) {
	return pool.Start[Job, Reply](watch.InOwnGroup(), WorkerArgument)
}

// replaceSpare returns the spare, which may be nil, and starts the next.
func (w *workers) replaceSpare() *process {
	next, _ := startProcess() // if that fails, so does the request that has to start its own
	return w.spare.Swap(next)
}

func (w *workers) putBack(used *worker, answer *pool.Answer[Reply]) {
	limits := used.options.Policy.Limits
	if used.directories == nil {
		used.recordDirectories()
	}
	used.memory = answer.Memory + supervisorMemory
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case used.once:
		w.stop(used, exitUsedOnce)
	case answer.Fault != nil && (errors.Is(answer.Fault, fault.Limit) || errors.Is(answer.Fault, fault.Internal)):
		w.stop(used, exitFailed) // an engine may have been cut off half way
	case answer.Memory > idleLimit(limits):
		w.stop(used, exitLarge)
	default:
		w.idle = append(w.idle, used)
	}
	// The idle ones together get half of one render's memory.
	room := int64(limits.Memory) / 2
	for _, idle := range w.idle {
		room -= idle.memory
	}
	for ; room < 0; w.idle = slices.Delete(w.idle, 0, 1) {
		room += w.idle[0].memory
		w.stop(w.idle[0], exitCrowded)
	}
}

// prune ends the idle workers that are too old, have another policy than the current one, or have lost a directory.
func (w *workers) prune(now time.Time, current *policy.Policy) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopIdle(exitOld, func(idle *worker) bool { return now.Sub(idle.started) > workerLifetime })
	w.stopIdle(exitOutdated, func(idle *worker) bool { return idle.options.Policy != current || idle.hasDeletedDirectory() })
}

func (w *workers) stopIdle(why exitReason, isChosen func(*worker) bool) {
	w.idle = slices.DeleteFunc(w.idle, func(idle *worker) bool {
		chosen := isChosen(idle)
		if chosen {
			w.stop(idle, why)
		}
		return chosen
	})
}

func (w *workers) stop(unwanted *worker, why exitReason) {
	w.onExit(why)
	w.stopping.Go(unwanted.Stop)
}

func (w *workers) countIdle() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return int64(len(w.idle))
}

// close ends them all. No job may be running.
func (w *workers) close() {
	w.mu.Lock()
	w.stopIdle(exitOld, func(*worker) bool { return true })
	w.mu.Unlock()
	if spare := w.spare.Load(); spare != nil {
		w.stopping.Go(spare.Stop)
	}
	w.stopping.Wait()
}
