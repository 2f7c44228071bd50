package preview

import (
	"bytes"
	"context"
	"path"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// Material tells which files other Applications are rendered from. What was
// found in such a file is no root: Argo CD gets what comes out of that render.
type Material struct {
	// ofParents holds what Applications were made from, and ofAny all that was read.
	ofParents, ofAny map[instanceFile]*Application
}

type instanceFile struct{ instance, file string }

// MaterialOf returns the material of a walk's results.
func MaterialOf(results []*Result) Material {
	m := Material{map[instanceFile]*Application{}, map[instanceFile]*Application{}}
	m.add(results)
	return m
}

func (m Material) add(results []*Result) {
	for _, result := range results {
		app := result.Application
		if app.Kind == KindSet {
			continue
		}
		for input := range result.LocalInputs() {
			if input.Use != sandbox.Content || app.IsGuess() && (input.Path == app.At.File || len(result.Children) == 0) {
				continue
			}
			at := instanceFile{app.Instance, input.Path}
			// Helm reads all of a chart's value files, and applies only those that a source names.
			if name := path.Base(input.Path); !isValuesVariant(input.Path) || bytes.Contains(app.Manifest, []byte(name)) {
				m.ofAny[at] = app
			}
			if len(result.Children) > 0 {
				m.ofParents[at] = app
			}
		}
	}
}

// Reader returns the Application that takes a found one's place, or nil.
func (m Material) Reader(app *Application) *Application {
	at := instanceFile{app.Instance, app.At.File}
	switch {
	case !app.Found:
		return nil
	case app.IsGuess():
		return m.ofAny[at]
	}
	return m.ofParents[at]
}

func (m Material) covers(app *Application) bool { return m.Reader(app) != nil }

// choose returns the roots among the candidates.
func (w *walker) choose(ctx context.Context, candidates []*Application) []*Application {
	if !slices.ContainsFunc(candidates, func(app *Application) bool { return app.Found }) {
		return candidates
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(app *Application) bool { return app.MayBeTemplate })
	material := MaterialOf(w.from(ctx, candidates))
	candidates = slices.DeleteFunc(candidates, func(app *Application) bool {
		result := w.rendered[app.Key()]
		return app.IsGuess() && result != nil && result.Failure == "" && len(result.Children) == 0
	})
	var chosen, rest []*Application
	for _, app := range candidates {
		if material.covers(app) {
			rest = append(rest, app)
		} else {
			chosen = append(chosen, app)
		}
	}
	// Applications that render each other or themselves have no root above
	// them. The one that covers the most stands for the rest.
	material = MaterialOf(w.from(ctx, chosen))
	rest = slices.DeleteFunc(rest, material.covers)
	covered := map[*Application]int{}
	for _, app := range rest {
		own := MaterialOf(w.from(ctx, []*Application{app}))
		if len(own.ofParents) > 0 {
			covered[app] = len(rest) - len(slices.DeleteFunc(slices.Clone(rest), own.covers))
		}
	}
	slices.SortStableFunc(rest, func(a, b *Application) int { return covered[b] - covered[a] })
	for _, app := range rest {
		if !material.covers(app) {
			chosen = append(chosen, app)
			material.add(w.from(ctx, []*Application{app}))
		}
	}
	for i, app := range chosen {
		chosen[i] = w.managerOf(app)
	}
	return chosen
}

// managerOf returns the Application that a stand-in makes for its own folder, or
// else app. Argo CD has taken such a root over, and both would show the same objects.
func (w *walker) managerOf(app *Application) *Application {
	result := w.rendered[app.Key()]
	if !app.IsGuess() || result == nil {
		return app
	}
	for _, child := range result.of(app).Children {
		if own := w.rendered[child.Key()]; own != nil && child.Kind == KindApplication && own.reads(app.At.File) && child.hasPath(app.Sources[0].Path) && len(own.Children) > 0 {
			child.Parent = nil
			return child
		}
	}
	return app
}

func (a *Application) hasPath(dir string) bool {
	return slices.ContainsFunc(a.Sources, func(source Source) bool { return path.Clean(source.Path) == dir })
}
