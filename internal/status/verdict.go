package status

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// judge says where an Application stands. With a revision, nothing that an
// earlier commit left in the status counts, good or bad.
func (t *tracked) judge(ctx context.Context, app *application, revision string) (State, string) {
	status, op := &app.Status, app.Status.OperationState
	if op != nil && op.Operation.Sync.DryRun {
		op = nil
	}
	compared := status.Sync.list()
	renderError := app.condition("ComparisonError", renderFailure)
	refusal := app.condition("SyncError", "") // names the revision that it is about

	if invalid := app.condition("InvalidSpecError", ""); invalid != "" {
		if revision != "" { // the commit may mend the Application itself, through its parent
			return StatePending, "its spec is invalid: " + unwrap(invalid)
		}
		return StateFailed, "its spec is invalid: " + unwrap(invalid)
	}
	switch {
	case status.Sync.Status == "" || !app.comparedAsSpecified():
		return StatePending, "Argo CD has not compared it yet"
	case renderError != "" && isOutage(renderError):
		return StatePending, "the repo-server does not answer: " + unwrap(renderError)
	case renderError != "" && (includes(compared, revision) || t.failsAt(ctx, app, revision, renderError)):
		return StateFailed, "it does not render: " + unwrap(renderError)
	case renderError != "":
		return StatePending, "it shows the render error of another revision"
	case app.Operation != nil || op != nil && (op.Phase == "Running" || op.Phase == "Terminating"):
		return StatePending, "a sync is running"
	case op != nil && op.Phase != "Succeeded" && concerns(op.revisions(), compared, revision):
		return StateFailed, "its sync failed: " + unwrap(op.Message)
	case !includes(compared, revision):
		return StatePending, "it is at " + shorten(compared...) + ", not " + shorten(revision)
	case status.Sync.Status == "OutOfSync" && len(compared) > 0 && strings.Contains(refusal, compared[0]):
		return StateFailed, "Argo CD will not sync it: " + unwrap(refusal)
	case status.Sync.Status != "Synced":
		return StatePending, "its sync status is " + status.Sync.Status
	case op != nil && status.ReconciledAt.Before(op.FinishedAt):
		return StatePending, "Argo CD has not compared it since its sync"
	case status.Health.Status != "Healthy":
		return StatePending, "its health is " + status.Health.Status
	}
	return StateReady, ""
}

// condition returns the message of the first condition of that type and prefix.
func (a *application) condition(kind, prefix string) string {
	for _, c := range a.Status.Conditions {
		if c.Type == kind && strings.HasPrefix(c.Message, prefix) {
			return c.Message
		}
	}
	return ""
}

func isOutage(message string) bool {
	return strings.Contains(strings.TrimSuffix(message, unwrap(message)), "code = Unavailable")
}

// includes reports whether a commit, perhaps abbreviated, is among revisions.
// No commit means any.
func includes(revisions []string, commit string) bool {
	return commit == "" || slices.ContainsFunc(revisions, func(r string) bool { return strings.HasPrefix(r, commit) })
}

// concerns reports whether an operation was for the awaited revision or,
// without one, for what Argo CD last compared.
func concerns(operated, compared []string, revision string) bool {
	if revision != "" {
		return includes(operated, revision)
	}
	return slices.Equal(operated, compared)
}

// failsAt reports whether the commit gives the render error that the
// Application shows. The status cannot say: after a failed render it names the
// branch. The sidecar's message names the commit. For other messages, or if that
// may be another source's commit, we ask for the commit's manifests. The sidecar
// refuses secret material to such a request, and a repo-server with default
// settings pauses a commit after three failures, so a refusal is not retried.
func (t *tracked) failsAt(ctx context.Context, app *application, commit, message string) bool {
	shown, failedCommit := parseFailure(message)
	if includes([]string{failedCommit}, commit) {
		return true
	}
	if t.cleared == shown || failedCommit != "" && len(app.Spec.Sources) <= 1 {
		return false
	}
	answered := true
	for _, query := range manifestQueries(app, commit) {
		err := t.client.get(ctx, app.ref(), "manifests", query, &struct{}{})
		if err != nil && unwrap(detailsOf(err).answer) == shown {
			return true
		}
		answered = answered && (err == nil || strings.Contains(detailsOf(err).answer, "secretRevisions"))
	}
	if answered {
		t.cleared = shown
	}
	return false
}

// manifestQueries asks for the commit in each branch that it could be on.
func manifestQueries(app *application, commit string) []url.Values {
	if len(app.Spec.Sources) == 0 || app.Spec.SourceHydrator != nil {
		return []url.Values{{"revision": {commit}}}
	}
	var queries []url.Values
	byBranch := map[branch]url.Values{}
	for i, source := range app.Spec.Sources {
		if source.Chart != "" {
			continue
		}
		query, ok := byBranch[source.branch()]
		if !ok {
			query = url.Values{}
			byBranch[source.branch()] = query
			queries = append(queries, query)
		}
		query.Add("sourcePositions", strconv.Itoa(i+1))
		query.Add("revisions", commit)
	}
	return queries
}

// branch is what a source follows, spelled one way.
type branch struct{ repo, name string }

func (s source) branch() branch {
	repo := strings.TrimSuffix(strings.TrimRight(strings.ToLower(s.RepoURL), "/"), ".git")
	switch name := strings.TrimPrefix(s.TargetRevision, "refs/heads/"); name {
	case "", "HEAD", "main", "master": // the API does not say which branch HEAD is
		return branch{repo, "HEAD"}
	default:
		return branch{repo, name}
	}
}

// branchesAt returns the branches that the Application has at the commit.
func (a *application) branchesAt(commit string) (branches []branch) {
	compared := a.Status.Sync.list()
	if status := a.Status.SourceHydrator; a.Spec.SourceHydrator != nil {
		compared = nil
		if status.CurrentOperation != nil {
			compared = []string{cmp.Or(status.LastComparedDryRevision, status.CurrentOperation.DrySHA)}
		}
	}
	for i, source := range a.followed() {
		if commit != "" && i < len(compared) && strings.HasPrefix(compared[i], commit) {
			branches = append(branches, source.branch())
		}
	}
	return branches
}

func shorten(revisions ...string) string {
	short := make([]string, len(revisions))
	for i, revision := range revisions {
		short[i] = revision
		if len(revision) > 8 && IsCommit(revision) {
			short[i] = revision[:8]
		}
	}
	return strings.Join(short, ", ")
}

// IsCommit reports whether text is a commit's SHA in lower case, whole or of
// at least 7 digits.
func IsCommit(text string) bool {
	return len(text) >= 7 && len(text) <= 64 && strings.Trim(text, "0123456789abcdef") == ""
}
