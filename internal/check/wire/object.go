// Package wire has the types that travel between package check and its workers,
// whose code is package inspect.
package wire

import (
	"crypto/sha256"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Object is a rendered object, with what the parent must know without decoding it.
type Object struct {
	APIVersion, Kind string
	// Namespace is the one that the object names itself.
	Namespace, Name string `json:",omitzero"`
	// IsUnnamed says that Name is its generateName.
	IsUnnamed bool `json:",omitzero"`

	JSON   []byte
	Digest [sha256.Size]byte `json:"-"`

	// At is in the local repository, from its root, or else empty. Its line is only a hint.
	At fault.Position `json:",omitzero"`
	// Template names the template of a chart that is not in the local repository.
	Template string `json:",omitzero"`

	// Scope is that of a kind of Kubernetes or OpenShift.
	Scope   Scope       `json:",omitzero"`
	Role    Role        `json:",omitzero"`
	Options SyncOptions `json:",omitzero"`
	// Annotations is their size after a client-side apply, if that is past the limit.
	Annotations int `json:",omitzero"`

	// Defines is set for a CRD.
	Defines *Definition `json:",omitzero"`
	// IsSetting marks an AppProject, and whatever else tells Argo CD what to allow.
	IsSetting bool `json:",omitzero"`
	// IsUnfinished says that a program which a preview does not run may still fill in values.
	IsUnfinished bool `json:",omitzero"`
}

// GroupKind is a kind, whatever its version.
type GroupKind struct{ Group, Kind string }

// GroupKindOf returns that of a decoded object.
func GroupKindOf(object map[string]any) GroupKind {
	return parseGroupKind(yamlval.Get[string](object, "apiVersion"), yamlval.Get[string](object, "kind"))
}

func parseGroupKind(apiVersion, kind string) GroupKind {
	if group, _, hasGroup := strings.Cut(apiVersion, "/"); hasGroup {
		return GroupKind{group, kind}
	}
	return GroupKind{Kind: kind}
}

// GroupKind returns the object's.
func (o *Object) GroupKind() GroupKind { return parseGroupKind(o.APIVersion, o.Kind) }

// Kinds that have rules of their own.
var (
	CRD       = GroupKind{"apiextensions.k8s.io", "CustomResourceDefinition"}
	Namespace = GroupKind{"", "Namespace"}
	Secret    = GroupKind{"", "Secret"}
	ConfigMap = GroupKind{"", "ConfigMap"}
	Project   = GroupKind{ArgoGroup, "AppProject"}
)

// ArgoGroup holds the kinds of Argo CD, and of the other Argo projects.
const ArgoGroup = "argoproj.io"

// Definition is what a CRD defines.
type Definition struct {
	GroupKind
	Scope Scope
}

// Scope says whether a kind's objects have a namespace.
type Scope int

// The scopes.
const (
	UnknownScope Scope = iota
	Namespaced
	ClusterWide
)

// Role says what a sync does with an object.
type Role int

// The roles.
const (
	Resource Role = iota
	// Hook is made anew by each sync, and KeptHook is updated.
	Hook
	KeptHook
	// NotSynced is a Helm test, a Skip or deletion hook, or a kind that Argo CD always excludes.
	NotSynced
)

// SyncOptions are those that change what a sync refuses.
type SyncOptions struct {
	ServerSide, NotServerSide, Replace, Force, SkipDryRun, SkipValidation, RespectIgnored bool `json:",omitzero"`
}

// SyncOptionsOf reads options as Argo CD does, which knows only these spellings.
func SyncOptionsOf(texts []string) (options SyncOptions) {
	for _, text := range texts {
		switch text {
		case "ServerSideApply=true":
			options.ServerSide = true
		case "ServerSideApply=false":
			options.NotServerSide = true
		case "Replace=true":
			options.Replace = true
		case "Force=true":
			options.Force = true
		case "SkipDryRunOnMissingResource=true":
			options.SkipDryRun = true
		case "Validate=false":
			options.SkipValidation = true
		case "RespectIgnoreDifferences=true":
			options.RespectIgnored = true
		}
	}
	return options
}

// Under adds an Application's options to an object's. Argo CD takes Force only from the object.
func (o SyncOptions) Under(app SyncOptions) SyncOptions {
	return SyncOptions{
		ServerSide:     (o.ServerSide || app.ServerSide) && !o.NotServerSide,
		Replace:        o.Replace || app.Replace,
		Force:          o.Force,
		SkipDryRun:     o.SkipDryRun || app.SkipDryRun,
		SkipValidation: o.SkipValidation || app.SkipValidation,
		RespectIgnored: app.RespectIgnored,
	}
}
