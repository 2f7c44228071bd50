package sidecar

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestQueueGivesASlotToWhoHasFewest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(3)
		started := make(chan string, 10)
		leaves := map[string]chan struct{}{}
		for _, name := range []string{"a1", "a2", "b1", "a3", "b2", "b3"} {
			done := make(chan struct{})
			leaves[name] = done
			go func() {
				leave, _ := q.enter(t.Context(), name[:1])
				started <- name
				<-done
				leave()
			}()
			synctest.Wait()
		}
		// a3 has waited longest, but its project holds two slots throughout.
		for _, name := range []string{"b1", "b2", "b3", "a1", "a2", "a3"} {
			close(leaves[name])
			synctest.Wait()
		}
		close(started)
		var order []string
		for name := range started {
			order = append(order, name)
		}
		if want := []string{"a1", "a2", "b1", "b2", "b3", "a3"}; !slices.Equal(order, want) {
			t.Errorf("got %v, want %v", order, want)
		}
	})
}

func TestQueueLosesNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(1)
		var running, ran, cancelled atomic.Int32
		var requests sync.WaitGroup
		for i := range 500 {
			requests.Go(func() {
				// Many give up at the very moment when a slot comes free.
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i%50)*time.Second)
				defer cancel()
				leave, err := q.enter(ctx, fmt.Sprint(i%7))
				if err != nil {
					cancelled.Add(1)
					return
				}
				if now := running.Add(1); now > 4 {
					t.Errorf("%d run at once", now)
				}
				ran.Add(1)
				time.Sleep(time.Second)
				running.Add(-1)
				leave()
			})
		}
		synctest.Wait()
		q.resize(4)
		synctest.Wait()
		if got := running.Load(); got != 4 {
			t.Errorf("%d run after the queue grew to 4", got)
		}
		requests.Wait()
		if got := q.state(); got.running != 0 || got.waiting != 0 || len(q.lanes) != 0 || ran.Load() == 0 || cancelled.Load() == 0 {
			t.Errorf("after %d ran and %d gave up: %+v, with %d lanes", ran.Load(), cancelled.Load(), got, len(q.lanes))
		}
	})
}
