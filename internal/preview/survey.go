package preview

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
)

// Signs are what a survey saw of the Applications that a render may make.
type Signs struct {
	// Applications says that its files have the words of one.
	Applications bool
	// URLs are those in the values of a remote chart or base that speak of a repoURL.
	URLs []string
	// Paths are those that its files and values name. It may deploy what is there.
	Paths []string
	// NamesRepository says that they hold one of WorkerConfig.RepoNames.
	NamesRepository bool
}

// NamesRepository reports whether a text may give a repository of one of these
// names as a source. A link to a file's web page does not.
func NamesRepository(text string, names []string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "argocd_app_source_repo_url") || slices.ContainsFunc(names, func(name string) bool {
		return strings.Count(text, name) > strings.Count(text, name+"/blob/")+strings.Count(text, name+"/tree/")
	})
}

// Outline finds an Application's inputs and children with the least work. The result
// is Partial unless that took a whole render, as it does for most parents and for a template.
// A skipped Application's templates are not run.
func (s *Side) Outline(ctx context.Context, app *Application, skipped bool) *Result {
	if !app.isSurveyed() {
		return s.Render(ctx, app)
	}
	task := Survey
	if skipped {
		task = Glance
	}
	result := s.survey(ctx, app, task)
	if result.Partial && result.MayBeParent && !result.leadsAway() {
		return s.Complete(ctx, result)
	}
	return result
}

// leadsAway reports whether it is a chart whose Applications seem to be of other
// repositories only, as a bundle of add-ons is. Helm is too slow to run for those unasked.
func (r *Result) leadsAway() bool {
	isOther := func(source SourceResult) bool { return source.Type != "Helm" && source.Type != "" }
	return r.Application.Parent != nil && !r.Signs.NamesRepository && !slices.ContainsFunc(r.Sources, isOther)
}

// MayHaveChildren reports whether a failure could hide other Applications.
func (r *Result) MayHaveChildren() bool {
	return r.MayBeParent || r.Application.Kind == KindSet || r.Application.Fault != ""
}

func (s *Side) survey(ctx context.Context, app *Application, task Task) *Result {
	result := s.result(ctx, s.job(ctx, task, app))
	result.MayBeParent = result.Signs.Applications || app.IsGuess() || slices.ContainsFunc(result.Signs.URLs, s.session.repos.isOwn)
	return result
}

// Complete renders the Application of a Partial result. A failure keeps the
// survey's inputs, since the render did not get to read all of them.
func (s *Side) Complete(ctx context.Context, survey *Result) *Result {
	result := s.Render(ctx, survey.Application)
	result.Signs, result.MayBeParent = survey.Signs, survey.MayBeParent
	if result.Failure != "" {
		result.Sources, result.Aborted, result.IsAssumed = append(result.Sources, survey.Sources...), false, survey.IsAssumed
		result.Encrypted = survey.Encrypted
	}
	return result
}

// RenderFully is Render, and finds all inputs even after a failure.
func (s *Side) RenderFully(ctx context.Context, app *Application) *Result {
	result := s.Render(ctx, app)
	if result.Failure != "" && app.isSurveyed() {
		survey := s.survey(ctx, app, Glance)
		result.Sources, result.MayBeParent = append(result.Sources, survey.Sources...), survey.MayBeParent
		result.Encrypted = survey.Encrypted
	}
	return result
}

func (a *Application) isSurveyed() bool {
	return a.Kind != KindSet && a.Fault == "" && a.Request == nil
}

// deploysToArgoCD reports whether its objects go where Applications usually are.
func (a *Application) deploysToArgoCD() bool {
	return slices.Contains([]string{a.Namespace, argocd.DefaultNamespace}, a.Destination.Namespace) && a.Destination.Namespace != ""
}

// Lookalikes returns the folders of an Application's sources that pass [Side.IsLookalike].
func (s *Side) Lookalikes(app *Application) (folders []string) {
	for _, source := range app.Sources {
		if s.IsLookalike(source) {
			folders = append(folders, path.Clean(source.Path))
		}
	}
	return folders
}

// IsLookalike reports whether a source names in another repository a folder that this
// side has too. That may be this repository, under a URL that we do not know.
func (s *Side) IsLookalike(source Source) bool {
	dir := path.Clean(source.Path)
	return dir != "." && fs.ValidPath(dir) && !s.session.repos.isOnThisMachine(source.RepoURL) && s.typeOf(dir).IsDir()
}
