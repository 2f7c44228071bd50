package fetch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Cache is a folder of charts and indexes that processes share. The zero value keeps nothing.
//
// An entry is one file: the SHA-256 of the rest, a line of JSON, and the body.
// It appears by a rename, so readers need no lock, and a damaged one is a miss.
type Cache struct {
	dir      string
	readOnly bool
	limit    int64
}

const (
	// chartsFolder has the format's version. Pruning stays inside it, whatever else the cache folder holds.
	chartsFolder = "charts-v1"
	locksFolder  = "locks"
	cacheLimit   = 512 << 20
	// leastSize is what a file takes on disk, and so bounds their number.
	leastSize = 4 << 10
	// leftoverAge is when an index, or the half-written file of a killed process, is removed.
	leftoverAge = time.Hour
)

// OpenCache returns the chart cache in the cache folder dir. It makes a
// writable one if it can. One that cannot be made or written only has no hits.
func OpenCache(dir string, readOnly bool) Cache {
	cache := Cache{dir: filepath.Join(dir, chartsFolder), readOnly: readOnly, limit: cacheLimit}
	if !readOnly && os.MkdirAll(filepath.Join(cache.dir, locksFolder), 0o700) != nil {
		cache.readOnly = true
	}
	return cache
}

// Dir returns the folder that holds all of the cache's files, or "".
func (c Cache) Dir() string { return c.dir }

// IsWritable reports whether downloads are added.
func (c Cache) IsWritable() bool { return c.dir != "" && !c.readOnly }

// read returns nil for an entry that is missing, damaged or larger than maxSize.
func (c Cache) read(key string, maxSize int64) *download {
	if c.dir == "" {
		return nil
	}
	file := filepath.Join(c.dir, key)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil
	}
	data, err := os.ReadFile(file)
	digest, rest, _ := bytes.Cut(data, []byte("\n"))
	header, body, _ := bytes.Cut(rest, []byte("\n"))
	found := &download{Body: body}
	if err != nil || string(digest) != sha256Of(rest) || json.Unmarshal(header, found) != nil {
		return nil
	}
	if c.IsWritable() {
		_ = os.Chtimes(file, time.Time{}, time.Now()) // prune takes this for the last use
	}
	return found
}

func (c Cache) write(key string, entry *download) error {
	header, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	rest := slices.Concat(header, []byte("\n"), entry.Body)
	defer c.prune()
	part, err := os.CreateTemp(c.dir, key+".*.part")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(part.Name()) }()
	_, digestErr := part.WriteString(sha256Of(rest) + "\n")
	_, restErr := part.Write(rest)
	if err := errors.Join(digestErr, restErr, part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), filepath.Join(c.dir, key))
}

func (c Cache) remove(key string) {
	if c.IsWritable() {
		_ = os.Remove(filepath.Join(c.dir, key)) // another process may have removed it
	}
}

// lock waits for its turn to download an entry, or for ctx to end. The kernel
// frees the lock of a process that is killed.
//
// Lock files cannot be removed safely, so entries share a fixed number of them.
// Each kind has its own, since a chart's lock is held while its index is fetched.
func (c Cache) lock(ctx context.Context, key string) (unlock func()) {
	const pause = 10 * time.Millisecond
	file := flock.New(filepath.Join(c.dir, locksFolder, key[:2]+filepath.Ext(key)))
	_, _ = file.TryLockContext(ctx, pause) // without it, the worst is a second download
	return func() { _ = file.Unlock() }
}

// prune removes leftovers, and then what was used longest ago, until the rest fits the limit.
func (c Cache) prune() {
	entries, _ := os.ReadDir(c.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		digest, _, _ := strings.Cut(entry.Name(), ".")
		if !isSHA256(digest) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		isLeftover := filepath.Ext(file.Name()) != "."+string(chartKind) && time.Since(file.ModTime()) > leftoverAge
		if !isLeftover {
			total += max(file.Size(), leastSize)
		}
		if isLeftover || total > c.limit {
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
}
