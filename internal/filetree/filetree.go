// Package filetree reads the files of a repository, which are either one
// directory or a few files laid over another directory.
package filetree

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

// Reader reads a tree without following symlinks. Each name is a clean,
// slash-separated path from the root, and one below a symlink does not exist.
// It is safe for concurrent use. Callers must not modify the returned slices.
type Reader interface {
	Lstat(name string) (fs.FileInfo, error)
	ReadLink(name string) (string, error)
	// ReadDir returns a directory's entries in name order.
	ReadDir(name string) ([]fs.DirEntry, error)
	ReadFile(name string) ([]byte, error)
}

// MaxSymlinkCount is the most symlinks that one path may pass through, as in Linux.
const MaxSymlinkCount = 40

var (
	errEscapesRoot = errors.New("path escapes from the repository")
	errSymlinkLoop = errors.New("too many levels of symbolic links")
)

// FS follows the symlinks that stay within a tree. It serves fs.Stat, fs.ReadDir,
// fs.ReadFile and what is built on them, but not Open.
type FS struct{ Reader Reader }

// Resolve returns the path, free of symlinks, that name leads to.
func (f FS) Resolve(name string) (string, error) {
	if fs.ValidPath(name) {
		if info, err := f.Reader.Lstat(name); err == nil && info.Mode()&fs.ModeSymlink == 0 {
			return name, nil // Lstat finds nothing below a symlink
		}
	}
	resolved, pending, symlinkCount := ".", strings.Split(name, "/"), 0
	for len(pending) > 0 {
		next := path.Join(resolved, pending[0])
		pending = pending[1:]
		if next == ".." || path.IsAbs(name) {
			return "", &fs.PathError{Op: "resolve", Path: name, Err: errEscapesRoot}
		}
		info, err := f.Reader.Lstat(next)
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		target, err := f.Reader.ReadLink(next)
		switch symlinkCount++; {
		case err != nil:
			return "", err
		case path.IsAbs(target):
			return "", &fs.PathError{Op: "resolve", Path: name, Err: errEscapesRoot}
		case symlinkCount > MaxSymlinkCount:
			return "", &fs.PathError{Op: "resolve", Path: name, Err: errSymlinkLoop}
		}
		pending = append(strings.Split(target, "/"), pending...)
	}
	return resolved, nil
}

// Open implements fs.FS, and always fails.
func (FS) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
}

// Stat implements fs.StatFS.
func (f FS) Stat(name string) (fs.FileInfo, error) { return readResolved(f, name, f.Reader.Lstat) }

// ReadDir implements fs.ReadDirFS.
func (f FS) ReadDir(name string) ([]fs.DirEntry, error) {
	return readResolved(f, name, f.Reader.ReadDir)
}

// ReadFile implements fs.ReadFileFS.
func (f FS) ReadFile(name string) ([]byte, error) { return readResolved(f, name, f.Reader.ReadFile) }

func readResolved[T any](f FS, name string, read func(string) (T, error)) (result T, err error) {
	if name, err = f.Resolve(name); err != nil {
		return result, err
	}
	return read(name)
}

// IsAtOrBelow reports whether name, or a directory above it, is in paths.
func IsAtOrBelow(paths map[string]bool, name string) bool {
	return name != "." && (paths[name] || IsAtOrBelow(paths, path.Dir(name)))
}
