package render_test

import (
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/plugins/apps"
	"github.com/argocd-loom/argocd-loom/plugins/envsubst"
	"github.com/argocd-loom/argocd-loom/plugins/gomplate"
	"github.com/argocd-loom/argocd-loom/plugins/helm"
	"github.com/argocd-loom/argocd-loom/plugins/jsonnet"
	"github.com/argocd-loom/argocd-loom/plugins/openshift"
	"github.com/argocd-loom/argocd-loom/plugins/ytt"
	"github.com/argocd-loom/argocd-loom/render"
)

// filesDeclaring returns, by engine, an Application whose one object is named by a value that defaults to "fallback".
func filesDeclaring(name string) map[string]files {
	object := func(text string) string { return "apiVersion: v1\nkind: A\nmetadata:\n  name: " + text + "\n" }
	return map[string]files{
		"envsubst": {"a.yaml": object("${" + name + ":-fallback}")},
		"jsonnet":  {"main.jsonnet": "function(" + name + "='fallback') {apiVersion: 'v1', kind: 'A', metadata: {name: " + name + "}}"},
		"openshift": {"t.yaml": "{apiVersion: v1, kind: Template, parameters: [{name: " + name + ", value: fallback}], " +
			"objects: [{apiVersion: v1, kind: A, metadata: {name: '${" + name + "}'}}]}"},
		"gomplate": {"a.yaml": object(`{{ getenv "` + name + `" "fallback" }}`)},
		"ytt": {"schema.yaml": "#@data/values-schema\n---\n" + name + ": fallback\n",
			"a.yaml": "#@ load(\"@ytt:data\", \"data\")\n---\n" + object("#@ data.values."+name)},
	}
}

func renderWithRealEngines(t *testing.T, contents files, request render.Request) (*render.Result, error) {
	t.Helper()
	return rendertest.App{Files: contents, Request: request}.Render(t, apps.New(), envsubst.New(), gomplate.New(), helm.New(), jsonnet.New(), openshift.New(), ytt.New())
}

func assertError(t *testing.T, err error, position, term string) {
	t.Helper()
	if problem := fault.From(err); problem == nil || problem.At.String() != position || !strings.Contains(err.Error(), term) {
		t.Errorf("got %v, expected an error at %s with %q", err, position, term)
	}
}

func TestRenderer_Render_UnreadEnv(t *testing.T) {
	for name, c := range map[string]struct {
		env                 env
		refusedName, result string // result is a term of the error, or else the object's name
	}{
		"typo of an unset value":      {env{"DB_HSOT": "a"}, "DB_HSOT", "did you mean DB_HOST?"},
		"prefix that Argo CD adds":    {env{"ARGOCD_ENV_DB_HOTS": "a"}, "ARGOCD_ENV_DB_HOTS", "did you mean DB_HOST?"},
		"typo of a set value":         {env{"DB_HSOT": "a", "DB_HOST": "b"}, "", "b"},
		"similar name":                {env{"DB_PORT": "1"}, "", "fallback"},
		"unrelated name":              {env{"TEAM": "a", "example.com": "b"}, "", "fallback"},
		"dotted key":                  {env{"DB_HOST.name": "a"}, "DB_HOST.name", "DB_HOST"},
		"underscored key":             {env{"DB_HOST": "b", "DB_HOST__name": "a"}, "DB_HOST__name", "DB_HOST"},
		"typo of PARAM_FILE":          {env{"PARAMS_FILE": "a"}, "PARAMS_FILE", "did you mean PARAM_FILE?"},
		"lower-case setting":          {env{"loom_exclude": "a"}, "loom_exclude", "did you mean LOOM_EXCLUDE?"},
		"parameter's name":            {env{"allow-empty": "true"}, "allow-empty", "did you mean LOOM_ALLOW_EMPTY?"},
		"values for an absent engine": {env{"LOOM_HELM_SET": "a=1"}, "LOOM_HELM_SET", "engine helm"},
		"empty typo of a setting":     {env{"PARAMS_FILE": ""}, "", "fallback"},
		"ignore-unknown-values":       {env{"LOOM_IGNORE_UNKNOWN_VALUES": "true", "DB_HSOT": "a", "PARAMS_FILE": "a"}, "", "fallback"},
		"reserved prefix":             {env{"LOOM_IGNORE_UNKNOWN_VALUES": "true", "LOOM_EXCLUDES": "a"}, "LOOM_EXCLUDES", "did you mean LOOM_EXCLUDE?"},
	} {
		for engine, contents := range filesDeclaring("DB_HOST") {
			t.Run(name+"/"+engine, func(t *testing.T) {
				result, err := renderWithRealEngines(t, contents, render.Request{Engine: engine, Env: c.env})
				if c.refusedName != "" {
					assertError(t, err, "env "+c.refusedName, c.result)
				} else if err != nil || result.Objects[0].Name() != c.result {
					t.Errorf("got %v, %v, expected the name %s", result, err, c.result)
				}
			})
		}
	}
}

func TestRenderer_Render_DeclaredValueResemblesSetting(t *testing.T) {
	for _, name := range []string{"APP_NAME", "PARAM_FILES", "LOOM_TOKEN", "MERGE_TYPE"} {
		for engine, contents := range filesDeclaring(name) {
			for origin, request := range map[string]render.Request{
				"env":       {Engine: engine, Env: env{name: "given"}},
				"parameter": {Engine: engine, Parameters: []render.Parameter{{Name: name, String: new("given")}}},
			} {
				t.Run(name+"/"+engine+"/"+origin, func(t *testing.T) {
					if result, err := renderWithRealEngines(t, contents, request); err != nil || result.Objects[0].Name() != "given" {
						t.Errorf("got %v, %v", result, err)
					}
				})
			}
		}
	}
}

func TestRenderer_Render_MisspelledSetting(t *testing.T) {
	for engine, contents := range filesDeclaring("X") {
		t.Run("parameter/"+engine, func(t *testing.T) {
			_, err := renderWithRealEngines(t, contents, render.Request{Engine: engine, Parameters: []render.Parameter{{Name: "helm-value", String: new("a")}}})
			assertError(t, err, "parameter helm-value", "helm-values")
		})
	}
	required := files{"a.yaml": named("'${X:?}'")}
	t.Run("a reserved name replaces the failure", func(t *testing.T) {
		_, err := renderWithRealEngines(t, required, render.Request{Engine: "envsubst", Env: env{"LOOM_FILE": "b.yaml"}})
		assertError(t, err, "env LOOM_FILE", "LOOM_FILES")
	})
	t.Run("another name is a hint in the failure", func(t *testing.T) {
		_, err := renderWithRealEngines(t, required, render.Request{Engine: "envsubst", Env: env{"PARAM_FIEL": "b.env"}})
		assertError(t, err, "a.yaml:1", "env PARAM_FIEL")
	})
}

func TestRenderer_Render_MisspelledClusterValue(t *testing.T) {
	_, err := renderWithRealEngines(t, files{
		"applications/a.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {project: '${TENANT:-default}'}}",
		"clusters.yaml":       "clusters:\n- name: eu\n  values: {TENNANT: shop}\n  apps: [a]\n",
	}, render.Request{Engine: "apps"})
	assertError(t, err, "clusters.yaml:3", "did you mean TENANT?")
}
