package builtin

import (
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

func TestARemoteBaseInTheSourcesOwnRevisionIsNotFetched(t *testing.T) {
	const repository = "https://git.invalid/org/deploy"
	for _, c := range []struct {
		reference, revision string
		further             []string
		isOwn               bool
	}{
		{repository + "//base", "", nil, true},
		{repository + "/base", "HEAD", nil, true},
		{repository + ".git/base?ref=main", "refs/heads/main", nil, true},
		{repository + "//base?ref=v1", "v1", nil, true},
		{repository + "//base", "main", []string{"HEAD", "main"}, true},
		{repository + "//base", "v1", nil, false},
		{repository + "//base?ref=v1", "HEAD", []string{"HEAD", "main"}, false},
		{repository + "-old//base", "HEAD", nil, false},
		{repository + "/releases/download/v1/all.yaml", "HEAD", nil, false},
		{"https://other.invalid/org/deploy//base", "HEAD", nil, false},
	} {
		files := map[string]string{
			"app/kustomization.yaml":  "resources: ['" + c.reference + "']",
			"base/kustomization.yaml": "resources: [../shared/a.yaml]",
			"shared/a.yaml":           "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
		}
		s := open(t, files, "{repoURL: 'git@git.invalid:Org/deploy.git', path: app, targetRevision: '"+c.revision+"'}", "3.6", sandbox.Options{})
		s.Revisions = c.further

		dry, run := dryrun.Start(t.Context())
		s.ReadInputs(dry, Kustomize)
		isInput := slices.Contains(s.Root.(*sandbox.Sources).Inputs(), sandbox.Input{Path: "shared/a.yaml", Use: sandbox.Content})
		got := summary(s.Render(t.Context(), Kustomize))
		if isInput != c.isOwn || run.Unseen == c.isOwn || (got == "/a=") != c.isOwn || strings.Contains(got, "grant") == c.isOwn {
			t.Errorf("%s at %q: got %q, with the input: %t", c.reference, c.revision, got, isInput)
		}
	}
}
