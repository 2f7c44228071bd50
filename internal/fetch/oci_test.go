package fetch_test

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

func digestOf(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

func manifestOf(layer string) string {
	return fmt.Sprintf(`{"layers": [{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": %q, "size": %d}]}`, digestOf(layer), len(layer))
}

// tokenRegistry holds team/db, as public registries do: behind a token service, with its tags in pages.
type tokenRegistry struct {
	realm    string // default: its own
	blobsAt  string // where blobs are redirected, if anywhere
	layer    string // what the manifest says that the chart is
	host, db string
}

func (reg *tokenRegistry) start(t *testing.T) *tokenRegistry {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/v2/team/db/")
		switch _, password, _ := r.BasicAuth(); {
		case name == "/token" && password == canary && r.URL.Query().Get("scope") == "repository:team/db:pull":
			fmt.Fprint(w, `{"token": "short-lived"}`)
		case r.Header.Get("Authorization") != "Bearer short-lived":
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="test"`, cmp.Or(reg.realm, "http://"+r.Host)))
			w.WriteHeader(http.StatusUnauthorized)
		case name == "tags/list" && r.URL.RawQuery == "":
			w.Header().Set("Link", `<?last=1.0.0>; rel="next"`)
			fmt.Fprint(w, `{"tags": ["latest", "1.0.0"]}`)
		case name == "tags/list":
			fmt.Fprint(w, `{"tags": ["1.1.0", "2.0.0-rc.1"]}`)
		case name == "manifests/1.1.0", strings.HasPrefix(name, "manifests/sha256:"):
			fmt.Fprint(w, manifestOf(reg.layer))
		case strings.HasPrefix(name, "blobs/") && reg.blobsAt != "":
			http.Redirect(w, r, reg.blobsAt, http.StatusTemporaryRedirect)
		case strings.HasPrefix(name, "blobs/"):
			fmt.Fprint(w, "chart")
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	reg.host = server.Listener.Addr().String()
	reg.db = "oci://" + reg.host + "/team/db"
	return reg
}

func (reg *tokenRegistry) pull(t *testing.T, ref render.ChartRef, rules string, urls ...string) (*render.Response, error) {
	t.Helper()
	return under(t, "%s\ngrants: [{urls: ['oci://%[2]s/team', 'http://%[2]s/v2/team', %[3]s], credentials: [{url: 'oci://%[2]s/team', username: ci, passwordFile: %[4]q}]}]",
		rules, reg.host, strings.Join(urls, ", "), operatorFile(t, canary)).Chart(t.Context(), ref)
}

func TestRegistryCharts(t *testing.T) {
	reg := (&tokenRegistry{layer: "chart"}).start(t)
	for ref, rules := range map[render.ChartRef]string{
		{Chart: reg.db}:                                       "",
		{Chart: reg.db + ":1.1.0"}:                            "",
		{Chart: reg.db, Version: "^1"}:                        "",
		{Chart: reg.db, SHA256: digestOf("chart")}:            "requirePins: true",
		{Chart: reg.db + "@" + digestOf(manifestOf("chart"))}: "requirePins: true",
	} {
		response, err := reg.pull(t, ref, rules)
		wantBody(t, response, err, "chart")
	}
	for ref, want := range map[render.ChartRef]struct {
		rules string
		kind  error
		words string
	}{
		{Chart: reg.db}:                           {"requirePins: true", render.ErrRefused, "has no pin"},
		{Chart: reg.db, Version: "3.x"}:           {"", fs.ErrNotExist, "the newest is 2.0.0-rc.1"},
		{Chart: reg.db, Version: "1.0.1"}:         {"", fs.ErrNotExist, "404"},
		{Chart: reg.db, SHA256: digestOf("x")}:    {"", render.ErrRefused, "does not match its pin"},
		{Chart: reg.db + "@" + digestOf("x")}:     {"", render.ErrRefused, "mismatch"},
		{Chart: reg.db + "/../../other"}:          {"", render.ErrRefused, "not a valid OCI reference"},
		{Chart: "oci://" + reg.host + "/team2/a"}: {"", render.ErrRefused, "not under a granted prefix"},
	} {
		_, err := reg.pull(t, ref, want.rules)
		wantError(t, err, want.kind, want.words)
	}

	tampered := (&tokenRegistry{layer: "other"}).start(t)
	_, err := tampered.pull(t, render.ChartRef{Chart: tampered.db}, "")
	wantError(t, err, render.ErrRefused, "mismatch")
}

func TestRegistryCannotSendUsElsewhere(t *testing.T) {
	elsewhere := startSite(t)
	// The site answers with the credentials that it gets, so the digest holds only if it gets none.
	redirecting := (&tokenRegistry{blobsAt: elsewhere.URL + "/whoami", layer: "[]"}).start(t)
	for _, reg := range []*tokenRegistry{redirecting, (&tokenRegistry{realm: elsewhere.URL}).start(t)} {
		_, err := reg.pull(t, render.ChartRef{Chart: reg.db}, "")
		wantError(t, err, render.ErrRefused, "not under a granted prefix")
	}
	if elsewhere.requests.Load() > 0 {
		t.Error("a URL was fetched without a grant")
	}
	response, err := redirecting.pull(t, render.ChartRef{Chart: redirecting.db}, "", elsewhere.URL)
	wantBody(t, response, err, "[]")
}

func TestSession_Chart_RegistryGuards(t *testing.T) {
	store := newStore("1.0.0")
	sendEndlessBody := func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			fmt.Fprint(w, strings.Repeat(" ", 4096))
		}
	}
	for name, test := range map[string]struct {
		pathPart string
		handler  http.HandlerFunc
		kind     error
		terms    string
	}{
		"endless token":    {"/token", sendEndlessBody, fault.Limit, "input limit"},
		"endless manifest": {"/manifests/", sendEndlessBody, fault.Limit, "input limit"},
		"endless blob":     {"/blobs/", sendEndlessBody, fault.Limit, "input limit"},
		"endless tag pages": {"/tags/", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", `<?last=a>; rel="next"`)
			fmt.Fprintf(w, `{"tags": [%q]}`, strings.Repeat("a", 100_000))
		}, fault.Limit, "input limit"},
		"tag page of another repository": {"/team/db/tags/", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", `</v2/other/tags/list>; rel="next"`)
			fmt.Fprint(w, `{"tags": []}`)
		}, fault.NotGranted, "/v2/other"},
		"error body": {"/token", func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"errors": [{"code": "DENIED", "message": "`+canary+`"}]}`, http.StatusForbidden)
		}, nil, "403"},
		"signed redirect to a wrong blob": {"/blobs/", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RawQuery == "" {
				http.Redirect(w, r, "?signature="+canary, http.StatusFound)
			} else {
				fmt.Fprint(w, "other")
			}
		}, render.ErrRefused, "mismatch"},
		"token outside the repository": {"/team/db/blobs/", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/v2/team/sibling", http.StatusFound)
		}, nil, "401"},
	} {
		t.Run(name, func(t *testing.T) {
			server, ca := serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
				switch {
				case strings.Contains(r.URL.Path, test.pathPart):
					test.handler(w, r)
				case r.URL.Path == "/token":
					issueToken("")(w, r)
				default:
					behind("https://"+r.Host+"/token", store)(w, r)
				}
			})
			repository := "oci://" + server.Listener.Addr().String() + "/team/db"
			sources := under(t, "caFile: %q\nlimits: {input: 1Mi}\ngrants: [{urls: [%q, %s/v2/team/sibling]}]", ca, repository, server.URL)
			wantNoChart(t, sources, render.ChartRef{Chart: repository}, test.kind, test.terms)
		})
	}
}

func TestSession_Chart_RegistryTokenFile(t *testing.T) {
	server, ca := serveTLS(t, behind("https://127.0.0.1:1/unused", newStore("1.0.0")))
	repository := "oci://" + server.Listener.Addr().String() + "/team/db"
	sources := under(t, "caFile: %q\ngrants: [{urls: [%q], credentials: [{url: %[2]q, tokenFile: %q}]}]", ca, repository, operatorFile(t, "issued"))
	wantChart(t, sources, render.ChartRef{Chart: repository}, chartOf("1.0.0"))
}
