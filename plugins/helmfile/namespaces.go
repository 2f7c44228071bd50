package helmfile

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/argocd-loom/argocd-loom/internal/engine/helmchart"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// releaseOutput is manifests that Helm printed, and the namespace into which it would install them.
type releaseOutput struct{ namespace, text string }

// renderReleases runs helmfile template. Its stdout does not say which release
// an object belongs to, so releases in several namespaces are written to directories.
func (p *program) renderReleases(ctx context.Context, selectors, flags []string) ([]releaseOutput, error) {
	namespace := p.step.Text(namespaceSetting)
	if namespace == "" {
		if hasOther, err := p.hasOtherNamespaces(ctx, selectors); err != nil {
			return nil, err
		} else if hasOther {
			return p.renderToDirectories(ctx, selectors, flags)
		}
	}
	output, err := p.run(ctx, selectors, "template", flags...)
	return []releaseOutput{{namespace, string(output)}}, err
}

// hasOtherNamespaces reports whether a release may be outside the destination's namespace.
func (p *program) hasOtherNamespaces(ctx context.Context, selectors []string) (bool, error) {
	if p.step.Bool(includeNeedsSetting) && len(selectors) > 0 {
		return true, nil // helmfile list leaves out the needed releases
	}
	output, err := p.run(ctx, selectors, "list", "--skip-charts", "--output=json")
	if err != nil {
		return false, err
	}
	type release struct{ Namespace string }
	var releases []release
	isParsed := json.Unmarshal(output, &releases) == nil
	return !isParsed || slices.ContainsFunc(releases, func(r release) bool { return r.Namespace != "" && r.Namespace != p.step.Request.Namespace() }), nil
}

func (p *program) renderToDirectories(ctx context.Context, selectors, flags []string) (outputs []releaseOutput, err error) {
	outputDirectory, err := p.step.Sources.Scratch()
	if err != nil {
		return nil, err
	}
	const prefix = "namespace="
	template := filepath.Join(outputDirectory, prefix+"{{ .Release.Namespace }}", "{{ .State.AbsPath }}", "{{ .Release.Name }}")
	if _, err := p.run(ctx, selectors, "template", slices.Concat(flags, helmchart.Flags("output-dir-template", template))...); err != nil {
		return nil, err
	}
	files, limits := os.DirFS(outputDirectory), p.step.Sources.Limits()
	var totalSize int64
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if totalSize += info.Size(); totalSize > limits.Output {
			return limits.OutputError()
		}
		data, err := fs.ReadFile(files, name)
		namespace, _, _ := strings.Cut(strings.TrimPrefix(name, prefix), "/")
		outputs = append(outputs, releaseOutput{namespace, string(data)})
		return err
	})
	return outputs, fault.WithoutPath(err)
}

// appendOutput gives each namespaced object without a namespace its release's,
// as helm install does. Argo CD would give it the destination's.
func appendOutput(step *render.Step, objects []render.Object, output releaseOutput) ([]render.Object, error) {
	start := len(objects)
	objects, err := helmchart.AppendOutput(step, objects, output.text)
	if err != nil || output.namespace == "" || output.namespace == step.Request.Namespace() {
		return objects, err
	}
	for _, object := range objects[start:] {
		// Argo CD removes the namespace from a cluster-scoped custom resource.
		isClusterScoped := openapi.IsCertainlyClusterScoped(kyaml.TypeMeta{APIVersion: object.APIVersion(), Kind: object.Kind()})
		if metadata := yamlval.Get[map[string]any](object.Data, "metadata"); metadata != nil && object.Namespace() == "" && !isClusterScoped {
			metadata["namespace"] = output.namespace
		}
	}
	return objects, nil
}
