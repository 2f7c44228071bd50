// Package diff tells what a change to a repository does to the objects that
// Argo CD deploys. [Compare] renders both sides and makes a [Report], which
// holds no Secret's value, so that no format can print one.
package diff

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/check"
)

// formatVersion changes when a field of the JSON goes or changes its meaning.
const formatVersion = 1

// Status says what becomes of an Application or an object.
type Status string

// An object is added, removed or changed. An Application can be any of these.
const (
	Added   Status = "added"
	Removed Status = "removed"
	Changed Status = "changed"
	Renamed Status = "renamed"
	// Failed is for an Application that the working tree cannot render.
	Failed Status = "failed"
	// Unsupported is for one that only a running Argo CD, or a wider grant, could render.
	Unsupported Status = "unsupported"
)

// Report is the outcome of a comparison.
type Report struct {
	Version int     `json:"version"`
	Base    Base    `json:"base"`
	Summary Summary `json:"summary"`
	Hidden  Hidden  `json:"hidden"`
	// SkippedFilters names the filters that would change the objects further.
	SkippedFilters []string `json:"skippedFilters,omitempty"`
	// MissingGrants are the URL prefixes whose grants would get Applications past their failures.
	MissingGrants []string `json:"missingGrants,omitempty"`
	// RandomFields lists the fields of the affected Applications that Argo CD regenerates on each render.
	// The reason is "random" if they were compared through placeholders, and else "nondeterministic".
	RandomFields []*HiddenField `json:"randomFields,omitempty"`
	Coverage
	// Check is there with --check. It has the findings that the change brings in.
	Check *check.Report `json:"check,omitempty"`
	// Applications leaves out the unchanged ones. It is sorted by instance, cluster and name.
	Applications []*Application `json:"applications"`
}

// Coverage tells how far the report can be trusted to be the whole truth.
type Coverage struct {
	// UnreadFiles changed, and no Application is known to read them.
	UnreadFiles []string `json:"unreadFiles,omitempty"`
	// Assumed names Applications, such as those of other plugins, that count as unchanged only
	// because no file changed in their folders or manifest-generate-paths.
	Assumed []string `json:"assumedUnchanged,omitempty"`
	// NotExpanded names unchanged ApplicationSets and parents whose Applications are unknown here.
	NotExpanded []string `json:"notExpanded,omitempty"`
	// ChangedConfig names the configuration file if it changed, which counts as a change.
	ChangedConfig string `json:"changedConfig,omitempty"`
	// Warnings are sentences about the run as a whole.
	Warnings []string `json:"warnings,omitempty"`
	// mayDeploy says that an unknown Application may read a changed file.
	mayDeploy bool
}

// Base is what the working tree is compared with.
type Base struct {
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
	// Behind says that Ref has moved on, and Commit is its merge base with HEAD.
	Behind bool `json:"behind"`
}

// Summary counts by status.
type Summary struct {
	Applications struct {
		Counts
		Renamed     int `json:"renamed"`
		Failed      int `json:"failed"`
		Unsupported int `json:"unsupported"`
		Unchanged   int `json:"unchanged"`
	} `json:"applications"`
	Objects Counts `json:"objects"`
}

// Counts are the statuses that Applications and objects share.
type Counts struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
	Changed int `json:"changed"`
}

func (c *Counts) count(status Status) {
	switch status {
	case Added:
		c.Added++
	case Removed:
		c.Removed++
	case Changed:
		c.Changed++
	}
}

// Hidden counts what the report leaves out.
type Hidden struct {
	// IgnoredFields differ, and are named by ignoreDifferences or by the user.
	IgnoredFields int `json:"ignoredFields"`
	// UnstableFields have another value in each render, and were compared through placeholders.
	UnstableFields int `json:"unstableFields"`
	// Unselected Applications were not compared, at the user's wish.
	Unselected int `json:"unselectedApplications"`
	// Unreachable Applications are in the base, and their parent now fails.
	Unreachable int `json:"unreachableApplications"`
	// Fields lists the ignored and the unstable ones, if the user asked for that.
	Fields []*HiddenField `json:"fields,omitempty"`
}

// Application is an Application, an ApplicationSet or a folder, and what
// happens to its objects. An Application is an object of its parent, or of
// itself if it has none.
type Application struct {
	Status     Status `json:"status"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	FormerName string `json:"formerName,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	Cluster    string `json:"cluster,omitempty"`
	// ClusterName is what Argo CD calls Cluster, if that is known.
	ClusterName string `json:"clusterName,omitempty"`
	Instance    string `json:"instance,omitempty"`
	Parent      string `json:"parent,omitempty"`
	// File holds it, or its topmost parent.
	File  string `json:"file"`
	Error string `json:"error,omitempty"`
	// MissingGrant is the URL prefix whose grant would get past Error.
	MissingGrant string    `json:"missingGrant,omitempty"`
	Warnings     []string  `json:"warnings,omitempty"`
	Objects      []*Object `json:"objects,omitempty"`

	Encrypted []EncryptedFile `json:"encrypted,omitempty"`
}

func (a *Application) broken() bool { return a.Status == Failed || a.Status == Unsupported }

// Object is a Kubernetes object that differs.
type Object struct {
	// Status is added, removed or changed.
	Status     Status `json:"status"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// FormerName is set for a generated ConfigMap or Secret whose name has a new hash.
	FormerName string `json:"formerName,omitempty"`
	// Fields are JSON pointers to what differs in a changed object.
	Fields []string `json:"fields,omitempty"`
	Images []Image  `json:"images,omitempty"`
	// Diff is lines of YAML that start with +, - or a space, under headings that start with @@.
	Diff string `json:"diff"`
	// Inexact says that too many lines moved to tell which, so that Diff has unchanged ones as removed and added.
	Inexact bool `json:"inexact,omitempty"`

	// places are Fields with list items by name, which holds across clusters.
	places []string
	// follows holds the new names of generated objects, if only its references to those changed.
	follows []string
	// before and after are its YAML until Diff is made.
	before, after string
}

// Image is a change of a container's image. One of the two may be empty.
type Image struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// Broken counts the Applications of which the report cannot tell.
func (r *Report) Broken() int {
	return r.Summary.Applications.Failed + r.Summary.Applications.Unsupported
}

func (r *Report) add(app *Application) {
	r.Applications = append(r.Applications, app)
	if at, known := slices.BinarySearch(r.MissingGrants, app.MissingGrant); !known && app.MissingGrant != "" {
		r.MissingGrants = slices.Insert(r.MissingGrants, at, app.MissingGrant)
	}
	switch counts := &r.Summary.Applications; app.Status {
	case Renamed:
		counts.Renamed++
	case Failed:
		counts.Failed++
	case Unsupported:
		counts.Unsupported++
	default:
		counts.count(app.Status)
	}
	for _, object := range app.Objects {
		r.Summary.Objects.count(object.Status)
	}
}

func (r *Report) addRandomField(field *HiddenField, showHidden bool) {
	r.RandomFields = append(r.RandomFields, field)
	if field.Reason != reasonRandom {
		return
	}
	r.Hidden.UnstableFields++
	if showHidden {
		r.Hidden.Fields = append(r.Hidden.Fields, field)
	}
}

// WriteJSON writes the whole report, with nothing folded.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
