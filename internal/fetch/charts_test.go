package fetch_test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

func wantChart(t *testing.T, sources *sandbox.Sources, ref render.ChartRef, want string) {
	t.Helper()
	if response, err := sources.Chart(t.Context(), ref); err != nil {
		t.Errorf("%+v: %v", ref, err)
	} else if string(response.Body) != want {
		t.Errorf("%+v: %s is not the archive that was wanted", ref, response.URL)
	}
}

func wantNoChart(t *testing.T, sources *sandbox.Sources, ref render.ChartRef, kind error, words string) {
	t.Helper()
	_, err := sources.Chart(t.Context(), ref)
	wantError(t, err, kind, words)
}

// repository lists db 1.0.0 with a digest, and leaves its archive to a handler.
func repository(digest string, archive http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/index.yaml") {
			fmt.Fprint(w, indexOf("db-1.0.0.tgz", digest))
		} else {
			archive(w, r)
		}
	}
}

func sendChart(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, chartOf("1.0.0")) }

func TestArchiveLabelledAsGzipKeepsItsBytes(t *testing.T) {
	labelled := func(next http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, ".tgz") || strings.Contains(r.URL.Path, "/blobs/") {
				w.Header().Set("Content-Encoding", "gzip")
			}
			next.ServeHTTP(w, r)
		}
	}
	server := serve(t, labelled(repository(digestOf(chartOf("1.0.0")), sendChart)))
	host := serve(t, labelled(newStore("1.0.0"))).Listener.Addr().String()
	archive := helmPull(t, "db", "--repo", server.URL)
	sources := under(t, "grants: [{urls: [%s, 'oci://%s', 'http://%[2]s']}]", server.URL, host)
	for _, ref := range []render.ChartRef{{Repo: server.URL, Chart: "db"}, {Chart: server.URL + "/other.tgz"}, {Chart: "oci://" + host + "/team/db"}} {
		wantChart(t, sources, ref, archive)
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, fail := range map[string]func(http.ResponseWriter){
		"408": func(w http.ResponseWriter) { w.WriteHeader(http.StatusRequestTimeout) },
		"429": func(w http.ResponseWriter) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		},
		"cut": func(w http.ResponseWriter) { cutShort(w, strings.Repeat("x", 1000)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			failEachOnce := func(next http.Handler) http.HandlerFunc {
				var requests atomic.Int32
				return func(w http.ResponseWriter, r *http.Request) {
					if requests.Add(1)%2 == 1 {
						fail(w)
					} else {
						next.ServeHTTP(w, r)
					}
				}
			}
			server := serve(t, failEachOnce(repository("", sendChart)))
			host := serve(t, failEachOnce(newStore("1.0.0"))).Listener.Addr().String()
			sources := under(t, "grants: [{urls: [%s, 'oci://%s', 'http://%[2]s']}]", server.URL, host)
			wantChart(t, sources, render.ChartRef{Repo: server.URL, Chart: "db"}, chartOf("1.0.0"))
			wantChart(t, sources, render.ChartRef{Chart: "oci://" + host + "/team/db:1.0.0"}, chartOf("1.0.0"))
		})
	}
}

func TestLastingFaultsAreNamed(t *testing.T) {
	var requests atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path == "/cut.tgz" {
			cutShort(w, chartOf("1.0.0"))
			return
		}
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	sources := under(t, "grants: [{urls: [%s]}]", server.URL)
	wantNoChart(t, sources, render.ChartRef{Chart: server.URL + "/busy.tgz"}, nil, "/busy.tgz answered 429")
	if requests.Load() != 6 {
		t.Errorf("the server got %d requests, expected one and 5 retries", requests.Load())
	}
	wantNoChart(t, sources, render.ChartRef{Chart: server.URL + "/cut.tgz"}, nil, "/cut.tgz cannot be fetched: unexpected EOF\n  fix: check the server")
}

func TestEachIndexHasTheInputLimitToItself(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		repository("", sendChart)(w, r)
		if strings.HasSuffix(r.URL.Path, "/index.yaml") {
			fmt.Fprint(w, strings.Repeat("# more\n", 100_000*strings.Count(r.URL.Path, "large")))
		}
	})
	sources := under(t, "limits: {input: 1Mi}\ngrants: [{urls: [%s]}]", server.URL)
	for _, name := range []string{"a", "b", "c", "a"} {
		wantChart(t, sources, render.ChartRef{Repo: server.URL + "/large/" + name, Chart: "db"}, chartOf("1.0.0"))
	}
	wantNoChart(t, sources, render.ChartRef{Repo: server.URL + "/large/a", Chart: "d"}, fs.ErrNotExist, "lists no chart d")
	wantNoChart(t, sources, render.ChartRef{Repo: server.URL + "/large/large", Chart: "db"}, fault.Limit, "index.yaml passes the input limit of 1Mi\n  fix: fetch less")
}

func TestDamagedIndexIsNotBlamedOnTheURL(t *testing.T) {
	for index, fix := range map[string]string{
		"": "tell the repository's owner",
		strings.ReplaceAll(indexOf("db.tgz", ""), "  ", "\t"): "tell the repository's owner",
		"<html>Sign in</html>":                                "correct the repository's URL",
	} {
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, index) })
		wantNoChart(t, under(t, "grants: [{urls: [%s]}]", server.URL), inRepo(server.URL), nil, fix)
	}
}

var renderTimeout = &fault.Error{Fault: "the render passed the time limit of 30s", Fix: "look for a loop", Kind: fault.Limit}

func TestSlowServerIsNamedWithTheLimitThatEndedIt(t *testing.T) {
	for _, path := range []string{"/silent.tgz", "/stalled.tgz"} {
		ctx, endRender := context.WithCancelCause(t.Context())
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if path == "/stalled.tgz" {
				cutShort(w, chartOf("1.0.0"))
				w.(http.Flusher).Flush()
			}
			endRender(renderTimeout)
			<-r.Context().Done()
		})
		ref := render.ChartRef{Chart: server.URL + path}
		_, err := under(t, "grants: [{urls: [%s]}]", server.URL).Chart(ctx, ref)
		wantError(t, err, fault.Limit, "while fetching "+ref.Chart+", the render passed the time limit of 30s\n  fix: check the server, or ask the operator to raise limits.time")
		_, err = rendertest.App{Options: sandbox.Options{Policy: parsePolicy(t, "grants: [{urls: [%s]}]", server.URL)}}.Open(t).Chart(ctx, ref)
		wantError(t, err, fault.Limit, "--policy")
		wantNoChart(t, under(t, "limits: {fetchTime: 100ms}\ngrants: [{urls: [%s]}]", server.URL), ref, fault.Limit, ref.Chart+" timed out at the limit of 100ms")
	}
}
