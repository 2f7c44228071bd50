package gitrepo

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/filetree"
)

// describeTree returns each path's type, with a file's content or a symlink's target.
func describeTree(t *testing.T, tree filetree.Reader) map[string]string {
	t.Helper()
	descriptions := map[string]string{}
	err := fs.WalkDir(filetree.FS{Reader: tree}, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.Name() == ".git" && !entry.IsDir():
			return err
		case entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir():
			descriptions[name] = "directory"
		case entry.Type()&fs.ModeSymlink != 0:
			content, _ := filetree.FS{Reader: tree}.ReadFile(name)
			descriptions[name] = "symlink to " + must(tree.ReadLink(name)) + " with " + string(content)
		default:
			descriptions[name] = "file with " + string(must(tree.ReadFile(name)))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return descriptions
}

func TestRepo_ExtractChanged(t *testing.T) {
	remove := func(f fixture, name string) { must(0, os.RemoveAll(filepath.Join(f.Root, name))) }
	symlink := func(f fixture, name, target string) { must(0, os.Symlink(target, filepath.Join(f.Root, name))) }
	for name, test := range map[string]struct {
		edit func(f fixture)
		// extracted are the regular files that have to be written.
		extracted []string
	}{
		"no change":         {func(fixture) {}, nil},
		"symlink's target":  {func(f fixture) { f.write(map[string]string{"app/a": "2"}) }, []string{"app/a"}},
		"committed edit":    {func(f fixture) { f.commit(map[string]string{"app/deep/b": "2"}) }, []string{"app/deep/b"}},
		"untracked files":   {func(f fixture) { f.write(map[string]string{"app/new": "1", "new/deep/file": "1"}) }, nil},
		"ignored files":     {func(f fixture) { f.write(map[string]string{"app/x.log": "1", "logs/deep/y.log": "1", "out/z": "1"}) }, nil},
		"deleted directory": {func(f fixture) { remove(f, "app/deep") }, []string{"app/deep/b"}},
		"file becomes directory": {func(f fixture) {
			remove(f, "app/a")
			f.write(map[string]string{"app/a/inner": "1"})
		}, []string{"app/a"}},
		"directory becomes symlink": {func(f fixture) {
			remove(f, "app/deep")
			symlink(f, "app/deep", "../other")
		}, []string{"app/deep/b"}},
		"assume-unchanged": {func(f fixture) {
			f.git("update-index", "--assume-unchanged", "other/c")
			f.write(map[string]string{"other/c": "2"})
		}, []string{"other/c"}},
		"edit in a submodule": {func(f fixture) { f.write(map[string]string{"lib/d": "2", "lib/new": "1"}) }, []string{"lib/d"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, map[string]string{".gitignore": "out/\n*.log\n", "app/a": "1", "app/deep/b": "1", "other/c": "1"})
			symlink(f, "other/link", "../app/a")
			f.git("submodule", "add", newFixture(t, map[string]string{"d": "1"}).Root, "lib")
			commit := f.commit(nil)
			test.edit(f)

			whole, partial := t.TempDir(), t.TempDir()
			must(0, f.Extract(t.Context(), commit, whole))
			masked := must(f.ExtractChanged(t.Context(), commit, partial, must(f.Compare(t.Context(), commit))))
			plain, layered := filetree.NewSet(nil, 0), filetree.NewSet(map[string]filetree.Lower{partial: {Directory: f.Root, Masked: masked}}, 0)
			defer plain.Close()
			defer layered.Close()
			if actual, expected := describeTree(t, layered.Open(partial)), describeTree(t, plain.Open(whole)); !maps.Equal(actual, expected) {
				t.Errorf("the overlay has\n%q, expected\n%q", actual, expected)
			}
			written := describeTree(t, plain.Open(partial))
			maps.DeleteFunc(written, func(_, description string) bool { return description == "directory" })
			if actual := slices.Sorted(maps.Keys(written)); !slices.Equal(actual, test.extracted) {
				t.Errorf("wrote %q, expected %q", actual, test.extracted)
			}
		})
	}
}
