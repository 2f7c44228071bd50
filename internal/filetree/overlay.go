package filetree

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// overlay is the Reader of a tree that differs from another in a few paths. It
// lets a preview read a commit without a checkout of its unchanged files.
type overlay struct {
	// upper holds the paths that differ. Its directories merge with those of lower.
	upper, lower Reader
	masked       map[string]bool
}

// selectLayer returns the layer that has name, or upper if neither does.
func (o overlay) selectLayer(name string) Reader {
	if _, err := o.upper.Lstat(name); err == nil || IsAtOrBelow(o.masked, name) {
		return o.upper
	}
	return o.lower
}

// Lstat implements Reader.
func (o overlay) Lstat(name string) (fs.FileInfo, error) { return o.selectLayer(name).Lstat(name) }

// ReadLink implements Reader.
func (o overlay) ReadLink(name string) (string, error) { return o.selectLayer(name).ReadLink(name) }

// ReadFile implements Reader.
func (o overlay) ReadFile(name string) ([]byte, error) { return o.selectLayer(name).ReadFile(name) }

// ReadDir implements Reader.
func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	var entries []fs.DirEntry
	_, upperErr := o.upper.Lstat(name)
	if upperErr == nil {
		upper, err := o.upper.ReadDir(name)
		if err != nil {
			return nil, err
		}
		entries = slices.Clone(upper)
	}
	if _, lowerErr := o.lower.Lstat(name); lowerErr != nil || IsAtOrBelow(o.masked, name) {
		return entries, upperErr
	}
	lower, err := o.lower.ReadDir(name)
	if err != nil {
		return nil, err
	}
	for _, entry := range lower {
		if !o.masked[path.Join(name, entry.Name())] {
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}
