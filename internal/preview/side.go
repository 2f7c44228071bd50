package preview

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/filetree"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
)

// Side is one state of the local repository.
type Side struct {
	session *Session
	dir     string
	files   filetree.FS
	// masked is set for the base side. It holds the paths that it does not share with the working tree.
	masked map[string]bool
}

// BaseCommit is the commit that a diff compares the working tree with.
type BaseCommit struct {
	Repo   *gitrepo.Repo
	Commit string
	Status *gitrepo.Status
}

// Side returns the side whose files are in dir: Config.Root, or a directory under TempDir.
func (s *Session) Side(dir string) *Side {
	return &Side{session: s, dir: dir, files: filetree.FS{Reader: s.trees.Open(dir)}, masked: s.config.Options.Overlays[dir].Masked}
}

// BaseSide returns the side of Config.Base.
func (s *Session) BaseSide() *Side { return s.Side(s.baseDirectory()) }

func (s *Session) baseDirectory() string { return filepath.Join(s.temp.Path, "base") }

// configureTrees checks out those files of Config.Base that differ from the working
// tree. The base side reads all others from the working tree.
func (s *Session) configureTrees(ctx context.Context) error {
	options := &s.config.Options
	options.HasStaticTrees = true
	if base := s.config.Base; base != nil {
		masked, err := base.Repo.ExtractChanged(ctx, base.Commit, s.baseDirectory(), base.Status)
		if err != nil {
			return err
		}
		options.Overlays = map[string]filetree.Lower{s.baseDirectory(): {Directory: s.config.Root, Masked: masked}}
	}
	s.trees = filetree.NewSet(options.Overlays, 0)
	return nil
}

// Dir identifies the side's tree to a worker. For the base side it holds only
// some of the files, so read them through [Side.Files].
func (s *Side) Dir() string { return s.dir }

// Files returns the side's files.
func (s *Side) Files() filetree.FS { return s.files }

// fileLocation identifies a file's content and its name in the repository.
type fileLocation struct{ treeDirectory, name string }

// locate returns the same location on both sides of a diff for a file that they share.
func (s *Side) locate(name string) fileLocation {
	if s.masked != nil && !filetree.IsAtOrBelow(s.masked, name) {
		if resolved, _ := s.files.Resolve(name); resolved == name {
			return fileLocation{s.session.config.Root, name}
		}
	}
	return fileLocation{s.dir, name}
}

// fileCache holds what has been parsed from each file. It is safe for concurrent use.
type fileCache[T any] struct{ values sync.Map }

func (c *fileCache[T]) has(file fileLocation) bool {
	_, ok := c.values.Load(file)
	return ok
}

func (c *fileCache[T]) get(file fileLocation) T {
	stored, _ := c.values.Load(file)
	value, _ := stored.(T)
	return value
}

func (c *fileCache[T]) set(file fileLocation, value T) { c.values.Store(file, value) }
