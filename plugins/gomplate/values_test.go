package gomplate

import (
	"maps"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

// renderWithValues returns the output of a one-line template, given a value file and env.
func renderWithValues(t *testing.T, text, values string, env map[string]string) (string, error) {
	t.Helper()
	app := rendertest.App{
		Files:   map[string]string{"a.yaml": "apiVersion: v1\nkind: A\ntext: |-\n  " + text + "\n", "data/values.yaml": values},
		Request: render.Request{Env: map[string]string{"PARAM_FILE": "data/values.yaml"}},
	}
	maps.Copy(app.Request.Env, env)
	result, err := app.Render(t, New())
	if err != nil {
		return "", err
	}
	return yamlval.Get[string](result.Objects[0].Data, "text"), nil
}

func TestSession_MergeValues(t *testing.T) {
	for _, c := range []struct{ name, values, variable, text, expected string }{
		{"timestamp keeps its text", "a: 2026-01-02", "b", "", `"2026-01-02"`},
		{"JSON that is not YAML", `{"a": [1, "\ud83d\ude00"]}`, "b", "", `[1,"😀"]`},
		{"false replaces a boolean", "a: true", "a", "false", "false"},
		{"0 replaces a boolean", "a: true", "a", "0", "false"},
		{"false replaces yes", "a: yes", "a", "false", "false"},
		{"other text replaces a boolean", "a: true", "a", "auto", `"auto"`},
		{"integer replaces an integer", "a: 1", "a", "20", "20"},
		{"leading zero stays text", "a: 1", "a", "020", `"020"`},
		{"version replaces a float", "a: 1.2", "a", "1.10", `"1.10"`},
		{"string stays a string", `a: "true"`, "a", "false", `"false"`},
		{"dotted name", "a: {port: 1, host: h}", "a.port", "2", `{"host":"h","port":2}`},
		{"double underscore", "a: {b: {c: true}}", "a__b__c", "false", `{"b":{"c":false}}`},
		{"new nested key", "a: {}", "a.b.c", "x", `{"b":{"c":"x"}}`},
		{"existing key with a dot", "a: {example.com/tier: x}", "a.example.com/tier", "z", `{"example.com/tier":"z"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			actual, err := renderWithValues(t, "{{ toJSON .Values.a }}", c.values, map[string]string{c.variable: c.text})
			if actual != c.expected || err != nil {
				t.Errorf("got %s, %v; expected %s", actual, err, c.expected)
			}
		})
	}
	for name, values := range map[string]string{"key of a list": "a: [1]", "key of a scalar": "a: 1", "key of a nested scalar": "a: {b: 1}"} {
		t.Run(name, func(t *testing.T) {
			_, err := renderWithValues(t, "{{ .Values.a }}", values, map[string]string{"a.b.c": canary})
			assertError(t, err, "env a.b.c", "addresses a key")
		})
	}
}

func TestSession_CheckConditions(t *testing.T) {
	const values = "country: NO\ncache: {enabled: off}\nquoted: 'no'\n"
	for _, text := range []string{
		"{{ if .Values.cache.enabled }}x{{ end }}",
		"{{ with .Values.cache }}{{ with .enabled }}x{{ end }}{{ end }}",
		"{{ $cache := .Values.cache }}{{ not $cache.enabled }}",
		`{{ tpl "{{ and true .Values.cache.enabled }}" }}`,
	} {
		t.Run(text, func(t *testing.T) {
			_, err := renderWithValues(t, text, values, nil)
			assertError(t, err, "data/values.yaml:2", "write false")
		})
	}
	t.Run("other uses", func(t *testing.T) {
		actual, err := renderWithValues(t, `{{ if .Values.quoted }}{{ .Values.country }}{{ end }} {{ ternary 1 0 .Values.cache.enabled }}`, values, nil)
		if actual != "NO 0" || err != nil {
			t.Errorf("got %s, %v", actual, err)
		}
	})
}

func TestRootContext(t *testing.T) {
	files := map[string]string{configFile: "context: {site: {url: data/site.yaml}}", "data/site.yaml": "port: 80"}
	t.Run("enumeration yields only contexts", func(t *testing.T) {
		wantTexts(t, files, map[string]string{
			`{{ range $name, $_ := . }}{{ $name }}{{ end }} {{ keys . }} {{ len . }}`: "site [site] 1",
			`{{ . }} {{ printf "%v" $ }}`:                                          "map[site:map[port:80]] &map[site:map[port:80]]",
			`{{ toJSON . }} {{ dict "root" . | toJSON }}`:                          `{"site":{"port":80}} {"root":{"site":{"port":80}}}`,
			`{{ jq "keys" . }} {{ jsonpath "..port" . }} {{ coll.Omit "site" . }}`: "[site] 80 map[]",
			`{{ tpl "{{ keys . }}" }} {{ toTOML . | strings.Contains "Values" }}`:  "[site] false",
		})
	})
	t.Run("built-in fields are found by name", func(t *testing.T) {
		wantTexts(t, files, map[string]string{
			`{{ .Values.db.port }} {{ $.Env.db }} {{ .Objects }}`:                      `5432 {"port":5432} []`,
			`{{ define "port" }}{{ .Values.db.port }}{{ end }}{{ template "port" . }}`: "5432",
			`{{ index . "Values" "db" }} {{ coll.Index "Objects" . }}`:                 "map[port:5432] []",
			`{{ has . "Env" }} {{ has . "site" }} {{ has . "other" }}`:                 "true true false",
			`{{ coll.Pick "Values" . }}`:                                               "map[Values:map[db:map[port:5432]]]",
		})
	})
	t.Run("cycle", func(t *testing.T) {
		wantErrors(t, files, map[string]string{`{{ set "self" . . }}`: "itself", `{{ set "root" . .site }}`: "itself"})
	})
	t.Run("fields are released", func(t *testing.T) {
		for range builtinFields.Range {
			t.Fatal("a session was not closed")
		}
	})
}

func TestSession_Execute(t *testing.T) {
	t.Run("nested define wins", func(t *testing.T) {
		wantTexts(t, map[string]string{configFile: "templates: [data/zone.t]", "data/zone.t": `{{ define "zone" }}nested{{ end }}`}, map[string]string{
			`{{ define "zone" }}input{{ end }}{{ template "zone" }}`: "nested",
			`{{ block "zone" . }}default{{ end }}`:                   "nested",
		})
	})
	for _, text := range []string{
		"{{ .Values.empty }}", `x{{ index .Values "absent" }}`, `{{ tpl "x{{ .Values.empty }}" | base64.Encode }}`,
		"{{ .Values.empty | quote }}", "{{ squote .Values.empty }}", "{{ shellQuote .Values.empty }}", "{{ indent 2 .Values.empty }}",
	} {
		t.Run("refuses "+text, func(t *testing.T) {
			_, err := renderWithValues(t, text, "empty: null", nil)
			assertError(t, err, "a.yaml:4", "null or missing")
		})
	}
	t.Run("nil that is not printed as a value", func(t *testing.T) {
		wantTexts(t, nil, map[string]string{
			`{{ index .Values "absent" | toJSON }}`:                     "null",
			`{{ "" }}<no value>{{ "" }} {{ tpl "{{ 1 }} <no value>" }}`: "<no value> 1 <no value>",
			"x\n# {{ index .Values \"absent\" }}":                       "x",
		})
	})
	t.Run("missingKey permits nil", func(t *testing.T) {
		wantTexts(t, map[string]string{configFile: "missingKey: default"}, map[string]string{"{{ .Values.absent }} {{ quote .Values.absent }}": `<no value> "nil"`})
	})
}
