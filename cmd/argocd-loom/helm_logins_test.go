package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

const helmPassword = "pass-7f3a"

// laptop has a home folder of its own, and Applications of a private repository and a private registry.
type laptop struct {
	t                *testing.T
	home, repo, host string
}

func newLaptop(t *testing.T) *laptop {
	requirePrograms(t, "helm")
	l := &laptop{t: t, home: t.TempDir(), repo: t.TempDir()}
	rendertest.Write(t, l.repo, map[string]string{
		"db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
		"db/templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: private}}",
	})
	l.want("Successfully", "helm package db")
	archive, err := os.ReadFile(filepath.Join(l.repo, "db-1.0.0.tgz"))
	if err != nil {
		t.Fatal(err)
	}
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(archive))
	content := map[string]string{
		"/team/index.yaml":            "apiVersion: v1\nentries: {db: [{apiVersion: v2, name: db, version: 1.0.0, urls: [db.tgz]}]}",
		"/team/db.tgz":                string(archive),
		"/v2/team/db/manifests/1.0.0": `{"layers": [{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": "` + digest + `", "size": ` + fmt.Sprint(len(archive)) + `}]}`,
		"/v2/team/db/blobs/" + digest: string(archive),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != helmPassword {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, content[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	l.host = server.Listener.Addr().String()
	const app = `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {source: {repoURL: "%s/team", chart: db, targetRevision: 1.0.0}}}`
	rendertest.Write(t, l.repo, map[string]string{"repo.yaml": fmt.Sprintf(app, server.URL), "registry.yaml": fmt.Sprintf(app, l.host)})
	return l
}

// want runs a command line, in which HOST is the server.
func (l *laptop) want(words, line string) {
	l.t.Helper()
	args := strings.Fields(strings.ReplaceAll(line, "HOST", l.host))
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = l.repo
	cmd.Env = []string{"HOME=" + l.home, "HELM_CONFIG_HOME=" + l.home, "TEST_CACHE_HOME=" + l.home, "PATH=" + l.home + string(os.PathListSeparator) + os.Getenv("PATH")}
	if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), words) || strings.Contains(string(out), helmPassword) {
		l.t.Errorf("%s: got %q, want %q and no password", line, out, words)
	}
}

func TestLoginOfHelmRepoAdd(t *testing.T) {
	l := newLaptop(t)
	const render = "argocd-loom render repo.yaml --allow-url http://HOST/team"
	l.want("Helm has no login for a granted prefix", render+" --helm-logins")
	l.want("added", "helm repo add team http://HOST/team --username me --password "+helmPassword+" --pass-credentials")
	l.want("name: private", render+" --helm-logins")
	l.want("whatever --pass-credentials said", render+" --helm-logins")
	l.want("--helm-logins and --allow-url", render) // though the chart is in the cache
	l.want("not under a granted prefix", "argocd-loom render repo.yaml --helm-logins")
	for config, want := range map[string]string{
		"\ufeffrepositories:\r\n- url: http://me:" + helmPassword + "@HOST/team/\r\n": "name: private",
		"repositories: [{url: 'http://HOST', username: me, password: expired}]":       "renew Helm's login",
		"repositories: [{name: own, url: 'http://HOST/team', caFile: /ca.pem}]":       "TLS settings of Helm's repository own",
		"repositories: " + helmPassword:                                               "is not a valid list of repositories",
	} {
		rendertest.Write(t, l.home, map[string]string{"repositories.yaml": strings.ReplaceAll(config, "HOST", l.host)})
		l.want(want, render+" --helm-logins")
	}
}

func TestLoginOfHelmRegistryLogin(t *testing.T) {
	l := newLaptop(t)
	const render = "argocd-loom render registry.yaml --allow-url oci://HOST/team --allow-url http://HOST/v2 --helm-logins"
	// A configuration that is not empty keeps Helm from the user's own keychain.
	const noKeychain = `{"auths": {"registry.example.com": {}}}`
	rendertest.Write(t, l.home, map[string]string{"registry/config.json": noKeychain, ".docker/config.json": noKeychain})
	l.want("401", render)
	l.want("Login Succeeded", "helm registry login HOST --plain-http --username me --password "+helmPassword)
	l.want("name: private", render)

	helper := fmt.Sprintf("#!/bin/sh\necho '{\"Username\": \"me\", \"Secret\": %q}'\n", helmPassword)
	if err := os.WriteFile(filepath.Join(l.home, "docker-credential-test"), []byte(helper), 0o700); err != nil {
		t.Fatal(err)
	}
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for config, want := range map[string]string{
		`{"auths": {"HOST": {"auth": "` + encoded("me:"+helmPassword) + `"}}}`: "name: private",
		`{"credsStore": "test"}`:                                         "name: private",
		`{"credHelpers": {"HOST": "missing"}}`:                           "check that the helper is on PATH",
		`{"auths": {"HOST": {"auth": "` + encoded(helmPassword) + `"}}}`: "cannot be read",
		`{"auths": {"HOST": {"identitytoken": "` + helmPassword + `"}}}`: "is an identity token",
	} {
		rendertest.Write(t, l.home, map[string]string{"registry/config.json": noKeychain, ".docker/config.json": strings.ReplaceAll(config, "HOST", l.host)})
		l.want(want, render)
	}
}
