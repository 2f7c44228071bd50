package e2e

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/applicationset/controllers/template"
	"github.com/argoproj/argo-cd/v3/applicationset/generators"
	"github.com/argoproj/argo-cd/v3/applicationset/services"
	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubefake "k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

var appSetFiles = stack.Files{
	"apps/shop/a.yaml":             "",
	"apps/shop/deep/a.yaml":        "",
	"apps/Big_Data/a.yaml":         "",
	"apps/old/a.yaml":              "",
	"apps/.hidden/a.yaml":          "",
	"apps/README.md":               "",
	"sites/eu/config.yaml":         "site: {name: eu, size: 3, big: 12345678, ratio: 1.50, public: yes, zones: [a, b], none: null}\nserver: https://eu.example.com\n",
	"sites/us/east/config.yaml":    "\ufeff# Two sites.\r\n- site: {name: us-1, size: 1}\r\n- site: {name: us-2, size: 2}\r\n",
	"sites/asia/config.json":       `{"site": {"name": "asia", "size": 1e3}}`,
	"sites/retired/config.yaml":    "site: {name: retired}\n",
	"sites/blank/Site_Config.yaml": "",
	"docs/bad-second.yaml":         "# A site.\n---\nk: 1\n---\nk: [\n",
	"docs/empty-first.yaml":        "---\n# A site.\n---\nk: 1\n",
	"docs/ended.yaml":              "k: |\n  ---\n  text\n...\nk: [\n",
	"teams.yaml":                   "teams: [{team: red, quota: {cpu: 2}}, {team: blue, quota: {cpu: 4}}]\n",
	"clusters.yaml": `
apiVersion: v1
kind: Secret
metadata:
  name: eu
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, stage: prod, site: eu}
  annotations: {example.com/owner: red, argocd.argoproj.io/refresh: now}
stringData: {name: Prod_EU, server: "https://eu.example.com", project: shops, config: "{}"}
---
apiVersion: v1
kind: Secret
metadata:
  name: test
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, stage: test, site: us}
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
data: {name: dGVzdA==, server: aHR0cHM6Ly90ZXN0LmV4YW1wbGUuY29t}
`,
}

// appSetCase is a generator, and templates for it in each syntax that it is
// tried with. The first word of a template is the name, and all of it an annotation.
type appSetCase struct {
	generator    string
	flat, golang string
	more         string // of spec
	count        int    // of Applications; 0 if Argo CD refuses the set
}

const (
	appSetList    = `{list: {elements: [{k: a, values: {v: one}}, {k: b, url: "https://b:1/"}]}}`
	appSetFolders = `{git: {repoURL: REPO, revision: HEAD, directories: [{path: "apps/*"}, {path: apps/old, exclude: true}]}}`
	appSetSites   = `{git: {repoURL: REPO, revision: main, files: [{path: "sites/**/config.*"}, {path: "sites/retired/*", exclude: true}]}}`
	appSetProd    = `{clusters: {selector: {matchLabels: {stage: prod}}}}`
)

var appSetCases = map[string]appSetCase{
	"list": {generator: appSetList, count: 2, flat: "{{k}} {{ values.v }} {{url}} {{}}", golang: "{{.k}} {{.url}} {{toJson .}}"},
	"list with a selector": {generator: `{list: {elements: [{k: a}, {k: b, url: "https://b:1/"}]}, selector: {matchLabels: {url: "https://b:1/"}}}`,
		count: 1, flat: "{{k}}", golang: "{{.k}}"},
	"selector expressions": {generator: `{list: {elements: [{k: a}, {k: b, j: x}, {k: c, j: z}, {k: d, i: x}]},
      selector: {matchExpressions: [{key: j, operator: NotIn, values: [z]}, {key: i, operator: DoesNotExist}]}}`, count: 2, flat: "{{k}}", golang: "{{.k}}"},
	"list of nested values": {generator: `{list: {elements: [{k: a, m: {big: 12345678, half: 0.5, ok: true, l: [1, x]}}]}}`, count: 1,
		golang: `{{.k}} {{.m.big}} {{.m.half}} {{toYaml .m}} {{(fromYaml "a: 1").a}} {{fromYamlArray "[x, 2]"}} {{dig "m" "x" "none" .}}`},
	"functions": {generator: `{list: {elements: [{k: "Feat/The_Big.one--déjà vu"}]}}`, count: 1,
		golang: `{{normalize .k}} {{slugify .k}} {{slugify 10 .k}} {{slugify 10 false .k}} {{slugify 3 .k}} {{.k | sha256sum | trunc 6}}`},
	"tpl": {generator: `{list: {elements: [{k: a, t: "{{.k | upper}}{{.none}}{{tpl .u .}}", u: '{{template "own"}}'}]}}`, count: 1,
		golang: `{{.k}} {{define "own"}}!{{end}}{{tpl .t .}}`},
	"two generators": {generator: appSetList + `, {list: {elements: [{k: c}]}}`, count: 3, flat: "{{k}}", golang: "{{.k}}"},
	"a generator's template": {generator: `{list: {elements: [{k: a}], template: {metadata: {labels: {own: x}},
      spec: {project: "", destination: {namespace: own}, source: {repoURL: "", path: own}}}}}`, count: 1, flat: "{{k}}", golang: "{{.k}}"},
	"preserved resources": {generator: appSetList, count: 2, flat: "{{k}}", golang: "{{.k}}", more: "syncPolicy: {preserveResourcesOnDeletion: true}"},

	"directories": {generator: appSetFolders, count: 2, flat: "{{path.basenameNormalized}} {{path}} {{path[0]}} {{path.basename}}",
		golang: "{{.path.basenameNormalized}} {{toJson .}}"},
	"directories with a prefix": {generator: `{git: {repoURL: REPO, revision: HEAD, pathParamPrefix: p, directories: [{path: "*/*/*"}], values: {v: fixed}}}`,
		count: 2, flat: "{{p.path.basename}} {{p.path[1]}} {{values.v}}", golang: "{{.p.path.basename}} {{toJson .}}"},
	"files": {generator: appSetSites, count: 4, golang: "{{.site.name}} {{.site.big}} {{toJson .}}",
		flat: "{{site.name}} {{site.size}} {{site.big}} {{site.ratio}} {{site.public}} {{site.zones.1}} {{site.none}} {{path}} {{path.filename}}"},
	"an empty file": {generator: `{git: {repoURL: REPO, revision: HEAD, files: [{path: sites/blank}]}}`, count: 1,
		flat: "{{path.filenameNormalized}}", golang: "{{.path.filenameNormalized}} {{toJson .}}"},
	"files of several documents": {generator: `{git: {repoURL: REPO, revision: HEAD, files: [{path: docs}]}}`, count: 3,
		flat: "{{path.filename}} {{k}}", golang: "{{.path.filename}} {{.k}}"},
	"values of files": {generator: `{git: {repoURL: REPO, revision: HEAD, files: [{path: sites/eu/config.yaml}], values: {v: "{{.site.name}}!"}}}`,
		count: 1, golang: "{{.site.name}} {{.values.v}}"},

	"clusters": {generator: `{clusters: {}}`, count: 3, golang: "{{.nameNormalized}} {{toJson .}}",
		flat: "{{nameNormalized}} {{name}} {{server}} {{project}} {{metadata.labels.stage}} {{metadata.annotations.example.com/owner}} {{config}}"},
	"clusters by label": {generator: appSetProd, count: 1, flat: "{{nameNormalized}}", golang: `{{.nameNormalized}} [{{index .metadata.labels "none"}}]`},
	"a selector on a cluster's labels": {generator: `{clusters: {}, selector: {matchLabels: {metadata.labels.stage: prod}}}`,
		count: 1, flat: "{{nameNormalized}}", golang: "{{.nameNormalized}}"},
	"a selector on values": {generator: `{clusters: {values: {v: x}}, selector: {matchExpressions: [{key: values.v, operator: In, values: [x]}]}}`,
		count: 3, flat: "{{nameNormalized}}", golang: "{{.nameNormalized}}"},
	"the local cluster in a flat list": {generator: `{clusters: {flatList: true}}`, count: 1, golang: "{{(last .clusters).name}}"},
	"values of clusters": {generator: `{clusters: {values: {v: "{{name}}!"}, selector: {matchExpressions: [{key: stage, operator: Exists}]}}}`,
		count: 2, flat: "{{nameNormalized}} {{values.v}}"},
	// Argo CD lists them in the order of a Go map, so the template sorts them.
	"flat list of clusters": {generator: `{clusters: {flatList: true}}`, count: 1,
		golang: "all {{len .clusters}} {{$named := dict}}{{range .clusters}}{{$_ := set $named .name .}}{{end}}{{toJson $named}}"},

	"matrix": {generator: `{matrix: {generators: [` + appSetFolders + `, {clusters: {}}]}}`, count: 6,
		flat: "{{path.basenameNormalized}}-{{nameNormalized}} {{server}}", golang: "{{.path.basenameNormalized}}-{{.nameNormalized}} {{toJson .}}"},
	"matrix whose second uses the first": {count: 3, flat: "{{site.name}} {{name}}",
		generator: `{matrix: {generators: [{clusters: {selector: {matchExpressions: [{key: site, operator: Exists}]}}},
      {git: {repoURL: REPO, revision: HEAD, files: [{path: "sites/{{metadata.labels.site}}/*.yaml"}]}}]}}`},
	"matrix whose second has values": {count: 2, golang: "{{.k}} {{toJson .values}}",
		generator: `{matrix: {generators: [{list: {elements: [{k: a}, {k: b}]}}, {clusters: {selector: {matchLabels: {stage: prod}},
      values: {first: "{{.k}}", own: "{{.metadata.labels.site}}", both: "{{.k}}-{{.name}}", "{{.k}}": key}}}]}}`},
	"values in a nested matrix": {count: 2, golang: "{{.k}} {{toJson .values}}",
		generator: `{matrix: {generators: [{list: {elements: [{k: a}, {k: b}]}}, {matrix: {generators: [{list: {elements: [{j: "{{.k}}!"}]}},
      {clusters: {selector: {matchLabels: {stage: prod}}, values: {first: "{{.k}}", second: "{{.j}}", own: "{{.name}}"}}}]}}]}}`},
	"a generator's values over a list's": {count: 1, golang: "{{.k}} {{toJson .values}}",
		generator: `{merge: {mergeKeys: [name], generators: [{list: {elements: [{k: a, name: test, values: {v: one, w: one}}]}}, {clusters: {values: {v: two}}}]}}`},
	"matrix with elementsYaml": {count: 2, golang: "{{.team}} {{toJson .}}",
		generator: `{matrix: {generators: [{git: {repoURL: REPO, revision: HEAD, files: [{path: teams.yaml}]}},
      {list: {elements: [], elementsYaml: "{{.teams | toJson}}"}}]}}`},
	"matrix with shared keys": {count: 2, golang: "{{.j}} {{toJson .}}",
		generator: `{matrix: {generators: [{list: {elements: [{k: a, e: "", m: {a: 1, z: 0}}]}},
      {list: {elements: [{j: p, k: b, e: x, m: {a: 2, b: 2, z: 2}}, {j: q}]}}]}}`},
	"matrix in a matrix": {generator: `{matrix: {generators: [` + appSetList + `, {matrix: {generators: [` + appSetFolders + `, ` + appSetProd + `]}}]}}`,
		count: 4, flat: "{{k}}-{{path.basenameNormalized}} {{name}}", golang: "{{.k}}-{{.path.basenameNormalized}} {{toJson .}}"},
	"merge": {generator: `{merge: {mergeKeys: [server], generators: [{clusters: {values: {size: small}}},
      {clusters: {selector: {matchLabels: {stage: prod}}, values: {size: big}}},
      {list: {elements: [{server: "https://test.example.com", extra: x}, {server: unknown}]}}]}}`,
		count: 3, flat: "{{nameNormalized}} {{values.size}} {{extra}}", golang: "{{.nameNormalized}} {{toJson .}}"},
	"merge in a matrix": {generator: `{matrix: {generators: [` + appSetProd + `,
      {merge: {mergeKeys: [k], generators: [` + appSetList + `, {list: {elements: [{k: a, values: {v: two}}]}}]}}]}}`,
		count: 2, flat: "{{k}} {{values.v}} {{name}}", golang: "{{.k}} {{toJson .}}"},

	"templatePatch": {generator: `{list: {elements: [{k: a, auto: true, files: [x.yaml, z.yaml]}, {k: b, auto: false}]}}`, count: 2, golang: "{{.k}}",
		more: `templatePatch: |
    metadata:
      labels: {fixed: null, added: "{{.k}}"}
      finalizers: [example.com/mine]
    spec:
      project: admin
      source:
        helm:
          valuesObject: {count: 4, text: null, added: {a: [1]}}
          valueFiles:
          {{- range .files}}
          - {{.}}
          {{- end}}
      {{- if .auto}}
      syncPolicy: {automated: {prune: true}}
      {{- end}}`},
	"templatePatch in JSON": {generator: appSetList, count: 2, flat: "{{k}}",
		more: `templatePatch: '{"metadata": {"labels": {"$patch": "replace", "k": "{{k}}"}}, "spec": {"source": {"helm": null}}}'`},
	"a templatePatch with no output": {generator: appSetList, count: 2, golang: "{{.k}}", more: `templatePatch: "{{if .none}}spec: {}{{end}}"`},

	"a patch below valuesObject":        {generator: appSetList, flat: "{{k}}", more: `templatePatch: "spec: {source: {helm: {valuesObject: {nested: {c: d}}}}}"`},
	"a patch of a list in valuesObject": {generator: appSetList, flat: "{{k}}", more: `templatePatch: "spec: {source: {helm: {valuesObject: {list: [c]}}}}"`},
	"a missing key":                     {generator: appSetList, golang: "{{.k}} {{.url}}", more: "goTemplateOptions: [missingkey=error]"},
	"a number in flat mode":             {generator: `{list: {elements: [{k: 1}]}}`, flat: "{{k}}"},
	"a clash in a matrix":               {generator: `{matrix: {generators: [` + appSetList + `, ` + appSetList + `]}}`, flat: "{{k}}"},
	"a matrix of three":                 {generator: `{matrix: {generators: [` + appSetList + `, ` + appSetProd + `, ` + appSetFolders + `]}}`, flat: "{{k}}"},
	"ambiguous merge keys":              {generator: `{merge: {mergeKeys: [none], generators: [` + appSetList + `, ` + appSetList + `]}}`, flat: "{{k}}", golang: "{{.k}}"},
	"endless tpl":                       {generator: `{list: {elements: [{t: "{{tpl .t .}}"}]}}`, golang: "{{tpl .t .}}"},
	"the environment":                   {generator: appSetList, golang: `{{.k}} {{env "HOME"}}`},
}

func (c appSetCase) manifest(repoURL, text string, isGo bool) string {
	name := text
	if end := strings.Index(text, "}} "); end >= 0 {
		name = text[:end+len("}}")]
	}
	if !strings.HasPrefix(text, "{{") {
		name, _, _ = strings.Cut(text, " ")
	}
	return strings.ReplaceAll(fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: set, namespace: argocd}
spec:
  goTemplate: %[1]t
  generators: [%[2]s]
  template:
    metadata:
      name: %[3]q
      labels: {fixed: x, %[3]q: key}
      annotations: {all: %[4]q}
    spec:
      project: default
      destination: {name: in-cluster, namespace: %[3]q}
      source:
        repoURL: REPO
        path: apps/shop
        helm:
          valuesObject: {text: %[3]q, count: 3, none: null, nested: {a: b}, list: [%[3]q, true]}
  %[5]s
`, isGo, c.generator, name, text, c.more), "REPO", repoURL)
}

func TestApplicationSetsMatchArgoCD(t *testing.T) {
	repo := stack.NewRepo(t, appSetFiles)
	generate := argoCDGenerator(t, stack.StartRepoServer(t, stack.Config{}))
	for name, c := range appSetCases {
		for syntax, text := range map[string]string{"flat": c.flat, "go": c.golang} {
			if text == "" {
				continue
			}
			t.Run(name+"/"+syntax, func(t *testing.T) {
				t.Parallel()
				manifest := c.manifest(repo.URL, text, syntax == "go")
				want, err := generate(t, manifest)
				if len(want) != c.count || (err != nil) != (c.count == 0) {
					t.Fatalf("Argo CD made %d Applications, not %d: %v", len(want), c.count, err)
				}
				file := filepath.Join(stack.Dir(t, stack.Files{"set.yaml": manifest}), "set.yaml")
				res := stack.Cmd{Dir: repo.Dir}.Run(t, "argocd-loom", "render", file, "--root", ".", "--repo", repo.URL+"=.", "--clusters", "clusters.yaml")
				if (res.ExitCode != 0) != (err != nil) {
					t.Fatalf("exit code %d, and Argo CD's error is %v\n%s", res.ExitCode, err, res.Stderr)
				}
				var got []v1alpha1.Application
				for _, object := range stack.Parse(t, res.Stdout) {
					got = append(got, convertStrictly[v1alpha1.Application](t, object))
				}
				stack.Equal(t, applicationObjects(t, want), applicationObjects(t, got))
			})
		}
	}
}

// argoCDGenerator runs the ApplicationSet controller's own code, on the real
// repo-server and on the cluster Secrets of appSetFiles.
func argoCDGenerator(t *testing.T, server *stack.RepoServer) func(t *testing.T, manifest string) ([]v1alpha1.Application, error) {
	logrus.SetOutput(io.Discard)
	var secrets []runtime.Object
	for _, object := range stack.Parse(t, appSetFiles["clusters.yaml"]) {
		secret := convertStrictly[corev1.Secret](t, object)
		data := map[string][]byte{}
		maps.Copy(data, secret.Data)
		for key, text := range secret.StringData { // as the API server would
			data[key] = []byte(text)
		}
		secret.Data = data
		secrets = append(secrets, &secret)
	}
	scheme := runtime.NewScheme()
	for _, add := range []func(*runtime.Scheme) error{corev1.AddToScheme, v1alpha1.AddToScheme} {
		if err := add(scheme); err != nil {
			t.Fatal(err)
		}
	}
	project := &v1alpha1.AppProject{ObjectMeta: metav1.ObjectMeta{Name: "default", Namespace: "argocd"}}
	client := fake.NewClientBuilder().WithScheme(scheme).WithRuntimeObjects(secrets...).WithObjects(project).Build()
	all := generators.GetGenerators(t.Context(), client, kubefake.NewClientset(secrets...), "argocd", repoServerFiles{client: server.Client}, nil, generators.SCMConfig{}, nil)
	return func(t *testing.T, manifest string) ([]v1alpha1.Application, error) {
		set := convertStrictly[v1alpha1.ApplicationSet](t, stack.Parse(t, manifest)[0])
		applications, _, err := template.GenerateApplications(logrus.NewEntry(logrus.StandardLogger()), set, all, &utils.Render{}, client)
		if err != nil {
			return nil, err
		}
		return applications, nil
	}
}

type repoServerFiles struct {
	services.Repos // no case uses its OCI methods
	client         apiclient.RepoServerServiceClient
}

func (r repoServerFiles) GetFiles(ctx context.Context, url, revision, _, pattern string, _ bool, _ *v1alpha1.SourceIntegrity) (map[string][]byte, error) {
	response, err := r.client.GetGitFiles(ctx, &apiclient.GitFilesRequest{Repo: &v1alpha1.Repository{Repo: url}, Revision: revision, Path: pattern})
	return response.GetMap(), err
}

func (r repoServerFiles) GetDirectories(ctx context.Context, url, revision, _ string, _ bool, _ *v1alpha1.SourceIntegrity) ([]string, error) {
	response, err := r.client.GetGitDirectories(ctx, &apiclient.GitDirectoriesRequest{Repo: &v1alpha1.Repository{Repo: url}, Revision: revision})
	return response.GetPaths(), err
}

// convertStrictly fails on a field that T lacks.
func convertStrictly[T any](t *testing.T, from any) (to T) {
	t.Helper()
	text, err := yaml.Marshal(from)
	if err == nil {
		err = yaml.UnmarshalStrict(text, &to)
	}
	if err != nil {
		t.Fatal(err)
	}
	return to
}

// applicationObjects goes through Argo CD's type, in which an empty field and a missing one are the same.
func applicationObjects(t *testing.T, applications []v1alpha1.Application) (objects stack.Objects) {
	t.Helper()
	for _, application := range applications {
		application.APIVersion, application.Kind = "argoproj.io/v1alpha1", "Application"
		text, err := yaml.Marshal(application)
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, stack.Parse(t, string(text))...)
	}
	return objects
}
