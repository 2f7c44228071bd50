package builtin

import (
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// e2e/preview_test.go compares the newest release's results with Argo CD's own.

const probe = `apiVersion: v1
kind: ConfigMap
metadata: {name: probe}
data: {seen: "{{ .Release.Namespace }}:{{ .Values.last }}"}
`

// withChart adds the chart app, which prints its namespace and the value last.
func withChart(more map[string]string) map[string]string {
	files := map[string]string{
		"app/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "app/values.yaml": "last: default", "app/templates/probe.yaml": probe,
		"app/env/a.yaml": "last: a", "app/env/b.yaml": "last: b", "shared/eu/values.yaml": "last: eu",
	}
	maps.Copy(files, more)
	return files
}

// open returns a source of a repository that also lends its files as $values.
func open(t *testing.T, files map[string]string, spec, version string, options sandbox.Options) *Source {
	t.Helper()
	documents, err := yamlval.Decode(spec, yamlval.DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	s := &Source{Spec: documents[0].Value.(map[string]any), Request: &render.Request{Build: map[string]string{"ARGOCD_APP_NAME": "app", "ARGOCD_APP_NAMESPACE": "store"}}}
	if s.Release, err = argocd.ParseRelease(version); err != nil {
		t.Fatal(err)
	}
	s.Sources = rendertest.App{Files: files, Dir: s.text("path"), Environ: os.Environ(), Options: options}.Open(t)
	s.Root = rendertest.App{Files: files}.Open(t)
	s.Refs = map[string]render.Files{"$values": s.Root}
	return s
}

// summary gives each object's namespace, name and what it saw; or the error.
func summary(objects []render.Object, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, object := range objects {
		lines = append(lines, object.Namespace()+"/"+object.Name()+"="+yamlval.Get[string](object.Data, "data", "seen"))
	}
	return strings.Join(lines, " ")
}

func TestValueFilesFollowTheRelease(t *testing.T) {
	for _, c := range []struct{ helm, release, want, warning string }{
		{"valueFiles: [env/*.yaml]", "3.4", "store:b", ""},
		{"valueFiles: [env/*.yaml, /app/env/a.yaml, env/b*]", "3.4", "store:a", ""},
		{"valueFiles: [env/b.yaml, env/*.yaml]", "3.4", "store:a", ""},
		{"valueFiles: [$values/shared/*/values.yaml]", "3.4", "store:eu", ""},
		{"valueFiles: [../shared/**/*.yaml]", "3.4", "store:eu", ""},
		{"valueFiles: [none/*.yaml]", "3.4", "no file matches none/*.yaml", ""},
		{"valueFiles: [none/*.yaml], ignoreMissingValueFiles: true", "3.4", "store:default", ""},
		{"valueFiles: [../../*.yaml], ignoreMissingValueFiles: true", "3.4", "outside the repository", ""},
		{"valueFiles: ['env/[a.yaml'], ignoreMissingValueFiles: true", "3.4", "not a valid pattern", ""},
		{"valueFiles: [env/*.yaml], ignoreMissingValueFiles: true", "3.3", "store:default", "globs came with 3.4"},
		{"valueFiles: [env/a.yaml, env/b.yaml, ./env/a.yaml]", "3.4", "store:b", ""},
		{"valueFiles: [env/a.yaml, env/b.yaml, ./env/a.yaml]", "3.3", "store:a", ""},
	} {
		s := open(t, withChart(nil), "{path: app, helm: {"+c.helm+"}}", c.release, sandbox.Options{})
		got := summary(s.Render(t.Context(), Helm))
		isAboutHelm3 := func(warning string) bool { return strings.Contains(warning, "--helm-binary") }
		warnings := strings.Join(slices.DeleteFunc(slices.Clone(s.Sources.Warnings()), isAboutHelm3), "\n")
		if !strings.Contains(got, c.want) || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s in %s: got %q and %q, want %q and %q", c.helm, c.release, got, warnings, c.want, c.warning)
		}
	}
}

// A file that is added where a glob would match it must affect the Application.
func TestADryRunListsWhereAGlobLooks(t *testing.T) {
	files := withChart(map[string]string{
		"overlay/kustomization.yaml":   "kind: Kustomization",
		"parts/one/kustomization.yaml": "{kind: Component, resources: [a.yaml]}", "parts/one/a.yaml": "",
	})
	for _, c := range []struct {
		as   Type
		spec string
		want []sandbox.Input
	}{
		{Helm, "{path: app, helm: {valueFiles: [../none/*.yaml, ../shared/*/values.yaml]}}", []sandbox.Input{{Path: "none", Missing: true},
			{Path: "shared", Use: sandbox.Listing}, {Path: "shared/eu", Use: sandbox.Listing}, {Path: "shared/eu/values.yaml", Use: sandbox.Content}}},
		{Helm, "{chart: app, repoURL: 'https://charts.invalid', helm: {valueFiles: [env/*.yaml, $values/app/env/*.yaml]}}",
			[]sandbox.Input{{Path: "app/env", Use: sandbox.Listing}, {Path: "app/env/b.yaml", Use: sandbox.Content}}},
		{Kustomize, "{path: overlay, kustomize: {components: [../parts/*]}}",
			[]sandbox.Input{{Path: "parts", Use: sandbox.Listing}, {Path: "parts/one/a.yaml", Use: sandbox.Content}}},
	} {
		s := open(t, files, c.spec, "3.6", sandbox.Options{})
		ctx, _ := dryrun.Start(t.Context())
		s.ReadInputs(ctx, c.as)
		got := slices.Concat(s.Sources.Inputs(), s.Root.(*sandbox.Sources).Inputs())
		for _, want := range c.want {
			if !slices.Contains(got, want) {
				t.Errorf("%s: %+v is not among %+v", c.spec, want, got)
			}
		}
	}
}

func TestOtherResultsFollowTheRelease(t *testing.T) {
	object := func(name string) string { return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}" }
	files := withChart(map[string]string{
		"plain/a.yaml.sealed": object("sealed"), "plain/b.yaml": "# +argocd:skip-file-rendering\n" + object("skipped"),
		"inflated/kustomization.yaml": "{namespace: top, helmGlobals: {chartHome: ..}, helmCharts: [{name: app}]}",
		"empty/kustomization.yaml":    "resources: []", "empty/none/README.md": "",
	})
	const (
		anyExtension = "{path: plain, directory: {disableExtensionFilter: true}}"
		noComponent  = "{path: empty, kustomize: {components: [none], ignoreMissingComponents: true}}"
	)
	for _, c := range []struct {
		as                  Type
		spec, release, want string
	}{
		{Directory, anyExtension, "3.6", "/sealed="},
		{Directory, anyExtension, "3.1", ""},
		{Directory, anyExtension, "3.0", "/skipped="},
		{Kustomize, "path: inflated", "3.3", "/probe=top:default"},
		{Kustomize, "path: inflated", "3.2", "top/probe=default:default"},
		{Kustomize, noComponent, "3.6", ""},
		{Kustomize, noComponent, "3.5", "error: kustomization.yaml: none/kustomization.yaml does not exist"},
	} {
		got, _, _ := strings.Cut(summary(open(t, files, c.spec, c.release, sandbox.Options{}).Render(t.Context(), c.as)), "\n")
		if got != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.spec, c.release, got, c.want)
		}
	}
}

func granting(t *testing.T, url string) sandbox.Options {
	t.Helper()
	prefix, err := policy.ParsePrefix(url)
	if err != nil {
		t.Fatal(err)
	}
	granted := policy.Default()
	granted.Grants = []policy.Grant{{URLs: []policy.Prefix{prefix}}}
	return sandbox.Options{Policy: granted}
}

// What only Argo CD can render must not be taken for the author's mistake.
func TestKindsOfFailure(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `entries: {db: [{name: db, version: 1.0.0, urls: ["https://second.invalid/files/db-1.0.0.tgz"]}]}`)
	}))
	defer server.Close()
	dependency := func(repository string) string {
		return "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, repository: '" + repository + "'}]}"
	}
	for _, c := range []struct{ file, text, missing string }{
		{"Chart.yaml", dependency("https://charts.invalid/stable"), "https://charts.invalid/stable"},
		{"Chart.yaml", dependency("oci://registry.invalid/charts"), "oci://registry.invalid/charts"},
		{"Chart.yaml", dependency(server.URL), "https://second.invalid/files"},
		{"kustomization.yaml", "resources: ['https://git.invalid/org/bases//web?ref=v1']", "https://git.invalid/org/bases"},
		{"kustomization.yaml", "resources: ['https://git.invalid/org/bases/web']", "https://git.invalid/org/bases"},
		{"kustomization.yaml", "resources: ['https://files.invalid/v1/all.yaml']", "https://files.invalid/v1"},
		{"kustomization.yaml", "helmCharts: [{name: db, repo: 'https://charts.invalid'}]", "https://charts.invalid"},

		{"Chart.yaml", dependency("@stable"), ""},
		{"kustomization.yaml", "generators: ['{apiVersion: example.com/v1, kind: Vault, metadata: {name: a}}']", ""},
		{"kustomization.yaml", "resources: ['git@git.invalid:org/bases.git//web']", ""},
		{"kustomization.yaml", "helmCharts: [{name: db, nameTemplate: '{{ randAlpha 4 }}'}]", ""},
	} {
		s := open(t, map[string]string{c.file: c.text}, "path: .", "3.6", granting(t, server.URL))
		as, _ := Detect(s.Sources)
		_, err := s.Render(t.Context(), as)
		missing, isMissing := errors.AsType[*policy.MissingURL](err)
		if c.missing == "" && !errors.Is(err, fault.Unsupported) || c.missing != "" && (!isMissing || !strings.HasPrefix(missing.Prefix, c.missing)) {
			t.Errorf("%s: got %v, of the kind %q with %#v", c.text, err, fault.KindOf(err), missing)
		}
	}
}

func TestAnArtifactOfManifestsIsUnsupported(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"layers": [{"mediaType": "application/vnd.oci.image.layer.v1.tar+gzip", "digest": "sha256:%064d"}]}`, 0)
	}))
	defer server.Close()
	dir := t.TempDir()
	rendertest.Write(t, dir, map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
	t.Setenv("SSL_CERT_FILE", filepath.Join(dir, "ca.pem"))
	registry := "oci://" + server.Listener.Addr().String()
	for spec, want := range map[string]fault.Kind{
		"repoURL: '" + registry + "/manifests', path: .":    fault.Unsupported,
		"repoURL: '" + registry + "/manifests', path: prod": fault.Unsupported,
		"repoURL: '" + registry + "', chart: manifests":     fault.BadInput, // which Argo CD cannot render either
	} {
		s := open(t, map[string]string{"prod/README.md": ""}, "{targetRevision: 1.0.0, "+spec+"}", "3.6", granting(t, registry))
		if _, err := s.Render(t.Context(), Helm); fault.KindOf(err) != want || !strings.Contains(err.Error(), "a Helm chart") {
			t.Errorf("%s: got %v, of the kind %q", spec, err, fault.KindOf(err))
		}
	}
}
