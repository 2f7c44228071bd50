// Package dryrun marks a render that only has to find its inputs. A chart or a
// kustomization then reads its local files, fetches nothing, and makes no objects.
package dryrun

import (
	"context"
	"errors"
)

// Run is what a dry run passed over. A nil Run is a real render.
type Run struct {
	// LeftOut says that objects are missing from the result.
	LeftOut bool
	// Unseen says that some of their templates are remote or packed.
	Unseen bool
	// Err, if set, ended the run before it had read everything.
	Err error
}

type key struct{}

// Start makes the renders under the returned context dry.
func Start(ctx context.Context) (context.Context, *Run) {
	run := &Run{}
	return context.WithValue(ctx, key{}, run), run
}

// From returns nil in a real render.
func From(ctx context.Context) *Run {
	run, _ := ctx.Value(key{}).(*Run)
	return run
}

// IsPartial reports whether the objects of earlier steps are not all that a real render would have.
func IsPartial(ctx context.Context) bool {
	run := From(ctx)
	return run != nil && run.LeftOut
}

// ErrNeedsObjects ends a dry run at a step whose inputs may depend on the objects before it.
var ErrNeedsObjects = errors.New("only a real render can find this step's inputs")
