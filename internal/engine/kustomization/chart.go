package kustomization

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"
	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/engine/helmchart"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// stageChart renders an entry of helmCharts, and stages its objects as a resource.
func (b *build) stageChart(ctx context.Context, f *folder, from provenance, globals types.HelmGlobals, chart types.HelmChart) (staged string, err error) {
	at := f.where(chart.Name)
	defer func() { err = fault.At(at, err) }()

	opts, err := b.chartOptions(chart)
	if err != nil {
		return "", err
	}
	isEntry := from.generator.Name == "" // a generator's configuration has a name
	opts.Namespace = cmp.Or(chart.Namespace, b.defaultChartNamespace(f, isEntry))
	if err := f.findChart(globals, chart, &opts); err != nil {
		return "", err
	}
	if opts.Values, err = b.chartValues(ctx, f, chart); err != nil {
		return "", err
	}
	output, err := helmchart.Template(ctx, f.sources, opts)
	if err != nil {
		return "", err
	}
	name := "the output of the chart " + chart.Name
	objects, err := b.asKustomizeReads(file{name: name, data: output}, at)
	if err != nil {
		return "", err
	}
	if b.isPreview() {
		if err := checkNotMerged(f.kustomization, objects); err != nil {
			return "", err
		}
	}
	for i := range objects {
		objects[i].At = at
		if !b.leavesNamespacesToHelm() {
			continue
		}
		// Kustomize leaves the namespaces of such objects to Helm, and removes the mark.
		objects[i].Data["metadata"] = yamlval.Merge(objects[i].Data["metadata"],
			map[string]any{"annotations": map[string]any{konfig.HelmGeneratedAnnotation: "true"}})
	}
	return b.stageObjects(name, from, objects)
}

// chartOptions lets the entry's version and APIs replace the Application's and the
// cluster's. Argo CD passes those as flags, and Kustomize reads the entry over them.
func (b *build) chartOptions(chart types.HelmChart) (helmchart.Options, error) {
	opts := helmchart.Defaults(b.opts.Request)
	opts.Hide, opts.Warn, opts.ArgoCD = b.opts.Hide, b.opts.Warn, b.opts.ArgoCD
	switch {
	case chart.Name == "":
		return opts, &fault.Error{Fault: "an entry of helmCharts has no name", Fix: "name the chart"}
	case strings.Contains(chart.NameTemplate, "{{"):
		// Unlike a chart's templates, it could read variables and look up hosts.
		return opts, &fault.Error{Fault: "nameTemplate is not run as a template", Fix: "set releaseName", Kind: b.refusal()}
	}
	opts.ReleaseName = cmp.Or(chart.ReleaseName, chart.NameTemplate)
	if b.isPreview() {
		opts.Building = helmchart.AsKustomize
	}
	opts.KubeVersion = cmp.Or(chart.KubeVersion, b.opts.Edits.KubeVersion, opts.KubeVersion)
	if len(chart.ApiVersions) > 0 {
		opts.APIVersions = chart.ApiVersions
	} else if len(b.opts.Edits.APIVersions) > 0 {
		opts.APIVersions = b.opts.Edits.APIVersions
	}
	opts.SkipCRDs, opts.SkipHooks, opts.SkipTests = !chart.IncludeCRDs, chart.SkipHooks, chart.SkipTests
	return opts, nil
}

// findChart prefers a copy in the folder that Kustomize would have pulled the chart to.
func (f *folder) findChart(globals types.HelmGlobals, chart types.HelmChart, opts *helmchart.Options) error {
	home := cmp.Or(globals.ChartHome, types.HelmDefaultHome)
	if chart.Repo != "" && chart.Version != "" {
		home = path.Join(home, chart.Name+"-"+chart.Version)
	}
	opts.Chart = f.locate(path.Join(home, chart.Name))
	if _, err := f.sources.Stat(opts.Chart); chart.Repo == "" || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	opts.Chart, opts.Repo, opts.Version = chart.Name, chart.Repo, chart.Version
	if chart.Devel {
		opts.Version = cmp.Or(opts.Version, ">0.0.0-0")
	}
	return nil
}

// chartValues returns valuesFile with valuesInline merged in, then additionalValuesFiles.
func (b *build) chartValues(ctx context.Context, f *folder, chart types.HelmChart) ([]helmchart.File, error) {
	if !slices.Contains([]string{"", "override", "merge", "replace"}, chart.ValuesMerge) {
		return nil, &fault.Error{At: f.where(chart.ValuesMerge), Fault: "valuesMerge has an unknown value", Fix: "write override, merge or replace"}
	}
	values := []helmchart.File{{Name: "values.yaml", InChart: true, Optional: true}}
	references := chart.AdditionalValuesFiles
	if chart.ValuesFile != "" {
		values, references = nil, slices.Concat([]string{chart.ValuesFile}, references)
	}
	for _, reference := range references {
		found, err := f.read(ctx, reference)
		if err != nil && dryrun.From(ctx) == nil {
			return nil, fault.At(f.where(reference), err)
		}
		values = append(values, helmchart.File{Name: found.name, Data: found.data})
	}
	if len(chart.ValuesInline) > 0 {
		values[0].Edit = func(name string, data []byte) ([]byte, error) {
			return b.mergeInline(file{name: name, data: data}, chart)
		}
	}
	return values, nil
}

// mergeInline uses Kustomize's own merge, which treats nulls otherwise than Helm's.
func (b *build) mergeInline(base file, chart types.HelmChart) ([]byte, error) {
	text, docs, err := b.decode(base)
	if err != nil {
		return nil, err
	}
	if chart.ValuesMerge == "replace" || len(docs) == 0 {
		return yaml.Marshal(chart.ValuesInline)
	}
	// Kustomize's errors would quote the values.
	unfit := &fault.Error{Fault: "valuesInline cannot be merged with " + base.name,
		Fix: "give each key the same type in both, or move the values to one of additionalValuesFiles"}
	loser, baseErr := kyaml.Parse(text)
	winner, inlineErr := kyaml.FromMap(chart.ValuesInline)
	if baseErr != nil || inlineErr != nil {
		return nil, unfit
	}
	if chart.ValuesMerge == "merge" {
		winner, loser = loser, winner
	}
	merged, err := merge2.Merge(winner, loser, kyaml.MergeOptions{})
	if err != nil {
		return nil, unfit
	}
	values, err := merged.Map()
	if err != nil {
		return nil, unfit
	}
	return yaml.Marshal(values)
}
