package fetch_test

import (
	"net/http/cgi"
	"os"
	"path/filepath"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

func TestSession_Clone_Submodules(t *testing.T) {
	root := t.TempDir()
	server := serve(t, (&cgi.Handler{Path: program(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}).ServeHTTP)
	runGit := func(repository string, args ...string) {
		run(t, "git", append([]string{"-C", filepath.Join(root, repository), "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	}
	commitFile := func(repository, text string) {
		rendertest.Write(t, filepath.Join(root, repository), map[string]string{"file": text})
		runGit(repository, "init")
		runGit(repository, "add", ".")
		runGit(repository, "commit", "-m", text)
	}
	for _, repository := range []string{"team/app", "team/library", "vendor/nested", "skipped"} {
		commitFile(repository, repository)
	}
	runGit("team/library", "submodule", "add", server.URL+"/vendor/nested", "nested")
	commitFile("team/library", "pinned")
	runGit("team/app", "remote", "add", "origin", server.URL+"/team/app")
	runGit("team/app", "submodule", "add", "../library", "sub dir/library")
	runGit("team/app", "submodule", "add", "../../skipped", "skipped")
	runGit("team/app", "config", "--file", ".gitmodules", "submodule.skipped.update", "none")
	commitFile("team/app", "parent")
	commitFile("team/library", "newer")

	cache := t.TempDir()
	_, _, err := withGit(t, "grants: [{urls: [%s/team]}]", server.URL).Clone(t.Context(), server.URL+"/team/app", "HEAD", "", cache, t.TempDir())
	wantError(t, err, fault.NotGranted, server.URL+"/vendor/nested")

	dir, _, err := withGit(t, "grants: [{urls: [%s/team, %[1]s/vendor]}]", server.URL).Clone(t.Context(), server.URL+"/team/app", "HEAD", "", cache, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for path, expected := range map[string]string{
		"sub dir/library/file": "pinned", "sub dir/library/nested/file": "vendor/nested", "skipped/file": "", "sub dir/library/.git/HEAD": "",
	} {
		if actual, _ := os.ReadFile(filepath.Join(dir, path)); string(actual) != expected {
			t.Errorf("%s holds %q, expected %q", path, actual, expected)
		}
	}
}
