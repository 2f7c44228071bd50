package appset

import (
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
)

func TestReleasesDiffer(t *testing.T) {
	const annotated = clusterSecrets + `---
kind: Secret
metadata: {name: c, labels: {argocd.argoproj.io/secret-type: cluster, site: eu}, annotations: {argocd.argoproj.io/refresh: now}}
stringData: {name: eu, server: "https://eu.example.com"}
`
	const eu = `{clusters: {selector: {matchLabels: {site: eu}}, values: {v: "{{.name}}"}}}`
	for _, c := range []struct{ generator, name, last, before, next, after string }{
		{`{matrix: {generators: [{list: {elements: [{j: x}]}}, {matrix: {generators: [{list: {elements: [{i: z}]}},
			{list: {elements: [{k: a}, {k: b}]}, selector: {matchLabels: {k: b}}}]}}]}}`, "{{k}}", "2.14", "a b", "3.0", "b"},
		{`{git: {repoURL: r, files: [{path: env}, {path: env/us, exclude: true}]}}`, "{{site.name}}", "3.0", "eu us-1 us-2", "3.1", "eu"},
		{`{clusters: {}, selector: {matchLabels: {metadata.labels.stage: prod}}}`, "{{.name}}", "3.3", "", "3.4", "prod"},
		{`{matrix: {generators: [{list: {elements: [{k: a}]}}, ` + eu + `]}}`, "{{.values.v}}", "3.3", "<no value>", "3.4", "eu"},
		{`{clusters: {flatList: true}}`, "{{ (first .clusters).name }}", "3.3", "in-cluster", "3.4", "test"},
		{eu, "{{ len .metadata.annotations }}", "3.5", "1", "3.6", "0"},
		{twoLetters, `{{ tpl "{{.k}}" . }}`, "3.5", `error: function "tpl" not defined`, "3.6", "a b"},
		{`{oci: {}}`, "a", "3.5", "error: it came with 3.6", "3.6", "error: needs an OCI artifact"},
	} {
		for version, want := range map[string]string{c.last: c.before, c.next: c.after} {
			release, err := argocd.ParseRelease(version)
			if err != nil {
				t.Fatal(err)
			}
			installation := Installation{Release: release, ClusterSecrets: parse(t, annotated)}
			applications, err := Expand(set(t, c.generator, c.name, ""), installation, newRepository())
			words, fails := strings.CutPrefix(want, "error: ")
			if fails != (err != nil) || fails && !strings.Contains(err.Error(), words) || !fails && namesOf(applications) != want {
				t.Errorf("%s in %s: got %q, %v; want %q", c.generator, version, namesOf(applications), err, want)
			}
		}
	}
}

func TestASecretForTheLocalClusterTakesItsPlace(t *testing.T) {
	secrets := parse(t, `
kind: Secret
metadata: {name: a, labels: {argocd.argoproj.io/secret-type: cluster, tier: old}}
stringData: {name: Hub_1, server: "https://old.example.com"}
---
kind: Secret
metadata: {name: b, labels: {argocd.argoproj.io/secret-type: cluster, tier: hub}}
stringData: {name: Hub_1, server: "https://kubernetes.default.svc"}`)
	applications, err := Expand(set(t, `{clusters: {}}`, "{{nameNormalized}}-{{metadata.labels.tier}}", ""), Installation{ClusterSecrets: secrets}, nil)
	if got := namesOf(applications); err != nil || got != "hub-1-hub" {
		t.Errorf("got %q, %v", got, err)
	}
}
