// Package helmchart renders a Helm chart as Argo CD does, but within the
// operator's policy.
//
// Helm's own commands follow symlinks and download dependencies. So the chart
// is gathered here, through render.Sources, and Helm's SDK renders it from
// memory. An external Helm gets one flat archive that refers to nothing outside it.
package helmchart

import (
	"context"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// Options say which chart to render, and how. Start from [Defaults].
type Options struct {
	// Chart is a name in Repo. Without a Repo it is a folder or .tgz file, from
	// the Application's folder; or the URL of a .tgz; or an oci:// URL.
	Chart string
	// Repo is the URL of a chart repository or an OCI registry. As in Argo CD,
	// one with no scheme is a registry.
	Repo string
	// Version is a version or a constraint. Empty means the newest release.
	Version string
	// SHA256 pins the archive of a remote chart.
	SHA256 string
	// Fetch, if set, replaces Sources.Chart for this chart, but not for its dependencies.
	Fetch func(context.Context, render.ChartRef) (*render.Response, error)
	// Building is for the chart's own dependencies.
	Building Building
	// ArgoCD is set in a preview of a source that this release would render with its own Helm.
	ArgoCD *argocd.Release

	ReleaseName string
	Namespace   string
	KubeVersion string
	APIVersions []string

	// Values are value files. The later wins.
	Values []File
	// Set and SetString are written as Argo CD's Helm parameters are: a comma
	// is text, {a,b} is a list, and a backslash escapes.
	Set       map[string]string
	SetString map[string]string
	SetFile   map[string]File
	// SetAt tells --explain where each key of those three was given, the winner last.
	SetAt map[string][]fault.Position

	SkipCRDs             bool
	SkipHooks            bool
	SkipTests            bool
	SkipSchemaValidation bool
	IsUpgrade            bool
	// ShowOnly names templates, such as templates/service.yaml.
	ShowOnly []string

	// OnDefaultValues, if set, receives the chart's values.yaml as it is stored.
	OnDefaultValues func(data []byte)
	// Hide, if set, is told of the values when Helm fails, since a chart can print any of them.
	Hide func(value any)
	// Warn, if set, receives the ways in which a preview may differ from ArgoCD's result.
	Warn func(message string)
}

func (o Options) warn(message string) {
	if o.Warn != nil {
		o.Warn(message)
	}
}

// File is a value file, or the content of one value.
type File struct {
	// Name is for messages. If it is the path of a local chart's own
	// values.yaml, Data replaces that file, which may be a template.
	Name string
	Data []byte
	// InChart says that there is no Data: Name is a path from the chart's root.
	InChart bool
	// Optional lets a value file that is InChart be missing.
	Optional bool
	// Edit, if set, rewrites a value file once it is read. A missing one is empty.
	Edit func(name string, data []byte) ([]byte, error)

	// At, if set, tells --explain where Data was given, when its own lines mean
	// nothing to the author. Node may then hold it as written there.
	At   fault.Position
	Node *yaml.Node
	// Template is the text that Data was made from, if any.
	Template string

	unedited *[]byte // Data before Edit
}

// Defaults returns the options that Argo CD's own Helm support starts from.
func Defaults(req *render.Request) Options {
	name := req.AppName()
	if _, unqualified, ok := strings.Cut(name, "_"); ok {
		name = unqualified
	}
	return Options{
		Chart:       ".",
		ReleaseName: name,
		Namespace:   req.Namespace(),
		KubeVersion: req.Build["KUBE_VERSION"],
		APIVersions: strings.FieldsFunc(req.Build["KUBE_API_VERSIONS"], func(r rune) bool { return r == ',' }),
	}
}
