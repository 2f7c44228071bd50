package helm

import (
	"context"
	"reflect"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/engine/helmchart"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// rejectNestedEnv refuses an env name such as image.tag that no step reads, if
// one of valueFiles has the key image.
func rejectNestedEnv(step *render.Step, valueFiles []helmchart.File) {
	var topLevelKeys map[string]bool
	for _, value := range step.Values() {
		keyPath := strings.ReplaceAll(value.Name, "__", ".")
		parent, _, isNested := strings.Cut(keyPath, ".")
		if value.Origin != render.FromEnv || !isNested {
			continue
		}
		if topLevelKeys == nil {
			topLevelKeys = collectTopLevelKeys(step, valueFiles)
		}
		if topLevelKeys[parent] {
			step.RejectUnlessClaimed(value.Name, &fault.Error{Fault: value.Name + " addresses a key under the chart's value " + parent + ", but a chart does not read plugin.env",
				Fix: "write LOOM_HELM_SET=" + keyPath + "=VALUE; if it is unrelated, remove it, or set LOOM_IGNORE_UNKNOWN_VALUES=true"})
		}
	}
}

// collectTopLevelKeys skips files that cannot be parsed, which Helm reports.
func collectTopLevelKeys(step *render.Step, valueFiles []helmchart.File) map[string]bool {
	keys := map[string]bool{}
	for _, file := range valueFiles {
		documents, _ := yamlval.Decode(yamlval.Text(file.Data), step.Sources.Limits())
		for _, document := range documents {
			for key := range yamlval.Get[map[string]any](document.Value) {
				keys[key] = true
			}
		}
	}
	return keys
}

// refuseTemplateCode fails if the template engine would change the unencrypted
// part of an encrypted value file. Such a file is never run as a template.
func refuseTemplateCode(ctx context.Context, step *render.Step, engine, file, stored string) error {
	if marker := map[string]string{"envsubst": "$", "gomplate": "{{", "ytt": "#@"}[engine]; !strings.Contains(stored, marker) {
		return nil
	}
	decode := func(text string) (values []any) {
		documents, _ := yamlval.Decode(text, step.Sources.Limits()) // invalid YAML differs from stored
		for _, document := range documents {
			values = append(values, document.Value)
		}
		return values
	}
	if output, err := step.Template(ctx, engine, file, stored); err == nil && reflect.DeepEqual(decode(output), decode(stored)) {
		return nil
	}
	return &fault.Error{At: fault.Position{File: file}, Fault: "this file holds code for " + engine + ", but an encrypted file is not run as a template",
		Fix: "move the templated values to an unencrypted value file"}
}
