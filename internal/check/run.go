package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/derive"
	"github.com/argocd-loom/argocd-loom/internal/filetree"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
	"github.com/argocd-loom/argocd-loom/render"
)

// Request says what to check in the working tree.
type Request struct {
	preview.Request
	Selection preview.Selection
	Options
}

// run is the state of one check.
type run struct {
	*Request
	session *preview.Session
	side    *preview.Side
	scope   preview.Scope
	// known keeps results between walks, by preview.Key.
	known    sync.Map
	progress func()
}

// Run renders the Applications and checks them. It needs no git.
func (r *Request) Run(ctx context.Context) (*Report, error) {
	root, scope, err := r.locate(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(r.Selection.AddSkip(scope.Config), r.AddSilences(scope.Config)); err != nil {
		return nil, err
	}
	config, err := r.Config(root, scope.Config)
	if err != nil {
		return nil, err
	}
	config.Options.ThrowAwayKey, config.Options.SkipFilters = derive.RandomKey(), true
	config.Inventory, config.NoYAML = true, true
	session, err := preview.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return (&run{Request: r, session: session, side: session.Side(root), scope: scope}).report(ctx)
}

// locate leaves the scope's Path empty for a file outside the repository.
func (r *Request) locate(ctx context.Context) (root string, scope preview.Scope, err error) {
	target := r.Target
	if target == "" {
		target = filepath.Join(r.Root, ".")
	} else if _, err := os.Stat(target); err != nil && !preview.IsFile(target) {
		return "", scope, fmt.Errorf("%s does not exist\n  fix: correct the path", target)
	}
	at, err := preview.LocateInput(target, r.Root)
	if err != nil {
		return "", scope, err
	}
	scope = preview.Scope{Path: ".", Instances: r.Instances}
	if r.Target != "" {
		resolved, _ := gitrepo.RealPath(target)
		if scope.Path, _ = filepath.Rel(at.Root, resolved); !filepath.IsLocal(scope.Path) {
			scope.Path = ""
		}
		scope.Path = filepath.ToSlash(scope.Path)
	}
	ignored, _ := gitrepo.IgnoredIn(ctx, at.Root) // without the list, more is checked
	scope.Skip = func(name string) bool {
		return filetree.IsAtOrBelow(ignored, name) && !filetree.IsAtOrBelow(ignored, scope.Path)
	}
	if scope.Config, err = repoconfig.Load(r.ConfigFile, at.Root); err != nil {
		return "", scope, err
	}
	return at.Root, scope, repoconfig.CheckInstances(r.Instances, scope.Config)
}

func (r *run) report(ctx context.Context) (*Report, error) {
	r.Stage("Finding Applications")
	installed, err := ReadInstalled(ctx, r.side, r.scope, nil, r.Options)
	if err != nil {
		return nil, err
	}
	if data, err := os.ReadFile(r.Target); err == nil && r.scope.Path == "" {
		installed.addFound(ctx, r.side, "", preview.File{Name: r.Target, Data: data})
	}
	results, reach, err := r.renderAll(ctx)
	if err != nil {
		return nil, err
	}
	r.Stage("Checking")
	f := newFleet(&Side{r.side, results, installed, len(r.scope.Config.Instances) > 0}, reach.checks)
	f.examine(ctx, newValidator())
	report := f.summarize(ctx, reach, r.Options, false)
	if report.Failures == nil && !slices.ContainsFunc(results, reach.checks) {
		return nil, preview.NothingSelected(len(results))
	}
	return report, nil
}

func (r *run) renderAll(ctx context.Context) (results []*preview.Result, reach *Reach, err error) {
	isFolder := r.FolderOnly || r.Target != "" && !preview.IsFile(r.Target) && r.side.HasRecipe(r.scope.Path)
	var roots []*preview.Application
	if !isFolder {
		if roots, err = r.roots(ctx); err != nil {
			return nil, nil, err
		}
	}
	r.progress = r.Stage("Rendering")
	if results, reach = r.walk(ctx, roots); len(results) > 0 {
		return results, reach, nil
	}
	req, err := r.folder()
	if err != nil {
		return nil, nil, err
	}
	results, reach = r.walk(ctx, []*preview.Application{preview.Folder(r.scope.Path, req)})
	return results, reach, nil
}

func (r *run) roots(ctx context.Context) ([]*preview.Application, error) {
	if r.scope.Path == "" {
		apps, _, err := r.session.Read(ctx, r.Target)
		if err != nil {
			return nil, err
		}
		return r.side.Adopt(ctx, r.scope, apps)
	}
	roots, err := r.side.Roots(ctx, r.scope)
	if err == nil && len(roots.Unmatched) > 0 {
		err = preview.UnmatchedError(roots.Unmatched[0])
	}
	return roots.Applications, err
}

// folder returns the request for a target that has no Applications.
func (r *run) folder() (*render.Request, error) {
	const folderFlags = "--env, --parameter, --engine, --namespace and --app-name"
	switch {
	case r.Target == "" && r.FolderOnly:
		return nil, errors.New(folderFlags + " are for one Application's folder\n  fix: name the folder, as in check apps/shop")
	case r.Target == "":
		return nil, errors.New("the repository has no Application or ApplicationSet\n  fix: name one Application's folder, as in check ., or list roots in " + repoconfig.Name)
	case preview.IsFile(r.Target) && r.FolderOnly:
		return nil, fmt.Errorf("%s is a file, and %s are for a folder", r.Target, folderFlags)
	case preview.IsFile(r.Target):
		return nil, fmt.Errorf("%s holds no Application or ApplicationSet\n  fix: to check manifests or templates, name their folder", r.Target)
	}
	return r.StandIn(gitrepo.Folder{Root: r.side.Dir(), Dir: r.scope.Path})
}

// walk renders what the selection needs. Which clusters those are, only a first walk tells.
func (r *run) walk(ctx context.Context, roots []*preview.Application) ([]*preview.Result, *Reach) {
	walkFrom := func(roots []*preview.Application, isNeeded func(*preview.Application) bool) []*preview.Result {
		return r.side.Walk(ctx, roots, preview.Walk{Recursive: true, Render: func(ctx context.Context, app *preview.Application) *preview.Result {
			return r.render(ctx, app, isNeeded(app))
		}})
	}
	results := walkFrom(roots, func(app *preview.Application) bool { return !r.Selection.IsNarrow() && !r.Selection.Skips(app) })
	if names := preview.Clashes(results); len(r.scope.Config.Instances) == 0 && len(names) > 0 {
		roots = names.Apply(preview.RootsOf(results))
		results = walkFrom(roots, func(*preview.Application) bool { return false })
	}
	reach := NewReach(r.Selection, true)
	for {
		reach.Settle(results)
		isLeft := func(result *preview.Result) bool { return result.Partial && reach.needs(result.Application) }
		if ctx.Err() != nil || !slices.ContainsFunc(results, isLeft) {
			return results, reach
		}
		results = walkFrom(roots, reach.needs)
	}
}

// render outlines an Application that is not needed, to find its children.
func (r *run) render(ctx context.Context, app *preview.Application, isNeeded bool) *preview.Result {
	stored, _ := r.known.Load(app.Key())
	result, _ := stored.(*preview.Result)
	switch isSkipped := r.Selection.Skips(app); {
	case result != nil && (!result.Partial || !isNeeded):
		return result
	case isNeeded:
		result = r.side.RenderFully(ctx, app)
	default:
		if result = r.side.Outline(ctx, app, isSkipped); result.Partial && result.MayBeParent && !isSkipped {
			result = r.side.Complete(ctx, result)
		}
	}
	r.known.Store(app.Key(), result)
	r.progress()
	return result
}
