package cmp

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
)

// blockSize is about the least that a file or a folder takes on disk.
const blockSize = 4 << 10

// Unpack writes a repository's archive to the empty folder dir, as
// argocd-cmp-server does, and returns about how much disk it takes. It leaves
// out .git, which no render may read. Of a file's mode it keeps what git does:
// whether the file is executable.
func Unpack(ctx context.Context, archive io.Reader, dir string, limits policy.Limits) (diskSize int64, err error) {
	unzipped, err := gzip.NewReader(bufio.NewReaderSize(archive, 32<<10))
	if err != nil {
		return 0, damaged(err.Error())
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, tempdir.Fault(err)
	}
	u := unpacker{entries: tar.NewReader(unzipped), root: root, folders: map[string]bool{".": true}, buffer: make([]byte, 32<<10)}
	defer u.close()
	for count, size := 0, int64(0); ctx.Err() == nil; count++ {
		header, err := u.entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			return diskSize, checkEnd(unzipped)
		case err != nil:
			return 0, damaged(err.Error())
		case count > limits.RepositoryFiles: // the first entry is the root
			return 0, tooManyFiles(limits)
		case header.Size > int64(limits.Repository)-size:
			return 0, tooLarge(limits)
		}
		size += header.Size
		name := path.Clean(header.Name)
		if first, _, _ := strings.Cut(name, "/"); first == "." || first == ".git" {
			continue
		}
		if err := u.write(name, header); err != nil {
			return 0, err
		}
		diskSize += max(header.Size, blockSize)
	}
	return 0, ctx.Err()
}

// checkEnd reads on past tar's padding, to where gzip compares its own checksum.
func checkEnd(unzipped io.Reader) error {
	const longestPadding = 1 << 20
	if _, err := io.Copy(io.Discard, io.LimitReader(unzipped, longestPadding)); err != nil {
		return damaged(err.Error())
	}
	return nil
}

type unpacker struct {
	entries *tar.Reader
	root    *os.Root
	// folders are those that were made. An entry must be in one, and so is never below a symlink.
	folders map[string]bool
	// current stays open, which saves a walk from the root for each file in it.
	current     *os.Root
	currentName string
	buffer      []byte
}

func (u *unpacker) close() {
	_ = u.root.Close()
	if u.current != nil {
		_ = u.current.Close()
	}
}

func (u *unpacker) write(name string, header *tar.Header) error {
	if !filepath.IsLocal(name) || !u.folders[path.Dir(name)] {
		return damaged(name + " is in none of its folders")
	}
	err := u.enter(path.Dir(name))
	if err != nil {
		return tempdir.Fault(err)
	}
	switch header.Typeflag {
	case tar.TypeDir:
		u.folders[name] = true
		err = u.current.Mkdir(path.Base(name), 0o755)
	case tar.TypeReg:
		err = u.writeFile(path.Base(name), header.FileInfo().Mode())
	case tar.TypeSymlink:
		target := path.Clean(header.Linkname)
		if path.IsAbs(target) {
			target = path.Clean("." + target) // argocd-cmp-server resolves it from the symlink's directory
		}
		// It might stand for a folder of objects, so it cannot be passed over.
		if !filepath.IsLocal(path.Join(path.Dir(name), target)) {
			return &fault.Error{Fault: "the symlink " + name + " leads outside the repository",
				Fix: "remove it; with manifest-generate-paths, Argo CD sends only the common root of that annotation's paths, so add its target there"}
		}
		err = u.current.Symlink(target, path.Base(name))
	}
	_, isPathError := errors.AsType[*fs.PathError](err)
	_, isLinkError := errors.AsType[*os.LinkError](err)
	switch {
	case errors.Is(err, fs.ErrExist):
		return damaged("it holds " + name + " twice")
	case err != nil && !isPathError && !isLinkError:
		return damaged(err.Error())
	}
	return tempdir.Fault(err)
}

func (u *unpacker) enter(folder string) (err error) {
	if folder == u.currentName {
		return nil
	}
	if u.current != nil {
		_ = u.current.Close()
	}
	u.current, err = u.root.OpenRoot(folder)
	u.currentName = folder
	return err
}

func (u *unpacker) writeFile(name string, archivedMode fs.FileMode) error {
	mode := fs.FileMode(0o644)
	if archivedMode&0o100 != 0 {
		mode = 0o755
	}
	file, err := u.current.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	// Without the wrapper the file would do the copy, with a new buffer each time.
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, u.entries, u.buffer)
	return errors.Join(err, file.Close())
}
