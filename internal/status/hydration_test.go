package status

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

const (
	oldHydrated = "3333333ccccccccccccccccccccccccccccccccc"
	newHydrated = "4444444ddddddddddddddddddddddddddddddddd"

	directHydrator = `{"drySource": ` + mainRepo + `, "syncSource": {"targetBranch": "live", "path": "shop"}}`
	stagedHydrator = `{"drySource": ` + mainRepo + `, "syncSource": {"targetBranch": "live", "path": "shop"}, "hydrateTo": {"targetBranch": "next"}}`
	fromHydrator   = `Failed to hydrate: failed to get manifests: failed to get repo objects for app "argocd/shop": failed to get repo objects: ` +
		"failed to generate manifest for source 1 of 1: " + fromRepoServer
)

// hydrated is an Application with the source hydrator. Its zero value is
// Synced and Healthy at newHydrated, and has no operation.
type hydrated struct {
	fixture
	spec, ranWith                         string
	phase, message, dry, commit, lastSeen string
	finished                              string
}

func (h hydrated) answer() answer {
	spec := cmp.Or(h.spec, directHydrator)
	h.revision = cmp.Or(h.revision, newHydrated)
	if h.phase != "" {
		h.status = append(h.status, fmt.Sprintf(`"sourceHydrator": {"lastComparedDryRevision": %q, "currentOperation": {"phase": %q, "message": %q,
			"drySHA": %q, "hydratedSHA": %q, "finishedAt": "2026-01-01T%s:00Z", "sourceHydrator": %s}}`,
			h.lastSeen, h.phase, h.message, h.dry, h.commit, cmp.Or(h.finished, "09:00"), cmp.Or(h.ranWith, spec)))
	}
	return answer{200, strings.Replace(h.json(), `"default", "source": `+mainRepo, `"default", "sourceHydrator": `+spec, 1)}
}

func TestHydration(t *testing.T) {
	done := hydrated{phase: "Hydrated", dry: newCommit, commit: newHydrated}
	with := func(h hydrated, edit func(*hydrated)) hydrated {
		edit(&h)
		return h
	}
	behind := with(done, func(h *hydrated) { h.revision = oldHydrated })
	staged := with(behind, func(h *hydrated) { h.spec = stagedHydrator })
	passedOver := hydrated{phase: "Hydrated", dry: oldCommit, commit: newHydrated, lastSeen: newCommit}
	broken := hydrated{phase: "Failed", message: fromHydrator}
	one, other := answer{200, `{"manifests": ["a"]}`}, answer{200, `{"manifests": ["b"]}`}
	for name, c := range map[string]struct {
		app       hydrated
		revision  string
		manifests []answer
		state     State
		reason    string
	}{
		"live":                      {app: done, revision: newCommit[:7], state: StateReady},
		"live, no SHA":              {app: done, state: StateReady},
		"the hydrated SHA":          {app: done, revision: newHydrated, state: StateReady},
		"never hydrated":            {state: StatePending, reason: "not hydrated it yet"},
		"hydrator just edited":      {app: with(done, func(h *hydrated) { h.ranWith = stagedHydrator }), state: StatePending, reason: "not hydrated it yet"},
		"hydrating":                 {app: hydrated{phase: "Hydrating"}, revision: newCommit, state: StatePending, reason: "hydrating"},
		"hydrated the previous":     {app: with(done, func(h *hydrated) { h.dry = oldCommit }), revision: newCommit, state: StatePending, reason: "from 1111111a, not 2222222b"},
		"not synced yet":            {app: behind, revision: newCommit, state: StatePending, reason: "at 3333333c, not 4444444d"},
		"not compared yet, no SHA":  {app: with(behind, func(h *hydrated) { h.finished = "10:01" }), state: StatePending, reason: "since its hydration"},
		"staged":                    {app: staged, revision: newCommit, state: StatePending, reason: "hydrated to next as 4444444d"},
		"staged, no SHA":            {app: staged, state: StateReady},
		"staged, the merge's SHA":   {app: staged, revision: oldHydrated, state: StateReady},
		"passed over":               {app: passedOver, revision: newCommit, manifests: []answer{one}, state: StateReady},
		"about to be hydrated":      {app: passedOver, revision: newCommit, manifests: []answer{one, other}, state: StatePending, reason: "from 1111111a"},
		"failed, no SHA":            {app: broken, state: StateFailed, reason: "hydration failed: " + ourError},
		"this commit fails":         {app: broken, revision: newCommit, manifests: []answer{apiError(500, fromRepoServer)}, state: StateFailed, reason: "hydration failed: " + ourError},
		"the previous failed":       {app: broken, revision: newCommit, manifests: []answer{one}, state: StatePending, reason: "another revision"},
		"this push refused":         {app: hydrated{phase: "Failed", message: "Failed to hydrate: denied", dry: newCommit}, revision: newCommit, state: StateFailed, reason: "failed: denied"},
		"the previous push refused": {app: hydrated{phase: "Failed", message: "denied", dry: oldCommit}, revision: newCommit, state: StatePending, reason: "another revision"},
		"the hydrated commit's sync failed": {
			app:      with(done, func(h *hydrated) { h.status = []string{operation("Failed", newHydrated, "09:00")} }),
			revision: newCommit, state: StateFailed, reason: "its sync failed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := serve(t, script{"shop": {c.app.answer()}, "shop/manifests": c.manifests})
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

func TestAChildThatHydratesItsParentsBranchMustBeAtTheCommit(t *testing.T) {
	child := hydrated{fixture: fixture{name: "child"}, phase: "Hydrated", dry: oldCommit, commit: newHydrated}
	client, _ := serve(t, script{"shop": {ok(fixture{status: []string{deploys("child:Synced")}})}, "child": {child.answer()}})
	tracker := shopTracker(client, newCommit)
	tracker.Recursive = true
	report, err := tracker.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Applications[1]; got.State != StatePending || !strings.Contains(got.Text(), "Hydration: Hydrated, 1111111a\n") {
		t.Errorf("got %s", got.Text())
	}
}
