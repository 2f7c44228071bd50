package sidecar

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/tempdir"
)

func TestTreesUnpackOnceForABurst(t *testing.T) {
	cache, key := newTrees(), treeKey{directory: t.TempDir(), checksum: "a"}
	var unpacked, failed atomic.Int32
	var requests sync.WaitGroup
	for range 20 {
		requests.Go(func() {
			found, _, err := cache.open(key, true, func(root string) (int64, error) {
				// The first is cancelled half way, which must not reach the others.
				if unpacked.Add(1) == 1 {
					return 0, errors.Join(errors.New("cancelled"), os.Mkdir(filepath.Join(root, "half"), 0o700))
				}
				return 1, os.Mkdir(filepath.Join(root, "whole"), 0o700)
			})
			if err != nil {
				failed.Add(1)
				return
			}
			defer cache.release(found)
			if entries, _ := os.ReadDir(found.root); len(entries) != 2 || entries[1].Name() != "whole" {
				t.Errorf("the tree has %v", entries)
			}
		})
	}
	requests.Wait()
	cache.close()
	if unpacked.Load() != 2 || failed.Load() != 1 {
		t.Errorf("%d unpacked, and %d failed", unpacked.Load(), failed.Load())
	}
}

func TestTreesStayWithinTheirBounds(t *testing.T) {
	for name, c := range map[string]struct {
		shared bool
		size   int64
		later  time.Duration
		want   int // besides the one that is in use
	}{
		"a project's share": {true, 1, 0, treesPerProject},
		"the cache's size":  {true, treeCacheSize / 2, 0, 2},
		"too large to keep": {true, treeCacheSize + 1, 0, 0},
		"old":               {true, 1, treeLifetime + time.Second, 0},
		"not shared":        {false, 1, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			cache, directory := newTrees(), t.TempDir()
			var inUse *tree
			for i := range 10 {
				found, _, err := cache.open(treeKey{directory: directory, checksum: fmt.Sprint(i)}, c.shared, func(string) (int64, error) { return c.size, nil })
				if err != nil {
					t.Fatal(err)
				}
				if i == 0 {
					inUse = found
				} else {
					cache.release(found)
				}
			}
			cache.prune(time.Now().Add(c.later))
			cache.close()
			left, _ := os.ReadDir(directory)
			if _, err := os.Stat(inUse.root); err != nil || len(left) != c.want+1 {
				t.Errorf("left: %v, and the one in use: %v", left, err)
			}
		})
	}
}

func openEmptyTree(t *testing.T, cache *trees, key treeKey) (opened *tree, wasCached bool) {
	t.Helper()
	opened, wasCached, err := cache.open(key, true, func(string) (int64, error) { return 1, nil })
	if err != nil {
		t.Fatal(err)
	}
	return opened, wasCached
}

func TestTrees_OpenAfterDeletion(t *testing.T) {
	cache, key := newTrees(), treeKey{directory: t.TempDir(), checksum: "a"}
	defer cache.close()
	deleted, _ := openEmptyTree(t, cache, key)
	if err := os.RemoveAll(deleted.root); err != nil {
		t.Fatal(err)
	}
	replacement, wasCached := openEmptyTree(t, cache, key)
	if wasCached || !replacement.exists() || deleted.exists() {
		t.Errorf("cached: %t, the replacement exists: %t, the deleted tree exists: %t", wasCached, replacement.exists(), deleted.exists())
	}
	if reopened, wasCached := openEmptyTree(t, cache, key); reopened != replacement || !wasCached {
		t.Error("the replacement is not cached")
	}
}

func TestTrees_RetryOnFullDisk(t *testing.T) {
	for name, testCase := range map[string]struct {
		cause            error
		expectedAttempts int
	}{
		"no space":          {syscall.ENOSPC, 2},
		"quota exceeded":    {syscall.EDQUOT, 2},
		"permission denied": {syscall.EACCES, 1},
	} {
		t.Run(name, func(t *testing.T) {
			cache, directory := newTrees(), t.TempDir()
			defer cache.close()
			inUse, _ := openEmptyTree(t, cache, treeKey{directory: directory, checksum: "in use"})
			idle, _ := openEmptyTree(t, cache, treeKey{directory: directory, checksum: "idle"})
			cache.release(idle)
			attempts := 0
			err := cache.retryOnFullDisk(func() error {
				if attempts++; idle.exists() != (attempts == 1) {
					t.Errorf("in attempt %d, the idle tree exists: %t", attempts, idle.exists())
				}
				return tempdir.Fault(testCase.cause)
			})
			if err == nil || attempts != testCase.expectedAttempts || !inUse.exists() {
				t.Errorf("got %v after %d attempts; the tree in use exists: %t", err, attempts, inUse.exists())
			}
		})
	}
}
