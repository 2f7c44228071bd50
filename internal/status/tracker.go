package status

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// parallelReads keeps an app-of-apps quick without crowding the server.
const parallelReads = 8

// Tracker reads some Applications, once or repeatedly.
type Tracker struct {
	Client *Client
	Apps   []Ref
	// Revision, if set, is the commit that Apps must be at, and with them the
	// descendants that follow the same branch.
	Revision string
	// Recursive adds the Applications that Apps deploy, at any depth.
	Recursive bool

	tracked map[string]*tracked
}

// tracked remembers answers about an Application, so that the next read need not ask again.
type tracked struct {
	client          *Client
	resourceVersion string
	images          map[resourceID][]string
	// cleared is a render error that the awaited revision is known not to have.
	cleared string
	// rendersAlike says whether the awaited revision renders as the dry commit comparedWith.
	comparedWith string
	rendersAlike bool
}

// visit is one Application in one read.
type visit struct {
	ref    Ref
	parent *visit
	// expected is false for a child that its parent has yet to create, or is pruning.
	expected bool

	app    *application
	report Application
	// branches are those known to hold the awaited revision.
	branches []branch
	// settled says that the Applications it deploys have their final spec.
	settled bool
}

// Read returns the Applications as they are now, parents before children.
func (t *Tracker) Read(ctx context.Context) (*Report, *fault.Error) {
	report := &Report{Version: reportVersion}
	var level []*visit
	for _, ref := range t.Apps {
		level = append(level, &visit{ref: ref, expected: true})
	}
	seen := map[string]bool{} // an app-of-apps may deploy itself
	for len(level) > 0 {
		if err := t.readAll(ctx, level); err != nil {
			return nil, err
		}
		var next []*visit
		for _, v := range level {
			if v.app == nil || seen[v.report.id()] {
				continue
			}
			seen[v.report.id()] = true
			report.Applications = append(report.Applications, v.report)
			if t.Recursive {
				next = append(next, v.children()...)
			}
		}
		level = slices.DeleteFunc(next, func(v *visit) bool { return seen[v.ref.String()] })
	}
	return report, nil
}

func (t *Tracker) readAll(ctx context.Context, visits []*visit) *fault.Error {
	if t.tracked == nil {
		t.tracked = map[string]*tracked{}
	}
	var group errgroup.Group
	group.SetLimit(parallelReads)
	faults := make([]*fault.Error, len(visits))
	started := map[string]bool{}
	for i, v := range visits {
		key := v.ref.String()
		if started[key] {
			continue
		}
		started[key] = true
		if t.tracked[key] == nil {
			t.tracked[key] = &tracked{client: t.Client}
		}
		saved := t.tracked[key]
		group.Go(func() error {
			faults[i] = t.read(ctx, v, saved)
			return nil
		})
	}
	_ = group.Wait() // faults are kept in order, so that every run names the same one
	return cmp.Or(faults...)
}

func (t *Tracker) read(ctx context.Context, v *visit, saved *tracked) *fault.Error {
	var app application
	err := t.Client.get(ctx, v.ref, "", nil, &app)
	switch {
	case err != nil && KindOf(err) == NotVisible && !v.expected:
		return nil
	case err != nil:
		return err
	case app.Metadata.Name == "":
		return t.Client.notArgoCD("JSON that is not an Application")
	}
	if saved.images == nil || saved.resourceVersion != app.Metadata.ResourceVersion {
		saved.resourceVersion = app.Metadata.ResourceVersion
		// Argo CD may have no objects for an Application in error, whose error matters more.
		if saved.images, err = t.Client.images(ctx, &app); err != nil && !app.hasError() {
			return err
		}
	}

	revision := t.Revision
	v.branches = app.branchesAt(revision)
	if v.parent != nil {
		v.branches = append(v.branches, v.parent.branches...)
		if !slices.ContainsFunc(app.followed(), func(s source) bool { return slices.Contains(v.parent.branches, s.branch()) }) {
			revision = ""
		}
	}
	v.app, v.report = &app, describe(&app, saved.images)
	revision, v.report.State, v.report.Reason = saved.hydration(ctx, &app, revision)
	if v.report.State == "" {
		v.report.State, v.report.Reason = saved.judge(ctx, &app, revision)
	}
	v.settled = t.Revision == "" || app.Status.Sync.Status == "Synced" && includes(app.Status.Sync.list(), revision)
	if v.parent != nil {
		v.report.Parent = v.parent.report.id()
		v.settled = v.settled && v.parent.settled
		if v.report.State == StateFailed && !v.parent.settled {
			v.report.State = StatePending // the parent's sync may yet mend it
		}
	}
	return nil
}

func (a *application) hasError() bool {
	return slices.ContainsFunc(a.Status.Conditions, func(c Condition) bool { return strings.HasSuffix(c.Type, "Error") })
}

func (v *visit) children() (children []*visit) {
	for _, r := range v.app.Status.Resources {
		if r.Group == "argoproj.io" && r.Kind == "Application" {
			children = append(children, &visit{ref: Ref{Name: r.Name, Namespace: r.Namespace}, parent: v, expected: r.Status == "Synced"})
		}
	}
	return children
}
