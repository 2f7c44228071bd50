package diff

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// reach is how far a change reaches among the Applications of the two sides.
type reach struct {
	*walker
	before, after []*preview.Result
	pairs         []pair
	// unread are the changes that no Application is known to read.
	unread *preview.Changes
}

func (w *walker) reachOf(before, after []*preview.Result) *reach {
	return &reach{walker: w, before: before, after: after, pairs: pairUp(before, after), unread: w.changes.Unread(before, after)}
}

// affects reports whether the change may alter what an Application deploys.
// Only then is it rendered, and only then can it fail the diff.
func (r *reach) affects(p pair) bool {
	if r.strict || p.base == nil || p.head == nil {
		return true
	}
	app := p.head.Application
	switch {
	case app.Request != nil: // the user named this folder
		return true
	case app.Kind == preview.KindSet && p.base.Unsupported() && p.head.Unsupported():
		return !bytes.Equal(p.base.Application.Manifest, app.Manifest)
	case app.Fault != "" && r.changes.Under(app.At.File):
		return true
	case !p.base.Application.Same(app) || r.changes.Affect(p.head) || r.changes.Affect(p.base):
		return true
	case p.head.Failure != "" && r.mayDeployChange(p.head):
		return true
	}
	return slices.ContainsFunc(r.head.Lookalikes(app), r.unread.Under)
}

// settle makes the results of each unaffected Application equal, whatever became
// of them, and returns what that leaves unknown.
func (r *reach) settle() (coverage Coverage) {
	for _, p := range r.pairs {
		if r.affects(p) {
			continue
		}
		app := p.head.Application
		if p.head.Failure != "" && p.head.MayHaveChildren() && !r.selection.Skips(app) {
			coverage.NotExpanded = append(coverage.NotExpanded, nameInInstance(app))
		}
		if warning := r.doubtAbout(p.head); warning != "" {
			coverage.Warnings, coverage.mayDeploy = append(coverage.Warnings, warning), true
		}
		if p.head.IsAssumed && r.selection.Selects(p.head) {
			coverage.Assumed = append(coverage.Assumed, nameInInstance(app))
		}
		p.base.Application.Setting, p.base.Digest = app.Setting, p.head.Digest
		p.base.Failure, p.head.Failure, p.head.RandomFields = "", "", nil
	}
	coverage.NotExpanded = slices.Compact(slices.Sorted(slices.Values(coverage.NotExpanded)))
	coverage.Assumed = slices.Compact(slices.Sorted(slices.Values(coverage.Assumed)))
	coverage.UnreadFiles = r.unread.Files()
	coverage.mayDeploy = coverage.mayDeploy || coverage.UnreadFiles != nil && coverage.NotExpanded != nil
	coverage.Warnings = append(coverage.Warnings, r.newContests()...)
	if coverage.UnreadFiles != nil && readsOnlyOtherRepositories(r.after) {
		coverage.Warnings = append(coverage.Warnings, "no Application reads this checkout; if a repoURL means it, add that to `aliases` in "+
			".argocd-loom.yaml or pass --repo URL=., and if a targetRevision means this branch, pass --branch")
	}
	return coverage
}

func nameInInstance(app *preview.Application) string {
	name := app.String()
	if app.Fault != "" {
		name = "file " + app.At.File
	}
	if app.Instance != "" {
		name += " in " + app.Instance
	}
	return name
}

func readsOnlyOtherRepositories(results []*preview.Result) bool {
	hasPath := false
	for _, r := range results {
		if r.Application.Kind != preview.KindApplication {
			continue
		}
		if slices.ContainsFunc(r.Sources, func(source preview.SourceResult) bool { return source.Local }) {
			return false
		}
		hasPath = hasPath || slices.ContainsFunc(r.Application.Sources, func(source preview.Source) bool { return source.Path != "" })
	}
	return hasPath
}

// newContests warns of each name that two ApplicationSets make, unless the base has that fault too.
func (r *reach) newContests() (warnings []string) {
	old := contests(r.before)
	for _, warning := range contests(r.after) {
		if _, isOld := slices.BinarySearch(old, warning); !isOld {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

func contests(results []*preview.Result) (warnings []string) {
	owners := map[instanceID]*preview.Application{}
	for _, r := range results {
		if r.Application.Kind != preview.KindSet {
			continue
		}
		for _, child := range r.Children {
			id := idOf(child)
			if owner := owners[id]; owner != nil && owner != r.Application {
				warnings = append(warnings, fmt.Sprintf("the ApplicationSets %s and %s both make %s; in one Argo CD, only one of them can own it",
					min(owner.Name, r.Application.Name), max(owner.Name, r.Application.Name), nameInInstance(child)))
			}
			owners[id] = r.Application
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
