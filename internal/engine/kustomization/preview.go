package kustomization

import (
	"cmp"
	"fmt"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// A step renders more charts than Kustomize does, and gives them a better
// namespace. A preview of Argo CD's own source must do neither.

func (b *build) isPreview() bool { return b.opts.ArgoCD != nil }

// leavesNamespacesToHelm is true from Kustomize 5.8, which came with Argo CD
// 3.3. Before, a chart knew only its entry's namespace, and its objects were
// then moved like any other.
func (b *build) leavesNamespacesToHelm() bool { return !b.isPreview() || !b.opts.ArgoCD.Before(3, 3) }

// defaultChartNamespace is for a chart that names none. Kustomize passes its
// own on to helmCharts, but not to a generator's configuration.
func (b *build) defaultChartNamespace(f *folder, isEntry bool) string {
	switch {
	case !b.isPreview():
		return cmp.Or(f.namespace, b.opts.Request.Namespace())
	case isEntry && b.leavesNamespacesToHelm():
		return cmp.Or(f.namespace, "default")
	}
	return "default"
}

// refusal is the kind of a fault about something that Argo CD can be set up to do, and we never do.
func (b *build) refusal() error {
	if b.isPreview() {
		return fault.Unsupported
	}
	return fault.ErrRefused
}

// checkNotMerged fails if one of a kustomization's generators would change an
// object of its own chart. Kustomize runs the generators first.
func checkNotMerged(k *types.Kustomization, objects []render.Object) error {
	generators := map[string][]types.GeneratorArgs{}
	for _, generator := range k.ConfigMapGenerator {
		generators["ConfigMap"] = append(generators["ConfigMap"], generator.GeneratorArgs)
	}
	for _, generator := range k.SecretGenerator {
		generators["Secret"] = append(generators["Secret"], generator.GeneratorArgs)
	}
	for _, object := range objects {
		for _, generator := range generators[object.Kind()] {
			isSame := generator.Name == object.Name() && cmp.Or(generator.Namespace, "default") == cmp.Or(object.Namespace(), "default")
			if isSame && (generator.Behavior == "merge" || generator.Behavior == "replace") {
				return &fault.Error{Fault: fmt.Sprintf("Kustomize runs generators before charts, so it finds no %s %s to %s", object.Kind(), object.Name(), generator.Behavior),
					Fix: "move the chart to a base, or use a patch"}
			}
		}
	}
	return nil
}
