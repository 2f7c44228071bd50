package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

func TestPreviewEqualsTheRepoServer(t *testing.T) {
	t.Parallel()
	repo := stack.NewRepoFrom(t, "testdata/preview")
	first := repo.Head(t)
	for link, target := range map[string]string{"plain/link.yaml": "../base/deployment.yaml", "plain/linked": "../moving", "linked.yaml": "chart/large.yaml"} {
		if err := os.Symlink(target, filepath.Join(repo.Dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	for _, tag := range []string{"1.9.0", "1.10.0", "2.0.0"} {
		repo.Commit(t, stack.Files{"moving/a.yaml": "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: at-" + tag + "}}"})
		repo.Git(t, "tag", tag)
	}
	other := stack.NewRepo(t, stack.Files{"values.yaml": "size: theirs", "extra/a.yaml": "---\n{apiVersion: v1, kind: Secret, metadata: {name: extra}}"})
	charts, trust := serveChartEverywhere(t, filepath.Join(repo.Dir, "chart"))
	policy := stack.Policy(t, "")
	server := stack.StartRepoServer(t, stack.Config{Env: []string{trust}, Sidecars: []stack.Sidecar{
		{Plugin: stack.ShippedPlugin(t, "loom", "--policy", policy)},
		{Plugin: stack.ShippedPlugin(t, "gomplate", "--policy", policy, "--engine", "gomplate")},
		{Plugin: stack.ShippedPlugin(t, "carvel-ytt", "--policy", policy, "--engine", "ytt")},
		{Plugin: stack.ShippedPlugin(t, "oc-template", "--policy", policy, "--engine", "openshift")},
	}})

	var specs map[string]json.RawMessage
	text := strings.NewReplacer("@REPO@", repo.URL, "@OTHER@", other.URL, "@FIRST@", first, "@CHARTS@", charts).
		Replace(stack.Read(t, "testdata/preview/applications.yaml"))
	if err := yaml.Unmarshal([]byte(text), &specs); err != nil {
		t.Fatal(err)
	}
	for name, spec := range specs {
		t.Run(name, func(t *testing.T) {
			manifest := fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": %q},
				"spec": {"destination": {"namespace": "store"}, %s}`, name, spec[1:])
			cluster := stack.App{KubeVersion: "1.33.1", APIVersions: []string{"route.openshift.io/v1"}, KustomizeOptions: kustomizeOptions}
			if strings.Contains(manifest, "oci://") && stack.ArgoCDBefore("3.1") {
				t.Skip("Argo CD has oci:// sources from 3.1 on")
			}
			if strings.Contains(manifest, "oc-template") && stack.ArgoCDBefore("3.0") {
				t.Skip("its generated password needs the project, which Argo CD names from 3.0 on")
			}
			if why := differsInArgoCD2[name]; why != "" && stack.ArgoCDBefore("3.0") {
				t.Skip(why)
			}
			if since := sinceArgoCD[name]; since != "" && stack.ArgoCDBefore(since) {
				t.Skip("Argo CD does this from " + since + " on")
			}
			want := generateApplication(t, server, manifest, cluster)
			if len(want) == 0 {
				t.Fatal("the case gives no objects, so it shows nothing")
			}
			got := stack.Cmd{Dir: repo.Dir, Stdin: manifest, Env: []string{trust}}.Output(t, "argocd-loom", "render", "-", "--config", stack.PreviewConfig(t), "--helm-binary", stack.HelmBinary(t),
				"--kube-version", cluster.KubeVersion, "--api-versions", cluster.APIVersions[0], "--repo", other.URL+"="+other.Dir,
				"--policy", policy, "--project", "retail", "--allow-url", "https://"+charts, "--allow-url", "oci://"+charts)
			stack.Equal(t, want, stack.Parse(t, got))
		})
	}
}

// kustomizeOptions make Argo CD's Kustomize do what a preview's does.
const kustomizeOptions = "--enable-helm --load-restrictor LoadRestrictionsNone"

func TestPreviewFailsWhereTheRepoServerDoes(t *testing.T) {
	t.Parallel()
	repo := stack.NewRepoFrom(t, "testdata/preview")
	server := stack.StartRepoServer(t, stack.Config{})
	for name, c := range map[string]struct{ source, theirs, ours string }{
		"a stale lock":           {"path: inflated/charts/stale", "out of sync", "Chart.lock: its digest"},
		"an ignored dependency":  {"path: inflated/charts/ignoring", "missing in charts", ".helmignore: it hides charts/db-1.0.0.tgz"},
		"an unbuilt dependency":  {"path: inflated/unbuilt", "missing in charts", "Kustomize builds none"},
		"a merge into a chart":   {"path: inflated/merged", "cannot merge or replace", "no ConfigMap plain to merge"},
		"an empty kustomization": {"path: parts/empty", "is empty", "is empty"},
		"no such components":     {"path: parts/empty, kustomize: {components: [../all/x*]}", "has no match", "../all/x* does not exist"},
		"no such value files":    {"path: chart, helm: {valueFiles: [none/*.yaml]}", "none/*.yaml", "none/*.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			source := fmt.Sprintf("{repoURL: %q, %s}", repo.URL, c.source)
			app := stack.App{KustomizeOptions: kustomizeOptions}
			if err := yaml.UnmarshalStrict([]byte(source), &app.Source); err != nil {
				t.Fatal(err)
			}
			if _, err := server.Generate(app); err == nil || !strings.Contains(err.Error(), c.theirs) {
				t.Fatalf("Argo CD's error is %v, want one with %q", err, c.theirs)
			}
			manifest := "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: app}\nspec: {destination: {namespace: store}, source: " + source + "}"
			res := stack.Cmd{Dir: repo.Dir, Stdin: manifest}.Run(t, "argocd-loom", "render", "-", "--config", stack.PreviewConfig(t), "--helm-binary", stack.HelmBinary(t), "--skip-unsupported")
			if res.ExitCode != 1 || res.Stdout != "" || !strings.Contains(res.Stderr, c.ours) {
				t.Errorf("got exit code %d, want 1 and %q\n%s%s", res.ExitCode, c.ours, res.Stderr, res.Stdout)
			}
		})
	}
}

// sinceArgoCD has the cases that fail in an older release.
var sinceArgoCD = map[string]string{
	"helm-glob-deep":               "3.4",
	"helm-glob-and-name":           "3.4",
	"helm-glob-remote":             "3.4",
	"kustomize-missing-components": "3.6",
}

// differsInArgoCD2 has the cases that cannot agree with it.
var differsInArgoCD2 = map[string]string{
	"gomplate":      "Argo CD 2 sets no ARGOCD_APP_PROJECT_NAME",
	"helm-values":   "Argo CD 2 drops the suffix of a kubeVersion",
	"helm-registry": "the Helm of Argo CD 2 speaks plain HTTP to a registry on loopback",
}

// generateApplication asks for each source in turn, as the controller does.
func generateApplication(t *testing.T, server *stack.RepoServer, manifest string, app stack.App) (objects stack.Objects) {
	t.Helper()
	var application v1alpha1.Application
	if err := yaml.UnmarshalStrict([]byte(manifest), &application); err != nil {
		t.Fatal(err)
	}
	spec := application.Spec
	app.Name, app.Namespace, app.Project = application.Name, spec.Destination.Namespace, spec.Project
	app.Refs = slices.DeleteFunc(slices.Clone(spec.GetSources()), func(source v1alpha1.ApplicationSource) bool { return source.Ref == "" })
	for _, app.Source = range spec.GetSources() {
		if app.Source.Directory.IsZero() {
			app.Source.Directory = nil // the controller normalises a spec first
		}
		request := app.Request()
		request.Repo.EnableOCI = !strings.Contains(app.Source.RepoURL, "://")
		response, err := server.Client.GenerateManifest(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		for _, object := range response.Manifests {
			objects = append(objects, stack.Parse(t, object)...)
		}
	}
	return objects
}

// serveChartEverywhere serves shop 1.2.3 from a chart repository, and as
// charts/shop from a registry. Trust is the variable that accepts its certificate.
func serveChartEverywhere(t *testing.T, chart string) (host, trust string) {
	dir := stack.TempDir(t)
	stack.Cmd{}.Output(t, "helm", "package", chart, "--destination", dir)
	stack.Cmd{}.Output(t, "helm", "repo", "index", dir)
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(dir)))
	serve := func(path, mediaType, body string) (descriptor string) {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(body)))
		mux.HandleFunc("/v2/charts/shop/"+strings.Replace(path, "DIGEST", digest, 1), func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", mediaType)
			w.Header().Set("Docker-Content-Digest", digest)
			w.Header().Set("Content-Length", fmt.Sprint(len(body)))
			fmt.Fprint(w, body)
		})
		return fmt.Sprintf(`{"mediaType": %q, "digest": %q, "size": %d}`, mediaType, digest, len(body))
	}
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`, manifestType,
		serve("blobs/DIGEST", "application/vnd.cncf.helm.config.v1+json", `{"apiVersion": "v2", "name": "shop", "version": "1.2.3"}`),
		serve("blobs/DIGEST", "application/vnd.cncf.helm.chart.content.v1.tar+gzip", stack.Read(t, filepath.Join(dir, "shop-1.2.3.tgz"))))
	serve("manifests/DIGEST", manifestType, manifest)
	serve("manifests/1.2.3", manifestType, manifest)
	serve("tags/list", "application/json", `{"tags": ["1.2.3"]}`)
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	stack.Write(t, dir, stack.Files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
	return server.Listener.Addr().String(), "SSL_CERT_FILE=" + filepath.Join(dir, "ca.pem")
}
