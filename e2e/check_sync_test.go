package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// syncCase is an Application that syncs, and a change after which it may not.
type syncCase struct {
	name string
	// options and compare are the Application's sync and compare options, and spec is more of its spec.
	options, compare, spec, project string
	before, after                   string
	// rule is what the check must report, and then Argo CD must say these words.
	rule, words string
	// hasNoNamespace leaves it out of the destination.
	hasNoNamespace bool
}

func syncCases() []syncCase {
	withOptions := func(options string) string { return fmt.Sprintf("argocd.argoproj.io/sync-options: %q", options) }
	large := func(size int, annotations string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: large, annotations: {%s}}, data: {text: %s}}", annotations, strings.Repeat("x", size))
	}
	selector := func(name, options, annotations, rule string) syncCase {
		const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {%s}}, spec: {replicas: 0,
  selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: web, image: web}]}}}}`
		return syncCase{name: name, options: options, rule: rule, words: "immutable",
			before: fmt.Sprintf(deployment, annotations, "a"), after: fmt.Sprintf(deployment, annotations, "b")}
	}
	roleRef := func(name, options, rule string) syncCase {
		const binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: web}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %s}}"
		return syncCase{name: name, options: options, rule: rule, words: "roleRef", before: fmt.Sprintf(binding, "view"), after: fmt.Sprintf(binding, "edit")}
	}
	frozen := func(name, annotations, rule string) syncCase {
		const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen, annotations: {%s}}, immutable: true, data: {text: %s}}"
		// No controller runs here that could finish a deletion in the foreground.
		return syncCase{name: name, options: "PrunePropagationPolicy=background", rule: rule, words: "immutable",
			before: fmt.Sprintf(configMap, annotations, "a"), after: fmt.Sprintf(configMap, annotations, "b")}
	}
	mistyped := func(name, annotations, rule string) syncCase {
		return syncCase{name: name, rule: rule, words: "cannot", after: "{apiVersion: v1, kind: ConfigMap, metadata: {name: odd, annotations: {" + annotations + "}}, data: {text: [1]}}"}
	}
	ignored := func(name, options, rule string) syncCase {
		c := frozen(name, "", rule)
		c.options, c.spec = options, "ignoreDifferences: [{kind: ConfigMap, name: frozen, jsonPointers: [/data]}],"
		return c
	}
	compared := func(options string, c syncCase) syncCase {
		c.compare = options
		return c
	}
	forcedBefore := selector("force-on-live-object", "", withOptions("Force=true"), "")
	forcedBefore.after = selector("", "", "", "").after
	const limit, tooLarge, immutable = 256 << 10, "too-large", "immutable-field"
	return []syncCase{
		{name: "fits", after: large(limit-1000, "")},
		{name: "large", after: large(limit, ""), rule: tooLarge, words: "Too long"},
		{name: "large-annotation", after: large(1, "note: "+strings.Repeat("x", limit/2)), rule: tooLarge, words: "Too long"},
		{name: "large-server-side", options: "ServerSideApply=true", after: large(limit, "")},
		{name: "large-annotated", after: large(limit, withOptions("Prune=false, ServerSideApply=true"))},
		{name: "large-opted-out", options: "ServerSideApply=true", after: large(limit, withOptions("ServerSideApply=false")), rule: tooLarge, words: "Too long"},
		{name: "large-replaced", options: "Replace=true", after: large(limit, "")},

		selector("selector", "", "", immutable),
		selector("replace", "Replace=true", "", immutable),
		selector("force-on-application", "Replace=true, Force=true", "", immutable),
		selector("force", "", withOptions("Force=true"), ""),
		selector("force-server-side", "", withOptions("ServerSideApply=true,Force=true"), immutable),
		selector("replace-force", "", withOptions("Replace=true,Force=true"), ""),
		selector("replace-force-server-side", "ServerSideApply=true", withOptions("Replace=true,Force=true"), immutable),
		compared("ServerSideDiff=false", selector("own-diff", "ServerSideApply=true", withOptions("Replace=true,Force=true"), "")),
		compared("ServerSideDiff=true", selector("server-side-diff", "", withOptions("Replace=true,Force=true"), immutable)),
		forcedBefore,
		roleRef("binding", "", ""),
		roleRef("binding-server-side", "ServerSideApply=true", immutable),
		roleRef("binding-replaced", "Replace=true", immutable),
		frozen("hook", "argocd.argoproj.io/hook: Sync", ""),
		frozen("helm-hook", "helm.sh/hook: pre-upgrade", ""),
		frozen("kept-hook", "argocd.argoproj.io/hook: Sync, argocd.argoproj.io/hook-delete-policy: HookFailed", immutable),
		ignored("ignored", "", immutable),
		ignored("respected", "RespectIgnoreDifferences=true", ""),

		mistyped("not-validated", withOptions("Validate=false"), "wrong-type"),
		mistyped("helm-test", "helm.sh/hook: test", ""),
		mistyped("skipped", "argocd.argoproj.io/hook: Skip", ""),
		{name: "excluded", after: "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: lock}, spec: {holderIdentity: [1]}}"},
		{name: "no-namespace", hasNoNamespace: true, after: large(1, ""), rule: "missing-namespace", words: "is missing"},
		{name: "forbidden-kind", project: "narrow", after: "{apiVersion: v1, kind: Namespace, metadata: {name: more}}", rule: "project-kind", words: "not permitted"},
		{name: "forbidden-namespace", project: "narrow", after: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}", rule: "project-destination", words: "not permitted"},
		{name: "second-claim", after: "{apiVersion: v1, kind: ConfigMap, metadata: {name: taken, namespace: fits}}", rule: "shared-object", words: "is part of applications"},
	}
}

// Whether a sync fails depends on its options and on hooks, so a whole Argo CD is the judge.
func TestCheckForetellsASync(t *testing.T) {
	stack.InOwnNetwork(t, func(t *testing.T) {
		cases, repo := syncCases(), stack.NewRepo(t, nil)
		objects := func(round string, of func(syncCase) string) stack.Files {
			files := stack.Files{}
			for _, c := range cases {
				// Something must differ, or Argo CD would not sync.
				files[c.name+"/round.yaml"] = fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: round, namespace: %s}, data: {round: %s}}", c.name, round)
				files[c.name+"/object.yaml"] = of(c)
			}
			return files
		}
		bootstrap := syncBootstrap(cases, repo.URL)
		repo.Commit(t, stack.Files{"bootstrap.yaml": bootstrap, "fits/taken.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: taken}}"})
		first := repo.Commit(t, objects("first", func(c syncCase) string { return c.before }))
		argo := stack.StartArgoCD(t, stack.Config{})
		argo.Apply(t, bootstrap)
		for name, outcome := range syncOutcomes(t, argo, first) {
			if outcome != "" {
				t.Fatalf("%s does not sync before the change: %s", name, outcome)
			}
		}

		second := repo.Commit(t, objects("second", func(c syncCase) string { return c.after }))
		got := stack.Cmd{Dir: repo.Dir}.Run(t, "argocd-loom", "diff", "--check", "--base", first, "--output", "json")
		rules := map[string][]string{}
		for _, finding := range decodeReport[struct{ Check checkReport }](t, got).Check.Findings {
			if finding.Object.Name != "taken" || finding.Application.Name != "fits" {
				rules[finding.Application.Name] = append(rules[finding.Application.Name], finding.Rule)
			}
		}
		argo.Kubectl(t, "annotate", "--namespace=argocd", "applications", "--all", "argocd.argoproj.io/refresh=normal")
		outcomes := syncOutcomes(t, argo, second)
		for _, c := range cases {
			outcome := outcomes[c.name]
			if !slices.Equal(rules[c.name], strings.Fields(c.rule)) || (outcome == "") != (c.rule == "") || c.rule != "" && !strings.Contains(outcome, c.words) {
				t.Errorf("%s: want the rule %q; the check says %q, and Argo CD %.400q", c.name, c.rule, rules[c.name], outcome)
			}
		}
	})
}

func syncBootstrap(cases []syncCase, repoURL string) string {
	bootstrap := `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: narrow, namespace: argocd},
  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "forbidden-*"}]}}`
	for _, c := range cases {
		namespace := c.name
		if c.hasNoNamespace {
			namespace = ""
		}
		if c.rule == "shared-object" {
			c.options = "FailOnSharedResource=true"
		}
		bootstrap += fmt.Sprintf(`
---
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %[1]s, namespace: argocd, annotations: {argocd.argoproj.io/compare-options: %q}},
  spec: {project: %s, %s source: {repoURL: %q, path: %[1]s}, destination: {name: in-cluster, namespace: %[6]q}, syncPolicy: {automated: {}, retry: {limit: 0}, syncOptions: [%s]}}}`,
			c.name, c.compare, cmp.Or(c.project, "default"), c.spec, repoURL, namespace, c.options)
	}
	return bootstrap
}

// syncOutcomes waits for each Application's sync of a commit, and returns why it failed, or "".
func syncOutcomes(t *testing.T, argo *stack.ArgoCD, commit string) map[string]string {
	outcomes := map[string]string{}
	stack.Eventually(t, "the syncs", func() error {
		var list v1alpha1.ApplicationList
		if err := json.Unmarshal([]byte(argo.Kubectl(t, "get", "--namespace=argocd", "applications", "--output=json")), &list); err != nil {
			return err
		}
		for _, app := range list.Items {
			// Server-side apply brings a server-side diff, which fails before any sync.
			failed := app.Status.GetConditions(map[string]bool{v1alpha1.ApplicationConditionComparisonError: true, v1alpha1.ApplicationConditionInvalidSpecError: true})
			switch state := app.Status.OperationState; {
			case len(failed) > 0 && app.Status.Sync.Revision == commit:
				outcomes[app.Name] = failed[0].Message
			case state == nil || !state.Phase.Completed() || state.Operation.Sync.Revision != commit:
				return fmt.Errorf("%s has not synced: %v", app.Name, app.Status.Conditions)
			case state.Phase.Successful():
				outcomes[app.Name] = ""
			default:
				outcomes[app.Name] = state.Message
			}
		}
		return nil
	})
	return outcomes
}
