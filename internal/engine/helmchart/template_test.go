package helmchart

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

type files = map[string]string

func formatConfigMap(name, data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  " + data + "\n"
}

// renderChart renders chartFiles, with a minimal Chart.yaml unless they have one.
func renderChart(t *testing.T, chartFiles files, opts Options) (string, error) {
	t.Helper()
	app := rendertest.App{Files: files{"Chart.yaml": minimalChartYAML}}
	maps.Copy(app.Files, chartFiles)
	output, err := Template(t.Context(), app.Open(t), opts)
	return string(output), err
}

func findProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return path
}

// umbrellaChart uses each feature whose handling is not in Helm's engine.
var umbrellaChart = files{
	"Chart.yaml": `{apiVersion: v2, name: shop, version: 1.0.0, kubeVersion: ">=1.25", dependencies: [
		{name: db, version: 1.x, alias: main, import-values: [{child: exported, parent: imported}]},
		{name: db, version: 1.x, alias: replica, condition: replica.enabled},
		{name: common, version: 1.0.0}]}`,
	"values.yaml":           "\uFEFFreplica: {enabled: false}\nglobal: {team: shop}\nremoved: 1\nlarge: 10000000\n",
	".helmignore":           "*.bak\n",
	"crds/a.yaml":           formatConfigMap("crd-a", "a: b") + "---\n" + formatConfigMap("crd-a2", "a: b"),
	"crds/a/b.yaml":         "\uFEFF" + formatConfigMap("crd-b", "a: b"),
	"crds/README.md":        "not a manifest",
	"notes.bak":             "",
	"templates/NOTES.txt":   "not: valid: YAML",
	"templates/values.yaml": formatConfigMap("values", `all: {{ toJson .Values | quote }}`),
	"templates/facts.yaml": formatConfigMap(`{{ include "common.name" . }}`, `facts: {{ list .Release .Capabilities.KubeVersion.Version (.Capabilities.APIVersions.Has "a/v1")
		(.Capabilities.APIVersions.Has "apps/v1") (len .Files) (lookup "v1" "Secret" "a" "b") (getHostByName "localhost") | toJson | quote }}`),
	"templates/mixed.yaml": "{apiVersion: v1, kind: Service, metadata: {name: web}}\r\n---\r\n{apiVersion: v1, kind: Namespace, metadata: {name: web}}\n---\n# only a comment\n---\n" +
		"apiVersion: example.com/v1\nkind: Last\n",
	"templates/hooks.yaml": `{{ range list "test" "pre-install" "test-success" "crd-install" }}
---
{apiVersion: v1, kind: Pod, metadata: {name: {{ . }}, annotations: {helm.sh/hook: {{ . }}}}}
{{ end }}`,
	"charts/db/Chart.yaml":                 "{apiVersion: v2, name: db, version: 1.2.0}",
	"charts/db/values.yaml":                "exported: {port: 5432}",
	"charts/db/crds/db.yaml":               formatConfigMap("crd-db", "a: b"),
	"charts/db/templates/db.yaml":          formatConfigMap("{{ .Chart.Name }}", "team: {{ .Values.global.team }}"),
	"charts/common/Chart.yaml":             "{apiVersion: v2, name: common, version: 1.0.0, type: library}",
	"charts/common/templates/_names.tpl":   `{{ define "common.name" }}{{ .Release.Name }}-common{{ end }}`,
	"charts/common/templates/ignored.yaml": formatConfigMap("library", "a: b"),
}

func TestTemplate_MatchesHelmCommand(t *testing.T) {
	helmPath := findProgram(t, "helm")
	directory := t.TempDir()
	rendertest.Write(t, directory, umbrellaChart)
	const valueFile = "removed: null\nlist: [1, 2]\n---\nsecond: yes"
	inputs := t.TempDir()
	rendertest.Write(t, inputs, files{"values.yaml": valueFile})
	for name, c := range map[string]struct {
		opts Options
		args string
	}{
		"defaults":   {Options{}, "--include-crds"},
		"skip tests": {Options{SkipTests: true, SkipCRDs: true}, "--skip-tests"},
		"skip hooks": {Options{SkipHooks: true, IsUpgrade: true}, "--include-crds --no-hooks --is-upgrade"},
		"show only":  {Options{ShowOnly: []string{"templates/m*", "charts/main/*/db.yaml"}}, "--include-crds -s templates/m* -s charts/main/*/db.yaml"},
		"release":    {Options{ReleaseName: "blue", Namespace: "web", APIVersions: []string{"b/v1,a/v1"}}, "--include-crds --name-template blue -n web -a b/v1,a/v1"},
		"values": {Options{
			Values:    []File{{Name: "values", Data: []byte(valueFile)}},
			Set:       map[string]string{"replica.enabled": "true", "list[1]": "x,y", "number": "7"},
			SetString: map[string]string{"number": "8"},
			SetFile:   map[string]File{"file": {Data: []byte(valueFile)}},
		}, `--include-crds -f values.yaml --set replica.enabled=true,list[1]=x\,y,number=7 --set-string number=8 --set-file file=values.yaml`},
	} {
		t.Run(name, func(t *testing.T) {
			command := exec.CommandContext(t.Context(), helmPath, append([]string{"template", directory, "--kube-version", "1.30.2"}, strings.Fields(c.args)...)...)
			command.Dir, command.Env = inputs, []string{"HOME=" + inputs}
			expected, err := command.Output()
			if err != nil {
				t.Fatal(err)
			}
			c.opts.KubeVersion = "v1.30.2-gke.1"
			for _, helmBinary := range []string{policy.EmbeddedHelm, helmPath} {
				app := rendertest.App{Files: umbrellaChart, Options: sandbox.Options{Policy: policy.Default()}}
				app.Options.Policy.HelmBinary = helmBinary
				output, err := Template(t.Context(), app.Open(t), c.opts)
				if err != nil {
					t.Fatal(err)
				}
				lines, expectedLines := splitLines(output), splitLines(expected)
				if helmBinary == helmPath { // an archive's files are in another order, and so are its CRDs
					slices.Sort(lines)
					slices.Sort(expectedLines)
				}
				if !slices.Equal(lines, expectedLines) {
					t.Errorf("%s printed:\n%s\nexpected:\n%s", helmBinary, output, expected)
				}
			}
		})
	}
}

// splitLines drops blank lines, which Helm's releases trim differently between documents.
func splitLines(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

func TestTemplate_KeepsTrailingBlankLines(t *testing.T) {
	// Helm 4.3 trims only the end of all resources, and then appends a newline to each document.
	manifest := formatConfigMap("a", "text: |+\n    line\n")
	output, err := renderChart(t, files{"templates/a.yaml": manifest + "---\n" + manifest}, Options{})
	if err != nil || !strings.Contains(output, "line\n\n\n---") || !strings.HasSuffix(output, "line\n") {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestTemplate_Errors(t *testing.T) {
	for name, c := range map[string]struct {
		files              files
		position, expected string
	}{
		"library chart":       {files{"Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0, type: library}"}, "Chart.yaml", "library"},
		"unknown apiVersion":  {files{"Chart.yaml": "{apiVersion: v9, name: a, version: 1.0.0}"}, "Chart.yaml", "v9"},
		"no version":          {files{"Chart.yaml": "{apiVersion: v2, name: a}"}, "Chart.yaml", "version is required"},
		"mistyped field":      {files{"Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0, keywords: 1}"}, "Chart.yaml", "keywords"},
		"invalid Chart.yaml":  {files{"Chart.yaml": "name: a\nversion: b: c"}, "Chart.yaml:2", ""},
		"invalid Chart.lock":  {files{"Chart.lock": "a: 1\nb: c: d"}, "Chart.lock:2", ""},
		"kubeVersion":         {files{"Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0, kubeVersion: <1.10}"}, "Chart.yaml", "<1.10"},
		"invalid .helmignore": {files{".helmignore": "a\n\n**/b"}, ".helmignore:3", "pattern"},
		"invalid values":      {files{"values.yaml": "a: 1\n---\nb: c: d"}, "values.yaml:3", ""},
		"schema syntax":       {files{schemaFile: "{\n\"a\" 1}"}, schemaFile + ":2", "JSON"},
		"invalid schema":      {files{schemaFile: `{"type": 1}`}, schemaFile, "invalid"},
		"URL in a schema":     {files{schemaFile: `{"$ref": "http://127.0.0.1:1/a.json"}`}, schemaFile, "refers to http://127.0.0.1:1/a.json"},
		"file in a subchart's schema": {files{"charts/dir/Chart.yaml": "{apiVersion: v2, name: b, version: 1.0.0}", "charts/dir/" + schemaFile: `{"$ref": "other.json"}`},
			"charts/dir/" + schemaFile, "refers to other.json"},
		"env function": {files{"templates/a.yaml": "\n{{ env `HOME` }}"}, "templates/a.yaml:2", `"env" not defined`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := renderChart(t, c.files, Options{})
			if problem, ok := errors.AsType[*fault.Error](err); !ok || problem.At.String() != c.position || !strings.Contains(problem.Fault, c.expected) || problem.Fix == "" {
				t.Errorf("got %v, expected %q at %s", err, c.expected, c.position)
			}
		})
	}
}

func TestTemplate_IgnoresUnusedSchemaReferences(t *testing.T) {
	const reference = `{"$ref": "http://127.0.0.1:1/a.json"}`
	for name, chartFiles := range map[string]files{
		"unused definition": {schemaFile: `{"$defs": {"unused": ` + reference + `}}`},
		"default value":     {schemaFile: `{"properties": {"spec": {"default": ` + reference + `}}}`},
		"id in a constant":  {schemaFile: `{"properties": {"image": {"const": {"$id": "x/y"}}}}`, "values.yaml": `image: {$id: x/y}`},
		"disabled subchart": {
			"Chart.yaml":  "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: b, version: 1.0.0, condition: b.on}]}",
			"values.yaml": `b: {"on": false}`, "charts/b/Chart.yaml": "{apiVersion: v2, name: b, version: 1.0.0}", "charts/b/" + schemaFile: reference},
	} {
		t.Run(name, func(t *testing.T) {
			chartFiles["templates/a.yaml"] = formatConfigMap("rendered", "a: b")
			if output, err := renderChart(t, chartFiles, Options{}); err != nil || !strings.Contains(output, "name: rendered") {
				t.Errorf("got %q, %v", output, err)
			}
		})
	}
}

func TestTemplate_PreviewOfOlderArgoCD(t *testing.T) {
	var warnings []string
	opts := Options{ArgoCD: &argocd.Release{Major: 3, Minor: 4}, Warn: func(message string) { warnings = append(warnings, message) }}
	chartFiles := files{schemaFile: `{"$ref": "http://127.0.0.1:1/a.json"}`, "charts/b/Chart.yaml": "{apiVersion: v2, name: b, version: 1.0.0}"}
	if _, err := renderChart(t, chartFiles, opts); err != nil || len(warnings) != 2 || !strings.Contains(warnings[0], "Helm 3") || !strings.Contains(warnings[1], "not validated") {
		t.Errorf("got %v and the warnings %q", err, warnings)
	}
	chartFiles["charts/b/"+schemaFile] = `{"required": ["port"]}`
	if _, err := renderChart(t, chartFiles, opts); err == nil || !strings.Contains(err.Error(), "port") {
		t.Errorf("got %v, expected the subchart's schema to apply", err)
	}
}

func TestTemplate_DuplicateSubcharts(t *testing.T) {
	manifest := formatConfigMap("db", "a: b")
	directory := files{"charts/a/Chart.yaml": "# a comment\n" + minimalChartYAML, "charts/a/templates/db.yaml": manifest, "charts/a/README.md": "not packaged"}
	for name, c := range map[string]struct {
		packed     files
		difference string
	}{
		"identical":        {files{"templates/db.yaml": manifest}, ""},
		"edited template":  {files{"templates/db.yaml": manifest + "  c: d"}, "templates/db.yaml"},
		"removed template": {nil, "templates/db.yaml"},
		"added values":     {files{"templates/db.yaml": manifest, "values.yaml": "a: 1"}, "values.yaml"},
		"added subchart":   {files{"templates/db.yaml": manifest, "charts/inner/Chart.yaml": minimalChartYAML}, "charts/inner"},
	} {
		t.Run(name, func(t *testing.T) {
			chartFiles := maps.Clone(directory)
			chartFiles["charts/a-1.0.0.tgz"] = packChart(t, c.packed)
			output, err := renderChart(t, chartFiles, Options{})
			if c.difference == "" && (err != nil || strings.Count(output, "name: db") != 1) {
				t.Errorf("got %q, %v; expected one ConfigMap", output, err)
			}
			if c.difference != "" && (err == nil || !regexp.MustCompile(`charts/a and charts/a-1.0.0.tgz .* `+c.difference).MatchString(err.Error())) {
				t.Errorf("got %v, expected both copies and %s", err, c.difference)
			}
		})
	}
}

// mutatingChart appends to a nested map of its defaults and of a value file.
var mutatingChart = files{
	"Chart.yaml":  minimalChartYAML,
	"values.yaml": "defaults: {text: a}",
	"templates/a.yaml": `{{ range list .Values.defaults .Values.given }}{{ $_ := set . "text" (print .text "+") }}{{ end }}` +
		formatConfigMap("a", `values: {{ .Values.defaults.text }} {{ .Values.given.text }} {{ .Values.given.extra }} {{ upper "c" }}`),
}

func TestTemplate_CacheIsolatesRenders(t *testing.T) {
	app := rendertest.App{Files: files{"a.tgz": packChart(t, mutatingChart)}}
	for _, extra := range []string{"first", ""} {
		opts := Options{Chart: "a.tgz", Values: []File{{Data: []byte("given: {text: b}")}}}
		if extra != "" {
			opts.Set = map[string]string{"given.extra": extra}
		}
		sources := app.Open(t)
		output, err := Template(t.Context(), sources, opts)
		if expected := "values: a+ b+ " + extra + " C"; err != nil || !strings.Contains(string(output), expected) {
			t.Errorf("got %q, %v; expected %q", output, err, expected)
		}
		if !slices.Contains(sources.Inputs(), sandbox.Input{Path: "a.tgz", Use: sandbox.Content}) {
			t.Errorf("the inputs %v lack the chart", sources.Inputs())
		}
	}
}

func TestDecodeOutput_ReturnsUnsharedObjects(t *testing.T) {
	output := "---\n# Source: a/templates/a.yaml\n" + formatConfigMap("original", "a: b")
	for range 2 {
		objects, err := DecodeOutput(output, yamlval.DefaultLimits)
		if err != nil || len(objects) != 1 || objects[0].Name() != "original" || objects[0].At.String() != "a/templates/a.yaml" {
			t.Fatalf("got %v, %v", objects, err)
		}
		objects[0].Data["metadata"].(map[string]any)["name"] = "modified"
	}
}

func TestPreparedRelease_RenderWithFuncs(t *testing.T) {
	sources := rendertest.App{Files: mutatingChart}.Open(t)
	root, err := (&loader{sources: sources, budget: 1 << 20}).loadLocal(".")
	if err != nil {
		t.Fatal(err)
	}
	prepared, err := release{sources: sources, root: root, opts: Options{Set: map[string]string{"given.text": "b"}}}.prepare()
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range []string{"one", "two"} {
		output, err := prepared.renderWithFuncs(t.Context(), template.FuncMap{"upper": func(string) string { return result }})
		if expected := "values: a+ b+  " + result; err != nil || !strings.Contains(string(output), expected) {
			t.Errorf("got %q, %v; expected %q", output, err, expected)
		}
	}
}

func TestVersion_MatchesModule(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Version}} {{.GoMod}}", "helm.sh/helm/v4").Output()
	if err != nil {
		t.Fatal(err)
	}
	moduleVersion, goModPath, _ := strings.Cut(strings.TrimSpace(string(output)), " ")
	if moduleVersion != Version {
		t.Errorf("Version is %s, but go.mod has %s", Version, moduleVersion)
	}
	goMod, err := os.ReadFile(goModPath)
	if minor := strings.Split(defaultKubeVersion, ".")[1]; err != nil || !strings.Contains(string(goMod), "k8s.io/client-go v0."+minor+".") {
		t.Errorf("defaultKubeVersion %s is not that of Helm's client-go (%v)", defaultKubeVersion, err)
	}
}
