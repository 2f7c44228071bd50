// Package preview renders Applications and ApplicationSets as Argo CD would,
// with no cluster.
//
// A [Session] owns the worker processes, which do all that parses or runs a
// repository's content; their code is package confined. A [Side] is one state of the local repository, such as
// the working tree or a base commit. It finds Applications, and renders one or
// walks many. [Changes] tells when one side's [Result] holds for another.
package preview

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/filetree"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/random"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
	"github.com/argocd-loom/argocd-loom/internal/worker/pool"
)

// Config is what the user decided.
type Config struct {
	// Options apply to every render. A diff sets ThrowAwayKey and SkipFilters.
	Options sandbox.Options
	// Root is the local repository: absolute, and free of symlinks.
	Root string
	// Base, if set, gives the session a [Session.BaseSide].
	Base *BaseCommit `json:"-"`
	// Repos maps repository URLs to such folders. A URL that maps to Root is
	// the local repository's, as are those of its remotes.
	Repos map[string]string
	// Aliases are more URLs of the local repository. Repos wins over them.
	Aliases []string
	// Branches are the target revisions that read the local tree, besides HEAD,
	// the current branch and the default branch. A diff adds its base.
	Branches []string
	// Revision, if set, is ARGOCD_APP_REVISION for the local tree in place of
	// its commit. A diff sets it to PlaceholderRevision.
	Revision string
	// Plugins maps more plugin names to engines; an empty engine is detected.
	Plugins map[string]string
	// StandIns are the repository's own word on plugins that nothing else names.
	StandIns policy.Plugins
	// Discover says that the sidecar also gets the sources that name no type.
	Discover bool
	// ClusterFiles hold cluster Secrets. Each is absolute and free of symlinks;
	// one under Root is read from each side's own tree.
	ClusterFiles []string
	// Namespace is Argo CD's own. If it is empty, all Applications are in it.
	Namespace string

	KubeVersion string
	APIVersions []string
	Explain     bool
	// Inventory adds one to each result, for a check. With NoYAML, that is all there is of the objects.
	Inventory, NoYAML bool
	// Workers is the most processes that run at once. Zero is one for each CPU.
	Workers int
}

// PlaceholderRevision looks like a commit, and is none.
const PlaceholderRevision = "0000000000000000000000000000000000000000"

// Session is safe for concurrent use, as are its sides.
type Session struct {
	config Config
	temp   *tempdir.Dir
	empty  string
	pool   *pool.Pool[Job, Reply]
	repos  *repositories

	trees *filetree.Set

	inventories    inventories
	findings       fileCache[findings]
	kustomizations fileCache[Kustomization]
	// applicationTemplates says of a chart's template whether it holds an Application.
	applicationTemplates fileCache[bool]
}

// Open starts a session. Workers start when they are needed, as this program's
// `worker` command.
func Open(ctx context.Context, config Config) (*Session, error) {
	if config.Options.ThrowAwayKey != nil {
		config.Options.PreviewDate = random.Today()
	}
	if config.Workers <= 0 {
		config.Workers = runtime.GOMAXPROCS(0)
	}
	// Each worker checks this too, but it is this process that clones into the cache.
	checkouts := append(slices.Collect(maps.Values(config.Repos)), config.Root)
	if err := config.Options.KeepCacheOutOf(checkouts...); err != nil {
		return nil, err
	}
	temp, err := tempdir.New("")
	if err != nil {
		return nil, err
	}
	s := &Session{config: config, temp: temp, empty: filepath.Join(temp.Path, ".empty"), repos: openRepositories(ctx, config, temp.Path)}
	if err := s.configureTrees(ctx); err != nil {
		return nil, errors.Join(err, temp.Remove())
	}
	setup := pool.Setup[WorkerConfig]{Options: s.config.Options, Temp: temp.Path, Config: WorkerConfig{config, s.empty, s.repos.names},
		Roots: append(checkouts, temp.Path, s.repos.clones.cache)}
	s.inventories.json = map[[sha256.Size]byte][]byte{}
	s.pool = pool.New[Job, Reply](setup, config.Workers)
	if err := os.Mkdir(s.empty, 0o700); err != nil {
		return nil, errors.Join(tempdir.Fault(err), s.Close())
	}
	return s, nil
}

// Close ends the workers and removes TempDir. No call may be under way.
func (s *Session) Close() error {
	s.pool.Close()
	s.trees.Close()
	return s.temp.Remove()
}

// TempDir is a folder that workers can read, for the trees of other commits.
func (s *Session) TempDir() string { return s.temp.Path }

// Render renders one Application, afresh on each call. A failure of any kind is
// in the result.
func (s *Side) Render(ctx context.Context, app *Application) *Result {
	switch {
	case app.Fault != "":
		return &Result{Application: app, Failure: app.Fault, Kind: fault.BadInput}
	case app.Kind == KindSet:
		return s.expand(ctx, &Job{App: app})
	}
	result := s.result(ctx, s.job(ctx, Render, app))
	if len(s.Lookalikes(app)) > 0 {
		result.MissingGrant = "" // an alias is the likelier fix, and the failure's text has both
	}
	return result
}

// job looks up the trees of an Application's sources. A survey clones a
// repository only for an Application that may well be a parent.
func (s *Side) job(ctx context.Context, task Task, app *Application) *Job {
	if app.Request != nil {
		return &Job{App: app, Trees: []Tree{{Dir: s.dir, Local: true}}}
	}
	work := &Job{Task: task, App: app}
	for _, source := range app.Sources {
		switch at := source.Location(app.Setting.Release); {
		case argocd.IsRemoteChart(source.RepoURL, source.Chart):
		case task == Render || s.session.repos.isOnThisMachine(at.RepoURL) || app.deploysToArgoCD():
			work.Trees = append(work.Trees, s.tree(ctx, at))
		default:
			work.Trees = append(work.Trees, Tree{Location: at, Dir: s.session.empty, IsAbsent: true})
		}
	}
	return work
}

// expand renders an ApplicationSet, whose inputs include the files of clusters.
func (s *Side) expand(ctx context.Context, work *Job) *Result {
	own := SourceResult{Local: true, Tree: s.dir}
	var err error
	if work.Files, own.Inputs, err = s.clusterFiles(); err != nil {
		return aborted(work.App, err)
	}
	result := s.result(ctx, work)
	for _, source := range result.Sources {
		own.Inputs = append(own.Inputs, source.Inputs...)
	}
	result.Sources = []SourceResult{own}
	return result
}

func (s *Side) result(ctx context.Context, work *Job) *Result {
	result, err := s.run(ctx, work)
	if err != nil {
		return aborted(work.App, err)
	}
	result.Digest = result.digest()
	return result.of(work.App)
}

func aborted(app *Application, err error) *Result {
	result := Failed(app, err)
	result.Aborted = true
	return result
}

func (s *Side) run(ctx context.Context, work *Job) (*Result, error) {
	for {
		answer, err := s.session.pool.Do(ctx, work)
		switch {
		case err != nil:
			return nil, err
		case answer.Reply.Needs != nil:
			work.Trees = append(work.Trees, s.tree(ctx, *answer.Reply.Needs))
		case answer.Fault != nil:
			// What it read and explained still holds, but not what it half made.
			failed := Failed(work.App, answer.Fault)
			failed.Sources, failed.Explanation = answer.Reply.Result.Sources, answer.Reply.Result.Explanation
			failed.MissingGrant, failed.Signs = answer.Reply.Result.MissingGrant, answer.Reply.Result.Signs
			return failed, nil
		default:
			return &answer.Reply.Result, s.session.inventories.keep(answer.Reply.Result.Inventory)
		}
	}
}

func (s *Side) tree(ctx context.Context, at Location) Tree {
	found := s.session.repos.tree(ctx, at)
	if found.Local {
		found.Dir = s.dir
	}
	return found
}

// clusterFiles passes over a file that this side does not have yet.
func (s *Side) clusterFiles() (files []File, inputs []sandbox.Input, err error) {
	for _, name := range s.session.config.ClusterFiles {
		var data []byte
		if below, _ := filepath.Rel(s.session.config.Root, name); filepath.IsLocal(below) {
			name = filepath.ToSlash(below)
			inputs = append(inputs, sandbox.Input{Path: name, Use: sandbox.Content})
			data, err = s.files.ReadFile(name)
		} else {
			data, err = os.ReadFile(name)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
		files = append(files, File{name, data})
	}
	return files, inputs, nil
}
