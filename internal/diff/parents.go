package diff

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/render"
)

// The code here decides how much doubt an unaffected parent leaves, whose children are unknown.

// needsChildren is for a parent that its outline did not render. Its
// Applications are sought after all if any doubt is left.
func (r *reach) needsChildren(parent *preview.Result) bool {
	return parent.Partial && parent.MayBeParent &&
		(r.selection.IsNarrow() || r.unread.Under(".") || slices.ContainsFunc(parent.Signs.Paths, r.changes.Under))
}

// mayDeployChange reports whether a failed parent leaves enough doubt to fail the diff.
func (r *reach) mayDeployChange(parent *preview.Result) bool {
	switch {
	case !parent.MayBeParent:
		return false
	case parent.Kind == fault.Internal || parent.Kind == fault.Limit: // Argo CD has other programs and limits
		return r.changes.Under(".")
	case isConfiguredSource(parent.Application):
		return slices.ContainsFunc(parent.Signs.Paths, r.changes.Under) ||
			parent.Signs.Applications && slices.ContainsFunc(r.unread.Files(), r.head.looksDeployable)
	case parent.Signs.Applications || parent.Application.IsGuess():
		// Its templates are local, so the search has most likely found its Applications.
		return slices.ContainsFunc(parent.Signs.Paths, r.unread.Under)
	}
	return slices.ContainsFunc(parent.Signs.Paths, r.changes.Under)
}

func isConfiguredSource(app *preview.Application) bool {
	return app.Kind == preview.KindFolder && !app.Found
}

// looksDeployable reports whether a file is a manifest, or part of a chart or the like.
func (t *tree) looksDeployable(file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if t.HasRecipe(dir) {
			return true
		}
	}
	return render.IsManifestName(file)
}

// doubtAbout returns a warning for a failed parent that deserves more than its name in a
// list: a configured root, or an ApplicationSet that names a changed folder.
func (r *reach) doubtAbout(parent *preview.Result) string {
	app, cause := parent.Application, strings.ReplaceAll(strings.ReplaceAll(parent.Failure, "\n  fix", "; fix"), "\n", " ")
	switch {
	case cause == "" || r.selection.Skips(app):
	case isConfiguredSource(app) && parent.MayBeParent:
		return fmt.Sprintf("the root %s is not expanded: %s", nameInInstance(app), cause)
	case app.Kind == preview.KindSet && parent.Signs.NamesRepository:
		for _, folder := range parent.Signs.Paths {
			if folder != "." && r.changes.Under(folder) {
				return fmt.Sprintf("%s may deploy the change in %s, but is not expanded: %s", nameInInstance(app), folder, cause)
			}
		}
	}
	return ""
}
