package gitrepo

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/tempdir"
)

// treeEntry is a file, directory or submodule of a commit.
type treeEntry struct{ objectType, objectID string }

const (
	directoryType = "tree"
	submoduleType = "commit"
)

// listTree returns every entry of a commit, by its path from the root.
func (r *Repo) listTree(ctx context.Context, commit string) (map[string]treeEntry, error) {
	lines, err := r.list(ctx, "ls-tree", "-r", "-t", "-z", "--full-tree", commit)
	entries := make(map[string]treeEntry, len(lines))
	for _, line := range lines {
		// MODE TYPE ID\tPATH
		header, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(header); len(fields) == 3 {
			entries[name] = treeEntry{fields[1], fields[2]}
		}
	}
	return entries, err
}

// Extract writes the files of a commit from [Repo.Resolve] into dir, which is
// absolute, as a checkout would: unlike an archive, it heeds neither
// export-ignore nor export-subst. A submodule is filled if it is in the work tree.
func (r *Repo) Extract(ctx context.Context, commit, dir string) error {
	entries, err := r.listTree(ctx, commit)
	if err != nil {
		return err
	}
	return r.extractEntries(ctx, commit, dir, entries)
}

// ExtractChanged is Extract for only those files of commit that differ from the
// work tree. It returns the paths of the work tree that the commit does not
// share. The work tree without those, under the files in dir, equals the commit.
func (r *Repo) ExtractChanged(ctx context.Context, commit, dir string, status *Status) (masked map[string]bool, err error) {
	entries, err := r.listTree(ctx, commit)
	if err != nil {
		return nil, err
	}
	masked = map[string]bool{}
	changedEntries := map[string]treeEntry{}
	for _, name := range slices.AppendSeq(slices.Clone(status.Changed), maps.Keys(status.Ignored)) {
		masked[name] = true
		if entry, ok := entries[name]; ok {
			changedEntries[name] = entry
		}
		for parent := path.Dir(name); parent != "." && entries[parent].objectType != directoryType; parent = path.Dir(parent) {
			masked[parent] = true
		}
	}
	return masked, r.extractEntries(ctx, commit, dir, changedEntries)
}

func (r *Repo) extractEntries(ctx context.Context, commit, dir string, entries map[string]treeEntry) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return tempdir.Fault(err)
	}
	names := slices.Sorted(maps.Keys(entries))
	names = slices.DeleteFunc(names, func(name string) bool { return entries[name].objectType == directoryType })
	if len(names) == 0 {
		return nil
	}
	if err := r.checkoutPaths(ctx, commit, dir, names); err != nil {
		return err
	}
	for _, name := range names {
		if entries[name].objectType != submoduleType {
			continue
		}
		if sub, pin := r.submodule(name), entries[name].objectID; sub != nil {
			if err := sub.Extract(ctx, pin, filepath.Join(dir, filepath.FromSlash(name))); err != nil {
				return fmt.Errorf("submodule %s: %w\n  fix: fetch its commit %s", name, err, pin)
			}
		}
	}
	return nil
}

// checkoutPaths uses an index of its own, which also supplies the commit's .gitattributes.
func (r *Repo) checkoutPaths(ctx context.Context, commit, dir string, names []string) error {
	scratch, err := tempdir.New("")
	if err != nil {
		return err
	}
	defer func() { _ = scratch.Remove() }()
	call := invocation{env: []string{"GIT_INDEX_FILE=" + filepath.Join(scratch.Path, "index"), "GIT_WORK_TREE=" + dir}}
	if _, err = r.run(ctx, call, "read-tree", "--no-sparse-checkout", "--no-recurse-submodules", commit); err == nil {
		call.stdin = strings.NewReader(strings.Join(names, "\x00"))
		_, err = r.run(ctx, call, "checkout-index", "-z", "--stdin")
	}
	if err != nil {
		if full := tempdir.CheckDiskSpace(scratch.Path, err.Error()); full != nil {
			return fmt.Errorf("the files of commit %.8s cannot be unpacked: %w", commit, full)
		}
	}
	return err
}
