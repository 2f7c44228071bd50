package fetch

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"net/url"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// How long a download may be used again.
const (
	// indexTTL is for what publishing changes: an index, and which archive a version or tag names.
	indexTTL = 3 * time.Minute
	// offlineTTL is for an exact version whose repository is unavailable.
	offlineTTL = 30 * 24 * time.Hour
	// forever is for what a digest names.
	forever = time.Duration(math.MaxInt64)
)

// kind is what a download holds, and the extension of its file.
type kind string

const (
	chartKind kind = "chart"
	// indexKind is an index.yaml, or a registry's list of tags.
	indexKind kind = "index"
)

// downloadRequest names a download.
type downloadRequest struct {
	kind   kind
	source *url.URL // as the repository's author named it
	login  *credential
	// name and version are empty where the URL says it all.
	name, version string
	pin           string // the SHA-256 that the body must have
	lifetime      time.Duration
	// isUsableOffline extends lifetime to offlineTTL while the server is unavailable.
	isUsableOffline bool
}

func (s *Session) computeCacheKey(w downloadRequest) string {
	parts := []string{w.source.String(), w.name, w.version, strings.ToLower(w.pin)}
	if s.client.cache.dir != "" {
		parts = append(parts, w.login.fingerprint())
	}
	return sha256Of(fmt.Appendf(nil, "%q", parts)) + "." + string(w.kind)
}

// download is a chart's archive or an index, with what is known of its origin.
type download struct {
	Body []byte `json:"-"`
	// URL is for messages.
	URL string
	// Version and ListedDigest are what an index said of a chart.
	Version, ListedDigest string
	// Started is when the server was last asked what the download should hold.
	Started time.Time
	Grounds grounds

	// isRevalidated and isOutdated are the results of revalidate.
	isRevalidated, isOutdated bool
}

// revalidate returns a renewed copy of the expired cache entry d if its body has
// the SHA-256 that the server now lists, and otherwise nil. d may be nil.
func (d *download) revalidate(listedDigest string) *download {
	if d == nil || !isSHA256(listedDigest) {
		return nil
	}
	if d.isOutdated = !strings.EqualFold(listedDigest, sha256Of(d.Body)); d.isOutdated {
		return nil
	}
	return &download{Body: d.Body, URL: d.URL, Grounds: d.Grounds, isRevalidated: true}
}

func (d *download) matchesIndex() bool {
	return !isSHA256(d.ListedDigest) || strings.EqualFold(d.ListedDigest, sha256Of(d.Body))
}

// fetchFunc downloads what the cache lacks. expired is the cache's expired entry, or nil.
type fetchFunc func(expired *download) (*download, error)

// cached checks the grant, and returns a download from this render's memory or
// the cache. If neither has it, fetch runs, in one process at a time.
func (s *Session) cached(ctx context.Context, w downloadRequest, fetch fetchFunc) (*download, error) {
	outer := s.grounds
	s.grounds = grounds{}
	defer func() { s.grounds = outer.with(s.grounds) }()
	if _, err := s.checkSource(w.source, false); err != nil {
		return nil, err
	}
	if w.pin != "" {
		w.lifetime = forever
	}
	remembered := s.downloads[w.kind]
	found := remembered[s.computeCacheKey(w)]
	if !s.isFresh(found, w.lifetime) {
		var err error
		if found, err = s.loadOrFetch(ctx, w, fetch); err != nil {
			return nil, err
		}
		remembered[s.computeCacheKey(w)] = found
	}
	s.grounds = found.Grounds
	return found, nil
}

func (s *Session) loadOrFetch(ctx context.Context, w downloadRequest, fetch fetchFunc) (*download, error) {
	cache := s.client.cache
	entry := s.load(w)
	if !s.isFresh(entry, w.lifetime) && cache.IsWritable() {
		// If the lock's holder hangs, this render must have time left to download on its own.
		limits := s.access.Policy.Limits
		waiting, cancel := context.WithTimeout(ctx, time.Duration(min(limits.FetchTime, limits.Time/3)))
		defer cancel()
		defer cache.lock(waiting, s.computeCacheKey(w))()
		entry = s.load(w)
	}
	if s.isFresh(entry, w.lifetime) {
		return entry, s.recordHit(w, entry)
	}
	started := time.Now()
	fetched, err := fetch(entry)
	if entry != nil && (entry.isOutdated || errors.Is(err, fs.ErrNotExist)) {
		cache.remove(s.computeCacheKey(w))
	} else if errors.Is(err, errUnavailable) && w.isUsableOffline && s.isFresh(entry, offlineTTL) {
		s.Warn(entry.URL + " is taken from the cache without revalidation: " + fault.From(err).Fault)
		return entry, s.recordHit(w, entry)
	}
	if err == nil && fetched.isRevalidated {
		err = s.recordHit(w, fetched)
	} else {
		s.cacheUse.Misses++
	}
	if err != nil {
		return nil, err
	}
	fetched.Started, fetched.Grounds = cmp.Or(fetched.Started, started), s.grounds.with(fetched.Grounds)
	if cache.IsWritable() && w.accepts(fetched) && (w.kind != chartKind || s.isArchive(fetched.Body)) {
		// The render has what it needs, so a full disk costs only a later download.
		_ = cache.write(s.computeCacheKey(w), fetched)
	}
	return fetched, nil
}

// recordHit counts a body from the cache against limits.input, like a download.
func (s *Session) recordHit(w downloadRequest, entry *download) error {
	s.cacheUse.Hits++
	return s.budgetFor(w.kind).SpendDownload(int64(len(entry.Body)), entry.URL)
}

// load returns the cache's entry, even an expired one, if this render could have fetched it, or nil.
func (s *Session) load(w downloadRequest) *download {
	found := s.client.cache.read(s.computeCacheKey(w), s.budgetFor(w.kind).Unspent())
	if found == nil || !w.accepts(found) || !s.client.has(found.Grounds) {
		return nil
	}
	return found
}

// budgetFor holds each index to limits.input on its own. Public ones run to
// tens of megabytes, of which a render uses a few lines.
func (s *Session) budgetFor(of kind) *policy.Budget {
	if of == indexKind {
		return &policy.Budget{Limit: s.access.Policy.Limits.Input}
	}
	return s.budget
}

// accepts reports whether d matches its pin or, without one, its index.
func (w downloadRequest) accepts(d *download) bool {
	if w.pin != "" {
		return strings.EqualFold(w.pin, sha256Of(d.Body))
	}
	return d.matchesIndex()
}

// isFresh measures from the render's start, so a lifetime of zero takes only what has been fetched since. d may be nil.
func (s *Session) isFresh(d *download, lifetime time.Duration) bool {
	const clockSkew = time.Minute
	return d != nil && (lifetime == forever || s.opened.Sub(d.Started) <= lifetime && time.Until(d.Started) < clockSkew)
}

// isArchive keeps a sign-in page, or half a file, from being taken for the chart for weeks.
func (s *Session) isArchive(body []byte) bool {
	unzipped, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return false
	}
	unzipped.Multistream(false) // some archives are padded
	_, err = io.Copy(io.Discard, io.LimitReader(unzipped, int64(s.access.Policy.Limits.Input)))
	return err == nil
}

// isExact reports whether a version has all three numbers, and so is no range.
func isExact(version string) bool {
	numbers, _, _ := strings.Cut(strings.ReplaceAll(version, "+", "-"), "-")
	_, err := semver.NewVersion(version)
	return err == nil && strings.Count(numbers, ".") == 2
}

// searchIndex calls search on an index. If that fails on one from before this
// render, it tries a new one, so that a chart is found as soon as it is published.
func (s *Session) searchIndex(ctx context.Context, w downloadRequest, fetch fetchFunc, search func(*download) error) error {
	w.kind = indexKind
	s.forgetIndexes(s.computeCacheKey(w))
	index, err := s.cached(ctx, w, fetch)
	if err != nil {
		return err
	}
	if err := search(index); err == nil || !index.Started.Before(s.opened) {
		return err
	}
	w.lifetime = 0
	if index, err = s.cached(ctx, w, fetch); err != nil {
		return err
	}
	return search(index)
}

// forgetIndexes frees the memory of all but one, once they pass limits.input together.
func (s *Session) forgetIndexes(keep string) {
	var size policy.Size
	for _, index := range s.downloads[indexKind] {
		size += policy.Size(len(index.Body))
	}
	if size > s.access.Policy.Limits.Input {
		maps.DeleteFunc(s.downloads[indexKind], func(key string, _ *download) bool { return key != keep })
	}
}
