package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

var (
	mutationCount = flag.Int("mutations", 500, "mutations that TestKubeAPI draws for each reason")
	mutationSeed  = flag.Uint64("seed", 1, "seed from which TestKubeAPI draws its mutations")
	showMisses    = flag.Bool("misses", false, "have TestKubeAPI list what only the server refuses")
)

// TestKubeAPI holds internal/kubeapi to a real API server.
func TestKubeAPI(t *testing.T) {
	o := startOracle(t)
	t.Run("kinds", o.testKinds)
	t.Run("OpenShift's kinds", o.testOpenShiftKinds)
	objects := stack.Parse(t, kubeAPIFixture(t, "objects.yaml"))
	for i, verdict := range o.dryRunAll(t, casesOf(objects)) {
		if !verdict.accepted {
			t.Fatalf("the fixture %s is not valid: %s", objects.IDs()[i], verdict.body)
		}
	}
	t.Run("mutations", func(t *testing.T) { o.testMutations(t, objects, 95) })
	t.Run("defaults", func(t *testing.T) { o.testDefaults(t, objects) })
	t.Run("updates", o.testUpdates)
	t.Run("templates", o.testTemplates)
	t.Run("definitions", o.testDefinitions)
	t.Run("ratcheting", o.testRatcheting)
}

func (o *oracle) drawMutations(objects stack.Objects, reason string) []mutation {
	var all []mutation
	for _, object := range objects {
		resource := o.resources[object.GetAPIVersion()][object.GetKind()].Name + "." + object.GroupVersionKind().Group
		isCustom := slices.ContainsFunc(o.crds, func(crd map[string]any) bool { return crd["metadata"].(map[string]any)["name"] == resource })
		for _, p := range placesIn(object.Object, nil, object.Object) {
			p.isCustom = isCustom
			all = append(all, mutators[reason](p)...)
		}
	}
	rand.New(rand.NewPCG(*mutationSeed, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:min(len(all), *mutationCount)]
}

// testMutations wants no false alarm, and a share in percent of the refusals for each reason.
func (o *oracle) testMutations(t *testing.T, objects stack.Objects, share int) {
	table := []string{"| Reason | Accepted | Of those, flagged | Refused | Of those, flagged | |", "|---|--:|--:|--:|--:|--:|"}
	for _, reason := range slices.Sorted(maps.Keys(mutators)) {
		mutations := o.drawMutations(objects, reason)
		cases := make([]judgeCase, len(mutations))
		for i, m := range mutations {
			cases[i].Object = m.apply()
		}
		ours, withAPIs := o.ask(t, cases), o.askKnowing(t, o.version, slices.Collect(maps.Keys(o.resources)), cases)
		var accepted, alarms, refused, found int
		for i, theirs := range o.dryRunAll(t, cases) {
			switch {
			case theirs.accepted:
				accepted++
				if problems := slices.Concat(ours[i].Problems, withAPIs[i].Problems); len(problems) > 0 {
					alarms++
					t.Errorf("false alarm for %s: %v", mutations[i], problems)
				}
			case theirs.refused:
				refused++
				if len(ours[i].Problems) > 0 {
					found++
				} else if *showMisses {
					t.Logf("missed %s, %s: %.250s", reason, mutations[i], theirs.body)
				}
			}
		}
		if share > 0 && refused < 20 || reason != otherValues && found*100 < refused*share {
			t.Errorf("%s: we flag %d of the %d that the server refuses; -misses lists the rest", reason, found, refused)
		}
		table = append(table, fmt.Sprintf("| %s | %d | %d | %d | %d | %.1f%% |", reason, accepted, alarms, refused, found, 100*float64(found)/float64(max(1, refused))))
	}
	t.Logf("Kubernetes %s, seed %d\n%s", o.version, *mutationSeed, strings.Join(table, "\n"))
}
