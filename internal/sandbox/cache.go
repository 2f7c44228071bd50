package sandbox

import (
	"os"
	"path/filepath"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/fetch"
)

// openCache keeps an upload, and a process that runs others' code, from writing.
func (h *Host) openCache() fetch.Cache {
	grant := h.access.Grant
	if h.CacheDir == "" || len(grant.URLs) == 0 && grant.PublicHosts == "" {
		return fetch.Cache{}
	}
	runsFilters := len(grant.Filters) > 0 && !h.SkipFilters
	return fetch.OpenCache(h.CacheDir, h.Untrusted || grant.Exec || runsFilters)
}

// KeepCacheOutOf refuses a cache folder that lies in one of the repositories,
// where a template could read it and a commit could fill it. The default
// folder is dropped instead, since a home folder can be a repository.
func (o *Options) KeepCacheOutOf(roots ...string) error {
	for _, root := range roots {
		if o.CacheDir == "" || !isWithin(o.CacheDir, root) {
			continue
		}
		if !o.CacheIsDefault {
			return &fault.Error{Fault: "the cache folder " + o.CacheDir + " is inside the repository " + root,
				Fix: "pass a --cache-dir outside it: a commit could put charts there, and a template could read them", Kind: fault.ErrRefused}
		}
		o.CacheDir = ""
	}
	return nil
}

// isWithin compares folders and not names, which symlinks and case can disguise. Path need not exist.
func isWithin(path, root string) bool {
	rootInfo, err := os.Stat(root)
	if err != nil {
		return false
	}
	for {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, rootInfo) {
			return true
		}
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if path == filepath.Dir(path) {
			return false
		}
		path = filepath.Dir(path)
	}
}
