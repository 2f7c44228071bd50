package fetch_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// mutableRepository serves db 1.0.0 from a chart repository and from a registry, with content that a test replaces.
type mutableRepository struct {
	url, cacheDirectory string
	refs                map[string]render.ChartRef

	mutex sync.Mutex
	// build is the version inside the archive that the index and the tag name.
	build string
	// staleArchiveCount is how many more requests get an earlier archive.
	staleArchiveCount             int
	metadataStatus, archiveStatus int
	archiveRequestCount           int
}

func startMutableRepository(t *testing.T) *mutableRepository {
	m := &mutableRepository{build: "1.0.0+first", cacheDirectory: t.TempDir()}
	m.url = serve(t, m.ServeHTTP).URL
	registry := strings.Replace(m.url, "http", "oci", 1) + "/team"
	m.refs = map[string]render.ChartRef{
		"index":           {Repo: m.url, Chart: "db", Version: "1.0.0"},
		"registry":        {Repo: registry, Chart: "db", Version: "1.0.0"},
		"listed registry": {Repo: m.url + "/listing", Chart: "db", Version: "1.0.0"},
	}
	return m
}

func (m *mutableRepository) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	status := m.metadataStatus
	if r.URL.Path == "/db.tgz" || strings.Contains(r.URL.Path, "/blobs/") {
		status = m.archiveStatus
		m.archiveRequestCount++
	}
	switch {
	case status != 0:
		w.WriteHeader(status)
	case r.URL.Path == "/index.yaml":
		fmt.Fprint(w, indexOf("db.tgz", digestOf(chartOf(m.build))))
	case r.URL.Path == "/listing/index.yaml":
		fmt.Fprint(w, indexOf("oci://"+r.Host+"/team/db", ""))
	case r.URL.Path == "/db.tgz" && m.staleArchiveCount > 0:
		m.staleArchiveCount--
		fmt.Fprint(w, chartOf("1.0.0+stale"))
	case r.URL.Path == "/db.tgz":
		fmt.Fprint(w, chartOf(m.build))
	default:
		store := newStore()
		store.tags["1.0.0"] = store.addChart(m.build)
		store.ServeHTTP(w, r)
	}
}

func (m *mutableRepository) update(change func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	change()
}

// openAfter starts a render to which the cache's entries are older by delay.
func (m *mutableRepository) openAfter(t *testing.T, delay time.Duration) *sandbox.Sources {
	sources := withCache(t, m.cacheDirectory, "grants: [{urls: [%s, %q]}]", m.url, strings.Replace(m.url, "http", "oci", 1))
	sources.Postpone(delay)
	return sources
}

func TestSession_Chart_Revalidation(t *testing.T) {
	const afterIndexTTL = 4 * time.Minute
	first, second := chartOf("1.0.0+first"), chartOf("1.0.0+second")
	for name, test := range map[string]func(*testing.T, *mutableRepository, render.ChartRef){
		"unchanged": func(t *testing.T, m *mutableRepository, ref render.ChartRef) {
			wantChart(t, m.openAfter(t, afterIndexTTL), ref, first)
			m.update(func() {
				if m.archiveRequestCount != 1 {
					t.Errorf("the archive was requested %d times, expected 1", m.archiveRequestCount)
				}
			})
		},
		"republished": func(t *testing.T, m *mutableRepository, ref render.ChartRef) {
			m.update(func() { m.build = "1.0.0+second" })
			wantChart(t, m.openAfter(t, afterIndexTTL), ref, second)
			wantChart(t, m.openAfter(t, 0), ref, second)
		},
		"unavailable": func(t *testing.T, m *mutableRepository, ref render.ChartRef) {
			m.update(func() { m.metadataStatus = http.StatusServiceUnavailable })
			sources := m.openAfter(t, afterIndexTTL)
			wantChart(t, sources, ref, first)
			if warnings := sources.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "503") {
				t.Errorf("got the warnings %q", warnings)
			}
			wantNoChart(t, m.openAfter(t, 31*24*time.Hour), ref, nil, "503")
		},
		"republished, and the archive is unavailable": func(t *testing.T, m *mutableRepository, ref render.ChartRef) {
			m.update(func() { m.build, m.archiveStatus = "1.0.0+second", http.StatusServiceUnavailable })
			wantNoChart(t, m.openAfter(t, afterIndexTTL), ref, nil, "503")
			m.update(func() { m.metadataStatus = http.StatusServiceUnavailable })
			wantNoChart(t, m.openAfter(t, afterIndexTTL), ref, nil, "503")
		},
		"deleted": func(t *testing.T, m *mutableRepository, ref render.ChartRef) {
			m.update(func() { m.metadataStatus = http.StatusNotFound })
			wantNoChart(t, m.openAfter(t, afterIndexTTL), ref, fs.ErrNotExist, "404")
			m.update(func() { m.metadataStatus = http.StatusServiceUnavailable })
			wantNoChart(t, m.openAfter(t, afterIndexTTL), ref, nil, "503")
		},
		"access revoked": func(t *testing.T, m *mutableRepository, ref render.ChartRef) {
			m.update(func() { m.metadataStatus = http.StatusForbidden })
			wantNoChart(t, m.openAfter(t, afterIndexTTL), ref, nil, "403")
		},
	} {
		for _, source := range []string{"index", "registry", "listed registry"} {
			t.Run(name+"/"+source, func(t *testing.T) {
				m := startMutableRepository(t)
				wantChart(t, m.openAfter(t, 0), m.refs[source], first)
				test(t, m, m.refs[source])
			})
		}
	}
}

func TestSession_Chart_DigestMismatch(t *testing.T) {
	current, stale := chartOf("1.0.0+first"), chartOf("1.0.0+stale")
	t.Run("one stale response is retried", func(t *testing.T) {
		m := startMutableRepository(t)
		m.update(func() { m.staleArchiveCount = 1 })
		wantChart(t, m.openAfter(t, 0), m.refs["index"], current)
	})
	t.Run("a cached index is refreshed", func(t *testing.T) {
		m := startMutableRepository(t)
		wantNoChart(t, m.openAfter(t, 0), render.ChartRef{Repo: m.url, Chart: "absent"}, fs.ErrNotExist, "absent")
		m.update(func() { m.build = "1.0.0+second" })
		wantChart(t, m.openAfter(t, 0), m.refs["index"], chartOf("1.0.0+second"))
	})
	t.Run("a lasting mismatch", func(t *testing.T) {
		m := startMutableRepository(t)
		m.update(func() { m.staleArchiveCount = 100 })
		ref := m.refs["index"]
		wantNoChart(t, m.openAfter(t, 0), ref, render.ErrRefused, strings.TrimPrefix(digestOf(stale), "sha256:"))

		native := m.openAfter(t, 0)
		native.AllowDigestMismatch = true
		wantChart(t, native, ref, helmPull(t, "db", "--repo", m.url))
		if warnings := native.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "digest") {
			t.Errorf("got the warnings %q", warnings)
		}
		if entries, _ := filepath.Glob(m.cacheDirectory + "/*/*.chart"); len(entries) > 0 {
			t.Errorf("the cache kept %q", entries)
		}

		ref.SHA256 = digestOf(stale)
		wantChart(t, m.openAfter(t, 0), ref, stale)
		ref.SHA256 = digestOf(current)
		wantNoChart(t, m.openAfter(t, 0), ref, render.ErrRefused, "pin")
	})
}
