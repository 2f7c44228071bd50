package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/derive"
	"github.com/argocd-loom/argocd-loom/internal/filetree"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
)

// Request says which two states of a git repository to compare.
type Request struct {
	preview.Request
	// Base is a git ref. Unless ExactBase, its merge base with HEAD is taken.
	Base      string
	ExactBase bool
	// Strict renders all Applications, and not only those that the change can affect.
	Strict bool
}

// Run renders the working tree and the base, and compares them.
func (r *Request) Run(ctx context.Context, options Options) (*Report, error) {
	repo, name, err := openTarget(ctx, r.Root, r.Target)
	if err != nil {
		return nil, err
	}
	from, err := r.resolveBase(ctx, repo)
	if err != nil {
		return nil, err
	}
	status, err := repo.Compare(ctx, from.Commit)
	if err != nil {
		return nil, err
	}
	options.Untracked = func(name string) bool { return filetree.IsAtOrBelow(status.Ignored, name) }
	files, err := r.readConfigs(ctx, repo, from.Commit, status.Ignored[repoconfig.Name])
	if err != nil {
		return nil, err
	}
	if err := repoconfig.CheckInstances(r.Instances, files.base, files.head); err != nil {
		return nil, err
	}
	if err := files.addTo(&options); err != nil {
		return nil, err
	}
	session, err := r.openSession(ctx, &preview.BaseCommit{Repo: repo, Commit: from.Commit, Status: status}, files.trusted, options.Check != nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()

	head, base := session.Side(repo.Root), session.BaseSide()
	run := &run{Request: r, repo: repo, name: name, from: from, files: files, options: options,
		walker: &walker{selection: options.Selection, strict: r.Strict,
			head: &tree{Side: head}, base: &tree{Side: base}, changes: preview.NewChanges(base, head, status.Changed)}}
	if err := run.findRoots(ctx); err != nil {
		return nil, err
	}
	return run.report(ctx)
}

// run is the state of one diff.
type run struct {
	*Request
	*walker
	repo *gitrepo.Repo
	// name is the target's path in repo.
	name    string
	from    Base
	files   configs
	options Options
}

func (r *run) scope(file *repoconfig.File) preview.Scope {
	return preview.Scope{Config: file, Path: r.name, Instances: r.Instances, Skip: r.options.Untracked}
}

// baseScope skips nothing, since the base has only the files that git tracks.
func (r *run) baseScope() preview.Scope {
	return preview.Scope{Config: r.files.base, Path: r.name, Instances: r.Instances, IsPast: true}
}

func (r *run) findRoots(ctx context.Context) error {
	r.Stage("Finding Applications")
	roots, err := r.head.Roots(ctx, r.scope(r.files.head))
	if err != nil {
		return err
	}
	r.head.roots, r.head.progress = roots.Applications, r.Stage("Rendering the working tree")
	isFolder := r.FolderOnly || r.Target != "" && r.head.HasRecipe(r.name)
	isFolder = isFolder || len(r.walk(ctx, r.head, r.head.roots)) == 0
	baseRoots, err := r.base.Roots(ctx, r.baseScope())
	if err != nil {
		return err
	}
	r.base.roots, r.base.progress = baseRoots.Applications, r.Stage("Rendering the base")
	r.head.progress = r.base.progress
	doubtTemplates(r.head.roots, r.base.roots)
	if err := checkUnmatched(ctx, roots.Unmatched, r.base, r.scope(r.files.head)); err != nil {
		return err
	}
	if isFolder {
		return r.useFolder(ctx)
	}
	return nil
}

func (r *run) report(ctx context.Context) (*Report, error) {
	comparing := sync.OnceValue(func() func() { return r.Stage("Comparing") })
	r.options.Progress = func() { comparing()() }
	report, err := r.compare(ctx, r.base.roots, r.head.roots, !r.files.hasInstances(), r.scope(r.files.head))
	if err != nil {
		return nil, err
	}
	report.Warnings = append(r.files.warnings, report.Warnings...)
	report.UnreadFiles = slices.DeleteFunc(report.UnreadFiles, func(file string) bool {
		isInTarget := r.name == "." || filetree.IsAtOrBelow(map[string]bool{r.name: true}, file)
		return !isInTarget || r.files.head.Names(file) || r.files.base.Names(file)
	})
	if r.files.isCallers || !r.changes.Under(repoconfig.Name) {
		return report, nil
	}
	report.ChangedConfig = repoconfig.Name
	if r.files.base == r.files.head || len(r.head.roots) == 1 && r.head.roots[0].Request != nil {
		return report, nil
	}
	return report, r.compareUnderBaseRoots(ctx, report, r.scope(r.files.base))
}

// compare compares and checks the Applications at and below some roots.
func (r *run) compare(ctx context.Context, baseRoots, headRoots []*preview.Application, nameInstances bool, scope preview.Scope) (*Report, error) {
	found := r.walkBoth(ctx, baseRoots, headRoots, nameInstances)
	coverage := found.settle()
	report, err := Compare(ctx, Side{found.before, r.base.Render}, Side{found.after, r.head.Render}, r.options)
	if err != nil {
		return nil, err
	}
	report.Base, report.Coverage = r.from, coverage
	report.Check, err = r.check(ctx, baseRoots, headRoots, scope)
	return report, err
}

// resolveBase prefers the merge base, so that what others have merged since
// does not show as undone.
func (r *Request) resolveBase(ctx context.Context, repo *gitrepo.Repo) (Base, error) {
	commit, err := repo.Resolve(ctx, r.Base)
	if err != nil {
		return Base{}, fmt.Errorf("--base: %w\n  fix: check the name, or fetch it; a CI checkout often has only one commit", err)
	}
	base := Base{Ref: r.Base, Commit: commit}
	if !r.ExactBase {
		base.Commit = cmp.Or(repo.MergeBase(ctx, commit, "HEAD"), commit)
		base.Behind = base.Commit != commit
	}
	return base, nil
}

func (r *Request) openSession(ctx context.Context, base *preview.BaseCommit, file *repoconfig.File, isChecked bool) (*preview.Session, error) {
	config, err := r.Config(base.Repo.Root, file)
	if err != nil {
		return nil, err
	}
	config.Options.ThrowAwayKey, config.Options.SkipFilters = derive.RandomKey(), true
	config.Revision, config.Inventory = preview.PlaceholderRevision, isChecked
	if branch := base.Repo.Branch(ctx, r.Base); branch != "" {
		config.Branches = append(config.Branches, branch)
	}
	config.Base = base
	return preview.Open(ctx, config)
}
