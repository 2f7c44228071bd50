package kustomization

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

// builtByCommand returns what the real kustomize builds from the folder app, in our encoding.
func builtByCommand(t *testing.T, files map[string]string, flags ...string) string {
	t.Helper()
	for _, program := range []string{"kustomize", "helm"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		}
	}
	root := t.TempDir()
	rendertest.Write(t, root, files)
	cmd := exec.Command("kustomize", append([]string{"build", "--enable-helm", "--load-restrictor=LoadRestrictionsNone"}, flags...)...)
	cmd.Dir, cmd.Stderr = filepath.Join(root, "app"), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	docs, err := yamlval.Decode(string(out), yamlval.DefaultLimits)
	if err != nil || len(docs) == 0 {
		t.Fatalf("kustomize printed %q: %v", out, err)
	}
	var objects []render.Object
	for _, doc := range docs {
		objects = append(objects, render.Object{Data: doc.Value.(map[string]any)})
	}
	return string(render.Encode(objects))
}

func withChart(files map[string]string) map[string]string {
	files["charts/probe/Chart.yaml"] = "{apiVersion: v2, name: probe, version: 1.0.0}"
	files["charts/probe/values.yaml"] = "{}"
	files["charts/probe/templates/probe.yaml"] = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  seen: {{ .Capabilities.KubeVersion }} own={{ .Capabilities.APIVersions.Has "own.example.com/v1" }} given={{ .Capabilities.APIVersions.Has "given.example.com/v1" }}
`
	return files
}

func TestAChartEntrysCapabilitiesWin(t *testing.T) {
	const charts = "helmGlobals: {chartHome: ../charts}\nhelmCharts: [{name: probe, releaseName: r, "
	for name, c := range map[string]struct{ kustomization, want string }{
		"neither":      {charts + "}]", "v1.33.2 own=false given=true"},
		"kubeVersion":  {charts + "kubeVersion: 1.27.3}]", "v1.27.3 own=false given=true"},
		"apiVersions":  {charts + "apiVersions: [own.example.com/v1]}]", "v1.33.2 own=true given=false"},
		"empty list":   {charts + "apiVersions: []}]", "v1.33.2 own=false given=true"},
		"as generator": {"generators: ['{" + builtin + "HelmChartInflationGenerator, chartHome: ../charts, name: probe, releaseName: r, kubeVersion: v1.27.3, apiVersions: [own.example.com/v1]}']", "v1.27.3 own=true given=false"},
	} {
		t.Run(name, func(t *testing.T) {
			files := withChart(map[string]string{"app/kustomization.yaml": c.kustomization})
			// The flags are those that Argo CD passes.
			want := builtByCommand(t, files, "--helm-kube-version=1.33.2", "--helm-api-versions=given.example.com/v1")
			for from, opts := range map[string]Options{
				"the cluster": {Request: &render.Request{Build: map[string]string{"KUBE_VERSION": "1.33.2", "KUBE_API_VERSIONS": "given.example.com/v1"}}},
				"the Application": {Request: &render.Request{Build: map[string]string{"KUBE_VERSION": "1.30.0", "KUBE_API_VERSIONS": "own.example.com/v1"}},
					Edits: Edits{KubeVersion: "1.33.2", APIVersions: []string{"given.example.com/v1"}}},
			} {
				got, err := buildYAML(t.Context(), rendertest.App{Files: files, Dir: "app", Environ: os.Environ()}.Open(t), opts)
				if err != nil || string(got) != want || !strings.Contains(want, c.want) {
					t.Errorf("beside those of %s: got %v\n%s\nwant %q in\n%s", from, err, got, c.want, want)
				}
			}
		})
	}
}

func TestBuildMetadataIsTheCommands(t *testing.T) {
	named := func(kind, name, fields string) string {
		return "{apiVersion: builtin, kind: " + kind + ", metadata: {name: " + name + "}, " + fields + "}"
	}
	annotator := func(name string) string {
		return named("AnnotationsTransformer", name, "annotations: {"+name+": here}, fieldSpecs: [{path: metadata/annotations, create: true}]")
	}
	for _, options := range []string{"managedByLabel", "originAnnotations", "transformerAnnotations", "originAnnotations, transformerAnnotations, managedByLabel"} {
		t.Run(options, func(t *testing.T) {
			files := withChart(map[string]string{
				"app/kustomization.yaml": "buildMetadata: [" + options + "]\nresources: [./own.yaml, ../base/]\ncomponents: [../part]\ncommonLabels: {team: shop}\n" +
					"helmGlobals: {chartHome: ../charts}\nhelmCharts: [{name: probe, releaseName: top}]\n" +
					"configMapGenerator: [{name: settings, behavior: merge, literals: [b=2]}]\n" +
					"generators: [chart.yaml]\ntransformers: [plugins, file.yaml, '" + annotator("inline") + "']",
				"app/own.yaml":                   thing,
				"app/chart.yaml":                 named("HelmChartInflationGenerator", "charted", "chartHome: ../charts, name: probe, releaseName: from-file"),
				"app/file.yaml":                  annotator("file"),
				"app/plugins/kustomization.yaml": "resources: [one.yaml, two.yaml]",
				"app/plugins/one.yaml":           annotator("one"),
				"app/plugins/two.yaml":           annotator("two"),
				"base/kustomization.yml": "resources: [objects/a.yaml]\nnameSuffix: -base\nconfigMapGenerator: [{name: settings, literals: [a=1]}]\n" +
					"helmGlobals: {chartHome: ../charts}\nhelmCharts: [{name: probe, releaseName: below}]\n" +
					"generators: ['" + named("ConfigMapGenerator", "inline", "literals: [c=3]") + "']",
				"base/objects/a.yaml": configMap,
				"part/Kustomization":  "kind: Component\nsecretGenerator: [{name: token, literals: [d=4]}]\ncommonAnnotations: {part: here}",
			})
			want := regexp.MustCompile(`kustomize-v[\d.]+`).ReplaceAllString(builtByCommand(t, files, "--helm-kube-version=1.33.2"), "kustomize-v"+Version)
			got, err := buildYAML(t.Context(), rendertest.App{Files: files}.Open(t), Options{Path: "app", Edits: Edits{KubeVersion: "1.33.2"}})
			if err != nil || string(got) != want {
				t.Errorf("got %v\n%s\nwant\n%s", err, got, want)
			}
		})
	}
}

func TestInlineTransformersRunFirst(t *testing.T) {
	prefixer := func(name string) string {
		return "{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: " + name + "}, prefix: " + name + "-, fieldSpecs: [{path: metadata/name}]}"
	}
	files := map[string]string{
		"app/kustomization.yaml": "resources: [a.yaml]\ntransformers: [file.yaml, '" + prefixer("inline") + "']",
		"app/a.yaml":             configMap,
		"app/file.yaml":          prefixer("file"),
	}
	want := builtByCommand(t, files)
	got, err := buildYAML(t.Context(), rendertest.App{Files: files, Dir: "app"}.Open(t), Options{})
	if err != nil || string(got) != want || !strings.Contains(want, "name: file-inline-a") {
		t.Errorf("got %v\n%s\nwant\n%s", err, got, want)
	}
}

func TestTheOriginOfARemoteBaseIsTheCommands(t *testing.T) {
	url, _ := serveGit(t)
	base := strings.Replace(url, "://", "://ci:sesame@", 1) + "/org/bases//web?ref=v1"
	files := map[string]string{"app/kustomization.yaml": "buildMetadata: [originAnnotations, transformerAnnotations]\nresources: ['" + base + "']"}
	want := builtByCommand(t, files)
	got, err := buildYAML(t.Context(), rendertest.App{Files: files, Dir: "app", Options: granting(t, url), Environ: os.Environ()}.Open(t), Options{})
	if err != nil || string(got) != want || !strings.Contains(want, "ref: v1") {
		t.Errorf("got %v\n%s\nwant\n%s", err, got, want)
	}
}

func TestTheOriginOfEarlierObjectsIsTheInputOrNone(t *testing.T) {
	for input, want := range map[string]string{"": "metadata:\n  name: earlier\n", "all.yaml": "path: all.yaml"} {
		earlier := render.Object{Data: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "earlier"}}}
		files := map[string]string{"kustomization.yaml": "buildMetadata: [originAnnotations]\nresources: [" + input + "]"}
		got, err := buildYAML(t.Context(), rendertest.App{Files: files}.Open(t), Options{Objects: []render.Object{earlier}, Input: input})
		if err != nil || !strings.Contains(string(got), want) || strings.Contains(string(got), "annotations") != (input != "") {
			t.Errorf("input %q: got %v\n%s\nwant %q", input, err, got, want)
		}
	}
}
