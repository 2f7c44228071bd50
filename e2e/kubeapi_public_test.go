package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// testTemplates wants the server to confirm each problem in OpenShift's templates.
func (o *oracle) testTemplates(t *testing.T) {
	folders, _ := filepath.Glob(stack.Root(t, "e2e", "testdata", "peers", "openshift", "*"))
	if corpus := os.Getenv(corpusVariable); corpus != "" {
		public, _ := filepath.Glob(filepath.Join(corpus, "openshift", "*"))
		if len(public) == 0 {
			t.Fatalf("%s has no templates", corpus)
		}
		folders = public
	}
	var objects stack.Objects
	for _, dir := range folders {
		rendered := stack.Cmd{Dir: dir}.Output(t, "argocd-loom", "render", "--engine=openshift", "--env=PARAM_FILE=app.params")
		objects = append(objects, stack.Parse(t, rendered)...)
	}
	o.compare(t, objects, "")
}

// objectsVariable names a file of rendered objects from anywhere, with their CRDs.
const objectsVariable = "LOOM_OBJECTS"

func TestKubeAPIOnGivenObjects(t *testing.T) {
	file := os.Getenv(objectsVariable)
	if file == "" {
		t.Skipf("%s names no file", objectsVariable)
	}
	o, objects := startOracle(t), stack.Parse(t, stack.Read(t, file))
	crds := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		if object.GetKind() == "CustomResourceDefinition" {
			crds[object.GetName()] = object
		}
	}
	o.install(t, slices.Collect(maps.Values(crds)))
	passed := o.compare(t, objects, o.version)

	// No rule was written with these in view. A few of each kind keep the mutations few.
	rand.New(rand.NewPCG(*mutationSeed, 0)).Shuffle(len(passed), func(i, j int) { passed[i], passed[j] = passed[j], passed[i] })
	ofKind := map[string]int{}
	o.testMutations(t, slices.DeleteFunc(passed, func(object *unstructured.Unstructured) bool {
		ofKind[object.GetKind()]++
		return ofKind[object.GetKind()] > 5 || len(jsonOf(t, object)) > 10_000
	}), 0)
}

// compare fails on each problem that the server does not confirm, and logs the rest.
func (o *oracle) compare(t *testing.T, objects stack.Objects, version string) (passed stack.Objects) {
	cases := casesOf(objects)
	theirs := o.dryRunAll(t, cases)
	openShift := openShiftOpenAPI(t)
	counts := map[string]int{}
	for i, ours := range o.askKnowing(t, version, nil, cases) {
		id, verdict := objects[i].GetKind()+"/"+objects[i].GetName(), theirs[i]
		if group := objects[i].GroupVersionKind().Group; strings.HasSuffix(group, ".openshift.io") && !o.servesGroup(group) {
			verdict = openShift.confirms(objects[i], ours)
		}
		switch {
		case len(ours.Problems) > 0 && !verdict.refused:
			t.Errorf("the server does not confirm %s: %v\n%.300s", id, ours.Problems, verdict.body)
		case len(ours.Problems) > 0:
			counts["refused by both"]++
			t.Logf("%s\nours: %.600s\nserver: %.600s", id, fmt.Sprint(ours.Problems), verdict.body)
		case !ours.Checked:
			counts["unchecked"]++
		case verdict.refused:
			counts["refused by the server alone"]++
			t.Logf("%s\nserver alone: %.600s", id, verdict.body)
		default:
			counts["passed"]++
			if verdict.accepted {
				passed = append(passed, objects[i])
			}
		}
	}
	if counts["passed"] == 0 {
		t.Error("no object passed")
	}
	t.Logf("%d objects: %v", len(objects), counts)
	return passed
}

func (o *oracle) servesGroup(group string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(o.resources)), func(apiVersion string) bool { return strings.HasPrefix(apiVersion, group+"/") })
}

// confirms has OpenShift's own OpenAPI stand in for its server, which can vouch for unknown fields alone.
func (d openAPI) confirms(object *unstructured.Unstructured, ours ourVerdict) serverVerdict {
	for _, problem := range ours.Problems {
		if problem.Rule != "unknown-field" || !d.lacks(object.GetAPIVersion(), object.GetKind(), problem.Path) {
			return serverVerdict{body: "OpenShift's OpenAPI does not confirm " + problem.Path}
		}
	}
	return serverVerdict{refused: len(ours.Problems) > 0, body: "not in OpenShift's OpenAPI"}
}
