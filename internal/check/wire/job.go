package wire

import (
	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
)

// Job has one of its fields set.
type Job struct {
	Validation *Validation `json:",omitzero"`
	Admission  *Admission  `json:",omitzero"`
	Search     *Search     `json:",omitzero"`
}

// Reply has an entry for each of its job's candidates, requests or fields.
type Reply struct {
	Verdicts  []Verdict  `json:",omitzero"`
	Decisions []Decision `json:",omitzero"`
	// Lines are 0 where unknown.
	Lines []int `json:",omitzero"`
}

// Validation asks what an API server would refuse.
type Validation struct {
	KubeVersion string
	APIVersions []string
	// CRDs are JSON. An object that one of them accepts is valid.
	CRDs       [][]byte
	Candidates []Candidate
}

// Candidate is an object as JSON. With Before, only the edit is validated.
type Candidate struct {
	JSON         []byte
	Before       []byte `json:",omitzero"`
	IsUnfinished bool   `json:",omitzero"`
}

// Verdict is the answer for a Candidate.
type Verdict struct {
	Problems []kubeapi.Problem `json:",omitzero"`
	NoSchema bool              `json:",omitzero"`
	// Ratcheted are the problems of the object by itself that the server accepts in this edit.
	Ratcheted []kubeapi.Problem `json:",omitzero"`
}

// Admission asks what one Argo CD would refuse or leave out.
type Admission struct {
	Settings []Setting
	Requests []Request
}

// Setting is an object with IsSetting, as JSON, and the namespace that it ends up in.
type Setting struct {
	JSON      []byte
	Namespace string
}

// Request is an Application that wants to sync.
type Request struct {
	Release argocd.Release
	// Namespace is the Application's, and ArgoNamespace Argo CD's own. Each may be unknown.
	Namespace, ArgoNamespace string
	Project                  string
	Repositories             []Repository
	// ClusterName and ClusterServer are empty if they are unknown.
	ClusterName, ClusterServer string
	DestinationNamespace       string
	Targets                    []Target
}

// Repository is a source's repoURL, and its place in the Application.
type Repository struct {
	URL  string
	Path kubeapi.Path
}

// Target is an object in the namespace that Argo CD gives it.
type Target struct {
	GroupKind
	Namespace, Name string
	Scope           Scope
}

// Decision is the answer for a Request.
type Decision struct {
	HasProject bool
	// Problems are those of the Application itself.
	Problems []kubeapi.Problem `json:",omitzero"`
	// Refused and Excluded are by the index in Targets.
	Refused  map[int]kubeapi.Problem `json:",omitzero"`
	Excluded []int                   `json:",omitzero"`
}

// The rules of a Decision.
const (
	ProjectSource      = "project-source"
	ProjectDestination = "project-destination"
	ProjectKind        = "project-kind"
	ProjectNamespace   = "project-namespace"
)

// Search asks for the lines of fields in a file of the repository at Dir.
type Search struct {
	Dir, File string
	Objects   []Sought
}

// Sought is an object as JSON, the line where it may start, and some of its fields.
type Sought struct {
	JSON  []byte
	Line  int
	Paths []kubeapi.Path
}
