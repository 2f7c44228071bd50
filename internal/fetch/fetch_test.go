package fetch_test

import (
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

const canary = "canary-51c9"

func parsePolicy(t *testing.T, format string, args ...any) *policy.Policy {
	t.Helper()
	rules, err := policy.Parse("policy.yaml", "version: 1\n"+fmt.Sprintf(format, args...))
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func under(t *testing.T, format string, args ...any) *sandbox.Sources {
	t.Helper()
	return rendertest.App{Options: sandbox.Options{Policy: parsePolicy(t, format, args...), InSidecar: true}}.Open(t)
}

func operatorFile(t *testing.T, text string) string {
	t.Helper()
	dir := t.TempDir()
	rendertest.Write(t, dir, map[string]string{"file": text})
	return dir + "/file"
}

// site answers /…/redirect?to=URL with a redirect, /…/whoami with the
// request's credentials, and anything else with the canary.
type site struct {
	*httptest.Server
	requests atomic.Int32
}

func startSite(t *testing.T) *site {
	t.Helper()
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		switch {
		case strings.HasSuffix(r.URL.Path, "/redirect"):
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
		case strings.HasSuffix(r.URL.Path, "/whoami"):
			fmt.Fprintf(w, "[%s%s]", r.Header.Get("Authorization"), r.Referer())
		default:
			fmt.Fprint(w, canary)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func wantBody(t *testing.T, response *render.Response, err error, want string) {
	t.Helper()
	if err != nil || string(response.Body) != want {
		t.Errorf("got %+v, %v; want the body %q", response, err, want)
	}
}

func wantFetched(t *testing.T, sources *sandbox.Sources, url, want string) {
	t.Helper()
	response, err := sources.Fetch(t.Context(), url, nil)
	wantBody(t, response, err, want)
}

func wantError(t *testing.T, err, kind error, words string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), canary) {
		t.Errorf("got %v; want an error of the kind %v, with %q and no secret", err, kind, words)
	}
}

func wantRefused(t *testing.T, sources *sandbox.Sources, url, words string) {
	t.Helper()
	_, err := sources.Fetch(t.Context(), url, nil)
	wantError(t, err, render.ErrRefused, words)
}

func TestOnlyGrantedPrefixesAreFetched(t *testing.T) {
	granted, other := startSite(t), startSite(t)
	sources := under(t, "grants: [{urls: [%s/team]}]", granted.URL)
	for _, path := range []string{"/team", "/team/a", "/team/a/../b?x=1"} {
		wantFetched(t, sources, granted.URL+path, canary)
	}
	granted.requests.Store(0)
	for _, url := range []string{
		granted.URL + "/", granted.URL + "/team-b/a", granted.URL + "/team/../b", granted.URL + "/team%2fa",
		other.URL + "/team/a", strings.Replace(granted.URL, "http", "https", 1) + "/team/a",
		"http://" + granted.Listener.Addr().String() + "@" + other.Listener.Addr().String() + "/team/a",
		strings.Replace(other.URL, "//", "//user:"+canary+"@", 1) + "/a?token=" + canary,
	} {
		wantRefused(t, sources, url, "its prefix under `urls`")
	}
	for _, path := range []string{"/team/%2e%2e/b", "/team/..%2fb", "/team/%252e%252e/b", "/team/..;/b", "/team/..%5cb"} {
		wantRefused(t, sources, granted.URL+path, "no plain path")
	}
	wantRefused(t, sources, "file://"+operatorFile(t, canary), "not a valid https or http")
	if count := granted.requests.Load() + other.requests.Load(); count > 0 {
		t.Errorf("%d refused requests were sent", count)
	}
}

func TestGrantsBelongToTheirProjects(t *testing.T) {
	server := startSite(t)
	open := func(project string) *sandbox.Sources {
		rules := parsePolicy(t, "grants: [{projects: [platform], urls: [%s]}]", server.URL)
		// Only Options may name the project.
		claim := render.Request{Build: map[string]string{"ARGOCD_APP_PROJECT_NAME": "platform"}}
		return rendertest.App{Options: sandbox.Options{Policy: rules, Project: project}, Request: claim}.Open(t)
	}
	wantFetched(t, open("platform"), server.URL, canary)
	wantRefused(t, open("web"), server.URL, "`urls`")
	wantRefused(t, open(""), server.URL, "`urls`")
}

func TestEachRedirectIsChecked(t *testing.T) {
	first, second := startSite(t), startSite(t)
	away := first.URL + "/team/redirect?to=" + second.URL + "/a"
	wantFetched(t, under(t, "grants: [{urls: [%s/team, %s]}]", first.URL, second.URL), away, canary)

	sources := under(t, "grants: [{urls: [%s/team]}]", first.URL)
	wantFetched(t, sources, first.URL+"/team/redirect?to=/team/a", canary)
	wantRefused(t, sources, first.URL+"/team/redirect?to=/other", "after a redirect")
	wantRefused(t, sources, away, "after a redirect")
	if count := second.requests.Load(); count != 1 {
		t.Errorf("the second server got %d requests, want only the granted one", count)
	}
}

func TestCredentialsGoOnlyToTheirPrefix(t *testing.T) {
	server := startSite(t)
	rules := parsePolicy(t, `grants:
  - urls: [%[1]s]
    credentials:
      - {url: %[1]s/private, tokenFile: %[2]q}
      - {url: %[1]s/private/basic, username: ci, passwordFile: %[3]q}
      - {url: %[1]s/unmounted, tokenFile: %[2]q}`, server.URL, operatorFile(t, "\ufefftoken\r\n"), operatorFile(t, "word\n"))
	rules.Grants[0].Credentials[2].TokenFile += ".missing"
	sources := rendertest.App{Options: sandbox.Options{Policy: rules}}.Open(t)
	for path, want := range map[string]string{
		"/private/whoami":                          "[Bearer token]",
		"/private/basic/whoami":                    "[Basic Y2k6d29yZA==]",
		"/private-not/whoami":                      "[]",
		"/private/redirect?to=/public/whoami":      "[]",
		"/public/redirect?to=/private/ever/whoami": "[Bearer token]",
	} {
		wantFetched(t, sources, server.URL+path, want)
	}
	wantRefused(t, sources, server.URL+"/unmounted/a", "cannot be read")

	streamed := rendertest.App{Options: sandbox.Options{Policy: rules, Untrusted: true}}.Open(t)
	wantFetched(t, streamed, server.URL+"/private/whoami", "[]")

	response, err := sources.Fetch(t.Context(), server.URL+"/public/whoami", http.Header{"authorization": {"own"}})
	wantBody(t, response, err, "[own]")
	response, err = sources.Fetch(t.Context(), server.URL+"/private/whoami", http.Header{"accept": {"text/plain"}})
	wantBody(t, response, err, "[Bearer token]")
	for _, path := range []string{"/private/whoami", "/public/redirect?to=/private/whoami"} {
		_, err = sources.Fetch(t.Context(), server.URL+path, http.Header{"Sudo": {canary}})
		wantError(t, err, render.ErrRefused, "the header Sudo cannot go")
	}
}

func TestDatasourceGrantsItsOwnURLOnly(t *testing.T) {
	own, other := startSite(t), startSite(t)
	withUser := strings.Replace(own.URL, "//", "//ci:word@", 1)
	sources := under(t, "grants: [{urls: [%s/open], datasources: {api: {url: %q}, local: {url: %q}}}]",
		other.URL, withUser+"/api/", "file://"+operatorFile(t, canary))
	for _, c := range []struct{ name, subpath, want string }{
		{"api", "", canary},
		{"api", "v1/whoami", "[Basic Y2k6d29yZA==]"},
		{"api", other.URL + "/open/whoami", "[]"},
		{"local", "", canary},
	} {
		response, err := sources.Datasource(t.Context(), c.name, c.subpath)
		wantBody(t, response, err, c.want)
	}
	for _, subpath := range []string{"../admin", "/admin", "//" + other.Listener.Addr().String() + "/api/", "redirect?to=/admin"} {
		_, err := sources.Datasource(t.Context(), "api", subpath)
		wantError(t, err, render.ErrRefused, "`urls`")
	}
	_, err := sources.Datasource(t.Context(), "local", "../other")
	wantError(t, err, render.ErrRefused, "cannot take this sub-path")
	_, err = sources.Datasource(t.Context(), "absent", "")
	wantError(t, err, render.ErrRefused, "`datasources`")
	wantRefused(t, sources, own.URL+"/api/", "`urls`")
}

func TestPins(t *testing.T) {
	server := startSite(t)
	pinned := fmt.Sprintf("%s/a#sha256=%x", server.URL, sha256.Sum256([]byte(canary)))
	sources := under(t, "requirePins: true\ngrants: [{urls: [%s], datasources: {a: {url: %[1]s}}}]", server.URL)
	wantFetched(t, sources, pinned, canary)
	wantRefused(t, sources, server.URL+"/a#sha256="+strings.Repeat("0", 64), "does not match its pin")
	wantRefused(t, sources, server.URL+"/a#sha256=12", "invalid pin")
	wantRefused(t, sources, server.URL+"/a#top", "invalid pin")
	wantRefused(t, sources, server.URL+"/a", "requirePins")
	response, err := sources.Datasource(t.Context(), "a", "")
	wantBody(t, response, err, canary)
}

func TestFailingServers(t *testing.T) {
	var attempts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		attempt := attempts.Add(1)
		switch r.URL.Path {
		case "/flaky":
			if attempt == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			fmt.Fprint(w, "up")
		case "/slow":
			<-r.Context().Done()
		case "/endless":
			for r.Context().Err() == nil {
				fmt.Fprintln(w, canary)
			}
		case "/down":
			http.Error(w, canary, http.StatusBadGateway)
		case "/locked":
			http.Error(w, canary, http.StatusForbidden)
		default:
			http.Error(w, canary, http.StatusNotFound)
		}
	}))
	defer server.Close()
	wantFetched(t, under(t, "grants: [{urls: [%s]}]", server.URL), server.URL+"/flaky", "up")
	for _, c := range []struct {
		path, limits, words string
		kind                error
		attempts            int32
	}{
		{"/gone", "", "answered 404", fs.ErrNotExist, 1},
		{"/locked", "", "`credentials`", nil, 1},
		{"/down", "", "answered 502", nil, 6},
		{"/slow", "fetchTime: 1s", "limits.fetchTime", render.ErrRefused, 1},
		{"/endless", "input: 1Mi", "input limit of 1Mi", render.ErrRefused, 1},
	} {
		attempts.Store(0)
		_, err := under(t, "limits: {%s}\ngrants: [{urls: [%s]}]", c.limits, server.URL).Fetch(t.Context(), server.URL+c.path+"?token="+canary, nil)
		wantError(t, err, c.kind, c.words)
		if attempts.Load() != c.attempts {
			t.Errorf("%s was asked for %d times, want %d", c.path, attempts.Load(), c.attempts)
		}
	}
}

func TestPrivateCA(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, canary) }))
	defer server.Close()
	ca := operatorFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	wantFetched(t, under(t, "caFile: %q\ngrants: [{urls: [%s]}]", ca, server.URL), server.URL, canary)
	_, err := under(t, "grants: [{urls: [%s]}]", server.URL).Fetch(t.Context(), server.URL, nil)
	wantError(t, err, nil, "set caFile")
}
