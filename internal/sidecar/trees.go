package sidecar

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
)

// The same bytes come again only in a burst of renders on one commit, so the cache is small and brief.
const (
	treesPerProject = 4
	treeCacheSize   = 1 << 30
	treeLifetime    = time.Minute
)

// markerFile is written to a tree's root before the repository's files. If it
// is missing, another program has deleted the tree. Renders cannot see it.
const markerFile = tempdir.Prefix + "marker"

// trees holds unpacked repositories. It is safe for concurrent use.
type trees struct {
	mu    sync.Mutex
	kept  []*tree // the one that was used longest ago first
	count int

	// Removing a large tree takes too long for a request to wait for it. Once
	// the channel is full requests do wait, so that the disk cannot fill up.
	removals chan string
	remover  sync.WaitGroup
	// pendingRemovals counts the trees that are discarded but still on disk. It is guarded by mu.
	pendingRemovals int
	removalDone     *sync.Cond
}

// treeKey tells the trees that requests may share.
type treeKey struct {
	// directory is where the tree lies, and so whose it is.
	directory string
	checksum  string
	// limits are those that it has passed.
	limits policy.Limits
}

type tree struct {
	key  treeKey
	root string

	unpacking sync.Mutex
	unpacked  atomic.Bool

	// trees.mu guards the rest.
	users    int
	size     int64
	lastUsed time.Time
}

func (t *tree) exists() bool {
	_, err := os.Lstat(filepath.Join(t.root, markerFile))
	return err == nil
}

func newTrees() *trees {
	t := &trees{removals: make(chan string, 4)}
	t.removalDone = sync.NewCond(&t.mu)
	t.remover.Go(func() {
		for root := range t.removals {
			_ = os.RemoveAll(root) // what stays goes with the work directory
			t.mu.Lock()
			t.pendingRemovals--
			t.mu.Unlock()
			t.removalDone.Broadcast()
		}
	})
	return t
}

// open returns a tree, and has unpack fill it unless that has been done. Only
// a shared tree is ever given to a second request. Release it after use.
func (t *trees) open(key treeKey, shared bool, unpack func(root string) (size int64, err error)) (_ *tree, wasKept bool, err error) {
	found := t.find(key, shared)
	found.unpacking.Lock()
	defer found.unpacking.Unlock()
	if found.unpacked.Load() {
		return found, true, nil
	}
	var size int64
	if err = tempdir.WriteFile(filepath.Join(found.root, markerFile), nil, 0o600); err == nil {
		size, err = unpack(found.root)
	}
	if err != nil {
		_ = os.RemoveAll(found.root) // now, since the next request in line starts over
		t.release(found)
		return nil, false, err
	}
	found.unpacked.Store(true)
	t.mu.Lock()
	defer t.mu.Unlock()
	found.size = size
	return found, false, nil
}

func (t *trees) find(key treeKey, shared bool) *tree {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.count++
	found := &tree{key: key, root: filepath.Join(key.directory, strconv.Itoa(t.count))}
	if shared {
		// A deleted tree is not unpacked again at the same root, which would hide the deletion from its current users.
		isUsable := func(kept *tree) bool { return kept.key == key && (!kept.unpacked.Load() || kept.exists()) }
		if i := slices.IndexFunc(t.kept, isUsable); i >= 0 {
			found = t.kept[i]
			t.kept = slices.Delete(t.kept, i, i+1)
		}
		t.kept = append(t.kept, found)
	}
	found.users++
	return found
}

func (t *trees) release(used *tree) {
	t.mu.Lock()
	used.users--
	used.lastUsed = time.Now()
	isKept := slices.Contains(t.kept, used)
	if !isKept {
		t.pendingRemovals++
	}
	t.mu.Unlock()
	if !isKept {
		t.removals <- used.root
	}
	t.prune(time.Now())
}

// prune removes the unused trees that are too old, or past the cache's bounds.
func (t *trees) prune(now time.Time) {
	var dropped []*tree
	var total int64
	countByDirectory := map[string]int{}
	t.mu.Lock()
	for _, kept := range slices.Backward(t.kept) {
		fits := countByDirectory[kept.key.directory] < treesPerProject && total+kept.size <= treeCacheSize
		if kept.users == 0 && (!fits || now.Sub(kept.lastUsed) > treeLifetime) {
			dropped = append(dropped, kept)
			continue
		}
		countByDirectory[kept.key.directory]++
		total += kept.size
	}
	t.kept = slices.DeleteFunc(t.kept, func(kept *tree) bool { return slices.Contains(dropped, kept) })
	t.pendingRemovals += len(dropped)
	t.mu.Unlock()
	for _, tree := range dropped {
		t.removals <- tree.root
	}
}

// retryOnFullDisk runs operation. If it fails with [tempdir.ErrDiskFull], every
// idle tree is removed from the disk, and operation runs once more.
func (t *trees) retryOnFullDisk(operation func() error) error {
	if err := operation(); !errors.Is(err, tempdir.ErrDiskFull) {
		return err
	}
	t.prune(time.Now().Add(2 * treeLifetime))
	t.mu.Lock()
	for t.pendingRemovals > 0 {
		t.removalDone.Wait()
	}
	t.mu.Unlock()
	return operation()
}

func (t *trees) size() (total int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, kept := range t.kept {
		total += kept.size
	}
	return total
}

// close waits for the removals. No tree may be in use.
func (t *trees) close() {
	close(t.removals)
	t.remover.Wait()
}
