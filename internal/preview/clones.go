package preview

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/fetch"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
)

// clones fetches granted repositories into a cache, one folder for each commit.
type clones struct {
	cache string
	host  func() *sandbox.Host
}

func newClones(options sandbox.Options, temp string) *clones {
	c := &clones{cache: temp, host: sync.OnceValue(func() *sandbox.Host { return sandbox.NewHost(options, os.Environ(), temp) })}
	// Made now, since a worker can never read a folder that came after it.
	if options.CacheDir != "" && len(options.Policy.For(options.Requester).URLs) > 0 {
		if cache := filepath.Join(options.CacheDir, "git"); os.MkdirAll(cache, 0o700) == nil {
			c.cache = cache
		}
	}
	return c
}

func (c *clones) granted(repoURL string) bool {
	return c.host().CheckURL(fetch.ParseRepoURL(repoURL)) == nil
}

func (c *clones) tree(ctx context.Context, at Location) (found Tree, err error) {
	name := printable(at.RepoURL)
	if !c.granted(at.RepoURL) {
		return Tree{}, &fault.Error{Fault: name + " is not this repository, and is not granted",
			Fix: "if it is this one, add it to `aliases` in .argocd-loom.yaml or pass --repo URL=.; else pass --repo URL=DIR to read a checkout, or --allow-url to clone it", Kind: fault.Unsupported}
	}
	temp, err := tempdir.New(c.cache)
	if err != nil {
		return Tree{}, err
	}
	defer func() { _ = temp.Remove() }()
	work := filepath.Join(temp.Path, "clone")
	if err := os.Mkdir(work, 0o700); err != nil {
		return Tree{}, tempdir.Fault(err)
	}
	found.Dir, found.Commit, err = c.host().OpenNetwork().Clone(ctx, at.RepoURL, at.Revision, at.TagPrefix, c.cache, work)
	return found, err
}
