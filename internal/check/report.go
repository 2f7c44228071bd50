package check

import (
	"encoding/json"
	"io"

	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
)

// formatVersion changes when a field of the JSON goes or changes its meaning.
const formatVersion = 1

// Report is the outcome of a check.
type Report struct {
	// Version is 1. Fields may be added, but none will go or change its meaning.
	Version int `json:"version"`
	// Summary has the totals.
	Summary Summary `json:"summary"`
	// Findings leaves out the silenced ones. In a diff, it has only those that the change brings in.
	Findings []*Finding `json:"findings"`
	// Failures are the Applications that could not be rendered or checked.
	Failures []*Failure `json:"failures,omitempty"`
	// MissingGrants are the URL prefixes whose grants would get Applications past their failures.
	MissingGrants []string `json:"missingGrants,omitempty"`
	// Unchecked counts the objects of each kind that has no schema.
	Unchecked []KindCount `json:"unchecked,omitempty"`
	// UnknownProjects are the AppProjects that were not found, so that their rules are not checked.
	UnknownProjects []string `json:"unknownProjects,omitempty"`
	// UnknownVersions are the clusters whose Kubernetes version was not given.
	UnknownVersions []string `json:"unknownVersions,omitempty"`
	// NotRendered are other Applications that may hold CRDs, projects or the same objects, but failed or were skipped.
	NotRendered []string `json:"notRendered,omitempty"`
	// Warnings are sentences about renders, and about the run as a whole.
	Warnings []string `json:"warnings,omitempty"`

	// isOfChange marks the report of a diff.
	isOfChange bool
}

// Summary has the totals of a check.
type Summary struct {
	// Applications counts the Applications, ApplicationSets and folders that were checked.
	Applications int `json:"applications"`
	// Objects is the sum of Checked, Unchecked and NotSynced.
	Objects int `json:"objects"`
	// Checked objects have a schema.
	Checked int `json:"checked"`
	// Unchecked objects have none. Only their metadata and Argo CD's rules were checked.
	Unchecked int `json:"unchecked"`
	// NotSynced objects are those that a sync leaves out: Helm tests, Skip and deletion hooks, and excluded kinds.
	NotSynced int `json:"notSynced"`
	// Findings counts the report's findings.
	Findings int `json:"findings"`
	// Silenced counts the findings that are left out at the user's wish.
	Silenced int `json:"silenced"`
	// Existing counts, in a diff, the findings that the base has too.
	Existing int `json:"existing"`
}

// Finding is one reason for a sync to go wrong.
type Finding struct {
	// Rule is the ID to silence it by.
	Rule string `json:"rule"`
	// Application deploys the object, or is the object.
	Application Application `json:"application"`
	// Object has the fault.
	Object Object `json:"object"`
	// Field is as spec.ports[0].name. It is empty if the fault is the whole object's.
	Field string `json:"field,omitempty"`
	// File defines the object, and is a path from the repository's root.
	File string `json:"file,omitempty"`
	// Line is set only if File is known to hold the field there.
	Line int `json:"line,omitempty"`
	// Template is set in place of File for a chart from elsewhere.
	Template string `json:"template,omitempty"`
	// Message says what is wrong.
	Message string `json:"message"`
	// Fix says what to do.
	Fix string `json:"fix"`

	subject *subject
	path    kubeapi.Path
}

// Application names an Application, an ApplicationSet or a folder.
type Application struct {
	// Kind is Application, ApplicationSet or folder.
	Kind string `json:"kind"`
	// Name is its name, or a folder's path.
	Name string `json:"name"`
	// Namespace is its own.
	Namespace string `json:"namespace,omitempty"`
	// Cluster is its destination's name if that is known, or else its address.
	Cluster string `json:"cluster,omitempty"`
	// Instance names its Argo CD, if there are several.
	Instance string `json:"instance,omitempty"`
	// File holds it, or its topmost parent.
	File string `json:"file,omitempty"`
}

// Object names a Kubernetes object.
type Object struct {
	// APIVersion is the object's.
	APIVersion string `json:"apiVersion"`
	// Kind is the object's.
	Kind string `json:"kind"`
	// Namespace is where Argo CD puts it.
	Namespace string `json:"namespace,omitempty"`
	// Name is its name, or else its generateName.
	Name string `json:"name"`
}

// Failure is an Application of which the report cannot tell.
type Failure struct {
	// Application is the one that failed.
	Application Application `json:"application"`
	// Error is the cause, and its fix.
	Error string `json:"error"`
	// MissingGrant is the URL prefix whose grant would get past Error.
	MissingGrant string `json:"missingGrant,omitempty"`
}

// KindCount is a number of objects of one kind.
type KindCount struct {
	// APIVersion is the objects'.
	APIVersion string `json:"apiVersion"`
	// Kind is the objects'.
	Kind string `json:"kind"`
	// Count is their number.
	Count int `json:"count"`
}

// WriteJSON writes the whole report.
func (r *Report) WriteJSON(w io.Writer) error { return writeJSON(w, r) }

func writeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
