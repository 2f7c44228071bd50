package render_test

import (
	"context"
	"go/build"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/plugins/cdk8s"
	"github.com/argocd-loom/argocd-loom/plugins/gomplate"
	"github.com/argocd-loom/argocd-loom/plugins/helm"
	"github.com/argocd-loom/argocd-loom/plugins/kustomize"
	"github.com/argocd-loom/argocd-loom/plugins/openshift"
	"github.com/argocd-loom/argocd-loom/plugins/yaml"
	"github.com/argocd-loom/argocd-loom/plugins/ytt"
	"github.com/argocd-loom/argocd-loom/render"
)

type (
	files = map[string]string
	env   = map[string]string
)

func named(name string) string {
	return "{apiVersion: v1, kind: A, metadata: {name: " + name + "}}\n"
}

// witness is an engine whose one object names the engine and the value X.
type witness string

func (w witness) Info() render.Info {
	return render.Info{Name: string(w), Settings: []render.Setting{render.FilesSetting(), render.ExcludeSetting()}}
}

// Signs are those of the real engine of that name.
func (w witness) Signs() render.Signs {
	engines := map[witness]render.Engine{"gomplate": gomplate.New(), "ytt": ytt.New(), "openshift": openshift.New(),
		"helm": helm.New(), "kustomize": kustomize.New(), "cdk8s": cdk8s.New()}
	return engines[w].(render.Detector).Signs()
}

func (w witness) Render(_ context.Context, step *render.Step, prior []render.Object) ([]render.Object, error) {
	value, _ := step.Value("X")
	objects, err := step.Decode("witness", named(string(w)+value.Text))
	return append(prior, objects...), err
}

// outcome returns the objects' names, or the error.
func outcome(t testing.TB, app rendertest.App) string {
	t.Helper()
	result, err := app.Render(t, yaml.New(), witness("gomplate"), witness("ytt"), witness("openshift"), witness("helm"), witness("kustomize"), witness("cdk8s"))
	if err != nil {
		return "error: " + err.Error()
	}
	var names []string
	for _, object := range result.Objects {
		names = append(names, object.Name())
	}
	return strings.Join(names, " ")
}

func wantOutcome(t *testing.T, app rendertest.App, want string) {
	t.Helper()
	if got := outcome(t, app); got != want && (!strings.HasPrefix(want, "error: ") || !strings.HasPrefix(got, want)) {
		t.Errorf("%v with %+v\ngave %s\nwant %s", app.Files, app.Request, got, want)
	}
}

func TestDetection(t *testing.T) {
	// Each sign wins over all those before it, except that two markers are an error.
	folder := files{}
	for _, sign := range []struct{ file, text, want string }{
		{"plain.yaml", named("plain") + "# see #@ytt\n---\napiVersion: v1\nkind: A\nmetadata: {name: text}\na: |\n  #@ in a string\nb: '#@ too'\n", "plain text"},
		{"sub/deep.yaml", "a: '{{ x }}'", "plain text"},
		{"README.md", "{{ a }}", "plain text"},
		{"go.tmpl", "{{ a }}", "gomplate"},
		{"z.yml", "a: #@ 1\nb: '{{'", "ytt"},
		{"t.json", `{"apiVersion": "v1", "kind": "Template"}`, "openshift"},
		{"cdk8s.yaml", "", "cdk8s"},
		{"kustomization.yml", "", "error: cdk8s.yaml: this file and kustomization.yml are for different engines"},
		{"Chart.yaml", "", "error: Chart.yaml: this file and cdk8s.yaml and kustomization.yml are"},
		{"loom.yaml", "version: 1\nsteps: [ytt: , gomplate: {}]", "ytt gomplate"},
	} {
		folder[sign.file] = sign.text
		wantOutcome(t, rendertest.App{Files: folder}, sign.want)
	}
	for marker, want := range map[string]string{"Chart.yaml": "helm", "kustomization.yml": "kustomize", "Kustomization": "kustomize"} {
		wantOutcome(t, rendertest.App{Files: files{marker: "", "t.json": folder["t.json"]}}, want)
	}
}

func TestWhoChoosesTheEngine(t *testing.T) {
	steps := files{"loom.yaml": "version: 1\nsteps: [helm: {}]"}
	wantOutcome(t, rendertest.App{Files: files{"Chart.yaml": ""}, Request: render.Request{Engine: "ytt"}}, "ytt")
	wantOutcome(t, rendertest.App{Request: render.Request{Engine: "ytt", Env: env{"LOOM_ENGINE": "gomplate"}}}, "gomplate")
	wantOutcome(t, rendertest.App{Files: steps, Request: render.Request{Engine: "ytt"}}, "helm")
	wantOutcome(t, rendertest.App{Files: steps, Request: render.Request{Env: env{"LOOM_ENGINE": "ytt"}}}, "error: env LOOM_ENGINE: engine cannot be set beside the steps")
	wantOutcome(t, rendertest.App{Files: steps, Request: render.Request{Env: env{"LOOM_FILES": "a"}}}, "error: env LOOM_FILES: files cannot be set beside the steps")
}

func TestPrecedenceOfValues(t *testing.T) {
	app := rendertest.App{
		Files:   files{"loom.yaml": "version: 1\nengine: ytt\nvalues: {X: -config}", "a.env": "X=-a", "b.json": `{"X": "-b"}`},
		Request: render.Request{Env: env{"MERGE_TYPE": "merge", "TEAM": "unused"}},
	}
	wantOutcome(t, app, "ytt-config")
	app.Request.Env["PARAM_FILE"] = "b.json, a.env"
	wantOutcome(t, app, "ytt-a")
	app.Request.Parameters = []render.Parameter{{Name: "param-file", Array: []string{"a.env", "b.json"}}}
	wantOutcome(t, app, "ytt-b")
	app.Request.Env["X"] = "-env"
	wantOutcome(t, app, "ytt-env")
	app.Request.Parameters = append(app.Request.Parameters, render.Parameter{Name: "values", Map: env{"X": "-parameter"}})
	wantOutcome(t, app, "ytt-parameter")
}

func TestWhichFiles(t *testing.T) {
	repo := files{
		"app/b.YML": named("b"), "app/a.yaml": named("a"), "app/.hidden.yaml": named("hidden"), "app/notes.txt": named("notes"),
		"app/sub/c.yaml": named("c"), "app/sub/deep/d.yaml": named("d"), "base/e.yaml": named("e"),
		"app/.argocd-source-app.yaml": named("source"), "app/values.yaml": "replicas: 1",
	}
	for _, c := range []struct {
		env  env
		want string
	}{
		{nil, "error: sub/c.yaml: the engine yaml reads only the top level"},
		{env{"LOOM_ENGINE": "yaml"}, "a b"},
		{env{"LOOM_FILES": "../base, ., a.yaml"}, "e a b"},
		{env{"LOOM_FILES": "**/*.yaml"}, "a c d"},
		{env{"LOOM_FILES": "**", "LOOM_EXCLUDE": "sub/deep,*.YML"}, "a c"},
		{env{"LOOM_FILES": "notes.txt,.hidden.yaml,.argocd-source-app.yaml"}, "notes hidden"},
		{env{"LOOM_FILES": "absent.yaml"}, "error: env LOOM_FILES: absent.yaml does not exist"},
		{env{"LOOM_FILES": "*.json"}, "error: env LOOM_FILES: no file matches *.json"},
		{env{"LOOM_EXCLUDE": "*"}, "error: the render has no objects"},
		{env{"LOOM_EXCLUDE": "*", "LOOM_ALLOW_EMPTY": "true"}, ""},
		{env{"LOOM_EXCLUDES": "a"}, "error: env LOOM_EXCLUDES: names that start with LOOM_ are reserved for settings, and there is no such setting\n  fix: did you mean LOOM_EXCLUDE?"},
	} {
		wantOutcome(t, rendertest.App{Files: repo, Dir: "app", Request: render.Request{Env: c.env}}, c.want)
	}
}

func TestValidateFalse(t *testing.T) {
	const key = "argocd.argoproj.io/sync-options"
	for _, c := range []struct{ mode, apiVersion, options, want string }{
		{"", "v1", "Prune=false", "Prune=false"},
		{"", "route.openshift.io/v1", "", "Validate=false"},
		{"", "route.openshift.io/v1", "Prune=false,", "Prune=false,Validate=false"},
		{"", "route.openshift.io/v1", "Prune=false, Validate=true", "Prune=false, Validate=true"},
		{"", "notopenshift.io/v1", "", `""`},
		{"all", "v1", "Prune=false", "Prune=false,Validate=false"},
		{"none", "route.openshift.io/v1", "Prune=false", "Prune=false"},
	} {
		result, err := rendertest.App{
			Files:   files{"a.yaml": "{apiVersion: " + c.apiVersion + ", kind: A, metadata: {annotations: {" + key + ": '" + c.options + "'}}}"},
			Request: render.Request{Env: env{"LOOM_SKIP_VALIDATION": c.mode}},
		}.Render(t, yaml.New())
		if err != nil || !strings.HasSuffix(string(result.YAML), key+": "+c.want+"\n") {
			t.Errorf("%+v gave %+v, %v", c, result, err)
		}
	}
}

var badConfigs = map[string]string{
	"steps: []":             "1: there is no version",
	"version: 2":            "1: this release reads only version 1",
	"version: 1\nstep: []":  `2: unknown key "step"` + "\n  fix: did you mean steps?",
	"version: 1\nsteps: []": "2: steps is not a list of 1 to 100 steps",
	"version: 1\nsteps:\n- ytt:\n  files: [a]": "3: a step is not a map with one key",
	"version: 1\nsteps:\n- yt: {}":             `3: there is no engine "yt"`,
	"version: 1\nsteps:\n- ytt: {file: a}":     `3: unknown key "file"`,
	"version: 1\nfiles: a\nfiles: b":           "3: files is set twice",
	"version: 1\nallow-empty: perhaps":         "2: ",
	"version: 1\nvalues: [a]":                  "2: the values are not a map",
}

func TestMistakesInTheConfigNameTheirLine(t *testing.T) {
	for text, want := range badConfigs {
		wantOutcome(t, rendertest.App{Files: files{"loom.yaml": text}}, "error: loom.yaml:"+want)
	}
	wantOutcome(t, rendertest.App{Files: files{"loom.yml": "version: 1"}}, "error: loom.yml: this file is not read under this name")
}

func FuzzConfig(f *testing.F) {
	for text := range badConfigs {
		f.Add(text, "X=1")
	}
	f.Add("version: 1\nparam-file: v.yaml\nsteps: [yaml: {files: ['${X:-a}.yaml']}]", "a: &a {X: a}\n<<: *a")
	f.Fuzz(func(t *testing.T, config, values string) {
		got := outcome(t, rendertest.App{Files: files{"loom.yaml": config, "v.yaml": values, "a.yaml": named("a")}})
		if strings.HasPrefix(got, "error: ") && !strings.Contains(got, "\n  fix: ") {
			t.Errorf("no fix in the %s", got)
		}
	})
}

func TestImportsNoEngine(t *testing.T) {
	self, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, imported := range self.Imports {
		if strings.Contains(imported, "/plugins/") {
			t.Errorf("render imports %s", imported)
		}
	}
}
