// Package pool runs jobs on confined workers. It is the parent's side of
// worker.Serve, and runs nothing from a repository itself.
package pool

import (
	"context"
	"sync"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/worker/watch"
)

// Pool starts workers as they are needed, all with one setup. It is safe for concurrent use.
type Pool[Job, Reply any] struct {
	setup any // a Setup
	// slots holds a token for each further job that may run now.
	slots    chan struct{}
	firstJob sync.Once

	mu   sync.Mutex
	idle []*Worker[Job, Reply]
}

// growthInterval is how long a pool runs before it doubles its number of
// workers. Starting one costs about as much CPU time as 100 small jobs.
const growthInterval = 250 * time.Millisecond

// New returns a pool of at most size workers. It allows one at first, and twice
// as many after each growthInterval from its first job.
func New[Job, Reply, Config any](setup Setup[Config], size int) *Pool[Job, Reply] {
	return &Pool[Job, Reply]{setup: setup, slots: make(chan struct{}, size)}
}

// addSlots raises the number of slots from current to target, and schedules the next increase.
func (p *Pool[Job, Reply]) addSlots(current, target int) {
	for range target - current {
		p.slots <- struct{}{}
	}
	if target < cap(p.slots) {
		time.AfterFunc(growthInterval, func() { p.addSlots(target, min(2*target, cap(p.slots))) })
	}
}

// Do fails only if the worker did, as at a limit: a job's own fault is in the answer.
func (p *Pool[Job, Reply]) Do(ctx context.Context, job *Job) (*Answer[Reply], error) {
	p.firstJob.Do(func() { p.addSlots(0, 1) })
	<-p.slots
	defer func() { p.slots <- struct{}{} }()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	worker, err := p.take()
	if err != nil {
		return nil, err
	}
	answer, err := worker.Do(ctx, job)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, worker)
	return answer, nil
}

func (p *Pool[Job, Reply]) take() (*Worker[Job, Reply], error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mu.Unlock()
		worker := p.idle[last]
		p.idle = p.idle[:last]
		return worker, nil
	}
	p.mu.Unlock()
	worker, err := Start[Job, Reply](watch.EndWithParent())
	if err != nil {
		return nil, err
	}
	return worker, worker.SetUp(p.setup)
}

// Close ends the workers. No job may be running.
func (p *Pool[Job, Reply]) Close() {
	var group sync.WaitGroup
	for _, worker := range p.idle {
		group.Go(worker.Stop)
	}
	group.Wait()
	p.idle = nil
}
