package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// newDialCRD returns a CRD whose spec has this schema, given as YAML.
func newDialCRD(t *testing.T, specSchema string) map[string]any {
	return stack.Parse(t, `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dials.example.net}
spec:
  group: example.net
  scope: Cluster
  names: {kind: Dial, plural: dials}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: `+specSchema+`}}}}]`)[0].Object
}

// testDefinitions requires the server's verdict on CRDs whose schemas it may refuse.
func (o *oracle) testDefinitions(t *testing.T) {
	withRule := func(keywords, rule string) string {
		return fmt.Sprintf("{%s, x-kubernetes-validations: [{rule: %q}]}", keywords, rule)
	}
	schemas := []string{
		withRule("type: array, items: {type: string}", "self.all(a, a.contains('some text'))"),
		withRule("type: array, maxItems: 9, items: {type: string, maxLength: 9}", "self.all(a, a.contains('some text'))"),
		withRule("type: string, maxLength: 9", "isSemver(self)"),
		// Kubernetes 1.34 has this function, but allows it in a new CRD only from 1.35.
		withRule("type: array, maxItems: 9, items: {type: integer}", "self.distinct() == self"),
		withRule("type: string", "self > 1"),
		"{type: array, items: " + withRule("type: integer", "self == oldSelf") + "}",
		"{type: integer, minimum: 2, default: 1}",
		"{type: object, default: {unknown: 1}}",
		"{type: object, properties: {a: null}}",
		"{type: object, anyOf: [{description: text}]}",
		"{type: array, x-kubernetes-list-type: set, items: {type: object}}",
		"{type: array, items: {type: string, maxLength: text}}",
		"{type: array, items: {type: string}, allOf: [{items: {maxLength: text}}]}",
	}
	var cases []judgeCase
	for _, schema := range schemas {
		cases = append(cases, judgeCase{Object: newDialCRD(t, schema)})
	}
	ours := o.ask(t, cases)
	for index, theirs := range o.dryRunAll(t, cases) {
		if theirs.refused != (len(ours[index].Problems) > 0) {
			t.Errorf("%s\nserver: %.300s\nours: %v", schemas[index], theirs.body, ours[index].Problems)
		}
	}
}

// testRatcheting updates an object that a stricter CRD has made invalid.
func (o *oracle) testRatcheting(t *testing.T) {
	const objectPath = "/apis/example.net/v1/dials/a"
	const properties = "{type: object, properties: {note: {type: string}, size: {type: integer%s}, name: {type: string%s}}}"
	newDial := func(spec string) map[string]any {
		return stack.Parse(t, "apiVersion: example.net/v1\nkind: Dial\nmetadata: {name: a}\nspec: "+spec)[0].Object
	}
	before := newDial("{size: 9, name: a}")
	o.install(t, stack.Objects{{Object: newDialCRD(t, fmt.Sprintf(properties, "", ""))}})
	o.Apply(t, string(jsonOf(t, before)))
	stricter := newDialCRD(t, fmt.Sprintf(properties, ", maximum: 5", ", x-kubernetes-validations: [{rule: size(self) > 1}]"))
	o.Apply(t, string(jsonOf(t, stricter)))
	o.crds[len(o.crds)-1] = stricter
	stack.Eventually(t, "the stricter CRD to apply", func() error {
		if !o.dryRun(t, before).refused {
			return errors.New("the object is still valid")
		}
		return nil
	})

	var stored struct{ Metadata map[string]any }
	o.get(t, objectPath, &stored)
	for spec, expectedAccepted := range map[string]bool{
		"{size: 9, name: a, note: b}": true, "{size: 9, name: ab}": true, "{size: 8, name: a}": false, "{size: 9, name: b}": false,
	} {
		after := newDial(spec)
		verdicts := o.ask(t, []judgeCase{{Object: after}, {Before: before, Object: after}})
		problems := verdicts[1].Problems
		for _, problem := range verdicts[0].Problems {
			if !slices.Contains(verdicts[1].RatchetedPaths, problem.Path) {
				problems = append(problems, problem)
			}
		}
		after["metadata"] = stored.Metadata
		status, body := o.send(t, "PUT", objectPath+"?dryRun=All", after)
		if (status == http.StatusOK) != expectedAccepted || (len(problems) == 0) != expectedAccepted {
			t.Errorf("%s: expected accepted=%t\nserver: %.300s\nours: %v", spec, expectedAccepted, body, problems)
		}
	}
}
