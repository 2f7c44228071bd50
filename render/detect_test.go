package render_test

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/plugins/cdk8s"
	"github.com/argocd-loom/argocd-loom/plugins/envsubst"
	"github.com/argocd-loom/argocd-loom/plugins/filter"
	"github.com/argocd-loom/argocd-loom/plugins/gomplate"
	"github.com/argocd-loom/argocd-loom/plugins/helm"
	"github.com/argocd-loom/argocd-loom/plugins/helmfile"
	"github.com/argocd-loom/argocd-loom/plugins/jsonnet"
	"github.com/argocd-loom/argocd-loom/plugins/kustomize"
	"github.com/argocd-loom/argocd-loom/plugins/openshift"
	"github.com/argocd-loom/argocd-loom/plugins/yaml"
	"github.com/argocd-loom/argocd-loom/plugins/ytt"
	"github.com/argocd-loom/argocd-loom/render"
)

// withoutProgram has a real engine's settings and signs, and adds one object that names it.
type withoutProgram struct{ render.Engine }

func (w withoutProgram) Signs() render.Signs { return w.Engine.(render.Detector).Signs() }

func (w withoutProgram) Render(_ context.Context, step *render.Step, prior []render.Object) ([]render.Object, error) {
	objects, err := step.Decode("stand-in", named(w.Info().Name))
	return append(prior, objects...), err
}

func allEngines() []render.Engine {
	return []render.Engine{gomplate.New(), ytt.New(), openshift.New(), envsubst.New(), kustomize.New(), jsonnet.New(), yaml.New(),
		withoutProgram{helm.New()}, withoutProgram{helmfile.New()}, withoutProgram{cdk8s.New()}, withoutProgram{filter.New()}}
}

// namesOf renders the folder app of a repository, and returns the objects' names or the error.
func namesOf(t *testing.T, repo files, req render.Request) string {
	t.Helper()
	result, err := rendertest.App{Files: inApp(repo), Dir: "app", Request: req}.Render(t, allEngines()...)
	if err != nil {
		return "error: " + err.Error()
	}
	var names []string
	for _, object := range result.Objects {
		names = append(names, object.Name())
	}
	return strings.Join(names, " ")
}

func inApp(folder files) files {
	repo := files{}
	for name, text := range folder {
		repo["app/"+name] = text
	}
	return repo
}

func with(base files, more ...string) files {
	all := files{}
	maps.Copy(all, base)
	for pair := range slices.Chunk(more, 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

const angled = "leftDelim: '<<'\nrightDelim: '>>'\n"

var (
	plain      = files{"a.yaml": named("a")}
	chart      = files{"Chart.yaml": ""}
	kustomized = with(plain, "kustomization.yaml", "resources: [a.yaml]")
)

func code(name string) string {
	return "{apiVersion: 'v1', kind: 'A', metadata: {name: '" + name + "'}}"
}

func TestHalfUnderstoodFoldersAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		folder files
		env    env
		fault  string
		// offered is what each loom.yaml in the message renders to.
		offered []string
	}{
		"a chart and a kustomization": {with(kustomized, "Chart.yaml", ""), nil, "Chart.yaml: this file and kustomization.yaml", []string{"a helm", "helm", "a"}},
		"a kustomization that awaits the chart": {with(chart, "kustomization.yaml", "namePrefix: p-\nresources: [./all.yaml]"), nil, "Chart.yaml: ",
			[]string{"p-helm", "helm", "error"}},
		"a chart and a helmfile":      {with(chart, "helmfile.yaml", ""), nil, "Chart.yaml: this file and helmfile.yaml", []string{"helm helmfile", "helm", "helmfile"}},
		"a helmfile and a manifest":   {with(plain, "helmfile.yaml", "releases: []"), nil, "helmfile.yaml: .* leave out a.yaml", []string{"helmfile a", "helmfile", "a"}},
		"a templated helmfile":        {with(plain, "helmfile.yaml.gotmpl", "{{ x }}"), nil, "helmfile.yaml.gotmpl: ", []string{"helmfile a", "helmfile", "a"}},
		"helmfile.d and a template":   {files{"helmfile.d/x.yaml": "", "t.yaml": "apiVersion: v1\r\nkind: A\r\nmetadata:\r\n  name: {{ print `t` }}\r\n"}, nil, "helmfile.d: ", []string{"helmfile t", "helmfile", "t"}},
		"main.jsonnet and a manifest": {with(plain, "main.jsonnet", code("j")), nil, "main.jsonnet: .* jsonnet, .* a.yaml", []string{"j a", "j", "a"}},
		"other Jsonnet":               {with(plain, "web.jsonnet", code("j")), nil, "web.jsonnet: ", []string{"j a", "j", "a"}},
		"Jsonnet that is left out":    {files{"main.jsonnet": code("j"), "web.jsonnet": code("w")}, nil, "web.jsonnet: only main.jsonnet", nil},

		"a sub-folder of manifests": {with(plain, "db/deep/b.YML", named("b")), nil, "db/deep/b.YML: the engine yaml reads only the top", []string{"a b", "a"}},
		"only sub-folders": {files{"c/Chart.yaml": "", "c/templates/t.yaml": named("t"), "k/kustomization.yaml": "namePrefix: k-\nresources: [x.yaml]", "k/x.yaml": named("x"), "m/m.yaml": named("m")},
			nil, "c/Chart.yaml: ", []string{"m helm k-x"}},
		"a sub-folder that may be empty": {files{"db/b.yaml": named("b")}, env{"LOOM_ALLOW_EMPTY": "true"}, "db/b.yaml: ", []string{"b"}},
		"a sub-folder beside templates":  {files{"t.yaml": named("'{{ print `t` }}'"), "db/b.yaml": named("b")}, nil, "db/b.yaml: the engine gomplate", []string{"t b", "t"}},
		"an overlay in a sub-folder": {with(plain, "ops/o.yaml", "#@ load('@ytt:overlay', 'overlay')\n#@overlay/match by=overlay.all\n---\nmetadata: {name: overlaid}\n"),
			nil, "ops/o.yaml: ", []string{"overlaid", "a"}},

		"gomplate beside a kustomization": {with(kustomized, ".gomplate.yaml", angled, "kustomization.yaml", "resources: [a.yaml]\nnamePrefix: '<< print `p-` >>'"),
			nil, "kustomization.yaml:2: this has the delimiters of .gomplate.yaml", []string{"p-a"}},
		"gomplate's own delimiters": {with(kustomized, ".gomplate.yaml", "", "a.yaml", named("'{{ print `t` }}'")), nil, "a.yaml:1: ", []string{"t"}},
		"gomplate at the root":      {files{"../.gomplate.yaml": angled, "a.yaml": named("'<< print `t` >>'")}, nil, `a.yaml:1: .*\n.*LOOM_GOMPLATE_CONFIG=../.gomplate.yaml`, nil},
		"gomplate in a base": {files{"../.gomplate.yaml": angled, "kustomization.yaml": "resources: [../base]", "../base/kustomization.yaml": "resources: [b.yaml]", "../base/b.yaml": named("'<< print `t` >>'")},
			nil, "../base/b.yaml:1: ", []string{"t"}},

		"gomplate without a config": {with(kustomized, "a.yaml", named("'{{ .Env.ARGOCD_ENV_STAGE }}'")), env{"STAGE": "prod"}, "a.yaml:1: this asks gomplate for env STAGE", []string{"prod"}},
		"ytt under a kustomization": {with(kustomized, "a.yaml", "#@ load('@ytt:data', 'data')\n"+named("a")), nil, "a.yaml: this is a ytt template", nil},
		"a variable for envsubst":   {files{"a.yaml": named("'${STAGE}'")}, env{"STAGE": "prod"}, `a.yaml:1: this refers to env STAGE.*\n.*LOOM_ENGINE=envsubst`, nil},
		"one with its prefix":       {with(kustomized, "a.yaml", named("$ARGOCD_ENV_STAGE")), env{"STAGE": "prod"}, "a.yaml:1: ", []string{"prod"}},
		"a vault placeholder":       {files{"a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: '<path:kv/db#k>'}}"}, nil, "a.yaml:1: this Secret has placeholders", []string{"a filter"}},
		"a vault setting":           {chart, env{"AVP_TYPE": "vault"}, "env AVP_TYPE: .*\n.*remove AVP_TYPE", []string{"error"}},
		"kapp's settings":           {with(plain, "k.yaml", "{apiVersion: kapp.k14s.io/v1alpha1, kind: Config}"), nil, "k.yaml:1: this configures kapp", nil},
		"a chart in a setting":      {plain, env{"LOOM_HELM_CHART": "../web"}, "env LOOM_HELM_CHART: this names a chart", nil},
		"an inline kustomization":   {plain, env{"LOOM_KUSTOMIZE_INLINE": "namePrefix: p-"}, "env LOOM_KUSTOMIZE_INLINE: ", []string{"p-a"}},

		"CUE":    {with(plain, "app.cue", ""), nil, "app.cue: this is for CUE", nil},
		"Timoni": {with(kustomized, "timoni.cue", ""), nil, "timoni.cue: this is for Timoni", nil},
		"KCL":    {with(plain, "kcl.mod", ""), nil, "kcl.mod: this is for KCL", nil},
		"Pkl":    {with(plain, "PklProject", ""), nil, "PklProject: this is for Pkl", nil},
		"Tanka":  {files{"main.jsonnet": code("j"), "chartfile.yaml": ""}, nil, "chartfile.yaml: this is for Tanka", nil},
	} {
		t.Run(name, func(t *testing.T) {
			got := namesOf(t, c.folder, render.Request{Env: c.env})
			if !regexp.MustCompile("^error: " + c.fault).MatchString(got) {
				t.Fatalf("gave %s\nwant %s", got, c.fault)
			}
			var offered []string
			for _, config := range regexp.MustCompile(`\{version: 1, .*\]\}`).FindAllString(got, -1) {
				names, _, _ := strings.Cut(namesOf(t, with(c.folder, "loom.yaml", config), render.Request{Env: c.env}), ":")
				offered = append(offered, names)
			}
			if !slices.Equal(offered, c.offered) {
				t.Errorf("%s\nleads to %q, want %q", got, offered, c.offered)
			}
			for _, req := range []render.Request{{Env: c.env, Engine: "cdk8s"}, {Env: with(c.env, "LOOM_ENGINE", "cdk8s")}} {
				if got := namesOf(t, c.folder, req); got != "cdk8s" {
					t.Errorf("with the engine named, it gave %s", got)
				}
			}
		})
	}
}

func TestOrdinaryFoldersAreNotRefused(t *testing.T) {
	script := func(text string) string { return named("a") + "# " + text + "\n" }
	for name, c := range map[string]struct {
		folder files
		env    env
		want   string
	}{
		"a manifest beside a chart":       {with(chart, "application.yaml", named("app"), "ci/x.yaml", named("x")), nil, "helm"},
		"overlays below a kustomization":  {with(kustomized, "prod/kustomization.yaml", "resources: [..]"), nil, "a"},
		"Jsonnet and CUE as its data":     {with(kustomized, "board.jsonnet", "", "schema.cue", ""), nil, "a"},
		"a helmfile with its values":      {files{"helmfile.yaml": "", "values.yaml": "a: '{{ b }}'", "charts/x/Chart.yaml": ""}, nil, "helmfile"},
		"Jsonnet with an import":          {files{"main.jsonnet": "import 'web.jsonnet'", "web.jsonnet": code("w"), "jsonnetfile.json": "{}"}, nil, "w"},
		"data, docs and hidden folders":   {with(plain, "env/prod.yaml", "kind: large", "docs/x.md", named("x"), ".github/x.yaml", named("x")), nil, "a"},
		"an excluded sub-folder":          {with(plain, "old/b.yaml", named("b")), env{"LOOM_EXCLUDE": "old"}, "a"},
		"chosen files":                    {with(plain, "old/b.yaml", named("b"), "Chart.yaml", "", "x.cue", ""), env{"LOOM_FILES": "a.yaml"}, "a"},
		"a sub-folder that gomplate read": {files{"t.yaml": "{{ file.Read `parts/b.yaml` }}", "parts/b.yaml": named("b")}, nil, "b"},
		"a sub-folder under ytt":          {files{"t.yaml": "#@ x = 1\n---\n" + named("t"), "z/b.yaml": named("b")}, nil, "t b"},
		"alerts under a root config":      {with(kustomized, "../.gomplate.yaml", "", "a.yaml", script("{{ $labels.job }}")), nil, "a"},
		"ytt code as a ConfigMap's data": {files{"kustomization.yaml": "configMapGenerator: [{name: c, files: [o.yaml], options: {disableNameSuffixHash: true}}]",
			"o.yaml": "#@ load('@ytt:data', 'data')\n" + named("a")}, nil, "c"},
		"a templated kustomization":    {with(kustomized, "kustomization.yaml", "resources: [a.yaml]\nnamePrefix: {{ .Env.P }}"), env{"P": "p-", "LOOM_KUSTOMIZE_TEMPLATE": "gomplate"}, "p-a"},
		"a heredoc and a merge key":    {files{"../.gomplate.yaml": angled, "a.yaml": script("cat <<EOF >> log\n# <<: *base")}, nil, "a"},
		"a shell's test and JSON":      {files{"../.gomplate.yaml": "leftDelim: '[['\nrightDelim: ']]'", "a.yaml": script(`[[ -f x ]] && [[ "$a" == b ]] && echo [["a"]]`)}, nil, "a"},
		"a container's own variable":   {files{"a.yaml": named("a") + "---\n{apiVersion: v1, kind: A, metadata: {name: b}, run: 'echo $TEAM ${HOME}'}"}, env{"TEAM": "web"}, "a b"},
		"a child's vault placeholders": {files{"a.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: '<path:kv/db#k>'}"}, nil, "a"},
	} {
		if got := namesOf(t, c.folder, render.Request{Env: c.env}); got != c.want {
			t.Errorf("%s gave %s, want %s", name, got, c.want)
		}
	}
}

func TestOtherPluginsVariables(t *testing.T) {
	for variable, setting := range map[string]string{
		"HELM_VALUES": "LOOM_HELM_INLINE_VALUES", "helm_args": "LOOM_HELM_SET", "HELM_ARGS": "LOOM_HELM_SET", "HELM_VALUES_FILES": "LOOM_HELM_VALUES",
		"HELM_RELEASE_NAME": "LOOM_HELM_RELEASE_NAME", "HELM_CHART_VERSION": "LOOM_HELM_VERSION", "LOVELY_HELM_NAME": "LOOM_HELM_RELEASE_NAME",
		"lovely_helm_merge": "LOOM_HELM_INLINE_VALUES", "LOVELY_PLUGINS_YAML": "filter", "LOVELY_KUSTOMIZE_PATCH": "kustomization", "LOVELY_NEW": "steps",
	} {
		value := "hunter2"
		for place, req := range map[string]render.Request{
			"env":       {Env: env{variable: value}},
			"parameter": {Parameters: []render.Parameter{{Name: variable, String: &value}}},
		} {
			for _, folder := range []files{chart, {"loom.yaml": "{version: 1, steps: [helm: {}]}"}} {
				got := namesOf(t, folder, req)
				if !strings.Contains(got, place+" "+variable+": this is another plugin's") || !strings.Contains(got, setting) || strings.Contains(got, value) {
					t.Errorf("%s %s gave %s", place, variable, got)
				}
			}
		}
	}
	name := env{"HELM_RELEASE_NAME": "web"}
	for _, c := range []struct {
		folder files
		env    env
		want   string
	}{
		{chart, env{"HELM_VALUES": "", "HELM_CACHE_HOME": "/tmp", "TEAM": "web"}, "helm"},
		{chart, with(name, "LOOM_IGNORE_UNKNOWN_VALUES", "true"), "helm"},
		{plain, with(name, "LOOM_ENGINE", "yaml"), "a"},
		{files{"loom.yaml": "{version: 1, steps: [helm: {release-name: '${HELM_RELEASE_NAME}'}]}"}, name, "helm"},
		{files{"loom.yaml": "{version: 1, steps: [helm: {}, envsubst: {files: a.yaml}]}", "a.yaml": named("$HELM_RELEASE_NAME")}, name, "helm web"},
		{files{"a.yaml": named("'{{ .Env.HELM_RELEASE_NAME }}'")}, name, "web"},
		{files{"loom.yaml": "{version: 1, steps: [helm: {}, gomplate: {}]}", "a.yaml": named("'{{ .Env.HELM_ARGS }}'")}, env{"HELM_ARGS": "x"}, "helm x"},
		{files{"loom.yaml": "{version: 1, steps: [helm: {}, gomplate: {}]}", "a.yaml": named("a")}, env{"HELM_ARGS": "x"}, "error: loom.yaml:1: step 1 (helm) failed: env HELM_ARGS"},
		// gomplate takes every value, which is not yet to use one.
		{files{"a.yaml": named("'{{ 1 }}'")}, env{"LOVELY_PLUGINS": "sed"}, "error: env LOVELY_PLUGINS"},
	} {
		if got := namesOf(t, c.folder, render.Request{Env: c.env}); got != c.want && !strings.HasPrefix(got, c.want+": ") {
			t.Errorf("%v with %v gave %s, want %s", c.folder, c.env, got, c.want)
		}
	}
}

// What is read is what `paths` asks Argo CD to send and to watch.
func TestLookingForSignsAddsNoInputs(t *testing.T) {
	for _, c := range []struct {
		folder files
		want   []string
	}{
		{with(chart, "big.yaml", named("big"), "../.gomplate.yaml", angled), nil},
		{with(plain, "env/prod.yaml", "size: 1", "../.gomplate.yaml", angled), []string{"app/a.yaml"}},
		// A refusal does depend on its cause.
		{with(plain, "db/b.yaml", named("b")), []string{"app/a.yaml", "app/db/b.yaml"}},
	} {
		app := rendertest.App{Files: inApp(c.folder), Dir: "app"}
		sources := app.Open(t)
		_, _ = (&render.Renderer{Engines: allEngines()}).Render(t.Context(), &app.Request, sources)
		var read []string
		for _, input := range sources.Inputs() {
			if input.Use == sandbox.Content || !strings.HasPrefix(input.Path, "app") {
				read = append(read, input.Path)
			}
		}
		if read = slices.DeleteFunc(read, func(name string) bool { return name == "." }); !slices.Equal(read, c.want) || len(sources.Climbed()) > 0 {
			t.Errorf("%v read %v and climbed to %v, want %v", c.folder, read, sources.Climbed(), c.want)
		}
	}
}

// invented is an engine that the render package has never heard of.
type invented struct{ withoutProgram }

func (invented) Info() render.Info   { return render.Info{Name: "invented"} }
func (invented) Signs() render.Signs { return render.Signs{Markers: []string{"Inventedfile"}} }

func TestAnyEngineCanBeDetected(t *testing.T) {
	result, err := rendertest.App{Files: with(plain, "Inventedfile", "")}.Render(t, yaml.New(), invented{withoutProgram{helm.New()}})
	if err != nil || result.Explanation[0] != "plan: invented (found Inventedfile)" {
		t.Errorf("gave %+v, %v", result, err)
	}
}
