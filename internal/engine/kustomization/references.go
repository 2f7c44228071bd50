package kustomization

import (
	"cmp"
	"context"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// A stager stages what a reference names, and returns the reference to use instead.
type stager func(ctx context.Context, f *folder, reference string) (string, error)

// rewriter replaces references, and stops at the first error.
type rewriter struct {
	ctx    context.Context
	folder *folder
	err    error
}

func (r *rewriter) one(reference *string, stage stager) {
	if r.err != nil || *reference == "" {
		return
	}
	staged, err := stage(r.ctx, r.folder, *reference)
	if err != nil && dryrun.From(r.ctx) == nil {
		r.err = fault.At(r.folder.where(*reference), err)
	}
	*reference = staged
}

func (r *rewriter) all(references []string, stage stager) {
	for i := range references {
		r.one(&references[i], stage)
	}
}

// stageReferences covers every field of k that Kustomize reads a file or URL
// for. A test fails when an upgrade adds a field.
func (b *build) stageReferences(ctx context.Context, f *folder, k *types.Kustomization) error {
	if err := b.emulateRelease(f, k); err != nil && dryrun.From(ctx) == nil {
		return err
	}
	r := &rewriter{ctx: ctx, folder: f}
	input := -1
	if f.parent == nil && (b.opts.Input != "" || len(b.opts.Objects) > 0) {
		input, r.err = b.reserveInput(k)
	}
	if schema, ok := k.OpenAPI["path"]; ok {
		r.one(&schema, b.stageYAML)
		k.OpenAPI["path"] = schema
	}
	b.ownSchema = b.ownSchema || len(k.OpenAPI) > 0
	r.all(k.Resources, b.stageResource)
	r.all(k.Components, b.stageComponent)
	r.all(k.Crds, b.stageYAML)
	r.all(k.Configurations, b.stageYAML)
	for _, patches := range [][]types.Patch{k.Patches, k.PatchesJson6902} {
		for i := range patches {
			r.one(&patches[i].Path, b.stageYAML)
			r.one(&patches[i].Patch, b.checkInline)
		}
	}
	for i := range k.PatchesStrategicMerge {
		r.one((*string)(&k.PatchesStrategicMerge[i]), b.stageMergePatch)
	}
	for i := range k.Replacements {
		r.one(&k.Replacements[i].Path, b.stageYAML)
	}
	for i := range k.ConfigMapGenerator {
		generator := &k.ConfigMapGenerator[i]
		r.all(generator.FileSources, b.files(false))
		r.all(generator.EnvSources, b.envs(false, appendTo(&generator.FileSources)))
	}
	for i := range k.SecretGenerator {
		generator := &k.SecretGenerator[i]
		r.all(generator.FileSources, b.files(true))
		r.all(generator.EnvSources, b.envs(true, appendTo(&generator.FileSources)))
		r.all(generator.LiteralSources, b.hideLiteral)
	}
	if r.err != nil {
		return r.err
	}
	if input >= 0 {
		var from provenance
		if b.opts.Input != "" {
			from = provenance{in: f, reference: b.opts.Input}
		}
		var err error
		if k.Resources[input], err = b.stageObjects("the objects of earlier steps", from, b.opts.Objects); err != nil {
			return err
		}
	}
	inCharts := provenance{in: f, generator: &kyaml.ResourceIdentifier{TypeMeta: kyaml.TypeMeta{APIVersion: konfig.BuiltinPluginApiVersion, Kind: chartGenerator}}}
	for _, chart := range k.HelmCharts {
		staged, err := b.stageChart(ctx, f, inCharts, *cmp.Or(k.HelmGlobals, &types.HelmGlobals{}), chart)
		if err != nil && dryrun.From(ctx) == nil {
			return err
		}
		k.Resources = append(k.Resources, staged)
	}
	k.HelmCharts, k.HelmGlobals = nil, nil
	for _, plugins := range [][]string{k.Generators, k.Transformers, k.Validators} {
		moveInlineFirst(plugins)
		r.all(plugins, func(ctx context.Context, f *folder, reference string) (string, error) {
			return b.stagePlugins(ctx, f, k, reference)
		})
	}
	if f.parent == nil && !b.onlyReads {
		b.warnOfReleaseDifferences(k)
	}
	return r.err
}

// moveInlineFirst gives plugins the order in which Kustomize runs them, since once staged all are files.
func moveInlineFirst(plugins []string) {
	inFiles := slices.DeleteFunc(slices.Clone(plugins), isInline)
	inline := slices.DeleteFunc(slices.Clone(plugins), func(plugin string) bool { return !isInline(plugin) })
	copy(plugins, append(inline, inFiles...))
}

// reserveInput empties or makes the entry of resources that Options.Objects will fill.
func (b *build) reserveInput(k *types.Kustomization) (int, error) {
	if b.opts.Input == "" {
		k.Resources = slices.Insert(k.Resources, 0, "")
		return 0, nil
	}
	at := slices.IndexFunc(k.Resources, func(name string) bool { return path.Clean(name) == path.Clean(b.opts.Input) })
	if at < 0 {
		return -1, &fault.Error{Fault: "resources does not list the step's input, " + b.opts.Input, Fix: "list it, or remove `input`"}
	}
	k.Resources[at] = ""
	return at, nil
}
