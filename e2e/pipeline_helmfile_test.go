package e2e

import (
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

func TestPipelineHelmfileAsItsCLIDoes(t *testing.T) {
	policy := stack.Policy(t, "limits: {time: 3m}\ngrants: [{exec: true}]")
	server := stack.StartRepoServer(t, stack.Config{Sidecars: []stack.Sidecar{{Plugin: stack.ShippedPlugin(t, "loom", "--policy", policy)}}})
	byHand := func(t *testing.T, dir string, count int, args ...string) stack.Objects {
		objects := stack.Parse(t, stack.Cmd{Dir: dir, Env: []string{"HOME=" + t.TempDir(), "HELM_NAMESPACE=hello", "OWNER=ada"}}.Output(t, "helmfile", args...))
		if len(objects) != count {
			t.Fatalf("helmfile gave %v", objects.IDs())
		}
		return objects
	}

	t.Run("the example", func(t *testing.T) {
		want := byHand(t, stack.Root(t, "examples", "helmfile", "app"), 2, "--environment", "prod", "--selector", "tier=web", "template")
		app := appOf(t, []byte(stack.Read(t, stack.Root(t, "examples", "helmfile", "application.yaml"))), stack.NewRepoFrom(t, stack.Root(t, "examples")))
		stack.Equal(t, want, server.MustGenerate(t, app))
	})

	// Hooks run programs, and a patch makes helmfile run Kustomize.
	t.Run("settings, hooks and patches", func(t *testing.T) {
		dir := t.TempDir()
		stack.Write(t, dir, stack.Files{
			"chart/Chart.yaml":     "{apiVersion: v2, name: probe, version: 1.0.0}",
			"chart/crds/dial.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: dials.example.com}}",
			"chart/templates/probe.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  seen: {{ list .Release.Namespace .Capabilities.KubeVersion.Version (.Capabilities.APIVersions.Has "example.com/v1") .Values | toJson | quote }}`,
			"patched/object.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: patched}, data: {a: b}}",
			"app/seed.yaml":       "copied: by the hook",
			"app/helmfile.d/1.yaml.gotmpl": `releases:
- name: web
  chart: ../../chart
  labels: {tier: web}
  needs: [data/db]
  hooks: [{events: [prepare], command: cp, args: [../seed.yaml, ../made.yaml]}, {events: [prepare], command: git, args: [init, ../unused]}]
  values: [../made.yaml, {owner: {{ requiredEnv "OWNER" }}, state: {{ toJson .Values }}}]
- {name: db, namespace: data, chart: ../../patched}
- {name: unselected, chart: ../../chart}`,
			"app/helmfile.d/2.yaml": `releases:
- name: extra
  chart: ../../extra
  jsonPatches: [{target: {version: v1, kind: ConfigMap, name: extra}, patch: [{op: add, path: /data/c, value: d}]}]`,
			"extra/object.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}, data: {a: b}}",
		})
		source := stack.NewRepoFrom(t, dir).PluginSource("app", "loom", map[string]string{
			"LOOM_ENGINE": "helmfile", "LOOM_HELMFILE_SELECTORS": "[tier=web, name=extra]", "LOOM_HELMFILE_INCLUDE_NEEDS": "true", "OWNER": "ada",
			"LOOM_HELMFILE_STATE_VALUES_SET": "image.tag=1.10,count=3,on=TRUE,zip=007",
		})
		want := byHand(t, dir+"/app", 4, "--sequential-helmfiles", "-l", "tier=web", "-l", "name=extra", "--state-values-set", "image.tag=1.10,count=3,on=TRUE,zip=007",
			"template", "--include-crds", "--include-needs", "--kube-version", "1.31.0", "--args", "--api-versions=example.com/v1")
		for _, object := range want {
			if object.GetName() == "patched" {
				object.SetNamespace("data") // helm install adds the release's namespace; helm template does not
			}
		}
		stack.Equal(t, want, server.MustGenerate(t, stack.App{Source: source, Namespace: "hello", KubeVersion: "1.31.0", APIVersions: []string{"example.com/v1"}}))
	})
}
