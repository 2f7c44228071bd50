package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// guideSnippet returns the first YAML block below a heading of docs/migrating.md.
func guideSnippet(t *testing.T, heading string) string {
	_, section, _ := strings.Cut(stack.Read(t, stack.Root(t, "docs", "migrating.md")), "# "+heading+"\n")
	_, block, _ := strings.Cut(section, "```yaml\n")
	block, _, found := strings.Cut(block, "```")
	if !found {
		t.Fatalf("the guide has no YAML under %q", heading)
	}
	return block
}

// TestMigratingGuide moves live Applications from the guide's oc recipe to
// argocd-loom, each with one of the guide's snippets.
func TestMigratingGuide(t *testing.T) {
	t.Parallel()
	stack.InOwnNetwork(t, func(t *testing.T) {
		stack.Program(t, "oc")
		recipe := guideSnippet(t, "OpenShift templates")
		argo := stack.StartArgoCD(t, stack.Config{Sidecars: []stack.Sidecar{
			{Plugin: "kind: ConfigManagementPlugin\nmetadata: {name: before}\nspec:" + strings.ReplaceAll("\n"+recipe, "\n", "\n  ")},
			{Plugin: stack.ShippedPlugin(t, "after", "--engine=openshift", "--policy="+stack.Policy(t, ""))},
		}})
		argo.Apply(t, stack.Read(t, "testdata/migrating/crd.yaml"))
		argo.AwaitCRDs(t)
		repo := stack.NewRepoFrom(t, "testdata/migrating/app")
		snippets := map[string]string{
			"password": guideSnippet(t, "Passwords that are already live"),
			"trigger":  guideSnippet(t, "DeploymentConfig image triggers"),
		}
		snippets["both"] = snippets["trigger"] + strings.TrimPrefix(snippets["password"], "spec:\n  ignoreDifferences:\n")
		get := func(namespace, object, path string) string {
			return argo.Cmd("").Run(t, "kubectl", "get", "--namespace", namespace, object, "--output=jsonpath="+path).Stdout
		}
		await := func(namespace, object, path, want string) {
			stack.Eventually(t, object+" in "+namespace, func() error {
				if got := get(namespace, object, path); got != want {
					return fmt.Errorf("%s is %q, want %q", path, got, want)
				}
				return nil
			})
		}
		patch := func(app, text string) {
			argo.Kubectl(t, "patch", "--namespace=argocd", "application", app, "--type=merge", "--patch", text)
		}
		const synced = "{.status.operationState.phase} {.status.operationState.syncResult.source.plugin.name}"

		for app := range snippets {
			argo.Apply(t, fmt.Sprintf(migratingApplication, app, repo.URL))
		}
		passwords := map[string]string{}
		for app := range snippets {
			await("argocd", "application/"+app, synced, "Succeeded before")
			passwords[app] = get(app, "secret/db", "{.data.password}")
			argo.Kubectl(t, "patch", "--namespace", app, "deploymentconfig/db", "--type=json", "--patch", imageTrigger)
		}
		for app, snippet := range snippets {
			patch(app, snippet)
			patch(app, "spec: {source: {plugin: {name: after, parameters: [{name: RELEASE, string: two}]}}}")
		}
		for app, want := range map[string]struct {
			keepsPassword   bool
			release, status string
		}{
			"password": {true, "two", "OutOfSync"},
			"trigger":  {false, "two", "Synced"},
		} {
			await("argocd", "application/"+app, synced, "Succeeded after")
			argo.Kubectl(t, "patch", "--namespace", app, "deploymentconfig/db", "--type=json", "--patch", imageTrigger)
			if got := get(app, "secret/db", "{.data.password}"); passwords[app] == "" || got == "" || (got == passwords[app]) != want.keepsPassword {
				t.Errorf("%s: the password went from %q to %q", app, passwords[app], got)
			}
			if got := get(app, "deploymentconfig/db", "{..env[0].value}"); got != want.release {
				t.Errorf("%s: the container has release %q, want %q", app, got, want.release)
			}
			argo.Refresh(t, app, "normal")
			await("argocd", "application/"+app, "{.status.resources[*].status}", "Synced "+want.status)
		}

		// As the guide warns, the two snippets together keep the change from syncing.
		stack.Eventually(t, "the sync of both to fail", func() error {
			if message := get("argocd", "application/both", "{.status.operationState.message}"); !strings.Contains(message, "Failed to normalize target resources") {
				return fmt.Errorf("its message is %q", message)
			}
			return nil
		})
		if got := get("both", "deploymentconfig/db", "{..env[0].value}"); got != "one" {
			t.Errorf("both: the container has release %q, want the old one", got)
		}
	})
}

// imageTrigger is what OpenShift does to a DeploymentConfig.
const imageTrigger = `[
	{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "db@sha256:abc"},
	{"op": "add", "path": "/spec/triggers/1/imageChangeParams/lastTriggeredImage", "value": "db@sha256:abc"}]`

const migratingApplication = `
apiVersion: v1
kind: Namespace
metadata: {name: %[1]s}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: %[1]s}
  syncPolicy: {automated: {}}
  source:
    repoURL: %[2]s
    path: .
    plugin:
      name: before
      env: [{name: TEMPLATE_NAME, value: template.yaml}, {name: PARAM_FILE, value: db.params}]
`
