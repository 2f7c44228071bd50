package preview

import (
	"context"
	"fmt"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Walk says how [Side.Walk] goes about it.
type Walk struct {
	// Recursive also renders the Applications among the objects, and theirs.
	Recursive bool
	// Render, if set, takes the place of [Side.RenderFully]. It is called from several
	// goroutines at once. Some of its results may not be in what Walk returns.
	Render func(context.Context, *Application) *Result
}

// Bounds on Applications that make new ones without end.
const (
	maxDepth        = 32
	maxApplications = 50_000
)

// Walk renders Applications in parallel. It returns a result for each, level
// by level and in the same order on every run. It leaves out:
//   - a repeat of an Application that it has,
//   - one with the name and sources of one of its own parents, which ends cycles, and
//   - a Found one that is another's [Material], or a guess that makes no Application.
func (s *Side) Walk(ctx context.Context, roots []*Application, how Walk) []*Result {
	if how.Render == nil {
		how.Render = s.RenderFully
	}
	w := &walker{side: s, how: how, rendered: map[Key]*Result{}}
	if how.Recursive {
		roots = w.choose(ctx, roots)
	}
	return w.from(ctx, roots)
}

type walker struct {
	side     *Side
	how      Walk
	rendered map[Key]*Result
}

// identity tells a repeat from a twin in another instance.
type identity struct {
	Key
	instance string
}

func (w *walker) from(ctx context.Context, level []*Application) []*Result {
	var results []*Result
	seen := map[identity]bool{}
	for depth := 0; len(level) > 0; depth++ {
		level = slices.DeleteFunc(slices.Clone(level), func(app *Application) bool {
			key := identity{app.Key(), app.Instance}
			repeat := seen[key]
			seen[key] = true
			return repeat
		})
		if depth > maxDepth || len(results)+len(level) > maxApplications {
			return append(results, &Result{Application: level[0], Aborted: true, Kind: fault.Limit, Failure: fmt.Sprintf(
				"this passes the limit of %d levels or %d Applications\n  fix: look for an Application that makes new ones without end", maxDepth, maxApplications)})
		}
		w.render(ctx, level)
		var next []*Application
		for _, app := range level {
			result := w.rendered[app.Key()].of(app)
			results = append(results, result)
			for _, child := range result.Children {
				if w.how.Recursive && !child.isOwnAncestor() {
					next = append(next, child)
				}
			}
		}
		level = next
	}
	return results
}

func (w *walker) render(ctx context.Context, level []*Application) {
	fresh := make([]*Result, len(level))
	var group errgroup.Group
	// Twice the workers, so that none waits for this process.
	group.SetLimit(2 * w.side.session.config.Workers)
	started := map[Key]bool{}
	for i, app := range level {
		if key := app.Key(); w.rendered[key] == nil && !started[key] {
			started[key] = true
			group.Go(func() error {
				fresh[i] = w.how.Render(ctx, app)
				return nil
			})
		}
	}
	_ = group.Wait() // failures are in the results
	for i, result := range fresh {
		if result != nil {
			w.rendered[level[i].Key()] = result
		}
	}
}

// of returns the result as app's, which may have other parents than the
// Application that was rendered.
func (r *Result) of(app *Application) *Result {
	result := *r
	result.Application, result.Children = app, make([]*Application, len(r.Children))
	for i, child := range r.Children {
		adopted := child.In(app.Instance)
		adopted.Parent, adopted.At = app, app.At
		adopted.settleIn(app.home)
		result.Children[i] = adopted
	}
	return &result
}

// isOwnAncestor also compares the sources, since a parent may hand its name to
// an Application of another Argo CD, or to a successor that deploys other things.
func (a *Application) isOwnAncestor() bool {
	for above := a.Parent; above != nil; above = above.Parent {
		sameNamespace := above.Namespace == a.Namespace || above.Namespace == "" || a.Namespace == ""
		if above.Kind == a.Kind && above.Name == a.Name && sameNamespace && slices.EqualFunc(above.Sources, a.Sources, Source.samePlace) {
			return true
		}
	}
	return false
}

func (s Source) samePlace(other Source) bool {
	return repoKey(s.RepoURL) == repoKey(other.RepoURL) && path.Clean(s.Path) == path.Clean(other.Path) && s.Chart == other.Chart
}
