package preview

import (
	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// The types here travel between a [Session] and its workers; see package confined.

// WorkerConfig is what each worker is told first.
type WorkerConfig struct {
	Config
	// Empty is a folder with nothing in it, for sources that have no git tree.
	Empty string
	// RepoNames are how the URLs of the repositories on this machine end.
	RepoNames []string
}

// Task is what a worker does with a Job.
type Task int

// The tasks. The first three take an App, the last an Inspection, and the others Files.
const (
	// Render makes all objects.
	Render Task = iota
	// Survey finds the inputs without running Helm or Kustomize, and fetches no chart.
	Survey
	// Glance is a Survey that runs no template either.
	Glance
	// Parse reads files that the user chose, and Search files that may be anything.
	Parse
	Search
	// ListIncludes reads kustomizations, and ListClusters cluster Secrets.
	ListIncludes
	ListClusters
	// Describe makes the inventory of a file.
	Describe
	// Inspect does a part of a check.
	Inspect
)

// Job is one piece of work.
type Job struct {
	Task Task
	// Files hold cluster Secrets if there is an App.
	Files []File `json:",omitempty"`

	App *Application `json:",omitempty"`
	// Trees are all that this render may read.
	Trees []Tree `json:",omitempty"`

	Inspection *wire.Job `json:",omitempty"`
}

// File is a file that the parent read, and only a worker may parse.
type File struct {
	Name string
	Data []byte
}

// Location is a repository and a revision, as an Application writes them.
type Location struct{ RepoURL, Revision, TagPrefix string }

// Tree is where a location's files are, or why they are nowhere.
type Tree struct {
	Location Location
	Dir      string
	Commit   string
	Local    bool
	// Revisions are the names that read Dir as it is.
	Revisions []string `json:",omitempty"`
	// IsAbsent marks a repository that a survey does not fetch. Its Dir is empty.
	IsAbsent bool `json:",omitempty"`

	Fault *fault.Error `json:",omitempty"`
	// MissingGrant is the URL whose grant would get past Fault.
	MissingGrant string `json:",omitempty"`
}

// Reply is what a worker made of a Job.
type Reply struct {
	// Result's Children are also the Applications that Files hold.
	Result Result
	// Needs asks for the job again with one more tree. Only a generator's
	// repositories are unknown until it runs.
	Needs *Location `json:",omitempty"`

	Kustomizations []Kustomization `json:",omitempty"`
	Clusters       []Cluster       `json:",omitempty"`
	Inspection     wire.Reply      `json:",omitzero"`
}
