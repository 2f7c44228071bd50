package filetree

import (
	"sync"
	"sync/atomic"
)

// Lower describes the lower layer of an overlay. It can be serialised as JSON.
type Lower struct {
	Directory string
	// Masked are the paths of Directory that, with everything below them, are not in the tree.
	Masked map[string]bool
}

// Set keeps trees open, so that all their users share one cache. It is safe for concurrent use.
type Set struct {
	overlays       map[string]Lower
	freeCacheBytes atomic.Int64

	mutex       sync.Mutex
	directories map[string]*directory
}

// NewSet returns a set in which each key of overlays is the upper directory of
// an overlay. Its trees together keep up to maxCacheBytes of file contents.
func NewSet(overlays map[string]Lower, maxCacheBytes int64) *Set {
	set := &Set{overlays: overlays, directories: map[string]*directory{}}
	set.freeCacheBytes.Store(maxCacheBytes)
	return set
}

// Open returns the tree at the absolute path root.
func (s *Set) Open(root string) Reader {
	if lower, ok := s.overlays[root]; ok {
		return overlay{upper: s.openDirectory(root), lower: s.openDirectory(lower.Directory), masked: lower.Masked}
	}
	return s.openDirectory(root)
}

func (s *Set) openDirectory(root string) *directory {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.directories[root] == nil {
		s.directories[root] = newDirectory(root, &s.freeCacheBytes)
	}
	return s.directories[root]
}

// Close releases the file descriptors of all trees.
func (s *Set) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, opened := range s.directories {
		opened.close()
	}
}
