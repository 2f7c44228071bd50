package check

import (
	"cmp"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// batches splits work into jobs that stay far below a worker's limits. Each job also
// carries shared bytes, so it takes at least as many of its own: the total stays linear.
func batches[T any](items []T, size func(T) int, shared int) (all [][]T) {
	const smallest = 512 << 10
	start, total := 0, 0
	for i, item := range items {
		if total += size(item); total >= max(smallest, shared) || i == len(items)-1 {
			all, start, total = append(all, items[start:i+1]), i+1, 0
		}
	}
	return all
}

func (f *fleet) inParallel(jobs []func()) {
	var group errgroup.Group
	group.SetLimit(2 * f.Config().Workers) // so that no worker waits for this process
	for _, job := range jobs {
		group.Go(func() error {
			job()
			return nil
		})
	}
	_ = group.Wait() // failures are in what the jobs fill in
}

// fail notes that a worker could not check a part of the Application.
func (a *app) fail(part string, err error) {
	a.failure = cmp.Or(a.failure, fmt.Errorf("%s cannot be checked: %w", part, err))
}
