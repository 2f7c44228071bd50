package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// testDefaults wants no difference between a manifest and what the server makes of it.
func (o *oracle) testDefaults(t *testing.T, objects stack.Objects) {
	var cases []judgeCase
	for i, verdict := range o.dryRunAll(t, casesOf(objects)) {
		stored := stack.Parse(t, verdict.body)[0]
		if stored.GetKind() == "Job" && stored.GetGenerateName() == "" {
			// These hold the Job's own UID.
			unstructured.RemoveNestedField(stored.Object, "spec", "template", "metadata", "labels")
		}
		cases = append(cases, judgeCase{objects[i].Object, stored.Object}, judgeCase{stored.Object, objects[i].Object})
	}
	for i, ours := range o.ask(t, cases) {
		if len(ours.Problems) > 0 {
			t.Errorf("%s differs from its stored form: %v", objects.IDs()[i/2], ours.Problems)
		}
	}
}

// trialUpdate is an edit from updates.yaml, of an object of its own.
type trialUpdate struct {
	judgeCase
	// path is that of the problem, or empty if the edit is allowed.
	path   string
	status map[string]any
}

func readUpdates(t *testing.T) (updates []trialUpdate) {
	for document := range strings.SplitSeq(kubeAPIFixture(t, "updates.yaml"), "\n---\n") {
		var group struct {
			Object, Status map[string]any
			Refused        map[string]map[string]any
			Allowed        []map[string]any
		}
		if err := yaml.UnmarshalStrict([]byte(document), &group); err != nil {
			t.Fatal(err)
		}
		add := func(path string, patch map[string]any) {
			name := fmt.Sprint("edit-", len(updates))
			before := mergePatch(map[string]any{"metadata": map[string]any{"name": name}}, group.Object)
			if spec, _ := before["spec"].(map[string]any); spec["group"] != nil {
				// A CRD's name follows from its group.
				spec["group"] = name + ".example.com"
				before["metadata"] = map[string]any{"name": "pens." + name + ".example.com"}
			}
			updates = append(updates, trialUpdate{judgeCase{before, mergePatch(before, patch)}, path, group.Status})
		}
		for _, path := range slices.Sorted(maps.Keys(group.Refused)) {
			add(path, group.Refused[path])
		}
		for _, patch := range group.Allowed {
			add("", patch)
		}
	}
	return updates
}

func mergePatch(object, patch map[string]any) map[string]any {
	merged := runtime.DeepCopyJSON(object)
	for key, value := range patch {
		inner, isMap := value.(map[string]any)
		switch old, wasMap := merged[key].(map[string]any); {
		case value == nil:
			delete(merged, key)
		case isMap && wasMap:
			merged[key] = mergePatch(old, inner)
		default:
			merged[key] = runtime.DeepCopyJSONValue(value)
		}
	}
	return merged
}

// immutableRefusal tells the refusal of an edit from that of an object which is invalid in itself.
var immutableRefusal = regexp.MustCompile(`immutable|[Ff]orbidden|(may |can)not change|a recipe stays|are fixed|keeps its kind`)

// testUpdates applies each edit as Argo CD does, with kubectl's three-way merge.
func (o *oracle) testUpdates(t *testing.T) {
	const growingClass = `{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "fast"},
		"provisioner": "a.example.com", "allowVolumeExpansion": true}`
	updates := readUpdates(t)
	befores, afters := growingClass, ""
	var cases []judgeCase
	for _, u := range updates {
		befores += string(jsonOf(t, u.Before))
		afters += string(jsonOf(t, u.Object))
		cases = append(cases, u.judgeCase)
	}
	o.Cmd(befores).Output(t, "kubectl", "apply", "--filename=-")
	o.AwaitCRDs(t)
	for _, u := range updates {
		if u.status != nil {
			patch := "--patch=" + string(jsonOf(t, map[string]any{"status": u.status}))
			o.Cmd(string(jsonOf(t, u.Before))).Output(t, "kubectl", "patch", "--filename=-", "--subresource=status", "--type=merge", patch)
		}
	}
	theirs := o.Cmd(afters).Run(t, "kubectl", "apply", "--filename=-", "--output=name")

	refused := 0
	for i, ours := range o.ask(t, cases) {
		u, name := updates[i], updates[i].Object["metadata"].(map[string]any)["name"].(string)
		applied := strings.Contains(theirs.Stdout, "/"+name+"\n")
		reason := regexp.MustCompile(`"` + name + `" is invalid: .*`).FindString(theirs.Stderr)
		switch {
		case u.path == "" && (!applied || len(ours.Problems) > 0):
			t.Errorf("want no refusal of %s\nserver: %.500s\nours: %v", jsonOf(t, u.Object), reason, ours.Problems)
		case u.path == "":
		case applied || !immutableRefusal.MatchString(reason) || len(ours.Problems) != 1 || ours.Problems[0].Path != u.path:
			t.Errorf("want a refusal at %s of %s\nserver: %.500s\nours: %v", u.path, jsonOf(t, u.Object), reason, ours.Problems)
		default:
			refused++
		}
	}
	t.Logf("of %d updates, both refuse %d", len(updates), refused)
}
