package check

import (
	"cmp"
	"context"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// admission is an Application's request to its Argo CD, and the answer.
type admission struct {
	app      *app
	subjects []*subject
	request  wire.Request
	decision wire.Decision
}

// admit applies the projects' rules, and marks the objects that Argo CD's settings exclude.
func (f *fleet) admit(ctx context.Context) {
	var all []*admission
	byHome := map[*cluster][]*admission{}
	for _, a := range f.apps {
		if a.isChecked && a.manifest != nil && a.Application.Kind == preview.KindApplication {
			all = append(all, f.admissionOf(a))
			byHome[a.home] = append(byHome[a.home], all[len(all)-1])
		}
	}
	var jobs []func()
	for home, admissions := range byHome {
		var job wire.Admission
		shared := 0
		for _, s := range home.settings {
			job.Settings, shared = append(job.Settings, wire.Setting{JSON: s.JSON, Namespace: s.namespace}), shared+len(s.JSON)
		}
		const perTarget = 100
		for _, batch := range batches(admissions, func(a *admission) int { return perTarget * (len(a.subjects) + 1) }, shared) {
			if shared > 0 {
				jobs = append(jobs, func() { f.admitBatch(ctx, job, batch) })
			}
		}
	}
	f.inParallel(jobs)
	for _, a := range all {
		f.apply(a)
	}
}

func (f *fleet) admitBatch(ctx context.Context, job wire.Admission, batch []*admission) {
	for _, a := range batch {
		job.Requests = append(job.Requests, a.request)
	}
	reply, err := f.Inspect(ctx, &wire.Job{Admission: &job})
	for i, a := range batch {
		if err != nil {
			a.app.fail("its project's rules", err)
		} else {
			a.decision = reply.Decisions[i]
		}
	}
}

func (f *fleet) apply(a *admission) {
	a.app.lacksProject = !a.decision.HasProject
	for _, problem := range a.decision.Problems {
		f.report(a.app.manifest, problem)
	}
	for i, s := range a.subjects {
		if problem, isRefused := a.decision.Refused[i]; isRefused {
			f.report(s, problem)
		}
	}
	for _, i := range a.decision.Excluded {
		a.subjects[i].isExcluded = true
	}
}

func (a *app) project() string { return cmp.Or(yamlval.Get[string](a.spec, "project"), "default") }

func (f *fleet) admissionOf(a *app) *admission {
	own := a.Application
	result := &admission{app: a, request: wire.Request{Release: own.Setting.Release, Project: a.project(), Repositories: a.repositories(),
		Namespace: own.Namespace, ArgoNamespace: cmp.Or(f.Config().Namespace, own.Setting.Namespace),
		ClusterName: cmp.Or(own.ClusterName, own.Destination.Name), ClusterServer: own.Server(), DestinationNamespace: own.Destination.Namespace}}
	for _, s := range a.subjects {
		if !s.isOwn && s.isSynced() {
			result.subjects = append(result.subjects, s)
			result.request.Targets = append(result.request.Targets, wire.Target{GroupKind: s.GroupKind(), Namespace: s.namespace, Name: s.Name, Scope: s.scope})
		}
	}
	return result
}

// sourcePaths returns where the Application's sources are written, in the order of Sources.
func (a *app) sourcePaths() (paths []kubeapi.Path) {
	switch {
	case yamlval.Get[map[string]any](a.spec, "sourceHydrator", "drySource") != nil:
		return []kubeapi.Path{{"spec", "sourceHydrator", "drySource"}}
	case len(yamlval.Get[[]any](a.spec, "sources")) == 0:
		return []kubeapi.Path{{"spec", "source"}}
	}
	for i := range a.Application.Sources {
		paths = append(paths, kubeapi.Path{"spec", "sources", i})
	}
	return paths
}

func (a *app) repositories() (all []wire.Repository) {
	paths := a.sourcePaths()
	for i, source := range a.Application.Sources {
		all = append(all, wire.Repository{URL: source.RepoURL, Path: append(paths[i], "repoURL")})
	}
	if url := yamlval.Get[string](a.spec, "sourceHydrator", "syncSource", "repoURL"); url != "" {
		all = append(all, wire.Repository{URL: url, Path: kubeapi.Path{"spec", "sourceHydrator", "syncSource", "repoURL"}})
	}
	return all
}
