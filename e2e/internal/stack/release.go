package stack

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/version"
)

// olderRelease is the version of the argocd on PATH, if it is not that of
// go.mod. .ci/older-argocd sets it.
var olderRelease = os.Getenv("OLDER_ARGO_CD")

// ArgoCDBefore reports whether the tests run a release before minor, such as "3.0".
func ArgoCDBefore(minor string) bool {
	return olderRelease != "" && version.MustParseGeneric(olderRelease).LessThan(version.MustParseGeneric(minor))
}

// HelmBinary returns the helmBinary that matches the release that the tests run.
func HelmBinary(t TB) string {
	t.Helper()
	if ArgoCDBefore("3.5") {
		return Program(t, "helm")
	}
	return "embedded"
}

// PreviewConfig returns a file for --config that names the release that the tests run.
func PreviewConfig(t TB) string {
	t.Helper()
	text := "version: 1\n"
	if olderRelease != "" {
		text += "argocd: '" + olderRelease + "'\n"
	}
	return filepath.Join(Dir(t, Files{"config.yaml": text}), "config.yaml")
}

// ArgoManifest returns a file of Argo CD's manifests folder, such as
// install.yaml, at the version of go.mod.
func ArgoManifest(t TB, name string) string {
	t.Helper()
	return argoFile(t, "manifests", name)
}

// argoScripts returns a folder for PATH with what Argo CD's image has beside its binary.
func argoScripts(t TB) string {
	t.Helper()
	const name = "git-verify-wrapper.sh"
	dir := TempDir(t)
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(argoFile(t, "hack", name)), 0o755))
	return dir
}

func argoFile(t TB, folder, name string) string {
	t.Helper()
	dir, err := argoModule()
	check(t, err)
	return Read(t, filepath.Join(dir, folder, name))
}

var argoModule = sync.OnceValues(func() (string, error) {
	root, err := checkout()
	if err != nil {
		return "", err
	}
	dir, err := exec.Command("go", "list", "-C", filepath.Join(root, "e2e"), "-m", "-f", "{{.Dir}}", "github.com/argoproj/argo-cd/v3").Output()
	return strings.TrimSpace(string(dir)), err
})
