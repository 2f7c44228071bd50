package fetch_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/fetch"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// withGit is under, for a render that can find git.
func withGit(t *testing.T, format string, args ...any) *sandbox.Sources {
	t.Helper()
	return rendertest.App{Options: sandbox.Options{Policy: parsePolicy(t, format, args...), InSidecar: true}, Environ: os.Environ()}.Open(t)
}

func wantBase(t *testing.T, sources *sandbox.Sources, url string) {
	t.Helper()
	files, err := sources.GitFiles(t.Context(), url, "")
	if err != nil {
		t.Errorf("%s: %v", url, err)
	} else if data, err := files.ReadFile("file"); string(data) != "from git" {
		t.Errorf("%s: got %q, %v", url, data, err)
	}
}

func wantNoBase(t *testing.T, sources *sandbox.Sources, url string, kind error, words string) {
	t.Helper()
	_, err := sources.GitFiles(t.Context(), url, "")
	wantError(t, err, kind, words)
}

func wantClone(t *testing.T, sources *sandbox.Sources, url string) {
	t.Helper()
	dir, _, err := sources.Clone(t.Context(), url, "HEAD", "", t.TempDir(), t.TempDir())
	if entries, _ := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("%s: got %v, %v", url, entries, err)
	}
}

func TestGitHosts(t *testing.T) {
	backend := gitBackend(t)
	onlyIf := func(accepts func(*http.Request) bool) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if accepts(r) {
				backend.ServeHTTP(w, r)
				return
			}
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}
	for name, handler := range map[string]http.HandlerFunc{
		"a charset": func(w http.ResponseWriter, r *http.Request) {
			answer := httptest.NewRecorder()
			backend.ServeHTTP(answer, r)
			w.Header().Set("Content-Type", answer.Header().Get("Content-Type")+"; charset=utf-8")
			_, _ = answer.Body.WriteTo(w)
		},
		"a token only as a password": onlyIf(func(r *http.Request) bool { _, password, _ := r.BasicAuth(); return password == canary }),
		"public, and a stale token":  onlyIf(func(r *http.Request) bool { return r.Header.Get("Authorization") == "" }),
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, handler)
			run(t, "git", "clone", strings.Replace(server.URL, "//", "//ci:"+canary+"@", 1)+"/bases", t.TempDir())
			sources := withGit(t, "grants: [{urls: [%s], credentials: [{url: %[1]s, tokenFile: %q}]}]", server.URL, operatorFile(t, canary))
			wantBase(t, sources, server.URL+"/bases")
			wantClone(t, sources, server.URL+"/bases")
		})
	}
	const rules = "grants: [{urls: [%s], credentials: [{url: %[1]s, tokenFile: %q}]}]"
	server := serve(t, onlyIf(func(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer "+canary }))
	wantBase(t, withGit(t, rules, server.URL, operatorFile(t, canary)), server.URL+"/bases")
	wantNoBase(t, withGit(t, rules, server.URL, operatorFile(t, "old")), server.URL+"/bases", nil, "credentials for "+server.URL+" are valid")
	wantNoBase(t, withGit(t, "grants: [{urls: [%s]}]", server.URL), server.URL+"/bases", nil, "ask the operator for `credentials`")
}

func TestCloneIntoAnotherWorkTree(t *testing.T) {
	server := serve(t, gitBackend(t).ServeHTTP)
	home := t.TempDir()
	run(t, "git", "-C", home, "init")
	run(t, "git", "-C", home, "remote", "add", "origin", server.URL+"/dotfiles")
	work := filepath.Join(home, "work")
	if err := os.Mkdir(work, 0o700); err != nil {
		t.Fatal(err)
	}
	dir, _, err := withGit(t, "grants: [{urls: [%s/bases]}]", server.URL).Clone(t.Context(), server.URL+"/bases", "HEAD", "", home, work)
	if data, _ := os.ReadFile(filepath.Join(dir, "file")); err != nil || string(data) != "from git" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestGitTrustsWhatFetchesTrust(t *testing.T) {
	for _, source := range []string{"caFile", "SSL_CERT_FILE", "SSL_CERT_DIR", fetch.HostCertificatesVariable} {
		t.Run(source, func(t *testing.T) {
			if !inOwnNetwork(t) { // for a new process: the system's certificates are read once
				return
			}
			server, ca := serveTLS(t, gitBackend(t).ServeHTTP)
			rules := "grants: [{urls: [%s]}]"
			switch source {
			case "caFile":
				rules += "\ncaFile: " + ca
			case "SSL_CERT_FILE":
				t.Setenv(source, ca)
			default:
				if err := os.Rename(ca, filepath.Join(filepath.Dir(ca), "127.0.0.1")); err != nil {
					t.Fatal(err)
				}
				t.Setenv(source, filepath.Dir(ca))
			}
			wantBase(t, withGit(t, rules, server.URL), server.URL+"/bases")
			wantClone(t, withGit(t, rules, server.URL), server.URL+"/bases")
		})
	}
}

func TestOnlyAMissingRefIsBlamedOnTheRef(t *testing.T) {
	backend := gitBackend(t)
	var failures atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && failures.Add(-1) >= 0 {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			backend.ServeHTTP(w, r)
		}
	})
	url, rules := server.URL+"/bases", parsePolicy(t, "grants: [{urls: [%s]}]", server.URL)
	for _, ref := range []string{"absent", strings.Repeat("1", 40), "a..b"} {
		_, err := withGit(t, "grants: [{urls: [%s]}]", server.URL).GitFiles(t.Context(), url, ref)
		wantError(t, err, nil, "fix: name a branch")
	}
	failures.Store(1)
	wantBase(t, withGit(t, "grants: [{urls: [%s]}]", server.URL), url)
	failures.Store(100)
	wantNoBase(t, withGit(t, "grants: [{urls: [%s]}]", server.URL), url, nil, "fix: check the server")

	session := fetch.NewClient(rules.Access(policy.Requester{InSidecar: true}), nil, fetch.Cache{}).Open(&policy.Budget{}, func(context.Context, render.Command, map[string]string) ([]byte, error) {
		return nil, &fault.Error{Fault: "the temp folder is full", Fix: "make room", Kind: fault.Internal}
	})
	_, err := session.CheckOut(t.Context(), url, "", t.TempDir())
	wantError(t, err, fault.Internal, url+" cannot be fetched: the temp folder is full\n  fix: make room")
	_, _, err = session.Clone(t.Context(), url, "", "", t.TempDir(), t.TempDir())
	wantError(t, err, fault.Internal, url+" cannot be cloned: the temp folder is full\n  fix: make room")
}

func TestStalledGitTransferEnds(t *testing.T) {
	t.Parallel()
	backend := gitBackend(t)
	// Closing the server waits for this handler, and so for git's helper to hang up.
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		} else {
			backend.ServeHTTP(w, r)
		}
	})
	url := server.URL + "/bases"
	sources := withGit(t, "limits: {fetchTime: 1s, time: 1s}\ngrants: [{urls: [%s]}]", server.URL)
	wantNoBase(t, sources, url, fault.Limit, "fetching "+url+" timed out at the limit of 1s")
	_, _, err := sources.Clone(t.Context(), url, "", "", t.TempDir(), t.TempDir())
	wantError(t, err, fault.Limit, url+" cannot be cloned: it passed the time limit of 1s")
}
