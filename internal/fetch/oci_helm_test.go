package fetch_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argocd-loom/argocd-loom/render"
)

func TestRangesChooseHelmsTag(t *testing.T) {
	server, ca := serveTLS(t, newStore("1.0.0", "1.0.5+build", "1.1.0", "4815162", "2.0", "v3.0.0", "1.2.0-rc.1").ServeHTTP)
	registry := "oci://" + server.Listener.Addr().String() + "/team"
	sources := under(t, "caFile: %q\ngrants: [{urls: [%q]}]", ca, registry)
	for _, version := range []string{"", ">=1.0.0", "~1.0", "^1.1.0-0", "4815162", "2.0", "v3.0.0"} {
		wantChart(t, sources, render.ChartRef{Repo: registry, Chart: "db", Version: version}, helmPull(t, registry+"/db", "--ca-file", ca, "--version", version))
	}
	if want := "db 1.0.5+build from " + registry + "/db, for ~1.0"; !slices.Contains(sources.ResolvedCharts(), want) {
		t.Errorf("%q lacks %q", sources.ResolvedCharts(), want)
	}
	wantNoChart(t, sources, render.ChartRef{Repo: registry, Chart: "db", Version: "3.x"}, fs.ErrNotExist, "and so not with v3.0.0")

	response, err := sources.SourceChart(t.Context(), render.ChartRef{Repo: registry, Chart: "db", Version: ">=1.0.0"})
	wantBody(t, response, err, chartOf("4815162"))
}

func TestChartUnderAnIndexOrByDigest(t *testing.T) {
	store := newStore("1.0.0")
	image := store.addJSON(manifestType, map[string]any{
		"config": store.add("application/vnd.oci.image.config.v1+json", "{}"),
		"layers": []descriptor{store.add("application/vnd.oci.image.layer.v1.tar+gzip", "image")},
	})
	store.tags["2.0.0"] = store.addIndex(image, store.addChart("2.0.0"))
	store.tags["3.0.0"] = store.addIndex(store.addIndex(store.addChart("3.0.0")), store.addChart("3.0.0"))
	store.tags["4.0.0"] = store.addIndex(store.addChart("4.0.0"), store.addChart("4.0.1"))
	store.tags["5.0.0"] = store.addIndex(image)
	store.tags["6.0.0"] = store.addIndex(slices.Repeat([]descriptor{image}, 100)...)
	server, ca := serveTLS(t, store.ServeHTTP)
	db := "oci://" + server.Listener.Addr().String() + "/team/db"

	sources := under(t, "caFile: %q\ngrants: [{urls: [%q]}]", ca, db)
	for _, version := range []string{"2.0.0", "3.0.0"} {
		wantChart(t, sources, render.ChartRef{Chart: db, Version: version}, chartOf(version))
		if !strings.HasPrefix(run(t, "helm", "version", "--short"), "v3") && helmPull(t, db, "--ca-file", ca, "--version", version) != chartOf(version) {
			t.Errorf("Helm pulls another chart for %s", version)
		}
	}
	for version, words := range map[string]string{"4.0.0": "holds 2 charts", "5.0.0": "is not a Helm chart", "6.0.0": "limit of 64 manifests"} {
		wantNoChart(t, sources, render.ChartRef{Chart: db, Version: version}, nil, words)
	}

	pinned := under(t, "requirePins: true\ncaFile: %q\ngrants: [{urls: [%q]}]", ca, db)
	digest := store.tags["1.0.0"].Digest
	wantChart(t, pinned, render.ChartRef{Chart: db, Version: digest}, helmPull(t, db+"@"+digest, "--ca-file", ca))
	wantChart(t, pinned, render.ChartRef{Chart: db, Version: store.tags["2.0.0"].Digest}, chartOf("2.0.0"))
	wantNoChart(t, pinned, render.ChartRef{Chart: db + "@" + digest, Version: store.tags["2.0.0"].Digest}, nil, "its version is another")
	wantNoChart(t, pinned, render.ChartRef{Chart: db, Version: "sha256:12"}, render.ErrRefused, "has no pin")
}

func TestLoginAtATokenServiceElsewhere(t *testing.T) {
	const rules = "caFile: %q\ngrants: [{urls: [%q, %q], credentials: [{url: %[2]q, username: ci, passwordFile: %[4]q}]}]"
	registryOf := func(realm string) render.ChartRef {
		server, _ := serveTLS(t, behind(realm, newStore("1.0.0")))
		return render.ChartRef{Chart: "oci://" + server.Listener.Addr().String() + "/team/db", Version: "1.0.0"}
	}
	password := operatorFile(t, canary)

	service, ca := serveTLS(t, issueToken(canary))
	ref := registryOf(service.URL + "/token")
	archive := helmPull(t, ref.Chart, "--version", ref.Version, "--ca-file", ca, "--username", "ci", "--password", canary)
	wantChart(t, under(t, rules, ca, ref.Chart, service.URL, password), ref, archive)
	wantNoChart(t, under(t, rules, ca, ref.Chart, service.URL, operatorFile(t, "old")), ref, nil, "credentials for "+ref.Chart+" are valid")
	wantNoChart(t, under(t, rules, ca, ref.Chart, service.URL+"/other", password), ref, render.ErrRefused, "`publicHosts: follow`")

	// Credentials for the service's own prefix win.
	both := "caFile: %q\ngrants: [{urls: [%q, %q], credentials: [{url: %[2]q, username: ci, passwordFile: %[4]q}, {url: %[3]q, username: ci, passwordFile: %[5]q}]}]"
	wantChart(t, under(t, both, ca, ref.Chart, service.URL, operatorFile(t, "old"), password), ref, archive)

	plain := serve(t, issueToken(canary))
	ref = registryOf(plain.URL + "/token")
	wantNoChart(t, under(t, rules, ca, ref.Chart, plain.URL, password), ref, nil, "uses http")

	moving, _ := serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			http.Redirect(w, r, "/moved", http.StatusFound)
		} else {
			issueToken("")(w, r) // which fails if the login came along
		}
	})
	ref = registryOf(moving.URL + "/token")
	wantChart(t, under(t, rules, ca, ref.Chart, moving.URL, password), ref, archive)
}

// runHelmPull returns the archive that the real Helm downloads, or "" if it fails.
func runHelmPull(t *testing.T, args ...string) string {
	t.Helper()
	directory := t.TempDir()
	cmd := exec.CommandContext(t.Context(), program(t, "helm"), append([]string{"pull", "--destination", directory}, args...)...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	if cmd.Run() != nil {
		return ""
	}
	files, _ := filepath.Glob(directory + "/*")
	archive, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	return string(archive)
}

func TestSession_Chart_MatchesHelm(t *testing.T) {
	store := newStore("1.4.0", "1.4.2", "3.0.0")
	pinned := "@" + store.tags["1.4.0"].Digest
	var requestCount atomic.Int32
	for name, test := range map[string]struct {
		handler                          http.HandlerFunc
		suffix, version, expectedVersion string
		expectedError                    error
	}{
		"partial version":          {version: "1.4", expectedError: fs.ErrNotExist},
		"digest and its version":   {suffix: pinned, version: "1.4.0", expectedVersion: "1.4.0"},
		"digest and other version": {suffix: pinned, version: "3.0.0", expectedError: render.ErrRefused},
		"digest and other tag":     {suffix: ":3.0.0" + pinned, expectedError: render.ErrRefused},
		"digest and missing tag":   {suffix: ":9.0.0" + pinned, expectedVersion: "1.4.0"},
		"digest and range":         {suffix: pinned, version: "^3", expectedVersion: "1.4.0"},
		"scope in the challenge": {version: "1.4.0", expectedVersion: "1.4.0", handler: func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/token":
				fmt.Fprintf(w, `{"token": "%t"}`, slices.Contains(r.URL.Query()["scope"], "repository:mirror/db:pull"))
			case r.Header.Get("Authorization") == "Bearer true":
				store.ServeHTTP(w, r)
			default:
				w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",scope="repository:mirror/db:pull"`)
				w.WriteHeader(http.StatusUnauthorized)
			}
		}},
		"throttled": {version: "1.4.0", expectedVersion: "1.4.0", handler: func(w http.ResponseWriter, r *http.Request) {
			if requestCount.Add(1) <= 3 {
				w.WriteHeader(http.StatusTooManyRequests)
			} else {
				store.ServeHTTP(w, r)
			}
		}},
		"150 pages of tags": {version: ">1", expectedVersion: "3.0.0", handler: func(w http.ResponseWriter, r *http.Request) {
			if page, _ := strconv.Atoi(r.URL.Query().Get("last")); strings.HasSuffix(r.URL.Path, "/tags/list") && page < 150 {
				w.Header().Set("Link", fmt.Sprintf(`<?last=%d>; rel="next"`, page+1))
				fmt.Fprintf(w, `{"tags": ["0.1.%d"]}`, page)
			} else {
				store.ServeHTTP(w, r)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if test.handler == nil {
				test.handler = store.ServeHTTP
			}
			server := serve(t, test.handler)
			repository := "oci://" + server.Listener.Addr().String() + "/team/db"
			sources := under(t, "grants: [{urls: [%s, %q]}]", server.URL, repository)
			ref, expected := render.ChartRef{Chart: repository + test.suffix, Version: test.version}, ""
			requestCount.Store(0)
			if test.expectedError != nil {
				wantNoChart(t, sources, ref, test.expectedError, repository)
			} else {
				expected = chartOf(test.expectedVersion)
				wantChart(t, sources, ref, expected)
			}
			requestCount.Store(0)
			if actual := runHelmPull(t, ref.Chart, "--version", ref.Version, "--plain-http"); actual != expected {
				t.Errorf("helm pulled %d bytes that differ from the expected %d", len(actual), len(expected))
			}
		})
	}
}
