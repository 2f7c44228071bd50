package kustomization

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

const (
	originKey          = "config.kubernetes.io/origin"
	transformationsKey = "alpha.config.kubernetes.io/transformations"
	chartGenerator     = "HelmChartInflationGenerator"
)

// provenance is how Kustomize would have come by a staged file.
type provenance struct {
	// in is the kustomization that names it. It is nil for the objects of an earlier step.
	in *folder
	// reference is as written there, and empty for what is written in the kustomization itself.
	reference string
	// generator is set for the output of a chart.
	generator *kyaml.ResourceIdentifier
	// configs holds the origins of the plugins that a folder was built to.
	configs map[kyaml.ResourceIdentifier]*resource.Origin
}

func (f *folder) origin() *resource.Origin {
	if f.parent == nil {
		return &resource.Origin{}
	}
	return f.parent.origin().Append(f.reference)
}

func (p provenance) origin(plugin kyaml.ResourceIdentifier) *resource.Origin {
	if p.in == nil {
		return nil
	}
	if p.generator != nil {
		plugin = *p.generator
	}
	origin := cmp.Or(p.configs[plugin], p.in.origin().Append(cmp.Or(p.reference, p.in.stagedFile())))
	if plugin.Kind == "" {
		return origin
	}
	return &resource.Origin{Repo: origin.Repo, Ref: origin.Ref, ConfiguredIn: origin.Path, ConfiguredBy: plugin}
}

func identifierOf(config render.Object) kyaml.ResourceIdentifier {
	return kyaml.ResourceIdentifier{
		TypeMeta: kyaml.TypeMeta{APIVersion: config.APIVersion(), Kind: config.Kind()},
		NameMeta: kyaml.NameMeta{Name: config.Name(), Namespace: config.Namespace()},
	}
}

// realOrigin replaces an origin that names a staged file. It returns nil if there is no real one.
func (b *build) realOrigin(staged *resource.Origin) *resource.Origin {
	found, _ := b.stage.find(cmp.Or(staged.Path, staged.ConfiguredIn))
	switch {
	case found == nil: // the top kustomization
		return staged
	case found.folder != nil:
		return provenance{in: found.folder}.origin(staged.ConfiguredBy)
	}
	return found.provenance.origin(staged.ConfiguredBy)
}

// takeOrigin removes an object's origin annotation, and returns the real origin or nil.
func (b *build) takeOrigin(object render.Object) (*resource.Origin, error) {
	annotations := yamlval.Get[map[string]any](object.Data, "metadata", "annotations")
	text, ok := annotations[originKey].(string)
	if !ok {
		return nil, nil
	}
	delete(annotations, originKey)
	var staged resource.Origin
	err := kyaml.Unmarshal([]byte(text), &staged)
	return b.realOrigin(&staged), err
}

func (b *build) takeConfigOrigins(configs []render.Object) (_ map[kyaml.ResourceIdentifier]*resource.Origin, err error) {
	origins := map[kyaml.ResourceIdentifier]*resource.Origin{}
	for _, config := range configs {
		if origins[identifierOf(config)], err = b.takeOrigin(config); err != nil {
			return nil, err
		}
	}
	return origins, nil
}

// restoreBuildMetadata makes the labels and annotations that buildMetadata asks for as the command does.
func (b *build) restoreBuildMetadata(object render.Object) error {
	metadata := yamlval.Get[map[string]any](object.Data, "metadata")
	if labels := yamlval.Get[map[string]any](metadata, "labels"); labels != nil && slices.Contains(b.metadata, types.ManagedByLabelOption) {
		// The library prints this program's version, which need not be a valid label.
		labels[konfig.ManagedbyLabelKey] = "kustomize-v" + b.version()
	}
	annotations := yamlval.Get[map[string]any](metadata, "annotations")
	origin, err := b.takeOrigin(object)
	if err != nil {
		return err
	}
	if origin != nil {
		if annotations[originKey], err = origin.String(); err != nil {
			return err
		}
	}
	if text, ok := annotations[transformationsKey].(string); ok {
		if annotations[transformationsKey], err = b.realTransformations(text); err != nil {
			return err
		}
		if annotations[transformationsKey] == "" {
			delete(annotations, transformationsKey)
		}
	}
	if len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	return nil
}

func (b *build) realTransformations(text string) (string, error) {
	var transformations resource.Transformations
	if err := kyaml.Unmarshal([]byte(text), &transformations); err != nil {
		return "", err
	}
	transformations = slices.DeleteFunc(transformations, func(staged *resource.Origin) bool {
		if staged == nil {
			return false
		}
		found, _ := b.stage.find(staged.ConfiguredIn)
		return found != nil && found.isInternal
	})
	if len(transformations) == 0 {
		return "", nil
	}
	for i, staged := range transformations {
		if staged != nil {
			transformations[i] = b.realOrigin(staged)
		}
	}
	return transformations.String()
}
