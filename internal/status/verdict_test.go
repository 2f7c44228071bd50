package status

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestState(t *testing.T) {
	broken := fixture{sync: "Unknown", revision: "main", status: []string{condition("ComparisonError", fromController)}}
	brokenAt := func(commit string) fixture {
		return fixture{sync: "Unknown", revision: "main", status: []string{condition("ComparisonError", fromController+"\n  commit: "+commit)}}
	}
	refused := apiError(500, "the revision is not in the policy's secretRevisions")
	renders := answer{http.StatusOK, `{"manifests": []}`}
	for name, c := range map[string]struct {
		app       fixture
		revision  string
		manifests answer
		state     State
		reason    string
	}{
		"ready":                   {state: StateReady},
		"ready at a short SHA":    {revision: newCommit[:7], state: StateReady},
		"ready at the previous":   {app: fixture{revision: oldCommit}, revision: newCommit, state: StatePending, reason: "at 1111111a, not 2222222b"},
		"out of sync":             {app: fixture{sync: "OutOfSync"}, state: StatePending, reason: "OutOfSync"},
		"degraded":                {app: fixture{health: "Degraded"}, state: StatePending, reason: "Degraded"},
		"source just edited":      {app: fixture{comparedTo: strings.Replace(mainRepo, "{", `{"path": "old",`, 1)}, state: StatePending, reason: "not compared"},
		"sync requested":          {app: fixture{top: []string{`"operation": {}`}}, state: StatePending, reason: "running"},
		"hook running":            {app: fixture{status: []string{operation("Running", newCommit, "09:00")}}, state: StatePending, reason: "running"},
		"not compared since sync": {app: fixture{status: []string{operation("Succeeded", newCommit, "10:01")}}, state: StatePending, reason: "since its sync"},

		"sync failed":             {app: fixture{status: []string{operation("Failed", newCommit, "09:00")}}, revision: newCommit, state: StateFailed, reason: "hook failed"},
		"sync failed, no SHA":     {app: fixture{status: []string{operation("Error", newCommit, "09:00")}}, state: StateFailed, reason: "hook failed"},
		"previous sync failed":    {app: fixture{status: []string{operation("Failed", oldCommit, "09:00")}}, revision: newCommit, state: StateReady},
		"failed sync asked again": {app: fixture{status: []string{operation("Failed", newCommit, "09:00")}, top: []string{`"operation": {}`}}, state: StatePending},
		"auto-sync refuses": {
			app:   fixture{sync: "OutOfSync", status: []string{condition("SyncError", "Skipping sync attempt to ["+newCommit+"]: auto-sync will wipe out all resources")}},
			state: StateFailed, reason: "wipe out",
		},
		"auto-sync refused the previous": {
			app:   fixture{sync: "OutOfSync", status: []string{condition("SyncError", "Failed last sync attempt to ["+oldCommit+"]: no")}},
			state: StatePending,
		},

		"render error":                    {app: broken, state: StateFailed, reason: "render: " + ourError},
		"render error of this commit":     {app: broken, revision: newCommit, manifests: apiError(500, fromRepoServer), state: StateFailed, reason: "render: " + ourError},
		"render error of the previous":    {app: broken, revision: newCommit, manifests: renders, state: StatePending, reason: "another revision"},
		"sidecar names this commit":       {app: brokenAt(newCommit), revision: newCommit, manifests: refused, state: StateFailed, reason: "render: " + ourError},
		"sidecar names the previous":      {app: brokenAt(oldCommit), revision: newCommit, manifests: refused, state: StatePending, reason: "another revision"},
		"render error, commit not pushed": {app: broken, revision: newCommit, manifests: apiError(500, "not our ref"), state: StatePending},
		"repo-server away": {
			app:   fixture{sync: "Unknown", status: []string{condition("ComparisonError", renderFailure+"rpc error: code = Unavailable desc = connection refused")}},
			state: StatePending, reason: "repo-server",
		},
		"cluster away":              {app: fixture{sync: "Unknown", status: []string{condition("ComparisonError", "Failed to load live state: no")}}, state: StatePending},
		"invalid spec":              {app: fixture{status: []string{condition("InvalidSpecError", "no project")}}, state: StateFailed, reason: "no project"},
		"invalid spec before a SHA": {app: fixture{status: []string{condition("InvalidSpecError", "no project")}}, revision: newCommit, state: StatePending, reason: "no project"},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := serve(t, script{"shop": {ok(c.app)}, "shop/manifests": {c.manifests}})
			report, err := shopTracker(client, c.revision).Read(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if got := report.Applications[0]; got.State != c.state || !strings.Contains(got.Reason, c.reason) {
				t.Errorf("got %s (%s), want %s (%s)", got.State, got.Reason, c.state, c.reason)
			}
		})
	}
}

func TestTracker_LimitsRefusedManifestRequests(t *testing.T) {
	for name, c := range map[string]struct {
		message              string
		expectedRequestCount int
	}{
		"error with a commit":    {fromController + "\n  commit: " + oldCommit, 0},
		"error without a commit": {fromController, 1},
	} {
		t.Run(name, func(t *testing.T) {
			app := fixture{sync: "Unknown", revision: "main", status: []string{condition("ComparisonError", c.message)}}
			client, fake := serve(t, script{"shop": {ok(app)}, "shop/manifests": {apiError(500, "the revision is not in the policy's secretRevisions")}})
			tracker := shopTracker(client, newCommit)
			const readCount = 3
			for range readCount {
				if report, err := tracker.Read(t.Context()); err != nil || report.Applications[0].State != StatePending {
					t.Fatalf("got %+v and %v, expected a pending Application", report, err)
				}
			}
			if len(fake.requests) != readCount+c.expectedRequestCount {
				t.Errorf("requests are %q, expected %d for manifests", fake.requests, c.expectedRequestCount)
			}
		})
	}
}

func TestRenderErrorIsTracedInEachBranchOfSeveralSources(t *testing.T) {
	sources := `[{"repoURL": "https://charts.example.com", "chart": "c"}, ` + mainRepo + `, {"repoURL": "https://git.example.com/b.git"}, ` + mainRepo + `]`
	app := `{"metadata": {"name": "shop"}, "spec": {"sources": ` + sources + `}, "status": {"sync": {"status": "Unknown", "comparedTo": {"sources": ` + sources + `}}, ` +
		condition("ComparisonError", fromController) + `}}`
	client, fake := serve(t, script{"shop": {{200, app}}, "shop/manifests": {apiError(500, "not our ref"), apiError(500, fromRepoServer)}})
	report, err := shopTracker(client, "2222222").Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	wantError(t, report.Failure(), Failed, ourError)
	want := []string{
		"shop",
		"shop/manifests?revisions=2222222&revisions=2222222&sourcePositions=2&sourcePositions=4",
		"shop/manifests?revisions=2222222&sourcePositions=3",
	}
	if !slices.Equal(fake.requests, want) {
		t.Errorf("requests are %q, want %q", fake.requests, want)
	}
}

func TestUnwrap(t *testing.T) {
	for message, want := range map[string]string{
		fromController: ourError,
		"rpc error: code = Unknown desc = Manifest generation error (cached): " + fromRepoServer:                          ourError,
		renderFailure + "`helm template . --set a=`b`` failed exit status 1: Error: at (a.yaml:2): no":                    "Error: at (a.yaml:2): no",
		"failed to execute helm template command: failed running helm: `helm template .` failed exit status 1: Error: no": "Error: no",
		renderFailure + "apps/shop: app path does not exist":                                                              "apps/shop: app path does not exist",
		"a.yaml:1: near `x` failed exit status 1: argocd-loom: y":                                                         "a.yaml:1: near `x` failed exit status 1: argocd-loom: y",
	} {
		if got := unwrap(message); got != want {
			t.Errorf("unwrap(%q) = %q, want %q", message, got, want)
		}
	}
}
