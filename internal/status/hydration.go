package status

import (
	"context"
	"net/url"
	"reflect"
	"slices"
	"time"
)

// With the source hydrator, Argo CD renders a dry commit, pushes the result as
// a hydrated commit, and syncs that. A pipeline knows only the dry one.

type hydrator struct {
	DrySource  source
	SyncSource struct{ RepoURL, TargetBranch, Path string }
	HydrateTo  struct{ TargetBranch string }
}

type hydratorStatus struct {
	CurrentOperation *hydrateOperation
	// LastComparedDryRevision, from Argo CD 3.5, is set even if the commit is not hydrated.
	LastComparedDryRevision string
}

type hydrateOperation struct {
	Phase, Message      string
	DrySHA, HydratedSHA string
	FinishedAt          time.Time
	SourceHydrator      *hydrator
}

// hydration returns the commit that the Application must sync for the awaited
// one to be live, or else the state that holds it back, and why.
func (t *tracked) hydration(ctx context.Context, app *application, revision string) (commit string, held State, reason string) {
	op := app.Status.SourceHydrator.CurrentOperation
	switch {
	case app.Spec.SourceHydrator == nil || app.condition("InvalidSpecError", "") != "":
		return revision, "", ""
	case revision != "" && includes(app.Status.Sync.list(), revision): // a commit of the branch that it syncs
		return revision, "", ""
	case op == nil || !reflect.DeepEqual(op.SourceHydrator, app.Spec.SourceHydrator):
		return revision, StatePending, "Argo CD has not hydrated it yet"
	case op.Phase == "Failed":
		held, reason = t.failedHydration(ctx, app, revision)
		return revision, held, reason
	case op.Phase != "Hydrated":
		return revision, StatePending, "Argo CD is hydrating it"
	case revision == "" && app.Status.ReconciledAt.Before(op.FinishedAt):
		return revision, StatePending, "Argo CD has not compared it since its hydration"
	case revision == "":
		return revision, "", ""
	case !includes([]string{op.DrySHA, op.HydratedSHA}, revision) && !t.needsNoHydration(ctx, app, revision):
		return revision, StatePending, "it is hydrated from " + shorten(op.DrySHA) + ", not " + shorten(revision)
	}
	if staging := op.SourceHydrator.HydrateTo.TargetBranch; staging != "" && !includes(app.Status.Sync.list(), op.HydratedSHA) {
		return revision, StatePending, "it is hydrated to " + staging + " as " + shorten(op.HydratedSHA) +
			"; if a merge or a squash takes that to " + op.SourceHydrator.SyncSource.TargetBranch + ", wait for the commit that it makes"
	}
	return op.HydratedSHA, "", ""
}

// failedHydration tells this commit's failure from an earlier one's. After a
// failed render the status may name no commit.
func (t *tracked) failedHydration(ctx context.Context, app *application, revision string) (State, string) {
	op := app.Status.SourceHydrator.CurrentOperation
	cause := unwrap(op.Message)
	switch {
	case isOutage(op.Message):
		return StatePending, "a server that hydrates it does not answer: " + cause
	case includes([]string{op.DrySHA}, revision) || op.DrySHA == "" && t.failsAt(ctx, app, revision, op.Message):
		return StateFailed, "its hydration failed: " + cause
	}
	return StatePending, "its last hydration failed, perhaps at another revision: " + cause
}

// needsNoHydration reports whether Argo CD has seen the commit and passed it
// over, as manifest-generate-paths lets it. The status looks the same just
// before a hydration starts, so the commit must also render as the hydrated one.
func (t *tracked) needsNoHydration(ctx context.Context, app *application, commit string) bool {
	status := app.Status.SourceHydrator
	if !includes([]string{status.LastComparedDryRevision}, commit) {
		return false
	}
	hydrated := status.CurrentOperation.DrySHA
	if t.comparedWith != hydrated {
		var before, after struct{ Manifests []string }
		if t.client.get(ctx, app.ref(), "manifests", url.Values{"revision": {hydrated}}, &before) != nil ||
			t.client.get(ctx, app.ref(), "manifests", url.Values{"revision": {status.LastComparedDryRevision}}, &after) != nil {
			return false
		}
		t.comparedWith, t.rendersAlike = hydrated, slices.Equal(before.Manifests, after.Manifests)
	}
	return t.rendersAlike
}
