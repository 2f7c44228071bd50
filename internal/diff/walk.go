package diff

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// keptYAML bounds the YAML that a side holds on to. Past it, an Application
// that turns out to differ is rendered again.
const keptYAML = 128 << 20

// tree is one side of a diff, with what is known of its Applications so far.
type tree struct {
	*preview.Side
	roots []*preview.Application
	// progress counts a piece of work.
	progress func()

	known sync.Map // from a job to a *preview.Result
	kept  atomic.Int64
}

// job is what a result answers. Less is found out about a skipped Application.
type job struct {
	preview.Key
	skipped bool
}

func (t *tree) lookUp(work job) *preview.Result {
	result, _ := t.known.Load(work)
	known, _ := result.(*preview.Result)
	return known
}

func (t *tree) remember(work job, r *preview.Result) *preview.Result {
	if t.kept.Add(int64(len(r.YAML))) > keptYAML {
		r.YAML = nil
	}
	t.known.Store(work, r)
	t.progress()
	return r
}

// walker finds the Applications of both sides, and renders those that a change can affect.
type walker struct {
	base, head *tree
	selection  preview.Selection
	// strict renders all that is not skipped, and takes every failure for the diff's.
	strict bool
	// changes is set before the base is walked.
	changes *preview.Changes
}

func (w *walker) jobOf(app *preview.Application) job { return job{app.Key(), w.selection.Skips(app)} }

// shared returns the head's result if it holds for the base too.
func (w *walker) shared(t *tree, work job) *preview.Result {
	if r := w.head.lookUp(work); t == w.base && r != nil && !w.changes.Affect(r) {
		return r
	}
	return nil
}

// walk returns a result for each Application at or below roots. Many are Partial.
func (w *walker) walk(ctx context.Context, t *tree, roots []*preview.Application) []*preview.Result {
	return t.Walk(ctx, roots, preview.Walk{Recursive: true, Render: func(ctx context.Context, app *preview.Application) *preview.Result {
		work := w.jobOf(app)
		if r := t.lookUp(work); r != nil {
			return r
		}
		if r := w.shared(t, work); r != nil {
			return r
		}
		// Where the working tree's result is affected, the base is rendered in any case.
		isRendered := w.strict || t == w.base && w.head.lookUp(work) != nil
		if isRendered && !work.skipped && !w.selection.IsNarrow() {
			return t.remember(work, t.RenderFully(ctx, app))
		}
		return t.remember(work, t.Outline(ctx, app, work.skipped))
	}})
}

// walkBoth returns the two sides, with all that may differ rendered. It walks
// again after rendering, which may have shown children that no survey foresaw.
func (w *walker) walkBoth(ctx context.Context, baseRoots, headRoots []*preview.Application, nameInstances bool) *reach {
	baseRoots = alignInstances(baseRoots, headRoots)
	for {
		var before, after []*preview.Result
		var inBase, inHead []*preview.Application
		walkFrom := func(baseRoots, headRoots []*preview.Application) {
			if after == nil || !slices.Equal(baseRoots, inBase) || !slices.Equal(headRoots, inHead) {
				inBase, inHead = baseRoots, headRoots
				after = w.walk(ctx, w.head, inHead)
				before = w.walk(ctx, w.base, inBase)
			}
		}
		walkFrom(baseRoots, headRoots)
		walkFrom(w.base.withGuessesOf(inBase, before, after), w.head.withGuessesOf(inHead, after, before))
		walkFrom(withoutOrphans(inBase, before, after), withoutOrphans(inHead, after, before))
		if names := preview.Clashes(before, after); nameInstances && len(names) > 0 {
			walkFrom(names.Apply(preview.RootsOf(before)), names.Apply(preview.RootsOf(after)))
		}
		found := w.reachOf(before, after)
		if ctx.Err() != nil || !w.completeAffected(ctx, found) {
			return found
		}
	}
}

// completeAffected reports whether there was anything left to render.
func (w *walker) completeAffected(ctx context.Context, found *reach) bool {
	var before, after []*preview.Result
	for _, p := range found.pairs {
		isAffected := !p.unreachable && slices.ContainsFunc(p.sides(), w.selection.Selects) && found.affects(p)
		if isAffected || slices.ContainsFunc(p.sides(), found.needsChildren) {
			before, after = append(before, p.base), append(after, p.head)
		}
	}
	inHead := w.complete(ctx, w.head, after)
	return w.complete(ctx, w.base, before) || inHead
}

func (w *walker) complete(ctx context.Context, t *tree, results []*preview.Result) bool {
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0)) // each spends part of its time waiting for a worker
	started := map[job]bool{}
	for _, r := range results {
		if r == nil || !r.Partial || started[w.jobOf(r.Application)] {
			continue
		}
		work := w.jobOf(r.Application)
		started[work] = true
		group.Go(func() error {
			if shared := w.shared(t, work); shared != nil && !shared.Partial {
				t.known.Store(work, shared)
			} else {
				t.remember(work, t.Complete(ctx, r))
			}
			return nil
		})
	}
	_ = group.Wait() // failures are in the results
	return len(started) > 0
}
