package filetree

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// directory is the Reader of a directory that does not change while it is open.
// It asks the operating system once for each file's metadata and each listing.
type directory struct {
	path     string
	openRoot func() (*os.Root, error)

	infos    cache[fs.FileInfo]
	listings cache[[]fs.DirEntry]

	contents       sync.Map // from a name to its bytes
	freeCacheBytes *atomic.Int64
}

// newDirectory does not open root yet. If that is not possible, reads fail.
func newDirectory(root string, freeCacheBytes *atomic.Int64) *directory {
	return &directory{
		path:           root,
		openRoot:       sync.OnceValues(func() (*os.Root, error) { return os.OpenRoot(root) }),
		freeCacheBytes: freeCacheBytes,
	}
}

func (d *directory) close() {
	if root, err := d.openRoot(); err == nil {
		_ = root.Close() // it was only read
	}
}

// Lstat implements Reader. It takes one system call, where os.Root opens every
// ancestor: those are known by then to be directories and no symlinks.
func (d *directory) Lstat(name string) (fs.FileInfo, error) {
	return d.infos.get(name, func() (fs.FileInfo, error) {
		if name == "." {
			return os.Stat(d.path)
		}
		parent, err := d.Lstat(path.Dir(name))
		if err != nil {
			return nil, err
		}
		local := filepath.FromSlash(name)
		if !filepath.IsLocal(local) || !parent.IsDir() {
			return nil, &fs.PathError{Op: "lstat", Path: name, Err: fs.ErrNotExist}
		}
		return os.Lstat(filepath.Join(d.path, local))
	})
}

// ReadLink implements Reader.
func (d *directory) ReadLink(name string) (string, error) {
	root, err := d.openRoot()
	if err != nil {
		return "", err
	}
	target, err := root.Readlink(name)
	return filepath.ToSlash(target), err
}

// ReadDir implements Reader.
func (d *directory) ReadDir(name string) ([]fs.DirEntry, error) {
	return d.listings.get(name, func() ([]fs.DirEntry, error) {
		info, err := d.Lstat(name)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			return nil, &fs.PathError{Op: "readdir", Path: name, Err: fs.ErrNotExist}
		}
		// In an os.Root, a listing costs one more system call for each entry.
		return os.ReadDir(filepath.Join(d.path, filepath.FromSlash(name)))
	})
}

// ReadFile implements Reader.
func (d *directory) ReadFile(name string) ([]byte, error) {
	if cached, ok := d.contents.Load(name); ok {
		return cached.([]byte), nil
	}
	root, err := d.openRoot()
	if err != nil {
		return nil, err
	}
	data, err := root.ReadFile(name)
	if size := int64(cap(data)); err == nil && size <= d.freeCacheBytes.Load() {
		d.freeCacheBytes.Add(-size)
		d.contents.Store(name, data)
	}
	return data, err
}

// cache keeps the result for each name, and its error too.
type cache[T any] struct{ results sync.Map }

type cachedResult[T any] struct {
	value T
	err   error
}

func (c *cache[T]) get(name string, load func() (T, error)) (T, error) {
	stored, ok := c.results.Load(name)
	if !ok {
		value, err := load()
		stored, _ = c.results.LoadOrStore(name, cachedResult[T]{value, err})
	}
	result := stored.(cachedResult[T])
	return result.value, result.err
}
