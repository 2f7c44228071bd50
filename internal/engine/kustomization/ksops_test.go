package kustomization

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// The oracle is the real kustomize with an exec generator that prints the plaintext, as ksops does.
func TestObjects_KsopsBehaviorMatchesKustomize(t *testing.T) {
	if _, err := exec.LookPath("sops"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	identity, err := age.GenerateHybridIdentity()
	if err != nil {
		t.Fatal(err)
	}
	keyDirectory, pluginHome := t.TempDir(), t.TempDir()
	rendertest.Write(t, keyDirectory, map[string]string{"key": identity.String()})
	rendertest.Write(t, pluginHome, map[string]string{"viaduct.ai/v1/ksops/ksops": "#!/bin/sh\ncat generated.yaml\n"})
	if err := os.Chmod(filepath.Join(pluginHome, "viaduct.ai/v1/ksops/ksops"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUSTOMIZE_PLUGIN_HOME", pluginHome)

	const (
		generator = "{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: secrets}, files: [generated.yaml]}"
		merge     = behaviorKey + ": merge"
		replace   = behaviorKey + ": replace"
		needsHash = needsHashKey + `: "1"`
	)
	formatObject := func(kind, annotations, fields string) string {
		return "apiVersion: v1\nkind: " + kind + "\nmetadata: {name: db, labels: {layer: overlay}, annotations: {" + annotations + "}}\n" + fields + "\n"
	}
	baseFiles := map[string]string{
		"base/kustomization.yaml": "namePrefix: base-\nresources: [pod.yaml, other.yaml]\ngenerators: [ksops.yaml]\nconfigMapGenerator: [{name: db, literals: [host=primary, port=high]}]",
		"base/ksops.yaml":         generator,
		"base/pod.yaml":           "{apiVersion: v1, kind: Pod, metadata: {name: api}, spec: {containers: [{name: api, envFrom: [{secretRef: {name: db}}, {configMapRef: {name: db}}]}]}}",
		"base/other.yaml":         "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: other}, stringData: {kept: untouched}}",
		"base/generated.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: db, labels: {team: shop}, finalizers: [a/b], annotations: {note: base, " + needsHash + "}}\n" +
			"type: example.com/base\nimmutable: true\ndata: {user: c2hvcA==, pin: YWJj}\nstringData: {old: value}\n",
		"app/ksops.yaml":          generator,
		"app/later.yaml":          "{apiVersion: builtin, kind: SecretGenerator, metadata: {name: db}, behavior: merge, literals: [pin=later]}",
		"part/kustomization.yaml": "kind: Component\npatches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: component}}'}]",
	}
	for name, test := range map[string]struct{ generated, fields string }{
		"merge":                 {generated: formatObject("Secret", merge, `data: {pin: "1234"}`+"\nstringData: {password: 'yes'}")},
		"merge with a hash":     {generated: formatObject("Secret", merge+", "+needsHash, "type: Opaque\nstringData: {password: new}")},
		"replace":               {generated: formatObject("Secret", replace, "stringData: {password: new}")},
		"replace with a hash":   {generated: formatObject("Secret", replace+", "+needsHash, "stringData: {password: new}")},
		"merge a ConfigMap":     {generated: formatObject("ConfigMap", merge, `data: {port: "5432"}`)},
		"replace, then merge":   {generated: formatObject("Secret", replace, "data: {a: YQ==}") + "---\n" + formatObject("ConfigMap", merge+", "+needsHash, "binaryData: {b: Yg==}") + "---\n"},
		"a patch of stringData": {formatObject("Secret", replace, "stringData: {password: new}"), "patches: [{target: {kind: Secret}, patch: '- {op: add, path: /stringData/added, value: x}'}]"},
		"a later component":     {formatObject("Secret", replace, "stringData: {password: new}"), "components: [../part]"},
		"a later generator":     {formatObject("Secret", replace, "data: {pin: YQ==}"), "- later.yaml"},
		"metadata of replace":   {formatObject("Secret", replace, "data: {pin: YQ==}"), "buildMetadata: [originAnnotations, transformerAnnotations]"},
		"metadata of merge":     {formatObject("Secret", merge, "data: {pin: YQ==}"), "buildMetadata: [originAnnotations, transformerAnnotations]"},
	} {
		t.Run(name, func(t *testing.T) {
			files := maps.Clone(baseFiles)
			files["app/kustomization.yaml"] = "resources: [../base]\ngenerators:\n- ksops.yaml\n" + test.fields
			files["app/generated.yaml"] = test.generated
			expected := builtByCommand(t, files, "--enable-alpha-plugins")

			for _, name := range []string{"base/generated.yaml", "app/generated.yaml"} {
				cmd := exec.CommandContext(t.Context(), "sops", "encrypt", "--age", identity.Recipient().String(), "--encrypted-regex", "^(data|stringData)$", "--filename-override", name)
				cmd.Stdin, cmd.Stderr = strings.NewReader(files[name]), t.Output()
				encrypted, err := cmd.Output()
				if err != nil {
					t.Fatal(err)
				}
				files[name] = string(encrypted)
			}
			app := rendertest.App{Files: files, Dir: "app", Options: sandbox.Options{Decryption: sandbox.NeverDecrypt}}
			if _, err := buildYAML(t.Context(), app.Open(t), Options{}); err != nil {
				t.Errorf("with placeholders: %v", err)
			}
			app.Options = sandbox.Options{Policy: policy.Default()}
			app.Options.Policy.Grants = []policy.Grant{{AgeKeyFiles: []string{filepath.Join(keyDirectory, "key")}}}
			actual, err := buildYAML(t.Context(), app.Open(t), Options{})
			if err != nil || string(actual) != expected {
				t.Errorf("got %v\n%s\nexpected\n%s", err, actual, expected)
			}
		})
	}
}
