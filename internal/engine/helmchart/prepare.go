package helmchart

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	helmloader "helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/memo"
)

const (
	// Version is the release of the embedded Helm. The SDK itself omits the patch number.
	Version = "v4.3.3"
	// defaultKubeVersion is that release's. The SDK would derive one from this module's client-go.
	defaultKubeVersion = "1.37.0"
)

// preparedRelease is all that Helm's engine needs. Rendering does not modify it.
type preparedRelease struct {
	release
	// helmChart has only the enabled subcharts, under their aliases.
	helmChart *chartv2.Chart
	// userValues are those of opts, without the charts' defaults.
	userValues   map[string]any
	capabilities *common.Capabilities
}

// prepare does what `helm template` does before it validates and renders.
func (r release) prepare() (*preparedRelease, error) {
	p := &preparedRelease{release: r}
	var err error
	if p.capabilities, err = buildCapabilities(r.opts); err != nil {
		return nil, err
	}
	if p.userValues, err = r.mergeValues(); err != nil {
		return nil, err
	}
	if p.helmChart, err = r.buildHelmChart(r.root); err != nil {
		return nil, err
	}
	at := fault.Position{File: r.root.place("Chart.yaml")}
	switch metadata := p.helmChart.Metadata; {
	case metadata.APIVersion != chartv2.APIVersionV1 && metadata.APIVersion != chartv2.APIVersionV2:
		return nil, &fault.Error{At: at, Fault: fmt.Sprintf("Helm does not support apiVersion %q", metadata.APIVersion), Fix: "write `apiVersion: v2`"}
	case metadata.Type == "library":
		return nil, &fault.Error{At: at, Fault: "library charts are not installable", Fix: "render a chart that depends on this one"}
	}
	if err := chartutil.ValidateReleaseName(r.name()); err != nil {
		return nil, r.describeFailure(fmt.Sprintf("release name %q: %v", r.name(), err))
	}
	if err := chartutil.ProcessDependencies(p.helmChart, p.userValues); err != nil {
		return nil, r.describeFailure(err.Error())
	}
	return p, nil
}

func (r release) name() string { return cmp.Or(r.opts.ReleaseName, "release-name") }

func buildCapabilities(opts Options) (*common.Capabilities, error) {
	plainVersion, err := PlainKubeVersion(cmp.Or(opts.KubeVersion, defaultKubeVersion))
	if err != nil {
		return nil, err
	}
	kubeVersion, err := common.ParseKubeVersion(plainVersion)
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.HelmVersion.Version = *kubeVersion, Version
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions,
		strings.FieldsFunc(strings.Join(opts.APIVersions, ","), func(r rune) bool { return r == ',' }))
	// This module's client-go is newer than that of Helm's release, and has one more API.
	if index := slices.Index(common.DefaultVersionSet, "authorization.k8s.io/v1alpha1"); index >= 0 {
		capabilities.APIVersions = slices.Delete(capabilities.APIVersions, index, index+1)
	}
	return capabilities, nil
}

// buildHelmChart returns a new tree for Helm to modify. Only Values and the
// files' bytes are shared with other renders, and Helm copies Values before use.
func (r release) buildHelmChart(c *chart) (*chartv2.Chart, error) {
	names := slices.DeleteFunc(sortedKeys(c.files), func(name string) bool { return name == "values.yaml" })
	// CRDs are printed in the order in which Helm walks the directories.
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(strings.ReplaceAll(a, "/", "\x00"), strings.ReplaceAll(b, "/", "\x00"))
	})
	helmChart, err := c.loadFiles(names...)
	if err != nil {
		return nil, err
	}
	if data, ok := c.files["values.yaml"]; ok {
		if helmChart.Values, err = r.parseValues(File{Name: c.place("values.yaml"), Data: data}); err != nil {
			return nil, err
		}
	}
	for _, subchart := range c.subcharts {
		helmSubchart, err := r.buildHelmChart(subchart)
		if err != nil {
			return nil, err
		}
		helmChart.AddDependency(helmSubchart)
	}
	return helmChart, nil
}

// loadMetadata returns c's validated metadata. The caller must not modify it.
func (c *chart) loadMetadata() (*chartv2.Metadata, error) {
	chartYAML := c.files["Chart.yaml"]
	input := slices.Concat(fmt.Appendf(nil, "%d\n", len(chartYAML)), chartYAML, c.files["requirements.yaml"])
	return memo.Parse("Helm metadata", input, func() (*chartv2.Metadata, int64, error) {
		helmChart, err := c.loadFiles("Chart.yaml", "requirements.yaml")
		if err != nil {
			return nil, 0, err
		}
		encoded, _ := json.Marshal(helmChart.Metadata) // aliases can make it much larger than input
		return helmChart.Metadata, 2 * int64(len(encoded)), nil
	})
}

// loadFiles passes those of the named files that c has to Helm's loader.
func (c *chart) loadFiles(names ...string) (*chartv2.Chart, error) {
	var files []*archive.BufferedFile
	for _, name := range names {
		if data, ok := c.files[name]; ok {
			files = append(files, &archive.BufferedFile{Name: name, Data: data})
		}
	}
	helmChart, err := helmloader.LoadFiles(files)
	if err != nil {
		return nil, c.describeLoadFailure(err)
	}
	return helmChart, nil
}
