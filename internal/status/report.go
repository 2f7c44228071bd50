package status

import (
	"cmp"
	"time"
)

// reportVersion changes only when a field is removed or changes its meaning.
const reportVersion = 1

// Report is the output of -o json, and so a stored format.
type Report struct {
	Version      int           `json:"version"`
	Applications []Application `json:"applications"`
}

// State is where an Application stands on its way to being live.
type State string

// The states of an Application.
const (
	StateReady   State = "Ready"
	StatePending State = "Pending"
	StateFailed  State = "Failed"
)

// Application is one Application's status.
type Application struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Project   string `json:"project"`
	// Parent is the namespace/name of the Application that deploys this one. Parents come first.
	Parent string `json:"parent,omitempty"`
	State  State  `json:"state"`
	// Reason says why the state is not Ready.
	Reason string `json:"reason,omitempty"`
	Sync   string `json:"sync"`
	Health string `json:"health"`
	// Revisions has one entry for each source.
	Revisions []string `json:"revisions"`
	// Operation is the running or last sync.
	Operation *Operation `json:"operation,omitempty"`
	// Hydration is the source hydrator's running or last operation.
	Hydration  *Hydration  `json:"hydration,omitempty"`
	Conditions []Condition `json:"conditions"`
	// Workloads are the objects that run containers, such as Deployments, Jobs and Argo Rollouts. Hooks are left out.
	Workloads []Workload `json:"workloads"`
	// Resources are all other objects. Hooks are left out.
	Resources []Resource `json:"resources"`
}

// Operation is the running or last sync.
type Operation struct {
	Phase      string    `json:"phase"`
	Message    string    `json:"message,omitempty"`
	Revisions  []string  `json:"revisions"`
	StartedAt  time.Time `json:"startedAt,omitzero"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
}

// Hydration is the source hydrator's running or last operation.
type Hydration struct {
	Phase            string `json:"phase"`
	Message          string `json:"message,omitempty"`
	DryRevision      string `json:"dryRevision,omitempty"`
	HydratedRevision string `json:"hydratedRevision,omitempty"`
}

// Condition is an error or a warning of Argo CD's.
type Condition struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// Resource is an object that the Application manages.
type Resource struct {
	Group     string `json:"group"`
	Version   string `json:"version"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Sync      string `json:"sync"`
	Health    string `json:"health,omitempty"`
	Message   string `json:"message,omitempty"`
}

// Workload is a resource that runs containers.
type Workload struct {
	Resource
	// Images are those of the object in the cluster, sorted.
	Images []string `json:"images"`
}

func describe(app *application, images map[resourceID][]string) Application {
	described := Application{
		Name:       app.Metadata.Name,
		Namespace:  app.Metadata.Namespace,
		Project:    app.Spec.Project,
		Sync:       cmp.Or(app.Status.Sync.Status, "Unknown"),
		Health:     cmp.Or(app.Status.Health.Status, "Unknown"),
		Revisions:  app.Status.Sync.list(),
		Conditions: []Condition{},
		Workloads:  []Workload{},
		Resources:  []Resource{},
	}
	if op := app.Status.OperationState; op != nil {
		described.Operation = &Operation{op.Phase, unwrap(op.Message), op.revisions(), op.StartedAt, op.FinishedAt}
	}
	if op := app.Status.SourceHydrator.CurrentOperation; op != nil && app.Spec.SourceHydrator != nil {
		described.Hydration = &Hydration{op.Phase, unwrap(op.Message), op.DrySHA, op.HydratedSHA}
	}
	for _, condition := range app.Status.Conditions {
		described.Conditions = append(described.Conditions, Condition{condition.Type, unwrap(condition.Message)})
	}
	for _, r := range app.Status.Resources {
		resource := Resource{r.Group, r.Version, r.Kind, r.Namespace, r.Name, r.Status, r.Health.Status, r.Health.Message}
		switch {
		case r.Hook: // comes and goes with a sync
		case r.isWorkload():
			described.Workloads = append(described.Workloads, Workload{resource, append([]string{}, images[r.resourceID]...)})
		default:
			described.Resources = append(described.Resources, resource)
		}
	}
	return described
}

func (a Application) id() string { return Ref{Name: a.Name, Namespace: a.Namespace}.String() }
