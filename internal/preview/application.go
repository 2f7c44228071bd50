package preview

import (
	"cmp"
	"strconv"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// The kinds of an Application.
const (
	KindApplication = "Application"
	KindSet         = "ApplicationSet"
	// KindFolder stands in for an Application when there is only its source.
	KindFolder = "folder"
)

// Application is something to render: an Application or an ApplicationSet,
// whose objects are its Applications. Do not change one.
type Application struct {
	Kind      string
	Name      string
	Namespace string // its own, or else its parent's destination; may be empty
	// Destination is empty for an ApplicationSet.
	Destination Destination
	// Sources holds the hydrator's drySource, or else spec.sources, or else spec.source.
	Sources []Source
	// Manifest is the whole object as YAML with sorted keys. A stand-in's is made up.
	Manifest []byte

	// Instance names the Argo CD that holds it. It is empty unless the configuration names one.
	Instance string
	// ClusterName is what that Argo CD calls the destination, if it is known.
	ClusterName string
	Setting     Setting
	home        *instance

	// At is where it is written, or where its topmost parent is.
	At fault.Position
	// Parent is what rendered it, or nil if it was read from a file.
	Parent *Application `json:"-"`
	// Found marks one from [Side.Find], which may turn out to be the raw
	// material of another Application.
	Found bool
	// Fault is set if a found file cannot be read; Name is then the file's.
	Fault string
	// MayBeTemplate says that the file with that Fault could be a template as well.
	MayBeTemplate bool
	// Request is set for a KindFolder that flags describe.
	Request *render.Request
}

// Destination is spec.destination.
type Destination struct {
	Server    string
	Name      string
	Namespace string
}

// Cluster returns the cluster's name, or else its address.
func (d Destination) Cluster() string { return cmp.Or(d.Name, d.Server) }

// Source says where one of an Application's sources lies.
type Source struct {
	RepoURL        string
	TargetRevision string
	Path           string
	Chart          string
	Ref            string
	TagPrefix      string
}

// SourceOf reads an entry of spec.sources.
func SourceOf(spec map[string]any) Source {
	text := yamlval.Get[string]
	return Source{RepoURL: text(spec, "repoURL"), TargetRevision: text(spec, "targetRevision"),
		Path: text(spec, "path"), Chart: text(spec, "chart"), Ref: text(spec, "ref"), TagPrefix: text(spec, "tagPrefix")}
}

// PrintableURL returns RepoURL without credentials.
func (s Source) PrintableURL() string { return printable(s.RepoURL) }

// Location returns where a release of Argo CD looks for the source's files.
func (s Source) Location(release argocd.Release) Location {
	at := Location{RepoURL: s.RepoURL, Revision: s.TargetRevision}
	// Argo CD looks for a $ref's files without the prefix.
	onlyLends := s.Ref != "" && s.Path == ""
	if !release.Before(3, 5) && !onlyLends {
		at.TagPrefix = s.TagPrefix
	}
	return at
}

// Folder returns the stand-in for a folder of the local tree, which is
// slash-separated and from the root. It renders as `render FOLDER` does.
func Folder(dir string, req *render.Request) *Application {
	return &Application{Kind: KindFolder, Name: req.AppName(), Destination: Destination{Namespace: req.Namespace()},
		Sources: []Source{{Path: dir}}, At: fault.Position{File: dir}, Request: req}
}

// Cluster is the destination's name or else its address, with one name for the local
// cluster. It is empty for a folder that flags describe, which has no destination.
func (a *Application) Cluster() string {
	if cluster := a.Destination.Cluster(); cluster != argocd.LocalServer && a.Kind != KindSet {
		return cluster
	}
	return argocd.LocalCluster
}

// ID is the kind, the namespace and the name. Applications of separate Argo CD
// installations can share one; At and Destination then tell them apart.
func (a *Application) ID() string { return a.Kind + "/" + a.Namespace + "/" + a.Name }

// String names it for a message.
func (a *Application) String() string {
	if quoted := strconv.Quote(a.Name); a.Name == "" || len(quoted) > len(a.Name)+len(`""`) {
		return a.Kind + " " + quoted
	}
	return a.Kind + " " + a.Name
}

// Object decodes Manifest. It is nil for a folder, and for a file with a Fault.
func (a *Application) Object() map[string]any {
	if a.Kind == KindFolder {
		return nil
	}
	return a.Definition()
}

// Definition is Object, but also for a stand-in.
func (a *Application) Definition() map[string]any {
	documents, _ := yamlval.DecodeShared(string(a.Manifest), trustedYAML)
	if len(documents) == 0 {
		return nil
	}
	return yamlval.Get[map[string]any](yamlval.Clone(documents[0].Value))
}

// Key is equal for Applications that give the same result on the same files.
type Key struct {
	id, manifest, fault string
	destination         Destination
	setting             Setting
	request             *render.Request
}

// Key returns the Application's key.
func (a *Application) Key() Key {
	return Key{a.ID(), string(a.Manifest), a.Fault, a.Destination, a.Setting, a.Request}
}

// Same reports whether the two give the same result on the same files.
func (a *Application) Same(b *Application) bool { return a.Key() == b.Key() }

// IsGuess reports whether it is a chart or a kustomization that only seems to be a root.
func (a *Application) IsGuess() bool { return a.Found && a.Kind == KindFolder }

// Root returns its topmost parent, or itself.
func (a *Application) Root() *Application {
	for a.Parent != nil {
		a = a.Parent
	}
	return a
}

// In returns a copy that reports show in the named instance.
func (a *Application) In(instance string) *Application {
	named := *a
	named.Instance = instance
	return &named
}

// trustedYAML is for text that a worker encoded, under the operator's limits.
var trustedYAML = yamlval.Limits{Depth: 1 << 30, Aliases: yamlval.DefaultLimits.Aliases}

// Group starts the apiVersion of an Application or an ApplicationSet.
const Group = "argoproj.io/"
