package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

// chartUsers is a repository of Applications of one chart, and the chart's server.
type chartUsers struct {
	t          *testing.T
	repo, home string
	server     *httptest.Server
	requests   atomic.Int32
	// intercept, if set, answers the next request for the archive.
	intercept atomic.Pointer[http.HandlerFunc]
}

func newChartUsers(t *testing.T, applications int) *chartUsers {
	requirePrograms(t, "helm")
	u, served := &chartUsers{t: t, repo: t.TempDir(), home: t.TempDir()}, t.TempDir()
	rendertest.Write(t, served, map[string]string{
		"db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
		"db/templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: of-{{ .Release.Name }} }}",
		"index.yaml":          "entries: {db: [{version: 1.0.0, urls: [db-1.0.0.tgz]}]}",
	})
	if out, err := exec.Command("helm", "package", served+"/db", "--destination", served).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	u.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		u.requests.Add(1)
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			if answer := u.intercept.Swap(nil); answer != nil {
				(*answer)(w, r)
				return
			}
		}
		http.FileServer(http.Dir(served)).ServeHTTP(w, r)
	}))
	t.Cleanup(u.server.Close)
	var apps strings.Builder
	for i := range applications {
		fmt.Fprintf(&apps, `---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app-%d}, spec: {destination: {name: in-cluster}, source: {repoURL: %q, chart: db, targetRevision: 1.0.0}}}
`, i, u.server.URL)
	}
	rendertest.Write(t, u.repo, map[string]string{
		"apps.yaml":      apps.String(),
		"step/loom.yaml": fmt.Sprintf("{version: 1, steps: [helm: {repo: %q, chart: db, version: 1.0.0}]}", u.server.URL),
		"policy.yaml":    fmt.Sprintf("{version: 1, limits: {time: 2m, fetchTime: 1m}, grants: [{urls: [%q]}]}", u.server.URL),
	})
	return u
}

func (u *chartUsers) command(args ...string) *exec.Cmd {
	cmd := exec.Command("argocd-loom", append(args, "--policy", filepath.Join(u.repo, "policy.yaml"))...)
	cmd.Dir, cmd.Env = u.repo, append(os.Environ(), "TEST_CACHE_HOME="+u.home, "TMPDIR="+u.home)
	return cmd
}

func (u *chartUsers) wantObjects(count int, cmd *exec.Cmd) {
	u.t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil || strings.Count(string(out), "name: of-") != count {
		u.t.Errorf("%q: %v\n%s", cmd.Args, err, out)
	}
}

func (u *chartUsers) wantRequests(want int32) {
	u.t.Helper()
	if got := u.requests.Swap(0); got != want {
		u.t.Errorf("the server got %d requests, want %d", got, want)
	}
}

const indexAndArchive = 2

func TestTwentyApplicationsCostOneDownload(t *testing.T) {
	u := newChartUsers(t, 20)
	var runs sync.WaitGroup
	for range 2 {
		runs.Go(func() { u.wantObjects(20, u.command("render", "apps.yaml")) })
	}
	runs.Wait()
	u.wantRequests(indexAndArchive)
	u.server.Close()
	u.wantObjects(1, u.command("render", "step"))
}

func TestADiffDownloadsAChartOnceAndUsesItOnlyWithAGrant(t *testing.T) {
	requirePrograms(t, "git")
	u := newChartUsers(t, 20)
	runGit(t, u.repo, "init", "--quiet")
	runGit(t, u.repo, "commit", "--quiet", "--allow-empty", "--message=Start")
	wantDiff := func(code, objects int) {
		t.Helper()
		cmd := u.command("diff", "--base", "HEAD", "--show", "repeats", "--repo", "https://git.example.com/a=.")
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != code || strings.Count(string(out), "name: of-") != objects {
			t.Errorf("got %s, want exit code %d and %d objects\n%s", cmd.ProcessState, code, objects, out)
		}
	}
	wantDiff(exitDifferent, 20)
	u.wantRequests(indexAndArchive)
	wantDiff(exitDifferent, 20)
	rendertest.Write(t, u.repo, map[string]string{"policy.yaml": "version: 1"})
	wantDiff(exitDiffError, 0)
	u.wantRequests(0)
}

func TestChoosingTheCache(t *testing.T) {
	u := newChartUsers(t, 1)
	u.wantObjects(1, u.command("render", "apps.yaml", "--no-cache"))
	generate := u.command("generate")
	generate.Dir = filepath.Join(u.repo, "step")
	u.wantObjects(1, generate)
	u.wantRequests(2 * indexAndArchive)
	other := filepath.Join(t.TempDir(), "new")
	u.wantObjects(1, u.command("render", "apps.yaml", "--cache-dir", other))
	u.wantObjects(1, u.command("render", "step", "--cache-dir", other))
	u.wantRequests(indexAndArchive)
	if _, err := os.Stat(filepath.Join(u.home, "argocd-loom")); err == nil {
		t.Error("the default folder was made")
	}
	for args, want := range map[string]string{
		"apps.yaml --cache-dir .cache":        "is inside the repository",
		"step --cache-dir .cache":             "is inside the repository",
		"step --cache-dir apps.yaml":          "--cache-dir: mkdir apps.yaml",
		"step --cache-dir ../else --no-cache": "keep one",
	} {
		if out, err := u.command(strings.Fields("render " + args)...).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: got %v and %q, want %q", args, err, out, want)
		}
	}
}

func TestARunKilledInADownloadHoldsUpNoOther(t *testing.T) {
	u := newChartUsers(t, 1)
	downloading := make(chan struct{})
	u.intercept.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "\x1f\x8b")
		w.(http.Flusher).Flush()
		close(downloading)
		<-r.Context().Done()
	})))
	killed := u.command("render", "step")
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	<-downloading
	if err := killed.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = killed.Wait()
	u.wantObjects(1, u.command("render", "apps.yaml"))
	u.wantObjects(1, u.command("render", "step"))
	u.wantRequests(indexAndArchive + 1)
}
