package sidecar

import (
	"cmp"
	"container/list"
	"context"
	"sync"
)

// queue lets a number of requests run at once. A free slot goes to the project
// that has the fewest running, and among equals to the one that has waited
// longest. So one project's thousand Applications delay another's by one render.
type queue struct {
	mu               sync.Mutex
	slots            int
	running, waiting int
	lanes            map[string]*lane
	clock            uint64
}

// lane holds a project's requests, for as long as it has any.
type lane struct {
	running int
	waiting list.List // of channels, which are closed to let a request run
	since   uint64    // when it last got a slot, or else joined
}

func newQueue(slots int) *queue { return &queue{slots: slots, lanes: map[string]*lane{}} }

// resize applies to the requests that have not started.
func (q *queue) resize(slots int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.slots = slots
	q.fillSlots()
}

// enter waits for a slot, or leaves the queue when ctx ends.
func (q *queue) enter(ctx context.Context, project string) (leave func(), err error) {
	turn := make(chan struct{})
	q.mu.Lock()
	own := q.lanes[project]
	if own == nil {
		own = &lane{since: q.tick()}
		q.lanes[project] = own
	}
	place := own.waiting.PushBack(turn)
	q.waiting++
	q.fillSlots()
	q.mu.Unlock()

	leave = func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		select {
		case <-turn:
			own.running--
			q.running--
		default:
			own.waiting.Remove(place)
			q.waiting--
		}
		if own.running == 0 && own.waiting.Len() == 0 {
			delete(q.lanes, project)
		}
		q.fillSlots()
	}
	select {
	case <-turn:
		return leave, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}

func (q *queue) fillSlots() {
	for q.running < q.slots && q.waiting > 0 {
		var next *lane
		for _, candidate := range q.lanes {
			if candidate.waiting.Len() > 0 && (next == nil || candidate.goesBefore(next)) {
				next = candidate
			}
		}
		turn, _ := next.waiting.Remove(next.waiting.Front()).(chan struct{})
		close(turn)
		next.running++
		next.since = q.tick()
		q.running++
		q.waiting--
	}
}

func (l *lane) goesBefore(other *lane) bool {
	return cmp.Or(cmp.Compare(l.running, other.running), cmp.Compare(l.since, other.since)) < 0
}

func (q *queue) tick() uint64 {
	q.clock++
	return q.clock
}

type queueState struct {
	slots, running, waiting int
	// clock moves whenever a request comes or starts.
	clock uint64
}

func (q *queue) state() queueState {
	q.mu.Lock()
	defer q.mu.Unlock()
	return queueState{q.slots, q.running, q.waiting, q.clock}
}
