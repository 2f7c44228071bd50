package e2e

import (
	"maps"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// tellingChart prints all that Argo CD and its values tell it.
var tellingChart = stack.Files{
	"charts/shop/Chart.yaml": `apiVersion: v2
name: shop
version: 1.2.3
dependencies:
  - {name: db, version: 1.x, repository: "file://../db", alias: store}
  - {name: db, version: 1.x, repository: "file://../db", alias: spare, condition: spare.enabled}
`,
	"charts/shop/values.yaml":         "{tag: old, removed: here, nested: {a: 1, b: 2}, list: [1, 2], spare: {enabled: false}, global: {team: shop}}",
	"charts/shop/values.schema.json":  `{"properties": {"nested": {"$ref": "#/definitions/map"}}, "definitions": {"map": {"type": "object"}}}`,
	"charts/shop/large.yaml":          "{nested: {b: 3}, big: 12345678, octal: 0755, switch: on, removed: null}",
	"charts/shop/.helmignore":         "*.bak\n",
	"charts/shop/files/motd.txt":      "hello\r\n",
	"charts/shop/files/motd.bak":      "ignored",
	"charts/shop/crds/widget.yaml":    "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: widgets.example.com\n",
	"charts/shop/templates/NOTES.txt": "Installed.",
	"charts/shop/templates/facts.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
data:
  release: {{ toJson .Release | quote }}
  chart: {{ toJson .Chart | quote }}
  template: {{ .Template.Name }}
  kube: {{ .Capabilities.KubeVersion.Version }}
  widgets: {{ .Capabilities.APIVersions.Has "example.com/v1/Widget" | quote }}
  values: {{ toJson .Values | quote }}
  files: {{ (.Files.Glob "files/*").AsSecrets | quote }}
  text: |+
    #@todo {{ "{{ x }}" }}

  last: Helm 4.2 trims blank lines from a document's end, and Helm 4.3 does not
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: scalars
  annotations: {helm.sh/hook: test}
spec: {mode: 0755, size: 1e3, day: 2024-01-02, version: "1.10", none: null}
`,
	"charts/db/Chart.yaml":        "{apiVersion: v2, name: db, version: 1.4.0}",
	"charts/db/templates/db.yaml": "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Chart.Name }}-{{ .Values.global.team }}\n",
}

var kustomizations = stack.Files{
	"base/kustomization.yaml": "resources: [web.yaml]\nconfigMapGenerator: [{name: settings, literals: [DEBUG=yes], files: [motd]}]",
	"base/motd":               "hello\r\n",
	"base/web.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {switch: on, version: "1.10"}}
spec:
  template:
    spec:
      containers: [{name: web, image: shop, envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: keys}}]}]
      volumes: [{name: v, configMap: {name: settings, defaultMode: 0644}}]
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: web}
spec: {host: unset}
`,
	"component/kustomization.yaml": "kind: Component\nreplicas: [{name: web, count: 3}]",
	"overlay/keys.env":             "# comment\r\nTOKEN=a=b\r\n",
	"overlay/kustomization.yaml": `namespace: shop
namePrefix: prod-
commonLabels: {tier: web}
resources: [../base]
components: [../component]
images: [{name: shop, newTag: "1.10"}]
configMapGenerator: [{name: settings, behavior: merge, literals: [STAGE=prod]}]
secretGenerator: [{name: keys, envs: [keys.env]}]
patches: [{target: {kind: Deployment}, patch: "- {op: add, path: /spec/paused, value: true}"}]
replacements: [{source: {kind: Deployment}, targets: [{select: {kind: Route}, fieldPaths: [spec.host]}]}]
buildMetadata: [originAnnotations]
`,
	"inflated/charts/db/Chart.yaml":  "{apiVersion: v2, name: db, version: 1.0.0}",
	"inflated/charts/db/values.yaml": "{nested: {a: 1, b: 2}}",
	"inflated/charts/db/crds/c.yaml": tellingChart["charts/shop/crds/widget.yaml"],
	"inflated/charts/db/templates/db.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  facts: {{ list .Release.Namespace .Capabilities.KubeVersion.Version (.Capabilities.APIVersions.Has "example.com/v1/Widget") .Values | toJson | quote }}
`,
	"inflated/values.yaml": "{nested: {b: 3, c: 4}}",
	"inflated/more.yaml":   "{nested: {d: 5}}",
	"inflated/kustomization.yaml": `namespace: shop
helmCharts:
  - {name: db, releaseName: a, valuesInline: {nested: {a: 9}}, includeCRDs: true}
  - {name: db, releaseName: b, namespace: other, valuesFile: values.yaml, valuesInline: {nested: {c: 9}}, additionalValuesFiles: [more.yaml]}
  - {name: db, releaseName: c, valuesFile: values.yaml, valuesInline: {nested: {c: 9, e: 9}}, valuesMerge: merge}
  - {name: db, releaseName: d, valuesFile: values.yaml, valuesInline: {nested: {e: 9}}, valuesMerge: replace}
`,
}

func TestPipelineStepsEqualArgoCDsOwn(t *testing.T) {
	files := maps.Clone(tellingChart)
	maps.Copy(files, kustomizations)
	repo := stack.NewRepo(t, files)
	cases := map[string]struct {
		path string
		helm *v1alpha1.ApplicationSourceHelm
		env  map[string]string
	}{
		"helm defaults": {path: "charts/shop"},
		"helm settings": {"charts/shop", &v1alpha1.ApplicationSourceHelm{
			ReleaseName: "other", Namespace: "elsewhere", KubeVersion: "1.29.1", APIVersions: []string{"a/v1"}, SkipCrds: true, SkipTests: true,
			ValueFiles: []string{"large.yaml", "gone.yaml"}, IgnoreMissingValueFiles: true, Values: "{list: [3], nested: {c: x}}",
			Parameters:     []v1alpha1.HelmParameter{{Name: "nested.a", Value: "7"}, {Name: "spare.enabled", Value: "true"}, {Name: "tag", Value: "1.10", ForceString: true}},
			FileParameters: []v1alpha1.HelmFileParameter{{Name: "motd", Path: "files/motd.txt"}},
		}, map[string]string{
			"LOOM_HELM_RELEASE_NAME": "other", "LOOM_HELM_NAMESPACE": "elsewhere", "LOOM_HELM_KUBE_VERSION": "1.29.1", "LOOM_HELM_API_VERSIONS": "a/v1",
			"LOOM_HELM_SKIP_CRDS": "true", "LOOM_HELM_SKIP_TESTS": "true",
			"LOOM_HELM_VALUES": "large.yaml", "LOOM_HELM_OPTIONAL_VALUES": "gone.yaml", "LOOM_HELM_INLINE_VALUES": "{list: [3], nested: {c: x}}",
			"LOOM_HELM_SET": "nested.a=7,spare.enabled=true", "LOOM_HELM_SET_STRING": "tag=1.10", "LOOM_HELM_SET_FILE": "motd=files/motd.txt",
		}},
		"kustomize":            {path: "overlay", env: map[string]string{"LOOM_SKIP_VALIDATION": "none"}},
		"kustomize helmCharts": {path: "inflated"},
	}
	for _, program := range helmPrograms {
		t.Run(program, func(t *testing.T) {
			path := []string{stack.Alias(t, "helm", program)}
			policy := map[string]string{"helm3": "helmBinary: " + stack.Program(t, program)}[program]
			server := stack.StartRepoServer(t, stack.Config{Path: path, Sidecars: []stack.Sidecar{
				{Plugin: stack.ShippedPlugin(t, "loom", "--policy", stack.Policy(t, policy)), Path: path},
			}})
			for name, c := range cases {
				t.Run(name, func(t *testing.T) {
					if c.path == "inflated" && stack.ArgoCDBefore("3.3") {
						t.Skip("before 5.8, Kustomize sets its namespace on a chart's objects; ours is 5.8")
					}
					app := stack.App{Source: repo.Source(c.path), Name: "team_shop", Namespace: "web",
						KubeVersion: "1.31", APIVersions: []string{"example.com/v1/Widget"}, KustomizeOptions: "--enable-helm"}
					app.Source.Helm = c.helm
					want := server.MustGenerate(t, app)
					if len(want) < 3 {
						t.Fatalf("Argo CD gave only %v", want.IDs())
					}
					app.Source = repo.PluginSource(c.path, "loom", c.env)
					stack.Equal(t, want, server.MustGenerate(t, app))
				})
			}
		})
	}
}
