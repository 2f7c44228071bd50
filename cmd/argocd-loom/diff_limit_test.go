package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

func TestAChangeBehindTheInputLimitFailsTheDiff(t *testing.T) {
	requirePrograms(t, "git")
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: z}}"
	large := strings.Repeat("#", 20_000)
	for last, files := range map[string]map[string]string{
		"app/z.yaml":           {},
		"app/templates/z.yaml": {"app/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}"},
		"app/sub/z.yaml":       {"app/kustomization.yaml": "resources: [a.yaml, sub]", "app/sub/kustomization.yaml": "resources: [z.yaml]"},
	} {
		repo := t.TempDir()
		files["app/a.yaml"], files[last] = large, object
		files["policy.yaml"] = "{version: 1, limits: {input: 10000}}"
		files["root.yaml"] = fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app}, "+
			"spec: {destination: {name: a}, source: {repoURL: %q, path: app}}}", "https://git.example.com/a")
		rendertest.Write(t, repo, files)
		commitAll(t, repo)
		rendertest.Write(t, repo, map[string]string{last: object + " # edited"})
		cmd := exec.Command("argocd-loom", "diff", "--base", "HEAD", "--policy", "policy.yaml", "--repo", "https://git.example.com/a=.")
		cmd.Dir = repo
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != exitDiffError || !strings.Contains(string(out), "input limit") {
			t.Errorf("%s: got %s\n%s", last, cmd.ProcessState, out)
		}
	}
}
