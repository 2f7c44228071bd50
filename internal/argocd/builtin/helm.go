package builtin

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/engine/helmchart"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// helmOptions leaves out valuesObject, whose numbers must not pass through JSON.
type helmOptions struct {
	ReleaseName             string   `json:"releaseName"`
	Namespace               string   `json:"namespace"`
	KubeVersion             string   `json:"kubeVersion"`
	APIVersions             []string `json:"apiVersions"`
	ValueFiles              []string `json:"valueFiles"`
	IgnoreMissingValueFiles bool     `json:"ignoreMissingValueFiles"`
	Values                  string   `json:"values"`
	Parameters              []struct {
		Name        string `json:"name"`
		Value       string `json:"value"`
		ForceString bool   `json:"forceString"`
	} `json:"parameters"`
	FileParameters []struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"fileParameters"`
	SkipCRDs             bool `json:"skipCrds"`
	SkipTests            bool `json:"skipTests"`
	SkipSchemaValidation bool `json:"skipSchemaValidation"`
}

func (s *Source) isRemoteChart() bool {
	return argocd.IsRemoteChart(s.text("repoURL"), s.text("chart"))
}

func (s *Source) helm(ctx context.Context) ([]render.Object, error) {
	var given helmOptions
	if err := s.options(Helm, &given); err != nil {
		return nil, err
	}
	options := helmchart.Defaults(s.Request)
	options.Fetch, options.Building, options.ArgoCD = s.sourceChart, helmchart.AsArgoCD, &s.Release
	options.Hide, options.Warn = s.redactor.Hide, s.Sources.Warn
	switch {
	case s.text("chart") != "":
		options.Chart, options.Repo, options.Version = s.text("chart"), s.text("repoURL"), s.text("targetRevision")
	case s.isRemoteChart():
		options.Chart, options.Version = s.text("repoURL"), s.text("targetRevision")
	}
	options.ReleaseName = cmp.Or(given.ReleaseName, options.ReleaseName)
	options.Namespace = cmp.Or(given.Namespace, options.Namespace)
	options.KubeVersion = cmp.Or(given.KubeVersion, options.KubeVersion)
	if len(given.APIVersions) > 0 {
		options.APIVersions = given.APIVersions
	}
	options.SkipCRDs, options.SkipTests, options.SkipSchemaValidation = given.SkipCRDs, given.SkipTests, given.SkipSchemaValidation
	if err := s.addHelmValues(ctx, given, &options); err != nil {
		return nil, err
	}

	stream, err := helmchart.Template(ctx, s.Sources, options)
	if err != nil {
		return nil, err
	}
	return helmchart.DecodeOutput(yamlval.Text(stream), s.Sources.Limits())
}

func (s *Source) addHelmValues(ctx context.Context, given helmOptions, options *helmchart.Options) error {
	if err := s.addValueFiles(ctx, given, options); err != nil {
		return fault.At(fault.Position{File: "helm.valueFiles"}, err)
	}
	// valuesObject replaces values; they do not merge.
	if object := yamlval.Get[map[string]any](s.Spec, "helm")["valuesObject"]; object != nil {
		options.Values = append(options.Values, helmchart.File{Name: "helm.valuesObject", Data: yamlval.Encode(object), At: fault.Position{File: "helm.valuesObject"}})
	} else if given.Values != "" {
		options.Values = append(options.Values, helmchart.File{Name: "helm.values", Data: []byte(given.Values)})
	}

	options.Set, options.SetString, options.SetFile = map[string]string{}, map[string]string{}, map[string]helmchart.File{}
	options.SetAt = map[string][]fault.Position{}
	for _, parameter := range given.Parameters {
		options.SetAt[parameter.Name] = []fault.Position{{File: "helm.parameters"}}
		if parameter.ForceString {
			options.SetString[parameter.Name] = s.expand(parameter.Value)
		} else {
			options.Set[parameter.Name] = s.expand(parameter.Value)
		}
	}
	for _, parameter := range given.FileParameters {
		at, err := s.locate(parameter.Path)
		if err != nil {
			return fault.At(fault.Position{File: "helm.fileParameters"}, err)
		}
		file, err := s.readHelmFile(ctx, at)
		if err != nil {
			return fault.At(fault.Position{File: "helm.fileParameters"}, err)
		}
		options.SetFile[parameter.Name] = file
		options.SetAt[parameter.Name] = append(options.SetAt[parameter.Name], fault.Position{File: "helm.fileParameters"})
	}
	return nil
}

// sourceChart fetches the chart that the source names. With an oci:// URL and
// no chart, Argo CD also renders artifacts that hold plain files.
func (s *Source) sourceChart(ctx context.Context, ref render.ChartRef) (*render.Response, error) {
	isArtifact := s.text("chart") == ""
	unsupported := &fault.Error{Fault: "a preview renders an OCI artifact only if it is a Helm chart, with `path: .`", Kind: fault.Unsupported}
	if isArtifact && path.Clean(s.text("path")) != "." {
		return nil, unsupported
	}
	response, err := s.Sources.SourceChart(ctx, ref)
	if isArtifact && err != nil && strings.HasSuffix(fault.From(err).Fault, " is not a Helm chart") {
		return nil, unsupported
	}
	return response, err
}
