package argocd

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// IsGlob is Argo CD's test of whether a path is a pattern. Braces alone make none.
func IsGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

// Lister lists a folder, as render.Files does.
type Lister func(dir string) ([]render.Entry, error)

// Glob returns the files and folders that match a pattern, in the order of the
// library that Argo CD uses. It lists each folder where a match could appear,
// which makes that folder an input.
func Glob(list Lister, pattern string) ([]string, error) {
	base, below := doublestar.SplitPattern(path.Clean(pattern))
	matches, err := doublestar.Glob(listedFS{list, base}, below, doublestar.WithFailOnIOErrors())
	if errors.Is(err, doublestar.ErrBadPattern) {
		return nil, &fault.Error{Fault: pattern + " is not a valid pattern", Fix: "close each [ and {"}
	}
	for i, match := range matches {
		matches[i] = path.Join(base, match)
	}
	return matches, err
}

// listedFS has the names below base, and no contents.
type listedFS struct {
	list Lister
	base string
}

func (listedFS) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

func (l listedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	listed, err := l.list(path.Join(l.base, name))
	entries := make([]fs.DirEntry, len(listed))
	for i, entry := range listed {
		entries[i] = fs.FileInfoToDirEntry(listedInfo{entry})
	}
	return entries, err
}

func (l listedFS) Stat(name string) (fs.FileInfo, error) {
	if name = path.Clean(name); name == "." {
		return listedInfo{render.Entry{Name: name, IsDir: true}}, nil
	}
	listed, err := l.list(path.Join(l.base, path.Dir(name)))
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(listed, func(entry render.Entry) bool { return entry.Name == path.Base(name) })
	if at < 0 {
		return nil, fs.ErrNotExist
	}
	return listedInfo{listed[at]}, nil
}

type listedInfo struct{ entry render.Entry }

func (i listedInfo) Name() string     { return i.entry.Name }
func (i listedInfo) IsDir() bool      { return i.entry.IsDir }
func (listedInfo) Size() int64        { return 0 }
func (listedInfo) ModTime() time.Time { return time.Time{} }
func (listedInfo) Sys() any           { return nil }

func (i listedInfo) Mode() fs.FileMode {
	if i.entry.IsDir {
		return fs.ModeDir
	}
	return 0
}
