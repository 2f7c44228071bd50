package paths

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
)

// Size is an amount of a repository.
type Size struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// inventory is what a repository holds, without .git and what git ignores.
type inventory struct {
	dir     string
	folders map[string]Size // each with all that lies below it
	// reaches maps a folder to the common root of itself and the targets of the symlinks below it.
	reaches map[string]string
}

func takeInventory(ctx context.Context, dir string) (*inventory, error) {
	ignored, err := gitrepo.IgnoredIn(ctx, dir)
	if err != nil {
		return nil, err
	}
	in := &inventory{dir: dir, folders: map[string]Size{}, reaches: map[string]string{}}
	return in, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch skipped := ignored[name] || path.Base(name) == ".git" || strings.HasPrefix(path.Base(name), tempdir.Prefix); {
		case err != nil:
			return err
		case skipped && entry.IsDir():
			return fs.SkipDir
		case skipped || entry.IsDir():
			return nil
		}
		return in.add("/"+name, entry)
	})
}

func (in *inventory) add(name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	var target string
	if info.Mode()&fs.ModeSymlink != 0 {
		if target, err = os.Readlink(filepath.Join(in.dir, name)); err != nil {
			return err
		}
		target = path.Join(path.Dir(name), filepath.ToSlash(target))
	}
	for folder := name; folder != "/"; {
		folder = path.Dir(folder)
		in.folders[folder] = Size{in.folders[folder].Files + 1, in.folders[folder].Bytes + info.Size()}
		if target != "" && !contains(folder, target) {
			in.reaches[folder] = commonRoot(in.reach(folder), target)
		}
	}
	return nil
}

func (in *inventory) reach(folder string) string {
	return cmp.Or(in.reaches[folder], folder)
}

// unpackable returns the lowest folder, at or above this one, that no symlink
// leaves. The sidecar refuses any other, even if nothing reads the link.
func (in *inventory) unpackable(folder string) string {
	for in.reach(folder) != folder {
		folder = in.reach(folder)
	}
	return folder
}

func (in *inventory) isFolder(name string) bool {
	_, ok := in.folders[name]
	return ok
}
