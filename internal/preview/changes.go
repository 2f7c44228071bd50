package preview

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// Changes is how two sides differ.
type Changes struct {
	edited   map[string]bool // files and symlinks
	replaced map[string]bool // paths that came, went or changed their type
	relisted map[string]bool // folders that hold one of those
	above    map[string]bool // the edited paths, and all folders above them
}

// NewChanges takes the files and symlinks that differ between two sides, as
// slash-separated paths from the root. It drops those that are the same after all.
func NewChanges(a, b *Side, paths []string) *Changes {
	c := &Changes{edited: map[string]bool{}, replaced: map[string]bool{}, relisted: map[string]bool{}, above: map[string]bool{}}
	for _, changed := range paths {
		if changed = path.Clean(changed); a.hasSameFile(b, changed) {
			continue
		}
		c.edited[changed] = true
		for name := changed; !c.above[name]; name = path.Dir(name) {
			c.above[name] = true
			if a.typeOf(name) != b.typeOf(name) {
				c.replaced[name], c.relisted[path.Dir(name)] = true, true
			}
		}
	}
	return c
}

// typeOf returns ModeIrregular for a missing path.
func (s *Side) typeOf(name string) fs.FileMode {
	parent, err := s.files.Resolve(path.Dir(name))
	if err != nil {
		return fs.ModeIrregular
	}
	info, err := s.files.Reader.Lstat(path.Join(parent, path.Base(name)))
	if err != nil {
		return fs.ModeIrregular
	}
	return info.Mode().Type()
}

// hasSameFile reports whether both sides have equal bytes at a path, or both have nothing there.
func (s *Side) hasSameFile(other *Side, name string) bool {
	own, others := s.typeOf(name), other.typeOf(name)
	if own != others || !own.IsRegular() {
		return own == fs.ModeIrregular && others == fs.ModeIrregular
	}
	// readSmall returns nil for a file past the input limit, which then counts as changed.
	a, errA := s.readSmall(name)
	b, errB := other.readSmall(name)
	return errA == nil && errB == nil && a != nil && b != nil && bytes.Equal(a, b)
}

// Affect reports whether the same Application may give another result on the
// other side. If not, the one result holds for both.
func (c *Changes) Affect(r *Result) bool {
	return r.Aborted || slices.ContainsFunc(r.Sources, func(source SourceResult) bool {
		return source.Local && (slices.ContainsFunc(source.Inputs, c.touch) || slices.ContainsFunc(source.Assumed, c.Under))
	})
}

// Under reports whether something changed at or below a path, which may be a glob.
func (c *Changes) Under(pattern string) bool {
	pattern = path.Join(".", pattern)
	if c.above[pattern] || !argocd.IsGlob(pattern) {
		return c.above[pattern]
	}
	for name := range c.above {
		if matches, _ := path.Match(pattern, name); matches {
			return true
		}
	}
	return false
}

// Unread returns the changes that none of the results reads, or is assumed to.
func (c *Changes) Unread(results ...[]*Result) *Changes {
	files, assumed := maps.Clone(c.edited), map[string]bool{}
	for _, r := range slices.Concat(results...) {
		delete(files, r.Application.At.File)
		for input := range r.LocalInputs() {
			delete(files, input.Path)
		}
		for _, source := range r.Sources {
			for _, pattern := range source.Assumed {
				assumed[path.Join(".", pattern)] = assumed[path.Join(".", pattern)] || source.Local && c.Under(pattern)
			}
		}
	}
	maps.DeleteFunc(assumed, func(_ string, isChanged bool) bool { return !isChanged })
	unread := &Changes{edited: map[string]bool{}, above: map[string]bool{}}
	for file := range files {
		if !isUnderAny(assumed, file) {
			unread.edited[file] = true
			for name := file; !unread.above[name]; name = path.Dir(name) {
				unread.above[name] = true
			}
		}
	}
	return unread
}

func isUnderAny(patterns map[string]bool, name string) bool {
	for pattern := range patterns {
		if matches, _ := path.Match(pattern, name); matches || pattern == name {
			return true
		}
	}
	return name != "." && isUnderAny(patterns, path.Dir(name))
}

// Files returns the changed files, in order.
func (c *Changes) Files() []string { return slices.Sorted(maps.Keys(c.edited)) }

func (c *Changes) touch(input sandbox.Input) bool {
	if c.edited[input.Path] || c.replaced[input.Path] || input.Use == sandbox.Listing && c.relisted[input.Path] {
		return true
	}
	// A new symlink or submodule above a missing path may supply it.
	for above := path.Dir(input.Path); input.Missing && above != "."; above = path.Dir(above) {
		if c.edited[above] {
			return true
		}
	}
	return false
}
