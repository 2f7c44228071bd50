package fetch

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

func TestCacheDropsLeftoversAndWhatWasUsedLongestAgo(t *testing.T) {
	cache := OpenCache(t.TempDir(), false)
	const size = 100 << 10
	key := func(name string) string { return sha256Of([]byte(name)) + filepath.Ext(name) }
	names := []string{"used.chart", "unused.chart", "newer.chart", "old.index", "killed.part", "new.chart"}
	add := func(name string) {
		if err := cache.write(key(name), &download{Body: make([]byte, size)}); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range names[:5] {
		add(name)
	}
	foreign := filepath.Join(cache.dir, "notes.txt")
	if err := os.WriteFile(foreign, make([]byte, 10*size), 0o600); err != nil {
		t.Fatal(err)
	}
	for i, name := range names[:5] {
		if err := os.Chtimes(filepath.Join(cache.dir, key(name)), time.Time{}, time.Now().Add(time.Duration(i-10)*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	cache.read(key("used.chart"), 2*size)
	cache.limit = 3.5 * size
	add("new.chart")

	kept := slices.DeleteFunc(names, func(name string) bool { return !exists(filepath.Join(cache.dir, key(name))) })
	if want := []string{"used.chart", "newer.chart", "new.chart"}; !slices.Equal(kept, want) {
		t.Errorf("kept %q, want %q", kept, want)
	}
	if !exists(foreign) {
		t.Error("a file that is not the cache's was removed")
	}
}

func TestWritersAtOnceKeepTheLimitAndTearNoEntry(t *testing.T) {
	const size, charts = 64 << 10, 8
	cache := OpenCache(t.TempDir(), false)
	cache.limit = 3.5 * size
	var group sync.WaitGroup
	for writer := range 4 {
		group.Go(func() {
			for turn := range 3 * charts {
				chart := byte((writer + turn) % charts)
				key, body := sha256Of([]byte{chart})+".chart", bytes.Repeat([]byte{chart}, size)
				_ = cache.write(key, &download{Body: body}) // another may prune it half-written
				if found := cache.read(key, 2*size); found != nil && !bytes.Equal(found.Body, body) {
					t.Errorf("chart %d has another body", chart)
				}
			}
		})
	}
	group.Wait()
	if files, _ := filepath.Glob(filepath.Join(cache.dir, "*.*")); len(files) < 1 || len(files) > 3 {
		t.Errorf("three entries fit, and the cache holds %q", files)
	}
}
