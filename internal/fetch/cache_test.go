package fetch_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// shop is a chart repository and the registry team/db, with a cache for its customers.
type shop struct {
	t                *testing.T
	url, db, granted string
	cache            string

	mu       sync.Mutex
	versions []string
	store    *ociStore
	requests []string
}

func startShop(t *testing.T, versions ...string) *shop {
	s := &shop{t: t, cache: t.TempDir()}
	s.publish(versions...)
	server := serve(t, s.answer)
	host := server.Listener.Addr().String()
	s.url, s.db = server.URL, "oci://"+host+"/team/db"
	s.granted = fmt.Sprintf("urls: [%s, 'oci://%s']", s.url, host)
	return s
}

func (s *shop) publish(versions ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.versions = append(s.versions, versions...)
	s.store = newStore(s.versions...)
}

func (s *shop) answer(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path[1:], "v2/team/db/"), "/")
	s.requests = append(s.requests, kind)
	switch kind {
	case "index.yaml":
		fmt.Fprint(w, "apiVersion: v1\nentries:\n  db:\n")
		for _, version := range s.versions {
			fmt.Fprintf(w, "  - {version: %q, urls: [archive/%[1]s], digest: %q}\n", version, digestOf(chartOf(version)))
		}
	case "archive":
		fmt.Fprint(w, chartOf(rest))
	default:
		s.store.ServeHTTP(w, r)
	}
}

// wantRequests checks those since the last check.
func (s *shop) wantRequests(want string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := strings.Join(s.requests, " "); got != want {
		s.t.Errorf("the server got %q, want %q", got, want)
	}
	s.requests = nil
}

func (s *shop) open() *sandbox.Sources { return withCache(s.t, s.cache, "grants: [{%s}]", s.granted) }

// withCache returns a new render in a process of its own.
func withCache(t *testing.T, dir, format string, args ...any) *sandbox.Sources {
	t.Helper()
	return rendertest.App{Options: sandbox.Options{Policy: parsePolicy(t, format, args...), InSidecar: true, CacheDir: dir}}.Open(t)
}

func entriesIn(t *testing.T, cache string) []string {
	t.Helper()
	files, _ := filepath.Glob(cache + "/*/*.*")
	if len(files) == 0 {
		t.Fatal("the cache is empty")
	}
	return files
}

func TestHowLongEachChartIsKept(t *testing.T) {
	const day = 24 * time.Hour
	pin := digestOf(chartOf("1.0.0"))
	s := startShop(t, "1.0.0", "v2.0.0", "latest")
	for name, c := range map[string]struct {
		ref     render.ChartRef
		version string
		// The requests of the first render, and of one after an hour and a year. After a minute there are none.
		first, hour, year string
	}{
		"exact":           {render.ChartRef{Repo: s.url, Chart: "db", Version: "1.0.0"}, "", "index.yaml archive", "index.yaml", "index.yaml"},
		"listed with a v": {render.ChartRef{Repo: s.url, Chart: "db", Version: "2.0.0"}, "v2.0.0", "index.yaml archive", "index.yaml", "index.yaml"},
		"pinned":          {render.ChartRef{Repo: s.url, Chart: "db", Version: "1.0.0", SHA256: pin}, "", "index.yaml archive", "", ""},
		"range":           {render.ChartRef{Repo: s.url, Chart: "db", Version: "1.0"}, "", "index.yaml archive", "index.yaml", "index.yaml"},
		"no number":       {render.ChartRef{Repo: s.url, Chart: "db", Version: "latest"}, "latest", "index.yaml archive", "index.yaml", "index.yaml"},
		"URL":             {render.ChartRef{Chart: s.url + "/archive/1.0.0"}, "", "archive", "archive", "archive"},
		"pinned URL":      {render.ChartRef{Chart: s.url + "/archive/1.0.0#" + strings.Replace(pin, ":", "=", 1)}, "", "archive", "", ""},
		"exact tag":       {render.ChartRef{Chart: s.db, Version: "1.0.0"}, "", "manifests blobs", "manifests", "manifests"},
		"range of tags":   {render.ChartRef{Chart: s.db, Version: "^1"}, "", "tags manifests blobs", "tags manifests", "tags manifests"},
		"moving tag":      {render.ChartRef{Chart: s.db + ":latest"}, "latest", "manifests blobs", "manifests", "manifests"},
		"digest":          {render.ChartRef{Chart: s.db + "@" + s.store.tags["1.0.0"].Digest}, "", "manifests blobs", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s.t, s.cache = t, t.TempDir()
			var notes []string
			for i, later := range []time.Duration{0, time.Minute, time.Hour, 365 * day} {
				sources := s.open()
				sources.Postpone(later)
				wantChart(t, sources, c.ref, chartOf(cmp.Or(c.version, "1.0.0")))
				s.mu.Lock()
				s.requests = slices.Compact(s.requests) // to a postponed render, even its own index is old
				s.mu.Unlock()
				s.wantRequests([]string{c.first, "", c.hour, c.year}[i])
				if i > 0 && !slices.Equal(notes, sources.ResolvedCharts()) {
					t.Errorf("first %q, and then %q", notes, sources.ResolvedCharts())
				}
				notes = sources.ResolvedCharts()
			}
		})
	}
}

func TestRendersAtOnceShareADownload(t *testing.T) {
	s := startShop(t, "1.0.0")
	for ref, want := range map[render.ChartRef]string{inRepo(s.url): "index.yaml archive", {Chart: s.db}: "tags manifests blobs"} {
		var group sync.WaitGroup
		start := make(chan struct{})
		for range 20 {
			sources := s.open()
			group.Go(func() {
				<-start
				wantChart(t, sources, ref, chartOf("1.0.0"))
			})
		}
		close(start)
		group.Wait()
		s.wantRequests(want)
	}
}

func TestANewVersionIsFoundAtOnce(t *testing.T) {
	s := startShop(t, "1.0.0", "1.1.0")
	version := func(version string) render.ChartRef {
		return render.ChartRef{Repo: s.url, Chart: "db", Version: version}
	}
	wantChart(t, s.open(), version("1.0.0"), chartOf("1.0.0"))
	wantChart(t, s.open(), version("1.1.0"), chartOf("1.1.0"))
	wantChart(t, s.open(), render.ChartRef{Chart: s.db}, chartOf("1.1.0"))
	s.wantRequests("index.yaml archive archive tags manifests blobs")
	s.publish("2.0.0")
	wantChart(t, s.open(), version("2.0.0"), chartOf("2.0.0"))
	wantChart(t, s.open(), render.ChartRef{Chart: s.db, Version: "^2"}, chartOf("2.0.0"))
	wantNoChart(t, s.open(), version("3.0.0"), fs.ErrNotExist, "the newest is 2.0.0")
	s.wantRequests("index.yaml archive tags manifests blobs index.yaml")
}

func TestADamagedEntryIsFetchedAgain(t *testing.T) {
	s := startShop(t, "1.0.0")
	for _, damage := range []func([]byte) []byte{
		slices.Clip[[]byte], // none, while the cache fills
		func([]byte) []byte { return nil },
		func(data []byte) []byte { return data[:len(data)-1] },
		func(data []byte) []byte { return bytes.Replace(data, []byte("http"), []byte("hxxp"), 1) },
	} {
		files, _ := filepath.Glob(s.cache + "/*/*.*")
		for _, file := range files {
			data, _ := os.ReadFile(file)
			if err := os.WriteFile(file, damage(data), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		wantChart(t, s.open(), inRepo(s.url), chartOf("1.0.0"))
		wantChart(t, s.open(), inRepo(s.url), chartOf("1.0.0"))
		s.wantRequests("index.yaml archive")
	}
}

func TestABadAnswerIsNotKept(t *testing.T) {
	good := chartOf("1.0.0")
	for _, c := range []struct{ first, pin string }{
		{"<html>Sign in</html>", ""},
		{good[:len(good)-4], ""},
		{chartOf("6.6.6"), digestOf(good)},
	} {
		var downloads atomic.Int32
		server := serve(t, repository("", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, []string{c.first, good}[min(1, downloads.Add(1)-1)])
		}))
		cache, ref := t.TempDir(), render.ChartRef{Repo: server.URL, Chart: "db", Version: "1.0.0", SHA256: c.pin}
		_, _ = withCache(t, cache, "grants: [{urls: [%s]}]", server.URL).Chart(t.Context(), ref)
		wantChart(t, withCache(t, cache, "grants: [{urls: [%s]}]", server.URL), ref, good)
	}
}

func TestSession_Chart_CachedChartObeysPolicy(t *testing.T) {
	server := serve(t, repository("", sendChart))
	cache, ref := t.TempDir(), render.ChartRef{Repo: server.URL, Chart: "db", Version: "1.0.0"}
	wantChart(t, withCache(t, cache, "grants: [{urls: [%s]}]", server.URL), ref, chartOf("1.0.0"))
	wantNoChart(t, withCache(t, cache, "requirePins: true\ngrants: [{urls: [%s]}]", server.URL), ref, fault.NotGranted, "has no pin")
	wantNoChart(t, withCache(t, cache, "limits: {input: 50}\ngrants: [{urls: [%s]}]", server.URL), ref, fault.Limit, "input limit")
}

func TestTheCacheTakesEveryGrantOnTheWay(t *testing.T) {
	archives := serve(t, sendChart)
	redirects := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, archives.URL+"/db.tgz?signature="+canary, http.StatusFound)
	})
	index := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, indexOf(redirects.URL+"/db.tgz", "")) })
	all := []string{index.URL, redirects.URL, archives.URL}
	cache, ref := t.TempDir(), render.ChartRef{Repo: index.URL, Chart: "db", Version: "1.0.0"}
	granting := func(urls []string) *sandbox.Sources {
		return withCache(t, cache, "grants: [{urls: [%s]}]", strings.Join(urls, ", "))
	}
	wantChart(t, granting(all), ref, chartOf("1.0.0"))
	for i, missing := range all {
		wantNoChart(t, granting(slices.Delete(slices.Clone(all), i, i+1)), ref, fault.NotGranted, missing)
	}
	index.Close()
	wantChart(t, granting(all), ref, chartOf("1.0.0"))
	for _, file := range entriesIn(t, cache) {
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(canary)) {
			t.Errorf("%s holds a URL's signature", file)
		}
	}
}

func TestTheCacheTakesEveryLoginOnTheWay(t *testing.T) {
	private := func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != canary {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			next(w, r)
		}
	}
	server := serve(t, private(repository("", sendChart)))
	mux := http.NewServeMux()
	registry := serve(t, mux.ServeHTTP)
	mux.Handle("/", behind(registry.URL+"/token", newStore("1.0.0")))
	mux.Handle("/token", issueToken(canary))
	oci := "oci://" + registry.Listener.Addr().String()
	listing := func(url string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, indexOf(url, "")) }).URL
	}
	for _, repo := range []string{server.URL, oci + "/team", listing(server.URL + "/db.tgz"), listing(oci + "/team/db")} {
		cache, ref := t.TempDir(), render.ChartRef{Repo: repo, Chart: "db", Version: "1.0.0"}
		urls := fmt.Sprintf("urls: [%q, %q, %q, %q]", repo, server.URL, registry.URL, oci)
		with := func(password string) *sandbox.Sources {
			return withCache(t, cache, "grants: [{%s, credentials: [{url: %q, username: ci, passwordFile: %q}, {url: %q, username: ci, passwordFile: %[3]q}]}]",
				urls, server.URL, operatorFile(t, password), oci)
		}
		wantChart(t, with(canary), ref, chartOf("1.0.0"))
		wantNoChart(t, with("wrong"), ref, nil, "401")
		wantNoChart(t, withCache(t, cache, "grants: [{%s}]", urls), ref, nil, "401")
		for _, file := range entriesIn(t, cache) {
			if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(canary)) {
				t.Errorf("%s holds the password", file)
			}
		}
	}
}

func TestTheCacheKeepsAPrivateHostFromPublicHosts(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	n, cache := startInternet(t), t.TempDir()
	grant := func(text string) *sandbox.Sources {
		return withCache(t, cache, "caFile: %q\ngrants: [{%s}]", n.caFile, text)
	}
	for _, repo := range []string{"https://inner.example.com", "https://a.example.com/listing/inner.example.com"} {
		wantChart(t, grant("urls: [https://inner.example.com], publicHosts: all"), inRepo(repo), chartOf("1.0.0"))
		wantNoChart(t, grant("publicHosts: all"), inRepo(repo), fault.NotGranted, "not at a public address")
	}
	public := inRepo("oci://registry.example.com/team")
	wantChart(t, grant("publicHosts: all"), public, chartOf("1.0.0"))
	wantNoChart(t, grant("urls: ['oci://registry.example.com']"), public, fault.NotGranted, "auth.example.com")
	n.password.Store("closed") // from here on, only the cache has it
	wantChart(t, grant("publicHosts: all"), public, chartOf("1.0.0"))
	wantChart(t, grant("urls: ['oci://registry.example.com'], publicHosts: follow"), public, chartOf("1.0.0"))
}

func TestWhoMayWriteToTheCache(t *testing.T) {
	const filter = "filters: {f: {command: [cat]}}"
	s := startShop(t, "1.0.0")
	for name, c := range map[string]struct {
		options sandbox.Options
		grant   string
		writes  bool
	}{
		"upload":          {sandbox.Options{Untrusted: true}, "", false},
		"exec":            {sandbox.Options{}, "exec: true", false},
		"filters":         {sandbox.Options{}, filter, false},
		"skipped filters": {sandbox.Options{SkipFilters: true}, filter, true},
	} {
		t.Run(name, func(t *testing.T) {
			s.t, s.cache = t, t.TempDir()
			c.options.Policy, c.options.CacheDir = parsePolicy(t, "grants: [{%s, %s}]", s.granted, c.grant), s.cache
			wantChart(t, rendertest.App{Options: c.options}.Open(t), inRepo(s.url), chartOf("1.0.0"))
			if files, _ := os.ReadDir(s.cache); len(files) > 0 != c.writes {
				t.Errorf("the cache holds %v", files)
			}
			wantChart(t, s.open(), inRepo(s.url), chartOf("1.0.0"))
			s.requests = nil
			wantChart(t, rendertest.App{Options: c.options}.Open(t), inRepo(s.url), chartOf("1.0.0"))
			s.wantRequests("")
		})
	}
}
