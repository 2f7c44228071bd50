package helmchart

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/memo"
)

// executeTemplates returns the text of each template but NOTES.txt, by Helm's name for it.
func (p *preparedRelease) executeTemplates(ctx context.Context, funcs template.FuncMap) (map[string]string, error) {
	if constraint, kubeVersion := p.helmChart.Metadata.KubeVersion, p.capabilities.KubeVersion.String(); constraint != "" && !chartutil.IsCompatibleRange(constraint, kubeVersion) {
		return nil, &fault.Error{At: fault.Position{File: p.root.place("Chart.yaml")},
			Fault: fmt.Sprintf("the chart requires kubeVersion: %s which is incompatible with Kubernetes %s", constraint, kubeVersion),
			Fix:   "use a version of the chart that supports the cluster, or set the Kubernetes version"}
	}
	options := common.ReleaseOptions{Name: p.name(), Namespace: cmp.Or(p.opts.Namespace, "default"), Revision: 1, IsInstall: !p.opts.IsUpgrade, IsUpgrade: p.opts.IsUpgrade}
	const skipSchemaValidation = true // see validateValues
	values, err := commonutil.ToRenderValuesWithSchemaValidation(p.helmChart, p.userValues, options, p.capabilities, skipSchemaValidation)
	if err != nil {
		return nil, p.describeFailure(err.Error())
	}
	// With no client and no EnableDNS, lookup and getHostByName return empty results.
	outputs, err := engine.Engine{CustomTemplateFuncs: funcs}.RenderWithContext(ctx, p.helmChart, values)
	if err != nil {
		return nil, p.describeFailure(err.Error())
	}
	maps.DeleteFunc(outputs, func(name, _ string) bool { return isNotes(name) })
	var totalBytes int64
	for _, text := range outputs {
		totalBytes += int64(len(text))
	}
	if limits := p.sources.Limits(); totalBytes > limits.Output {
		return nil, limits.OutputError()
	}
	return outputs, nil
}

// formatManifests prints CRDs, resources and hooks as `helm template` does.
func (p *preparedRelease) formatManifests(outputs map[string]string) ([]byte, error) {
	var manifests []manifest
	for _, name := range sortedKeys(outputs) {
		found, err := p.splitOutput(name, outputs[name])
		if err != nil {
			return nil, p.describeFailure(err.Error())
		}
		manifests = append(manifests, found...)
	}
	slices.SortStableFunc(manifests, func(a, b manifest) int {
		return cmp.Or(cmp.Compare(a.installIndex, b.installIndex), cmp.Compare(a.kind, b.kind))
	})
	var stream []byte
	if !p.opts.SkipCRDs {
		for _, crd := range p.helmChart.CRDObjects() {
			stream = appendManifest(stream, crd.Filename, string(crd.File.Data))
		}
	}
	for _, m := range manifests {
		if !m.isHook {
			stream = appendManifest(stream, m.source, m.content)
		}
	}
	stream = append(bytes.TrimSpace(stream), '\n')
	for _, m := range manifests {
		if isSkipped := p.opts.SkipHooks || p.opts.SkipTests && m.isTest; m.isHook && !isSkipped {
			stream = appendManifest(stream, m.source, m.content)
		}
	}
	if len(p.opts.ShowOnly) > 0 {
		return p.selectManifests(stream)
	}
	return stream, nil
}

// manifest is one YAML document of a template's output.
type manifest struct {
	source, content, kind string
	// installIndex is the kind's index in Helm's install order. Unknown kinds come last.
	installIndex   int
	isHook, isTest bool
}

// splitOutput has Helm split and classify one template's output. Helm parses
// each document whole to do that, which for CRDs costs more than the templates.
func (p *preparedRelease) splitOutput(name, text string) ([]manifest, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	return memo.Parse("Helm output of "+name, []byte(text), func() (manifests []manifest, _ int64, _ error) {
		hooks, resources, err := releaseutil.SortManifests(map[string]string{name: text}, nil, nil)
		for _, resource := range resources {
			manifests = append(manifests, manifest{content: resource.Content, kind: resource.Head.Kind})
		}
		for _, hook := range hooks {
			manifests = append(manifests, manifest{content: hook.Manifest, kind: hook.Kind, isHook: true, isTest: slices.Contains(hook.Events, releasev1.HookTest)})
		}
		for i := range manifests {
			manifests[i].source = name
			if manifests[i].installIndex = slices.Index(releaseutil.InstallOrder, manifests[i].kind); manifests[i].installIndex < 0 {
				manifests[i].installIndex = len(releaseutil.InstallOrder)
			}
		}
		return manifests, int64(len(text) + len(manifests)*memo.EntryOverheadBytes), err
	})
}

func appendManifest(stream []byte, source, content string) []byte {
	return fmt.Appendf(stream, "---\n# Source: %s\n%s\n", source, content)
}

// selectManifests is Helm's --show-only.
func (p *preparedRelease) selectManifests(stream []byte) (selected []byte, _ error) {
	documents := releaseutil.SplitManifests(string(stream))
	for _, pattern := range p.opts.ShowOnly {
		lengthBefore := len(selected)
		for i := range len(documents) {
			document := documents["manifest-"+strconv.Itoa(i)]
			firstLine, _, _ := strings.Cut(document, "\n")
			name, hasSource := strings.CutPrefix(firstLine, "# Source: "+p.helmChart.Name()+"/")
			if matched, _ := path.Match(pattern, name); matched && hasSource {
				selected = fmt.Appendf(selected, "---\n%s\n", document)
			}
		}
		if len(selected) == lengthBefore {
			return nil, &fault.Error{Fault: "could not find template " + pattern + " in chart", Fix: "in show-only, name a template that prints an object, by its path from the chart's root"}
		}
	}
	return selected, nil
}

func isPartial(name string) bool { return strings.HasPrefix(path.Base(name), "_") }

func isNotes(name string) bool { return strings.HasSuffix(name, "NOTES.txt") }
