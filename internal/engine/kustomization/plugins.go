package kustomization

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// stagePlugins stages an entry of generators, transformers or validators. The
// paths in a plugin's configuration start at f, wherever it was found.
func (b *build) stagePlugins(ctx context.Context, f *folder, k *types.Kustomization, reference string) (string, error) {
	name, configs, err := b.readPlugins(ctx, f, reference)
	if err != nil {
		return "", err
	}
	readNamedFiles(ctx, f, configs)
	from := provenance{in: f}
	if !isInline(reference) {
		from.reference = reference
	}
	if from.configs, err = b.takeConfigOrigins(configs); err != nil {
		return "", err
	}
	var kept []render.Object
	for _, config := range configs {
		switch {
		case isKsops(config):
			err = b.stageKsops(ctx, f, k, from, config)
		case config.APIVersion() != konfig.BuiltinPluginApiVersion && dryrun.From(ctx) != nil:
			// The configurations after it may name inputs too.
		case config.APIVersion() != konfig.BuiltinPluginApiVersion && b.isPreview():
			return "", &fault.Error{At: config.At, Fault: config.Kind() + " is a plugin of Kustomize that only Argo CD can run", Kind: fault.Unsupported}
		case config.APIVersion() != konfig.BuiltinPluginApiVersion:
			return "", &fault.Error{At: config.At, Fault: config.Kind() + " is not one of Kustomize's builtin plugins, and no other is run",
				Fix: "do its work in another step; the operator can declare a program as a filter", Kind: fault.ErrRefused}
		case config.Kind() == chartGenerator:
			var staged string
			staged, err = b.stageChartPlugin(ctx, f, from, config)
			k.Resources = append(k.Resources, staged)
		case f.internalComponentCount > 0 && strings.HasSuffix(config.Kind(), "Generator"):
			// An earlier ksops generator runs as a component, so this one must too, to keep their order.
			if err = b.stagePluginFiles(ctx, f, config); err == nil {
				staged := b.stage.add(entry{name: name, data: render.Encode([]render.Object{config}), provenance: from})
				err = b.stageInternalComponent(f, k, types.Kustomization{Generators: []string{staged}})
			}
		default:
			err = b.stagePluginFiles(ctx, f, config)
			kept = append(kept, config)
		}
		if err != nil {
			return "", fault.At(config.At, err)
		}
	}
	return b.stage.add(entry{name: name, data: render.Encode(kept), provenance: from}), nil
}

func (b *build) readPlugins(ctx context.Context, f *folder, reference string) (name string, configs []render.Object, err error) {
	found := target{file: file{data: []byte(reference)}}
	if !isInline(reference) {
		if found, err = b.resolve(ctx, f, reference); err != nil {
			return "", nil, err
		}
	}
	if found.folder != nil {
		configs, err = b.buildPlugins(ctx, found.folder)
		return found.folder.file.File, configs, err
	}
	at := fault.Position{File: found.file.name}
	if at.File == "" {
		at = f.where(reference)
	}
	configs, err = b.asKustomizeReads(found.file, at)
	return at.File, configs, err
}

// buildPlugins builds a folder of configurations ahead of time, since its
// patches can put any reference in them.
func (b *build) buildPlugins(ctx context.Context, f *folder) ([]render.Object, error) {
	defer func(before bool) { b.onlyReads = before }(b.onlyReads)
	b.onlyReads = false
	staged, err := b.stageFolder(ctx, f)
	if err != nil {
		return nil, err
	}
	// A build of its own would drop those that are marked as local.
	wrapper := &types.Kustomization{Resources: []string{staged}, CommonAnnotations: map[string]string{konfig.IgnoredByKustomizeAnnotation: "false"}}
	if len(b.metadata) > 0 {
		wrapper.BuildMetadata = []string{types.OriginAnnotations}
	}
	whole, err := b.stageKustomization(f, wrapper)
	if err != nil {
		return nil, err
	}
	built, err := b.run(f, whole, krusty.ReorderOptionNone)
	if err != nil {
		return nil, err
	}
	return b.convertResources(built.Resources(), f.file)
}

// stagePluginFiles covers every field that a builtin plugin reads a file or URL for.
func (b *build) stagePluginFiles(ctx context.Context, f *folder, config render.Object) error {
	r := &rewriter{ctx: ctx, folder: f}
	switch config.Kind() {
	case "PatchTransformer", "PatchJson6902Transformer":
		r.field(config.Data, b.stageYAML, "path")
		r.field(config.Data, b.checkInline, "patch")
		r.field(config.Data, b.checkInline, "jsonOp")
	case "PatchStrategicMergeTransformer":
		r.field(config.Data, b.stageMergePatch, "paths")
		r.field(config.Data, b.checkInline, "patches")
	case "ReplacementTransformer":
		r.field(config.Data, b.stageYAML, "replacements", "path")
	case "ValueAddTransformer":
		r.field(config.Data, b.stageYAML, "targetFilePath")
		if value := config.Data["value"]; value == nil || value == "" {
			config.Data["value"] = f.info.Name() // the default, which would be the staged name
		}
	case "ConfigMapGenerator":
		r.field(config.Data, b.files(false), "files")
		r.field(config.Data, b.envs(false, appendToFiles(config.Data)), "envs")
	case "SecretGenerator":
		r.field(config.Data, b.files(true), "files")
		r.field(config.Data, b.envs(true, appendToFiles(config.Data)), "envs")
		r.field(config.Data, b.hideLiteral, "literals")
	default:
		if !slices.Contains(pluginsWithoutFiles, config.Kind()) {
			return &fault.Error{Fault: "Kustomize has no builtin plugin " + config.Kind(), Fix: "correct the kind"}
		}
	}
	return r.err
}

var pluginsWithoutFiles = []string{
	"AnnotationsTransformer", "HashTransformer", "IAMPolicyGenerator", "ImageTagTransformer", "LabelTransformer",
	"NamespaceTransformer", "PrefixSuffixTransformer", "PrefixTransformer", "ReplicaCountTransformer", "SuffixTransformer",
}

// field rewrites the strings at a path of keys, through lists. Like the
// plugins, it takes a key in any letter case.
func (r *rewriter) field(value any, stage stager, keys ...string) any {
	switch value := value.(type) {
	case string:
		if len(keys) == 0 {
			r.one(&value, stage)
		}
		return value
	case []any:
		for i, item := range value {
			value[i] = r.field(item, stage, keys...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if key == "<<" && r.err == nil {
				// It would become a merge on the way to the plugin.
				r.err = &fault.Error{Fault: `a plugin's configuration has the quoted key "<<"`, Fix: "remove it", Kind: fault.ErrRefused}
			}
			if len(keys) > 0 && strings.EqualFold(key, keys[0]) {
				value[key] = r.field(value[key], stage, keys[1:]...)
			}
		}
	}
	return value
}

// asKustomizeReads checks a file's objects, and decodes them as YAML 1.2, where a plain `yes` is text.
func (b *build) asKustomizeReads(found file, at fault.Position) ([]render.Object, error) {
	text, _, err := b.decodeObjects(found)
	if err != nil {
		return nil, err
	}
	resources, err := provider.NewDepProvider().GetResourceFactory().SliceFromBytes([]byte(text))
	if err != nil {
		return nil, &fault.Error{At: at, Fault: withoutData(err.Error()), Fix: "correct the YAML"}
	}
	return b.convertResources(resources, at)
}

func (b *build) stageChartPlugin(ctx context.Context, f *folder, from provenance, config render.Object) (string, error) {
	var fields struct {
		types.HelmGlobals
		types.HelmChart
	}
	if err := yaml.Unmarshal(yamlval.Encode(config.Data), &fields); err != nil {
		return "", &fault.Error{Fault: fmt.Sprintf("the chart's settings are invalid: %v", err), Fix: "correct them"}
	}
	from.generator = new(identifierOf(config))
	return b.stageChart(ctx, f, from, fields.HelmGlobals, fields.HelmChart)
}
