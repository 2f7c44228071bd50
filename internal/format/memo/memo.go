// Package memo caches what a process has parsed, by the digest of the input.
//
// A worker meets the same charts, bases and manifests in many Applications, and
// on both sides of a diff. Every render still reads its files through Sources,
// so the cache changes neither the recorded inputs nor what a render may read.
package memo

import (
	"crypto/sha256"
	"runtime/debug"
	"sync"
)

const (
	// EntryOverheadBytes approximates the memory of an entry, or of a small struct in one.
	EntryOverheadBytes = 256
	maxCacheBytes      = 32 << 20
	// The cache counts against the memory limit of later renders, so it gets at most 1/16 of that.
	memoryLimitDivisor = 16
)

type key struct {
	parser any
	digest [sha256.Size]byte
}

var cache struct {
	sync.Mutex
	entries    map[key]any
	totalBytes int64
}

// Parse returns the cached result for parser and input, or else calls parse,
// which also returns the result's approximate size in memory. Parser identifies
// parse and all its options. Errors are not cached. The caller must not modify the result.
func Parse[Parser comparable, Result any](parser Parser, input []byte, parse func() (result Result, sizeBytes int64, err error)) (Result, error) {
	entryKey := key{parser, sha256.Sum256(input)}
	cache.Lock()
	cached, ok := cache.entries[entryKey]
	cache.Unlock()
	if ok {
		return cached.(Result), nil
	}
	result, sizeBytes, err := parse()
	if err == nil {
		store(entryKey, result, sizeBytes+EntryOverheadBytes)
	}
	return result, err
}

// store empties a full cache, which is cheaper than tracking the use of each entry.
func store(entryKey key, result any, sizeBytes int64) {
	maxBytes := min(debug.SetMemoryLimit(-1)/memoryLimitDivisor, maxCacheBytes)
	if sizeBytes > maxBytes {
		return
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.entries == nil || cache.totalBytes+sizeBytes > maxBytes {
		cache.entries, cache.totalBytes = map[key]any{}, 0
	}
	cache.entries[entryKey] = result
	cache.totalBytes += sizeBytes
}
