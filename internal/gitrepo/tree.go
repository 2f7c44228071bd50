package gitrepo

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// submodule returns nil unless a repository is checked out at name.
func (r *Repo) submodule(name string) *Repo {
	root := filepath.Join(r.Root, filepath.FromSlash(name))
	if resolved, err := filepath.EvalSymlinks(root); err != nil || resolved != root {
		return nil
	}
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil {
		return nil
	}
	return &Repo{Root: root}
}

// Status is how the work tree differs from a commit.
type Status struct {
	// Changed holds the sorted paths that differ, with untracked files and without
	// ignored ones. Some may turn out to be the same, such as a change that was undone.
	Changed []string
	// Ignored holds the files and directories that git ignores, but not what such a directory holds.
	Ignored map[string]bool
}

// readStatus compares the work tree with HEAD and the index.
func (r *Repo) readStatus(ctx context.Context) (*Status, error) {
	entries, err := r.list(ctx, "status", "--porcelain", "--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=none", "-z")
	status := &Status{Ignored: map[string]bool{}}
	for _, entry := range entries {
		if name := path.Clean(entry[len("XY "):]); strings.HasPrefix(entry, "!!") {
			status.Ignored[name] = true
		} else {
			status.Changed = append(status.Changed, name)
		}
	}
	return status, err
}

// Compare returns how the work tree differs from a commit from [Repo.Resolve].
func (r *Repo) Compare(ctx context.Context, commit string) (*Status, error) {
	// Two steps, by way of the index, because `git diff` would rewrite the index.
	paths, err := r.list(ctx, "diff-index", "--cached", "--name-only", "--no-renames", "--ignore-submodules=none", "-z", commit, "--")
	if err != nil {
		return nil, err
	}
	status, err := r.readStatus(ctx)
	if err != nil {
		return nil, err
	}
	paths = append(paths, status.Changed...)
	// Git does not look at a file that is marked assume-unchanged or skip-worktree.
	entries, err := r.list(ctx, "ls-files", "-v", "-z")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if tag, name, _ := strings.Cut(entry, " "); tag != "H" {
			paths = append(paths, name)
		}
	}
	slices.Sort(paths)
	for _, name := range slices.Compact(slices.Clone(paths)) {
		inner, err := r.changedInSubmodule(ctx, commit, name)
		if err != nil {
			return nil, fmt.Errorf("submodule %s: %w", name, err)
		}
		for _, file := range inner {
			paths = append(paths, path.Join(name, file))
		}
	}
	slices.Sort(paths)
	status.Changed = slices.Compact(paths)
	return status, nil
}

func (r *Repo) changedInSubmodule(ctx context.Context, commit, name string) ([]string, error) {
	sub := r.submodule(name)
	if sub == nil {
		return nil, nil
	}
	entries, err := r.listTree(ctx, commit)
	if err != nil {
		return nil, err
	}
	if entries[name].objectType != submoduleType {
		return sub.list(ctx, "ls-files", "--cached", "--others", "--exclude-standard", "-z")
	}
	status, err := sub.Compare(ctx, entries[name].objectID)
	if err != nil {
		return nil, err
	}
	return status.Changed, nil
}

// Sparse reports whether the work tree is a sparse checkout, which lacks files
// that are not deleted.
func (r *Repo) Sparse(ctx context.Context) bool {
	value, _ := r.line(ctx, "config", "--type=bool", "--get", "core.sparseCheckout")
	return value == "true"
}

// ReadFile returns a regular file of a commit from [Repo.Resolve], by its path
// from the root. Anything else, or a file of more than limit bytes, is fs.ErrNotExist.
func (r *Repo) ReadFile(ctx context.Context, commit, name string, limit int) ([]byte, error) {
	entry, err := r.line(ctx, "ls-tree", "--long", "--full-tree", commit, "--", name)
	if err != nil {
		return nil, err
	}
	var mode, kind, object string
	var size int
	if _, err := fmt.Sscan(entry, &mode, &kind, &object, &size); err != nil || !strings.HasPrefix(mode, "100") || size > limit {
		return nil, fs.ErrNotExist
	}
	text, err := r.run(ctx, invocation{}, "cat-file", "blob", object)
	return []byte(text), err
}

// IgnoredIn returns [Status.Ignored] if dir is the top of a work tree, and else nothing.
func IgnoredIn(ctx context.Context, dir string) (map[string]bool, error) {
	if repo, err := Open(ctx, dir); err == nil && repo.Root == dir {
		status, err := repo.readStatus(ctx)
		return status.Ignored, err
	}
	return nil, nil
}
