package sandbox

import (
	"errors"
	"io/fs"
	"path"

	"github.com/argocd-loom/argocd-loom/render"
)

// Climbed returns the folders that a .. has led to, from the root. A render
// needs them to be there even if it reads nothing in them.
func (t *Tree) Climbed() []string { return t.climbed }

// IsLink reports whether the last element of name is a symlink.
func (t *Tree) IsLink(name string) bool {
	info, err := t.lstatLast(name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func (t *Tree) lstatLast(name string) (fs.FileInfo, error) {
	parent, _, err := t.resolve(path.Dir(name))
	if err != nil {
		return nil, err
	}
	return t.files.Lstat(path.Join(parent, path.Base(name)))
}

// FS returns the tree for fs.ReadFile, fs.ReadDir, fs.Stat and what is built on
// them. Its listings show a symlink as one.
func (t *Tree) FS() fs.FS { return treeFS{t} }

type treeFS struct{ *Tree }

func (treeFS) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

func (t treeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	listed, err := t.Tree.ReadDir(name)
	entries := make([]fs.DirEntry, len(listed))
	for i, entry := range listed {
		entries[i] = dirEntry{entry, t.Tree, path.Join(name, entry.Name)}
	}
	return entries, err
}

type dirEntry struct {
	entry render.Entry
	tree  *Tree
	path  string
}

func (e dirEntry) Name() string               { return e.entry.Name }
func (e dirEntry) IsDir() bool                { return e.entry.IsDir && !e.tree.IsLink(e.path) }
func (e dirEntry) Info() (fs.FileInfo, error) { return e.tree.lstatLast(e.path) }

func (e dirEntry) Type() fs.FileMode {
	info, err := e.Info()
	if err != nil {
		return fs.ModeIrregular
	}
	return info.Mode().Type()
}
