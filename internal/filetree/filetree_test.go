package filetree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestFS_ReadFile(t *testing.T) {
	parent := t.TempDir()
	root := filepath.Join(parent, "root")
	err := errors.Join(
		os.MkdirAll(filepath.Join(root, "a/b"), 0o700),
		os.WriteFile(filepath.Join(root, "a/file"), []byte("inside"), 0o600),
		os.WriteFile(filepath.Join(parent, "file"), []byte("outside"), 0o600),
		os.Symlink("a/b", filepath.Join(root, "deep")),
		os.Symlink("..", filepath.Join(root, "up")),
		os.Symlink(parent, filepath.Join(root, "absolute")),
		os.Symlink("loop", filepath.Join(root, "loop")),
	)
	if err != nil {
		t.Fatal(err)
	}
	set := NewSet(nil, 1<<20)
	defer set.Close()
	files := FS{set.Open(root)}
	for name, expectedErr := range map[string]error{
		"a/file":        nil,
		"deep/../file":  nil,
		"a/missing":     fs.ErrNotExist,
		"a/file/below":  fs.ErrNotExist,
		"../file":       errEscapesRoot,
		"up/file":       errEscapesRoot,
		"absolute/file": errEscapesRoot,
		"loop":          errSymlinkLoop,
	} {
		t.Run(name, func(t *testing.T) {
			data, err := files.ReadFile(name)
			if !errors.Is(err, expectedErr) || (string(data) == "inside") != (expectedErr == nil) {
				t.Errorf("got %q and %v, expected the error %v", data, err, expectedErr)
			}
		})
	}
	t.Run("Reader follows no symlink", func(t *testing.T) {
		_, statErr := files.Reader.Lstat("up/file")
		_, listErr := files.Reader.ReadDir("up")
		if !errors.Is(statErr, fs.ErrNotExist) || !errors.Is(listErr, fs.ErrNotExist) {
			t.Errorf("Lstat gave %v and ReadDir %v, expected fs.ErrNotExist", statErr, listErr)
		}
	})
}
