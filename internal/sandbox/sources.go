package sandbox

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/fetch"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/random"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
	"github.com/argocd-loom/argocd-loom/render"
)

// Sources is one render's way to the world. It is not safe for concurrent use.
type Sources struct {
	*Host
	*Tree
	*fetch.Session

	request        *render.Request
	checkouts      map[string]*checkout
	scratchDirs    []string
	skippedFilters []string
	generator      *random.Generator
	opener         *sops.Opener

	usedOperatorKey, ranSecretFilter, ranProgram bool
}

var _ render.Sources = (*Sources)(nil)

// Open returns the Sources for a request in the folder dir, a slash-separated
// path under the repository at root. Close it after the render.
func (h *Host) Open(root, dir string, req *render.Request) (*Sources, error) {
	tree, err := h.OpenTree(root, dir)
	if err != nil {
		return nil, err
	}
	s := &Sources{Host: h, Tree: tree, request: req, checkouts: map[string]*checkout{}}
	s.Session = h.network.Open(tree.budget, s.run)
	return s, nil
}

// OpenNetwork returns fetches that belong to no render, such as a preview's clones.
func (h *Host) OpenNetwork() *fetch.Session {
	return h.network.Open(&policy.Budget{Limit: h.Policy.Limits.Input}, (&Sources{Host: h}).run)
}

// Close removes the render's scratch folders.
func (s *Sources) Close() error {
	err := s.Tree.Close()
	for _, checkout := range s.checkouts {
		err = errors.Join(err, checkout.Close())
	}
	for _, dir := range s.scratchDirs {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// Scratch implements render.Sources.
func (s *Sources) Scratch() (string, error) {
	if s.ScratchErr != nil {
		return "", s.ScratchErr
	}
	dir, err := os.MkdirTemp(s.scratch, "")
	if err != nil {
		return "", tempdir.Fault(err)
	}
	s.scratchDirs = append(s.scratchDirs, dir)
	return dir, nil
}

// SkippedFilters names the filters that Options.SkipFilters kept from running.
func (s *Sources) SkippedFilters() []string { return s.skippedFilters }

// RanProgram reports whether an engine has run an external program, whose output may be non-deterministic.
func (s *Sources) RanProgram() bool { return s.ranProgram }

// Use is what a render learned about a path.
type Use int

// The uses.
const (
	Lookup  Use = iota // whether it exists and what it is; for a symlink, its target
	Listing            // the names in a folder, and which are folders
	Content            // a file's bytes
)

// Input is something in the repository that a render depends on.
type Input struct {
	// Path is slash-separated, from the root, and passes through no symlink.
	Path string
	Use  Use
	// Missing marks a Lookup that found nothing.
	Missing bool
}

// Inputs returns what has been read so far, in path order. The render would
// give the same result on any tree that agrees on all of them.
func (t *Tree) Inputs() []Input {
	return slices.SortedFunc(maps.Keys(t.inputs), func(a, b Input) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Use, b.Use))
	})
}
