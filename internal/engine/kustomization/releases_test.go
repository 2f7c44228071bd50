package kustomization

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

const statefulSet = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: queue}, spec: {volumeClaimTemplates: [{metadata: {name: spool}}]}}"

func previewRelease(t *testing.T, version string, files map[string]string) (output, warnings string, err error) {
	t.Helper()
	release, err := argocd.ParseRelease(version)
	if err != nil {
		t.Fatal(err)
	}
	opts := Options{Path: "app", ArgoCD: &release, Warn: func(message string) { warnings += message + "\n" }}
	built, err := buildYAML(t.Context(), rendertest.App{Files: files}.Open(t), opts)
	return string(built), warnings, err
}

func TestObjects_EmulatesVolumeClaimLabels(t *testing.T) {
	files := map[string]string{
		"app/kustomization.yaml":  "resources: [../base]",
		"base/kustomization.yaml": "{resources: [a.yaml], labels: [{pairs: {tier: data}, includeTemplates: true}]}",
		"base/a.yaml":             statefulSet,
	}
	for version, expected := range map[string]struct {
		labelCount int
		warning    string
	}{"2.14": {3, ""}, "3.3": {3, ""}, "3.5": {2, "early patch releases"}, "3.6": {2, ""}} {
		t.Run(version, func(t *testing.T) {
			output, warnings, err := previewRelease(t, version, files)
			if err != nil || strings.Count(output, "tier: data") != expected.labelCount || !strings.Contains(warnings, expected.warning) || (warnings == "") != (expected.warning == "") {
				t.Errorf("got %v, the warnings %q and\n%s", err, warnings, output)
			}
			// The command on PATH is the oracle for the releases that have its version.
			release, _ := argocd.ParseRelease(version)
			commandVersion, _ := exec.CommandContext(t.Context(), "kustomize", "version").Output()
			if strings.Contains(string(commandVersion), release.KustomizeVersion()) && output != builtByCommand(t, files) {
				t.Errorf("kustomize %s builds otherwise than\n%s", commandVersion, output)
			}
		})
	}
}

func TestObjects_RejectsFieldsOfNewerReleases(t *testing.T) {
	for field, c := range map[string]struct{ kustomization, older, newer string }{
		"includeVolumeClaimTemplates": {"labels: [{pairs: {a: b}, includeVolumeClaimTemplates: true}]", "3.3", "3.4"},
		"sourceValue":                 {"replacements: [{sourceValue: a, targets: [{select: {name: queue}, fieldPaths: [metadata.name]}]}]", "3.0", "3.1"},
	} {
		t.Run(field, func(t *testing.T) {
			files := map[string]string{"app/kustomization.yaml": "resources: [a.yaml]\n" + c.kustomization, "app/a.yaml": statefulSet}
			if _, _, err := previewRelease(t, c.older, files); err == nil || !strings.Contains(err.Error(), "kustomization.yaml:2") || !strings.Contains(err.Error(), field) {
				t.Errorf("got %v for Argo CD %s, expected an error at the field", err, c.older)
			}
			if _, _, err := previewRelease(t, c.newer, files); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestObjects_WarnsOfReleaseDifferences(t *testing.T) {
	const (
		images      = "images: [{name: model, newTag: v2}]"
		imageVolume = "spec: {volumes: [{name: a, image: {reference: model}}]}"
		configMap   = `{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {json: '{"url": "a/b"}'}}`
	)
	replace := func(target string) string { return "replacements: [{source: {name: web}, targets: [" + target + "]}]" }
	for name, c := range map[string]struct{ kustomization, object, older, newer, expected string }{
		"image volume":         {images, "{apiVersion: v1, kind: Pod, metadata: {name: a}, " + imageVolume + "}", "3.0", "3.1", "image volumes"},
		"CronJob image volume": {images, "{apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {jobTemplate: {spec: {template: {" + imageVolume + "}}}}}", "3.3", "3.6", "CronJob"},
		"sha512 digest":        {images, "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{image: model@sha512:ab}]}}", "3.3", "3.6", "digest"},
		"selector pattern":     {replace("{select: {name: w.*}, fieldPaths: [data.json]}"), configMap, "3.2", "3.3", "regular expressions"},
		"embedded JSON":        {replace("{select: {name: web}, fieldPaths: [data.json.url]}"), configMap, "3.2", "3.3", "cannot target"},
		"embedded delimiter":   {replace("{select: {name: web}, fieldPaths: [data.json.url], options: {delimiter: /}}"), configMap, "3.3", "3.6", "delimiter"},
		"merged stringData": {"secretGenerator: [{name: a, behavior: merge, literals: [b=c]}]",
			"{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {d: e}}", "3.3", "3.6", "stringData"},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"app/kustomization.yaml": "resources: [a.yaml]\n" + c.kustomization, "app/a.yaml": c.object}
			if _, warnings, err := previewRelease(t, c.older, files); err != nil || !strings.Contains(warnings, c.expected) {
				t.Errorf("got %v and %q for Argo CD %s, expected a warning with %q", err, warnings, c.older, c.expected)
			}
			if _, warnings, err := previewRelease(t, c.newer, files); err != nil || warnings != "" {
				t.Errorf("got %v and %q for Argo CD %s, expected no warning", err, warnings, c.newer)
			}
			files["app/kustomization.yaml"] = "resources: [a.yaml]"
			if _, warnings, err := previewRelease(t, c.older, files); err != nil || warnings != "" {
				t.Errorf("got %v and %q without the feature, expected no warning", err, warnings)
			}
		})
	}
}

func TestVersion_MatchesModule(t *testing.T) {
	// Kustomize 5.8.N is built on api v0.21.N.
	expected := "v0.21." + strings.TrimPrefix(Version, "5.8.")
	output, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Version}}", "sigs.k8s.io/kustomize/api").Output()
	if err != nil || strings.TrimSpace(string(output)) != expected {
		t.Errorf("go.mod has %q (%v), but Version implies %s; update Version and listReleaseDifferences", output, err, expected)
	}
}
