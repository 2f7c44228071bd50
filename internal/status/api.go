package status

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"
)

// application is the part of Argo CD's Application that we read.
type application struct {
	Metadata struct{ Name, Namespace, ResourceVersion string }
	Spec     struct {
		Project string
		sourceSet
		SourceHydrator *hydrator
	}
	// Operation is set from the request for a sync until its end.
	Operation *struct{}
	Status    struct {
		Sync struct {
			Status string
			revisionSet
			ComparedTo sourceSet
		}
		Health         health
		ReconciledAt   time.Time
		Conditions     []Condition
		OperationState *operationState
		Resources      []resourceStatus
		SourceHydrator hydratorStatus
	}
}

type health struct{ Status, Message string }

type operationState struct {
	Phase, Message        string
	StartedAt, FinishedAt time.Time
	Operation             struct {
		Sync struct {
			DryRun bool
			revisionSet
		}
	}
	SyncResult revisionSet
}

// revisions prefers the result's, which are commits where the request may name a branch.
func (o *operationState) revisions() []string {
	if resolved := o.SyncResult.list(); len(resolved) > 0 {
		return resolved
	}
	return o.Operation.Sync.list()
}

type resourceID struct{ Group, Kind, Namespace, Name string }

type resourceStatus struct {
	resourceID
	Version, Status string
	Health          health
	Hook            bool
}

// revisionSet is Argo CD's way to give one revision, or one for each source.
type revisionSet struct {
	Revision  string
	Revisions []string
}

func (r revisionSet) list() []string {
	if len(r.Revisions) == 0 && r.Revision != "" {
		return []string{r.Revision}
	}
	return append([]string{}, r.Revisions...)
}

// sourceSet is the same for sources.
type sourceSet struct {
	Source  *source
	Sources []source
}

func (s sourceSet) list() []source {
	if len(s.Sources) == 0 && s.Source != nil {
		return []source{*s.Source}
	}
	return s.Sources
}

type source struct {
	RepoURL, TargetRevision, Chart string
	// whole has every field, so that any edit of a source shows.
	whole map[string]any
}

func (s *source) UnmarshalJSON(data []byte) error {
	type fields source
	if err := json.Unmarshal(data, (*fields)(s)); err != nil {
		return err
	}
	return json.Unmarshal(data, &s.whole)
}

// comparedAsSpecified is false while the status still describes earlier sources.
func (a *application) comparedAsSpecified() bool {
	specified := a.Spec.list()
	return len(specified) == 0 || a.Spec.SourceHydrator != nil || slices.EqualFunc(specified, a.Status.Sync.ComparedTo.list(), func(x, y source) bool {
		return reflect.DeepEqual(x.whole, y.whole)
	})
}

// followed returns the sources whose commits people push.
func (a *application) followed() []source {
	if a.Spec.SourceHydrator != nil {
		return []source{a.Spec.SourceHydrator.DrySource}
	}
	return a.Spec.list()
}

func (a *application) ref() Ref {
	return Ref{Name: a.Metadata.Name, Namespace: a.Metadata.Namespace, Project: a.Spec.Project}
}
