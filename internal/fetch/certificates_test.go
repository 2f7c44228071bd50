package fetch_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fetch"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

func TestIsolateHostCertificates(t *testing.T) {
	root := t.TempDir()
	rendertest.Write(t, root, map[string]string{
		"hosts/git.example.com": "", "hosts/..data/git.example.com": "", "hosts/localhost": "", "addresses/10.0.0.1": "", "canadian/git.example.ca": "",
		"bundle/corporate.crt": "", "bundle/notes.txt": "", "hashed/0a1b2c3d.0": "", "unnamed/ca": "",
	})
	joinPaths := func(names string) string {
		paths := strings.Fields(names)
		for i, path := range paths {
			if !strings.HasPrefix(path, "/") {
				paths[i] = filepath.Join(root, path)
			}
		}
		return strings.Join(paths, string(filepath.ListSeparator))
	}
	for name, test := range map[string]struct{ system, hosts, expectedSystem, expectedHosts string }{
		"Argo CD's mount path":   {"bundle /app/config/tls/", "", "bundle", "/app/config/tls/"},
		"another mount path":     {"hosts bundle addresses canadian", "", "bundle", "hosts addresses canadian"},
		"no other directory":     {"hosts", "", "", "hosts"},
		"in both variables":      {"unnamed", "unnamed", "", "unnamed unnamed"},
		"general CA directories": {"bundle hashed unnamed missing", "hosts", "bundle hashed unnamed missing", "hosts"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("SSL_CERT_DIR", joinPaths(test.system))
			t.Setenv(fetch.HostCertificatesVariable, joinPaths(test.hosts))
			if err := fetch.IsolateHostCertificates(); err != nil {
				t.Fatal(err)
			}
			for variable, expected := range map[string]string{"SSL_CERT_DIR": test.expectedSystem, fetch.HostCertificatesVariable: test.expectedHosts} {
				if actual := os.Getenv(variable); actual != joinPaths(expected) {
					t.Errorf("%s = %q, expected %q", variable, actual, joinPaths(expected))
				}
			}
		})
	}
}

func TestSession_HostCertificates(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	// One certificate is valid for every host under example.com.
	network := startInternet(t)
	ca, err := os.ReadFile(network.caFile)
	if err != nil {
		t.Fatal(err)
	}
	directory := t.TempDir()
	rendertest.Write(t, directory, map[string]string{"listed.example.com": string(ca), "registry.example.com": string(ca), "invalid.example.com": "text"})
	t.Setenv(fetch.HostCertificatesVariable, directory)
	const grants = "grants: [{urls: [https://listed.example.com/db.tgz, https://other.example.com], publicHosts: all}]"
	const untrusted = "unknown authority"
	sources := withGit(t, grants)

	wantFetched(t, sources, "https://Listed.example.com:443/db.tgz", chartOf("1.0.0"))
	wantChart(t, sources, inRepo("https://listed.example.com"), chartOf("1.0.0"))
	wantBase(t, sources, "https://listed.example.com/bases")
	for _, url := range []string{"https://other.example.com", "https://sub.example.com", "https://listed.example.com/to/other.example.com"} {
		wantNoChart(t, sources, inRepo(url), nil, untrusted)
		wantNoBase(t, sources, url+"/bases", nil, untrusted)
	}
	wantNoChart(t, sources, inRepo("https://listed.example.com/listing/other.example.com"), nil, untrusted)
	wantNoChart(t, sources, inRepo("https://invalid.example.com"), render.ErrRefused, "argocd-tls-certs-cm")

	// A registry's token service and its blob store each need a key of their own.
	for _, host := range []string{"auth.example.com", "blobs.example.com"} {
		wantNoChart(t, withGit(t, grants), inRepo("oci://registry.example.com/team"), nil, untrusted)
		rendertest.Write(t, directory, map[string]string{host: string(ca)})
	}
	wantChart(t, withGit(t, grants), inRepo("oci://registry.example.com/team"), chartOf("1.0.0"))
}
