package appset

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

func answers(t *testing.T) (all map[string]any) {
	t.Helper()
	err := decode(parse(t, `
plugin/secrets: [{domain: example.com, db: {port: 5432}}]
plugin/shops: [{domain: shops.example.com}]
plugin: [{domain: never.example.com}]
pullRequest: [{number: "7", k: a}, {number: "8", k: b}]
scmProvider/shops: []
clusterDecisionResource/placement: [{name: east}]
oci/others: [{k: a}]`)[0], &all)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestFixedAnswers(t *testing.T) {
	const secrets = `{plugin: {configMapRef: {name: secrets}, input: {parameters: {team: red}}}}`
	for _, c := range []struct{ generator, name, want string }{
		{secrets, "{{domain}}-{{db.port}}", "example.com-5432"},
		{secrets, "{{.domain}}-{{.db.port}}-{{.generator.input.parameters.team}}", "example.com-5432-red"},
		{`{plugin: {configMapRef: {name: other}}}`, "{{domain}}", "shops.example.com"},
		{`{pullRequest: {values: {v: "pr-{{.number}}"}}, selector: {matchLabels: {k: b}}}`, "{{.values.v}}", "pr-8"},
		{`{scmProvider: {}}`, "{{repository}}", ""},
		{`{clusterDecisionResource: {configMapRef: placement, values: {v: "{{.name}}"}}}`, `{{.name}}-{{.values.v | replace "{" "(" }}`, "east-((.name}}"},
		{`{matrix: {generators: [` + twoLetters + `, ` + secrets + `]}}`, "{{.k}}.{{.domain}}", "a.example.com b.example.com"},
		{`{matrix: {generators: [{list: {elements: [{j: secrets}]}}, {plugin: {configMapRef: {name: "{{j}}"}}}]}}`, "{{domain}}", "example.com"},
		{`{merge: {mergeKeys: [k], generators: [{pullRequest: {}}, {list: {elements: [{k: b, number: "9"}]}}]}}`, "{{.number}}", "7 9"},
	} {
		given := answers(t)
		applications, err := Expand(set(t, c.generator, c.name, ""), Installation{Answers: given}, nil)
		if got := namesOf(applications); err != nil || got != c.want {
			t.Errorf("%s with %s: got %q, %v; want %q", c.generator, c.name, got, err, c.want)
		}
		if !reflect.DeepEqual(given, answers(t)) {
			t.Errorf("%s: Expand changed the answers", c.generator)
		}
	}
}

func TestAnotherNamesAnswerIsNotUsed(t *testing.T) {
	_, err := Expand(set(t, `{oci: {}}`, "{{k}}", ""), Installation{Answers: answers(t)}, nil)
	if !errors.Is(err, fault.Unsupported) || !strings.Contains(err.Error(), "as oci/shops") {
		t.Errorf("got %v", err)
	}
}

func TestAnAnswerMustSayWhereTheFilesAre(t *testing.T) {
	plugin := func(spec string) string { return `{plugin: {template: {spec: ` + spec + `}}}` }
	for _, c := range []struct{ generator, name, want string }{
		{plugin(`{source: {path: "store/{{.kind}}"}}`), "{{.domain}}", `spec.source.path is "store/{{.kind}}"`},
		{plugin(`{sources: [{}, {targetRevision: "{{branch}}"}]}`), "{{domain}}", `spec.sources[1].targetRevision is "{{branch}}"`},
		{`{matrix: {generators: [` + twoLetters + `, {plugin: {}}]}}`, "{{.k}}-{{.kind}}", "metadata.name is"},
		// A value may be missing in Argo CD too, and a list is its own whole answer.
		{plugin(`{source: {path: store, helm: {values: "{{.kind}}"}}}`), "{{.domain}}", ""},
		{`{plugin: {}}, {list: {elements: [{k: a}]}}`, "{{.domain}}", ""},
	} {
		_, err := Expand(set(t, c.generator, c.name, ""), Installation{Answers: answers(t)}, nil)
		if c.want == "" && err == nil {
			continue
		}
		if c.want == "" || !errors.Is(err, fault.Unsupported) || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "as plugin/shops") {
			t.Errorf("%s: got %v, want %q", c.generator, err, c.want)
		}
	}
}
