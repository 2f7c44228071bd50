package sandbox

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/render"
)

// Review returns the files that have been read, as paths from the
// Application's folder, and a view of the tree that records no inputs and has
// an input limit of its own. As with Nearest, use it only to find a reason to refuse.
func (t *Tree) Review() (unrecorded render.Files, read []string) {
	for _, name := range slices.Sorted(maps.Keys(t.contents)) {
		if relative, err := filepath.Rel(t.dir, name); err == nil {
			read = append(read, filepath.ToSlash(relative))
		}
	}
	view := *t
	view.inputs, view.climbed, view.contents = map[Input]bool{}, nil, maps.Clone(t.contents)
	view.budget = &policy.Budget{Limit: t.budget.Limit}
	return reviewed{&view}, read
}

type reviewed struct{ *Tree }

// ReadDir leaves out symlinks to folders, which no tool that searches a folder follows.
func (r reviewed) ReadDir(name string) ([]render.Entry, error) {
	entries, err := r.Tree.ReadDir(name)
	return slices.DeleteFunc(entries, func(entry render.Entry) bool {
		if !entry.IsDir {
			return false
		}
		info, err := r.files.Lstat(path.Join(r.dir, name, entry.Name))
		return err != nil || !info.IsDir()
	}), err
}
