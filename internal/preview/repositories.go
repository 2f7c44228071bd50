package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/fetch"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
)

// repositories finds the files of each location, once for all sides.
type repositories struct {
	config Config
	temp   string
	// folders maps a URL's key to the repository on this machine.
	folders map[string]*localRepo
	// ownURL is a URL of the local repository, with no credentials.
	ownURL string
	// names are the last parts of the keys of folders.
	names  []string
	clones *clones
	trees  sync.Map // from a location to a func() tree
}

// localRepo is the local repository, or one from Config.Repos.
type localRepo struct {
	dir string
	git *gitrepo.Repo // nil unless dir is the top of a work tree
	// followed are the revisions that read dir as it is.
	followed []string
	head     string
}

func openRepositories(ctx context.Context, config Config, temp string) *repositories {
	r := &repositories{config: config, temp: temp, folders: map[string]*localRepo{}, clones: newClones(config.Options, temp)}
	own := openLocal(ctx, config.Root, config.Branches)
	own.head = cmp.Or(config.Revision, own.head)
	r.folders[repoKey(config.Root)], r.ownURL = own, config.Root
	if own.git != nil {
		for _, url := range own.git.URLs(ctx) {
			r.folders[repoKey(url)] = own
			if r.ownURL == config.Root && repoKey(printable(url)) == repoKey(url) {
				r.ownURL = printable(url)
			}
		}
	}
	for _, url := range config.Aliases {
		r.folders[repoKey(url)] = own
	}
	for _, url := range slices.Sorted(maps.Keys(config.Repos)) {
		r.folders[repoKey(url)] = own
		if dir := config.Repos[url]; dir != config.Root {
			r.folders[repoKey(url)] = openLocal(ctx, dir, nil)
		}
	}
	for key := range r.folders {
		if !strings.HasPrefix(key, "/") {
			key = path.Base(key)
		}
		r.names = append(r.names, key)
	}
	return r
}

func openLocal(ctx context.Context, dir string, branches []string) *localRepo {
	local := &localRepo{dir: dir, head: PlaceholderRevision, followed: append([]string{"", "HEAD"}, branches...)}
	repo, err := gitrepo.Open(ctx, dir)
	if err != nil || repo.Root != dir {
		local.followed = append(local.followed, "main", "master")
		return local
	}
	local.git, local.followed = repo, append(local.followed, repo.CurrentBranch(ctx), repo.DefaultBranch(ctx))
	if head, err := repo.Resolve(ctx, "HEAD"); err == nil {
		local.head = head
	}
	return local
}

func (r *repositories) isOnThisMachine(repoURL string) bool {
	return r.folders[repoKey(repoURL)] != nil
}

func (r *repositories) isOwn(repoURL string) bool {
	return r.isOnThisMachine(repoURL) && r.folders[repoKey(repoURL)].dir == r.config.Root
}

// tree leaves Dir for the caller to set if the tree is Local.
func (r *repositories) tree(ctx context.Context, at Location) Tree {
	once, _ := r.trees.LoadOrStore(at, sync.OnceValue(func() Tree {
		found, err := r.find(ctx, at)
		if err != nil {
			found = Tree{Fault: fault.From(err)}
			if at.RepoURL != "" && !r.isOnThisMachine(at.RepoURL) && !r.clones.granted(at.RepoURL) {
				found.MissingGrant = printable(at.RepoURL)
			}
		}
		found.Location = at
		return found
	}))
	return once.(func() Tree)()
}

func (r *repositories) find(ctx context.Context, at Location) (Tree, error) {
	if at.RepoURL == "" {
		return Tree{}, &fault.Error{Fault: "a source has no repoURL", Fix: "add it, or check its indentation"}
	}
	local := r.folders[repoKey(at.RepoURL)]
	if local == nil {
		return r.clones.tree(ctx, at)
	}
	isOwn := local.dir == r.config.Root
	// Another repository's files, without its history, stand for whatever revision is asked.
	if slices.Contains(local.followed, strings.TrimPrefix(at.Revision, "refs/heads/")) || local.git == nil && !isOwn {
		return Tree{Dir: local.dir, Commit: local.head, Local: isOwn, Revisions: local.followed}, nil
	}
	commit := local.resolve(ctx, at)
	if commit == "" {
		if r.clones.granted(at.RepoURL) {
			return r.clones.tree(ctx, at)
		}
		return Tree{}, &fault.Error{Fault: fmt.Sprintf("the checkout of %s has no branch, tag or commit %q", printable(at.RepoURL), at.Revision),
			Fix: "fetch it, or pass --branch if it is the branch being changed", Kind: fault.Unsupported}
	}
	dir, err := os.MkdirTemp(r.temp, "pinned-")
	if err != nil {
		return Tree{}, tempdir.Fault(err)
	}
	return Tree{Dir: dir, Commit: commit}, local.git.Extract(ctx, commit, dir)
}

// resolve prefers a remote's branch to the local one, since that is what Argo
// CD sees. It returns "" if nothing has that name.
func (l *localRepo) resolve(ctx context.Context, at Location) string {
	if l.git == nil {
		return ""
	}
	revision := fetch.NewestTag(at.Revision, at.TagPrefix, l.git.Tags(ctx))
	var refs []string
	for _, remote := range l.git.Remotes(ctx) {
		refs = append(refs, "refs/remotes/"+remote+"/"+strings.TrimPrefix(revision, "refs/heads/"))
	}
	for _, ref := range append(refs, revision) {
		if commit, err := l.git.Resolve(ctx, ref); err == nil {
			return commit
		}
	}
	return ""
}
