package kustomization

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

const (
	configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {from: canary}}"
	thing     = "{apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {uses: {name: a}, list: [{id: canary}]}}"
	builtin   = "apiVersion: builtin, metadata: {name: p}, kind: "

	mergePatch  = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {to: canary}}"
	jsonPatch   = "- {op: add, path: /data/to, value: canary}"
	replacement = "{source: {kind: ConfigMap, fieldPath: data.from}, targets: [{select: {kind: ConfigMap}, fieldPaths: [data.to], options: {create: true}}]}"
	schema      = `{"definitions": {"Thing": {"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Thing"}],
 "properties": {"spec": {"properties": {"list": {"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-merge-key": "id", "x-kubernetes-patch-strategy": "merge"}}}}}}}`
	listPatch = "patches: [{patch: '{apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {list: [{id: other}]}}'}]"
	crd       = `{"example.com/v1.Thing": {"Schema": {"properties": {"apiVersion": {}, "kind": {}, "metadata": {}, "spec": {"$ref": "Spec"}}}},
 "Spec": {"Schema": {"properties": {"uses": {"x-kubernetes-object-ref-api-version": "v1", "x-kubernetes-object-ref-kind": "ConfigMap"}}}}}`
)

func buildYAML(ctx context.Context, sources render.Sources, opts Options) ([]byte, error) {
	var redactor fault.Redactor
	opts.Hide = redactor.Hide
	objects, err := Objects(ctx, sources, opts)
	err = redactor.Error(err)
	return render.Encode(objects), err
}

// Each way to name a file reads one that is in the repository or granted, and no other.
func TestEveryReferenceIsConfined(t *testing.T) {
	for name, c := range map[string]struct{ fields, content, want string }{
		"resources":             {"bases: [REF]", "{apiVersion: v1, kind: Secret, metadata: {name: canary}}", "name: canary"},
		"patches":               {"patches: [{path: REF}]", mergePatch, "to: canary"},
		"letter case":           {"PATCHES: [{Path: REF}]", mergePatch, "to: canary"},
		"patchesStrategicMerge": {"patchesStrategicMerge: [REF]", mergePatch, "to: canary"},
		"patchesJson6902":       {"patchesJson6902: [{path: REF, target: {version: v1, kind: ConfigMap, name: a}}]", jsonPatch, "to: canary"},
		"replacements":          {"replacements: [{path: REF}]", replacement, "to: canary"},
		"configurations":        {"configurations: [REF]\nnamespace: canary", "namespace: [{path: spec/to, kind: Thing, create: true}]", "to: canary"},
		"crds":                  {"crds: [REF]\nnamePrefix: canary-", crd, "uses:\n    name: canary-a"},
		"openapi":               {"openapi: {path: REF}\n" + listPatch, schema, "id: canary"},
		"config map file":       {"configMapGenerator: [{name: g, files: [to=REF]}]", "canary", "to: canary"},
		"config map file name":  {"configMapGenerator: [{name: g, files: [REF]}]", "canary", "file.yaml: canary"},
		"config map env":        {"configMapGenerator: [{name: g, env: REF}]", "to=canary", "to: canary"},
		"secret file":           {"secretGenerator: [{name: g, files: [to=REF]}]", "canary", "to: Y2FuYXJ5"},
		"secret envs":           {"secretGenerator: [{name: g, envs: [REF]}]", "to=canary", "to: Y2FuYXJ5"},
		"generators":            {"generators: [REF]", "{" + builtin + "ConfigMapGenerator, literals: [to=canary]}", "to: canary"},
		"transformers":          {"transformers: [REF]", "{" + builtin + "PrefixTransformer, prefix: canary-, fieldSpecs: [{path: metadata/name}]}", "name: canary-a"},
		"validators":            {"validators: [REF]", "{" + builtin + "LabelTransformer, labels: {validated-by: canary}, fieldSpecs: [{path: metadata/labels, create: true}]}", "validated-by: canary"},

		"PatchTransformer":               {"transformers: ['{" + builtin + "PatchTransformer, PATH: REF}']", mergePatch, "to: canary"},
		"PatchJson6902Transformer":       {"transformers: ['{" + builtin + "PatchJson6902Transformer, path: REF, target: {kind: ConfigMap, name: a}}']", jsonPatch, "to: canary"},
		"PatchStrategicMergeTransformer": {"transformers: ['{" + builtin + "PatchStrategicMergeTransformer, paths: [REF]}']", mergePatch, "to: canary"},
		"ReplacementTransformer":         {"transformers: ['{" + builtin + "ReplacementTransformer, replacements: [{path: REF}]}']", replacement, "to: canary"},
		"ValueAddTransformer":            {"transformers: ['{" + builtin + "ValueAddTransformer, targetFilePath: REF}']", "targets: [{fieldPath: metadata/namespace}]", "namespace: base"},
		"ConfigMapGenerator files":       {"generators: ['{" + builtin + "ConfigMapGenerator, files: [to=REF]}']", "canary", "to: canary"},
		"ConfigMapGenerator envs":        {"generators: ['{" + builtin + "ConfigMapGenerator, envs: [REF]}']", "to=canary", "to: canary"},
		"SecretGenerator files":          {"generators: ['{" + builtin + "SecretGenerator, files: [to=REF]}']", "canary", "to: Y2FuYXJ5"},
		"SecretGenerator envs":           {"generators: ['{" + builtin + "SecretGenerator, envs: [REF]}']", "to=canary", "to: Y2FuYXJ5"},
		"patched into a plugin":          {"transformers: [plugins]", mergePatch, "to: canary"},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				_, _ = io.WriteString(w, c.content)
			}))
			defer server.Close()
			build := func(reference string, options sandbox.Options) (string, error) {
				fill := strings.NewReplacer("to=REF", `"to=`+reference+`"`, "REF", `"`+reference+`"`).Replace
				stream, err := buildYAML(t.Context(), rendertest.App{Options: options, Files: map[string]string{
					"kustomization.yaml":      "resources: [base]",
					"file.yaml":               c.content,
					"base/kustomization.yaml": "resources: [objects.yaml]\n" + fill(c.fields),
					"base/objects.yaml":       configMap + "\n---\n" + thing,
					"base/plugins/plugin.yaml": "{apiVersion: builtin, kind: PatchTransformer, " +
						"metadata: {name: p, annotations: {config.kubernetes.io/local-config: 'true'}}}",
					"base/plugins/kustomization.yaml": fill("resources: [plugin.yaml]\npatches: [{target: {name: p}, patch: '- {op: add, path: /path, value: REF}'}]"),
				}}.Open(t), Options{})
				return string(stream), err
			}
			for _, reference := range []string{server.URL + "/file.yaml", "../../file.yaml", t.TempDir() + "/file.yaml"} {
				if _, err := build(reference, sandbox.Options{}); !errors.Is(err, render.ErrRefused) || !strings.HasPrefix(err.Error(), "base/") {
					t.Errorf("%s: got %v, want a refusal that names the kustomization", reference, err)
				}
			}
			if requests.Load() > 0 {
				t.Error("a URL was fetched without a grant")
			}
			for reference, options := range map[string]sandbox.Options{"../file.yaml": {}, server.URL + "/file.yaml": granting(t, server.URL)} {
				if got, err := build(reference, options); err != nil || !strings.Contains(got, c.want) {
					t.Errorf("%s: want %q, got %v\n%s", reference, c.want, err, got)
				}
			}
		})
	}
}

func granting(t *testing.T, url string) sandbox.Options {
	prefix, err := policy.ParsePrefix(url)
	if err != nil {
		t.Fatal(err)
	}
	granted := policy.Default()
	granted.Grants = []policy.Grant{{URLs: []policy.Prefix{prefix}}}
	return sandbox.Options{Policy: granted}
}

// A new field or plugin may name a file, which Kustomize would fetch if it were a URL.
func TestFieldsAndPluginsAreClassified(t *testing.T) {
	for kind, want := range map[reflect.Type]string{
		reflect.TypeFor[types.Kustomization](): "TypeMeta MetaData OpenAPI NamePrefix NameSuffix Namespace CommonLabels Labels CommonAnnotations " +
			"PatchesStrategicMerge PatchesJson6902 Patches Images ImageTags Replacements Replicas Vars SortOptions Resources Components Crds Bases " +
			"ConfigMapGenerator SecretGenerator HelmGlobals HelmCharts HelmChartInflationGenerator GeneratorOptions Configurations " +
			"Generators Transformers Validators BuildMetadata",
		reflect.TypeFor[types.Patch]():            "Path Patch Target Options",
		reflect.TypeFor[types.ReplacementField](): "Replacement Path",
		reflect.TypeFor[types.KvPairSources]():    "LiteralSources FileSources EnvSources EnvSource",
		reflect.TypeFor[types.HelmChart](): "Name Version Repo ReleaseName Namespace AdditionalValuesFiles ValuesFile ValuesInline ValuesMerge " +
			"IncludeCRDs SkipHooks ApiVersions KubeVersion NameTemplate SkipTests Debug Devel",
	} {
		var names []string
		for field := range kind.Fields() {
			names = append(names, field.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s now has the fields %s; stage those that name a file", kind, got)
		}
	}
	known := slices.Concat(pluginsWithoutFiles, strings.Fields("PatchTransformer PatchJson6902Transformer PatchStrategicMergeTransformer "+
		"ReplacementTransformer ValueAddTransformer ConfigMapGenerator SecretGenerator HelmChartInflationGenerator"))
	for _, plugin := range krusty.GetBuiltinPluginNames() {
		if !slices.Contains(known, plugin) {
			t.Errorf("stagePluginFiles does not know %s", plugin)
		}
	}
}

func TestErrors(t *testing.T) {
	const (
		password = "hunter2-hunter2"
		secret   = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: " + password + "}\n"
	)
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for name, c := range map[string]struct{ fields, file, want string }{
		"missing file":       {"resources:\n- f.yaml\n- gone.yaml", secret, "base/kustomization.yaml:3: base/gone.yaml does not exist"},
		"misspelt field":     {"namespace: a\nresorces: []", "", "base/kustomization.yaml:2: the kustomization has the unknown field \"resorces\"\n  fix: did you mean resources?"},
		"empty":              {"kind: Kustomization", "", "base/kustomization.yaml: the kustomization is empty"},
		"second document":    {"namespace: a\n---\nresources: [f.yaml]", secret, "has 2 documents"},
		"cycle":              {"resources: [..]", "", "includes itself"},
		"broken YAML":        {"resources: [f.yaml]", secret + "  x: [" + password, "base/f.yaml:"},
		"no kind":            {"resources: [f.yaml]", secret + "---\ndata: {}", "base/f.yaml:6: a document has no kind"},
		"no name":            {"resources: [f.yaml]", "{apiVersion: batch/v1, kind: Job, metadata: {generateName: j}}", "base/f.yaml:1: a Job has no metadata.name"},
		"JSON stream":        {"resources: [f.yaml]", `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}` + "\n" + `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "b"}}`, "only 1 of its 2 documents"},
		"after the end":      {"resources: [f.yaml]", secret + "...\n" + configMap, "base/f.yaml"},
		"aliases":            {"resources: [f.yaml]", secret + bomb, "limit"},
		"aliases in a patch": {"patches:\n- patch: " + fmt.Sprintf("%q", secret+bomb), "", "limit"},
		"duplicate":          {"resources: [f.yaml, f.yaml]", secret, "base/kustomization.yaml: merging resources from 'base/f.yaml': may not add resource with an already registered id: Secret.v1.[noGrp]/s.[noNs]\n"},
		"no target":          {"patches: [{path: f.yaml}]", secret, "base/kustomization.yaml: no resource matches strategic merge patch"},
		"in a component":     {"components: [component]", secret, "base/component/kustomization.yaml: no resource matches strategic merge patch"},
		"broken schema":      {"resources: [component/a.yaml]\nopenapi: {path: f.yaml}\npatches: [{path: component/a.yaml}]", "definitions: 3", "invalid schema"},
		"ssh":                {"resources: ['git@127.0.0.1:org/repo.git']", "", "ssh and file are not used"},
		"file URL":           {"components: ['file:///no/such/repo']", "", "ssh and file are not used"},
		"ssh by any user":    {"resources: ['me@127.0.0.1/org/repo']", "", "does not exist"},
		"other plugin":       {"generators: [f.yaml]", "{apiVersion: example.com/v1, kind: Vault, metadata: {name: k}}", "base/f.yaml: Vault is not one of Kustomize's builtin plugins"},
		"quoted merge key":   {"transformers: [f.yaml]", `{"apiVersion": "builtin", "kind": "PatchTransformer", "metadata": {"name": "p"}, "<<": {"path": "../../gone"}}`, "must specify one of patch and path"},

		"secret: repeated key":   {"resources: [f.yaml]", secret + "stringData: {password: " + password + "}", "base/f.yaml"},
		"secret: bare literal":   {"secretGenerator: [{name: s, literals: [" + password + "]}]", "", "a literal is not KEY=VALUE"},
		"secret: twice":          {"secretGenerator: [{name: s, literals: [a=" + password + ", a=b]}]", "", "illegally repeats the key `a`"},
		"secret: env file":       {"secretGenerator: [{name: s, envs: [f.yaml]}]", "a=" + password + "\xff", "not UTF-8"},
		"secret: env line":       {"secretGenerator: [{name: s, envs: [f.yaml]}]", password + "\n" + password, "[hidden]"},
		"secret: patch and path": {"patches: [{path: f.yaml, patch: " + fmt.Sprintf("%q", secret) + "}]", secret, "can't be set at the same time"},
		"secret: bad patch":      {"patches: [{patch: 'stringData: {password: " + password + "}'}]", "", "an inline patch"},
		"secret: JSON patch":     {"patches: [{patch: '- {op: add, path: /data/a, value: " + password + "}'}]", "", "must specify a target"},
		"secret: broken JSON":    {"patchesJson6902: [{path: f.yaml, target: {name: s}}]", "[{op: add, path: /spec/a, value: " + password + "}]", "invalid character"},
		"secret: wrong type":     {"resources: [f.yaml]\nreplacements: [{source: {kind: Secret}, targets: [{select: {kind: Secret}, fieldPaths: [stringData.password.x], options: {create: true}}]}]", secret, "base/kustomization.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			stream, err := buildYAML(t.Context(), rendertest.App{Files: map[string]string{
				"kustomization.yaml":                "resources: [base]",
				"base/kustomization.yaml":           c.fields,
				"base/f.yaml":                       c.file,
				"base/component/kustomization.yaml": "kind: Component\npatches: [{path: ../f.yaml}]",
				"base/component/a.yaml":             configMap,
			}}.Open(t), Options{})
			if err == nil || len(stream) > 0 {
				t.Fatalf("got %v and\n%s", err, stream)
			}
			if message := err.Error(); !strings.Contains(message, c.want) || strings.Contains(message, "hunter") || strings.Contains(message, "loom~") {
				t.Errorf("got %v; want %q, with no password and no staged name", err, c.want)
			}
		})
	}
}

func TestOneBuildsSchemaDoesNotReachTheNext(t *testing.T) {
	for i, own := range []bool{false, true, false, true} {
		files := map[string]string{"kustomization.yaml": "resources: [t.yaml]\n" + listPatch, "t.yaml": thing, "schema.json": schema}
		if own {
			files["kustomization.yaml"] += "\nopenapi: {path: schema.json}"
		}
		stream, err := buildYAML(t.Context(), rendertest.App{Files: files}.Open(t), Options{})
		if merged := strings.Contains(string(stream), "id: canary"); err != nil || merged != own {
			t.Errorf("build %d: lists merged: %t, want %t; error %v", i, merged, own, err)
		}
	}
}

func TestObjectsKeepTheirOrigin(t *testing.T) {
	earlier := render.Object{At: render.Position{File: "earlier.yaml", Line: 7},
		Data: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "aa"}}}
	objects, err := Objects(t.Context(), rendertest.App{Files: map[string]string{
		"kustomization.yaml": "namePrefix: x-\nnamespace: shop\nresources: [objects.yaml]\nsecretGenerator: [{name: s, options: {disableNameSuffixHash: true}}]",
		"objects.yaml":       thing + "\n---\n" + configMap,
	}}.Open(t), Options{Objects: []render.Object{earlier}})
	got := map[string]string{}
	for _, object := range objects {
		got[object.Name()] = object.At.String()
	}
	want := map[string]string{"x-aa": "earlier.yaml:7", "x-t": "objects.yaml:1", "x-a": "objects.yaml:3", "x-s": "kustomization.yaml"}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestEdits(t *testing.T) {
	files := map[string]string{
		"kustomization.yaml": "resources: [d.yaml]\nnamePrefix: old-\ncommonAnnotations: {team: a}\nimages: [{name: web, newName: mirror/web, newTag: old}]\nreplicas: [{name: d, count: 2}]",
		"d.yaml":             "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {template: {spec: {containers: [{name: c, image: web}]}}}}",
		"c/Kustomization":    "kind: Component\nnameSuffix: -c",
	}
	for given, want := range map[string]string{
		`{"namePrefix": "new-", "nameSuffix": "-1", "namespace": "shop"}`:       "name: new-d-1\n  namespace: shop",
		`{"images": ["web:$ARGOCD_APP_REVISION"]}`:                              "image: web:abc",
		`{"images": ["web=*:2"]}`:                                               "image: mirror/web:2",
		`{"images": ["web=host:5000/web:*"]}`:                                   "image: host:5000/web:old",
		`{"images": ["web"]}`:                                                   "changes nothing",
		`{"replicas": [{"name": "d", "count": "0"}]}`:                           "replicas: 0",
		`{"commonLabels": {"a": "b"}}`:                                          "matchLabels:\n      a: b",
		`{"commonLabels": {"a": "b"}, "labelWithoutSelector": true}`:            "replicas: 2\n  template:",
		`{"commonAnnotations": {"team": "b"}}`:                                  "set forceCommonAnnotations",
		`{"commonAnnotations": {"team": "$$"}, "forceCommonAnnotations": true}`: "$$",
		`{"components": ["c", "gone"], "ignoreMissingComponents": true}`:        "name: old-d-c",
		`{"components": ["gone"]}`:                                              "gone does not exist",
		`{"patches": [{"path": "../p.yaml"}]}`:                                  "outside the repository",
	} {
		opts := Options{Request: &render.Request{Build: map[string]string{"ARGOCD_APP_REVISION": "abc"}}}
		if err := json.Unmarshal([]byte(given), &opts.Edits); err != nil {
			t.Fatal(err)
		}
		stream, err := buildYAML(t.Context(), rendertest.App{Files: files}.Open(t), opts)
		if got := fmt.Sprintf("%s%v", stream, err); !strings.Contains(got, want) {
			t.Errorf("%s: want %q in\n%s", given, want, got)
		}
	}
}

func TestParseRemoteBase(t *testing.T) {
	for reference, want := range map[string]string{
		"github.com/org/repo/a/b?ref=v1":                     "https://github.com/org/repo a/b v1",
		"https://example.com/group/sub/repo//a?version=v1":   "https://example.com/group/sub/repo a v1",
		"git::https://example.com/group/sub/repo.git/a":      "https://example.com/group/sub/repo.git a ",
		"https://example.com/org/project/_git/repo/a?ref=v1": "https://example.com/org/project/_git/repo a v1",
		"https://me:token@example.com/org/repo/":             "https://example.com/org/repo . ",
	} {
		base, err := parseRemoteBase(reference)
		if err != nil || !isRemote(reference) || fmt.Sprint(base, " ", base.path, " ", base.ref) != want {
			t.Errorf("%s: got %#v, %v; want %s", reference, base, err, want)
		}
	}
}

func FuzzParseRemoteBase(f *testing.F) {
	for _, seed := range []string{"github.com/a", "https://h", "https://h//a", "https://h/_git/", "git::http://u:p@h/a.git//../b?ref=c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, reference string) {
		if base, err := parseRemoteBase(reference); err == nil && (!isURL(base.url.String()) || strings.HasPrefix(base.path, "/")) {
			t.Errorf("%q gives the repository %s and the folder %s", reference, base.url, base.path)
		}
	})
}
