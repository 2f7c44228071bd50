package appset

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// These tests need only Go. e2e/appset_test.go compares with Argo CD's own code.

// repository records which folders were listed.
type repository struct {
	files  fstest.MapFS
	listed []string
}

func (r *repository) Tree(string, string) (fs.FS, error) { return r, nil }
func (r *repository) Open(name string) (fs.File, error)  { return r.files.Open(name) }

func (r *repository) ReadDir(name string) ([]fs.DirEntry, error) {
	r.listed = append(r.listed, name)
	return r.files.ReadDir(name)
}

func newRepository() *repository {
	return &repository{files: fstest.MapFS{
		"apps/shop/a.yaml":    {},
		"apps/Big_Data/x/y":   {},
		"apps/.hidden/a.yaml": {},
		"apps/empty":          {Mode: fs.ModeDir},
		"env/eu/config.yaml":  {Data: []byte("\ufeff# Europe\r\nsite: {name: eu, size: 3}\r\n")},
		"env/us/config.yaml":  {Data: []byte("- site: {name: us-1}\n- site: {name: us-2}\n")},
		"docs/a.yaml":         {Data: []byte("# A site.\n--- # the first\nk: one\n---\nk: [\n")},
		"docs/b.yaml":         {Data: []byte("---\r\n# Empty.\r\n---\r\nk: two\r\n")},
		"bad/text.yaml":       {Data: []byte("just text")},
		"bad/syntax.yaml":     {Data: []byte("a: 1\nb: [\n")},
	}}
}

const clusterSecrets = `
kind: Secret
metadata: {name: b, labels: {argocd.argoproj.io/secret-type: cluster, stage: prod}}
stringData: {name: prod, server: "https://prod.example.com", config: hunter2}
---
kind: Secret
metadata: {name: a, labels: {argocd.argoproj.io/secret-type: cluster}}
data: {name: dGVzdA==, server: aHR0cHM6Ly90ZXN0}
---
kind: Secret
metadata: {name: no-cluster}
`

func parse(t *testing.T, text string) (objects []map[string]any) {
	t.Helper()
	documents, err := yamlval.Decode(text, yamlval.DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	for _, document := range documents {
		objects = append(objects, document.Value.(map[string]any))
	}
	return objects
}

// set has goTemplate if its name's first tag is no bare parameter.
func set(t *testing.T, generator, name, more string) map[string]any {
	t.Helper()
	isGo := strings.Contains(name, "{{.") || strings.Contains(name, "{{ ")
	return parse(t, fmt.Sprintf("metadata: {name: shops, namespace: argocd}\nspec:\n  goTemplate: %t\n  generators: [%s]\n  template: {metadata: {name: %q}, spec: {project: default}}\n  %s",
		isGo, generator, name, more))[0]
}

func namesOf(applications []map[string]any) string {
	var names []string
	for _, application := range applications {
		names = append(names, yamlval.Get[string](application, "metadata", "name"))
	}
	return strings.Join(names, " ")
}

const (
	twoLetters = `{list: {elements: [{k: a}, {k: b}]}}`
	folders    = `{git: {repoURL: r, directories: [{path: apps/*}]}}`
	files      = `{git: {repoURL: r, files: [{path: "env/*.yaml"}]}}`
)

func TestGenerators(t *testing.T) {
	for _, c := range []struct{ generator, name, want string }{
		{twoLetters, "{{k}}-{{unknown}}", "a-{{unknown}} b-{{unknown}}"},
		{twoLetters, "{{.k | upper}}", "A B"},
		{`{list: {elements: [{k: a}, {k: b}]}, selector: {matchExpressions: [{key: k, operator: NotIn, values: [a]}]}}`, "{{k}}", "b"},
		{`{list: {elements: [], elementsYaml: "[{k: 1.50}]"}}`, "{{.k}}", "1.5"},
		{`{list: {elements: [{k: "Fix: the_Big bug"}]}}`, "{{.k | slugify 11}}", "fix-the-big"},
		{folders, "{{path.basenameNormalized}}", "big-data shop"},
		{`{git: {repoURL: r, directories: [{path: apps/*}, {path: apps/B*, exclude: true}]}}`, "{{.path.path}}", "apps/shop"},
		{files, "{{site.name}}-{{path[1]}}", "eu-eu us-1-us us-2-us"},
		{files, "{{.site.name}}", "eu us-1 us-2"},
		{`{git: {repoURL: r, files: [{path: docs}]}}`, `{{.k | default "none"}}`, "one none"},
		{`{clusters: {}}`, "{{name}}", "in-cluster test prod"},
		{`{clusters: {selector: {matchLabels: {stage: prod}}, values: {v: "{{name}}"}}}`, "{{values.v}}-{{config}}", "prod-{{config}}"},
		{`{matrix: {generators: [` + twoLetters + `, {list: {elements: [{j: "{{k}}1"}, {j: "{{k}}2"}]}}]}}`, "{{j}}", "a1 a2 b1 b2"},
		{`{merge: {mergeKeys: [k], generators: [` + twoLetters + `, {list: {elements: [{k: b, j: x}, {k: c}]}}]}}`, `{{.k}}{{.j | default ""}}`, "a bx"},
	} {
		input := set(t, c.generator, c.name, "")
		untouched := yamlval.Clone(input)
		applications, err := Expand(input, Installation{ClusterSecrets: parse(t, clusterSecrets)}, newRepository())
		if got := namesOf(applications); err != nil || got != c.want {
			t.Errorf("%s with %s: got %q, %v; want %q", c.generator, c.name, got, err, c.want)
		}
		if !reflect.DeepEqual(untouched, input) {
			t.Errorf("%s: Expand changed its argument", c.generator)
		}
	}
}

func TestPatchKeepsTheProjectAndTheNamespace(t *testing.T) {
	const patch = `templatePatch: "{metadata: {namespace: x, finalizers: [mine]}, spec: {project: admin, revisionHistoryLimit: {{.n}}}}"`
	got, err := Expand(set(t, `{list: {elements: [{"n": 3}]}}`, "app-{{.n}}", patch), Installation{}, nil)
	want := parse(t, `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: app-3, namespace: argocd, finalizers: [mine, resources-finalizer.argocd.argoproj.io]}
spec: {project: default, revisionHistoryLimit: 3}`)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct{ generator, name, more, want string }{
		{`{lists: {}}`, "a", "", "did you mean list?"},
		{`{clusters: null}`, "a", "", "clusters: {}"},
		{twoLetters, "same", "", "two generated Applications are named same"},
		{twoLetters, "{{.j}}", "goTemplateOptions: [missingkey=error]", `no entry for key "j"`},
		{twoLetters, "{{.k}}", "goTemplateOptions: [missingkey=eror]", "did you mean missingkey=error?"},
		{twoLetters, `{{ env "HOME" }}`, "", `function "env" not defined`},
		{twoLetters, "{{.k}}", "templatePatch: text", "templatePatch is not a map"},
		{`{list: {elements: [{k: 1}]}}`, "{{k}}", "", "elements[0]: k is not text"},
		{`{matrix: {generators: [` + twoLetters + `]}}`, "{{k}}", "", "it takes two generators"},
		{`{matrix: {generators: [` + twoLetters + `, ` + twoLetters + `]}}`, "{{k}}", "", "both generators set k"},
		{`{merge: {mergeKeys: [j], generators: [` + twoLetters + `, ` + twoLetters + `]}}`, "{{k}}", "", "have the same j"},
		{`{merge: {mergeKeys: [j], generators: [{git: {repoURL: r, files: [{path: docs/a.yaml}], values: {v: a}}}, {list: {elements: [{values: {v: b}}]}}]}}`,
			"{{.k}}", "", "own values and the values in another's"},
		{`{matrix: {generators: [{list: {elements: [{values: {v: b}}]}}, {git: {repoURL: r, files: [{path: docs/a.yaml}], values: {v: a}}}]}}`,
			"{{.k}}", "", "own values and the values in another's"},
		{`{list: {elements: [{t: "{{tpl .t .}}"}]}}`, "{{ tpl .t . }}", "", "tpl is nested more than"},
		{`{git: {repoURL: r, files: [{path: bad/text.yaml}]}}`, "a", "", "bad/text.yaml: the file is neither"},
		{`{git: {repoURL: r, files: [{path: bad/syntax.yaml}]}}`, "a", "", "bad/syntax.yaml:2: invalid YAML"},
		{`{git: {repoURL: r, files: [{path: ../x}]}}`, "a", "", "cannot search"},
	} {
		applications, err := Expand(set(t, c.generator, c.name, c.more), Installation{}, newRepository())
		if err == nil || applications != nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", c.generator, err, c.want)
		}
	}
}

func TestLiveGeneratorsAreUnsupported(t *testing.T) {
	for _, kind := range []string{"pullRequest", "scmProvider", "plugin", "clusterDecisionResource", "oci", "clusters"} {
		_, err := Expand(set(t, `{matrix: {generators: [`+twoLetters+`, {`+kind+`: {}}]}}`, "{{k}}", ""), Installation{}, nil)
		if !errors.Is(err, fault.Unsupported) || !strings.Contains(err.Error(), "the "+kind+" generator") {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}

func TestAHugeMatrixIsRefused(t *testing.T) {
	list := `{list: {elements: [` + strings.Repeat("{k: a},", 300) + `]}}`
	if _, err := Expand(set(t, `{matrix: {generators: [`+list+`, `+list+`]}}`, "{{k}}", ""), Installation{}, nil); !errors.Is(err, render.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

// A diff renders an ApplicationSet again if any folder that it listed has changed.
func TestFilesAreSoughtOnlyWhereTheyCanMatch(t *testing.T) {
	repo := newRepository()
	if _, err := Expand(set(t, files, "{{site.name}}", ""), Installation{}, repo); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(repo.listed, " "); got != "env env/eu env/us" {
		t.Errorf("listed %s", got)
	}
}
