package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

const commentMarker = "<!-- argocd-loom: diff -->"

// onEachForge runs a test with the GitHub action and with the GitLab jobs.
func onEachForge(t *testing.T, test func(t *testing.T, run func(*pullRequest) jobResult)) {
	t.Run("GitHub", func(t *testing.T) { test(t, func(p *pullRequest) jobResult { return p.onGitHub(t) }) })
	t.Run("GitLab", func(t *testing.T) { test(t, func(p *pullRequest) jobResult { return p.onGitLab(t) }) })
}

func webApplication(source string) stack.Files {
	return stack.Files{"web.yaml": `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, spec: {project: default,
  destination: {name: in-cluster, namespace: web}, source: {` + source + `}}}`}
}

func webAt(revision string) stack.Files {
	return webApplication(fmt.Sprintf("repoURL: %q, path: web, targetRevision: %s", projectURL, revision))
}

func webSays(text string) stack.Files {
	return stack.Files{"web/map.yaml": fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {text: %q}}", text)}
}

// newPullRequest leaves the origin on the branch, which has no commit of its own yet.
func newPullRequest(t *testing.T, onBase stack.Files, comments ...forgeComment) *pullRequest {
	stack.Program(t, "curl")
	stack.Program(t, "jq")
	origin := stack.NewRepo(t, webAt("HEAD"))
	origin.Commit(t, webSays("tagged"))
	origin.Git(t, "tag", "v1")
	origin.Git(t, "switch", "--create", baseBranch)
	origin.Commit(t, webSays("before"))
	origin.Commit(t, onBase)
	origin.Git(t, "switch", "--create", "change")
	return &pullRequest{origin: origin, forge: startForge(t, comments...), machine: stack.TempDir(t)}
}

// wantComment checks the exit code, and the last comment.
func (p *pullRequest) wantComment(t *testing.T, got jobResult, code int, words string) {
	t.Helper()
	comments := append([]forgeComment{{}}, p.forge.all()...)
	last := comments[len(comments)-1].body
	if got.code != code || !strings.Contains(last, words) || !strings.Contains(last, p.origin.Head(t)) || strings.Contains(got.log, forgeToken) {
		t.Errorf("want exit code %d, and a comment with %q and the commit; got %d\n%s\n%s", code, words, got.code, last, got.log)
	}
}

func TestCIUpdatesOnlyItsOwnComment(t *testing.T) {
	others := append(slices.Repeat([]forgeComment{{false, "Looks good"}}, 120),
		forgeComment{false, commentMarker + "\nA person's copy"},
		forgeComment{true, "Another job's, which quotes " + commentMarker},
		forgeComment{true, "<!-- argocd-loom: diff-staging -->"})
	onEachForge(t, func(t *testing.T, run func(*pullRequest) jobResult) {
		p := newPullRequest(t, nil, others...)
		const text = "$(false) `false` %s é"
		p.origin.Commit(t, webSays(text))
		p.wantComment(t, run(p), 0, text)

		p.origin.Commit(t, webSays("before"))
		p.wantComment(t, run(p), 0, "No changes")

		p.origin.Commit(t, stack.Files{"web/map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: ["})
		p.wantComment(t, run(p), 2, "map.yaml")

		if got := p.forge.all(); len(got) != len(others)+1 || !slices.Equal(got[:len(others)], others) {
			t.Errorf("after three runs, the comments end in %v", got[120:])
		}
	})
}

func TestCIFetchesTags(t *testing.T) {
	onEachForge(t, func(t *testing.T, run func(*pullRequest) jobResult) {
		p := newPullRequest(t, nil)
		p.origin.Commit(t, webAt("v1"))
		p.wantComment(t, run(p), 0, "+  text: tagged")
	})
}

// The checkout is detached, and nothing in it names the default branch.
func TestCIShowsAnApplicationThatFollowsTheBaseBranch(t *testing.T) {
	onEachForge(t, func(t *testing.T, run func(*pullRequest) jobResult) {
		p := newPullRequest(t, webAt(fmt.Sprintf("%q", baseBranch)))
		p.origin.Commit(t, webSays("after"))
		p.wantComment(t, run(p), 0, "+  text: after")
	})
}

func TestCILetsNoPullRequestHideItsChange(t *testing.T) {
	const hidesText = "{version: 1, ignore: [/data/text]}"
	onEachForge(t, func(t *testing.T, run func(*pullRequest) jobResult) {
		p := newPullRequest(t, nil)
		p.origin.Commit(t, stack.Files{".argocd-loom.yaml": hidesText})
		p.origin.Commit(t, webSays("after"))
		p.wantComment(t, run(p), 0, "+  text: after")
	})

	const config = "ci/diff.yaml"
	for onBase, want := range map[string]string{"version: 1": "+  text: after", hidesText: "No changes"} {
		p := newPullRequest(t, stack.Files{config: onBase})
		p.context = map[string]string{"inputs.config": config}
		p.origin.Commit(t, stack.Files{config: hidesText + " # edited"})
		p.origin.Commit(t, webSays("after"))
		p.wantComment(t, p.onGitHub(t), 0, want)
	}
}

func policies(text string) stack.Files {
	return stack.Files{".github/argocd-loom/policy.yaml": text, ".gitlab/argocd-loom/policy.yaml": text}
}

func TestCITakesThePolicyFromTheBaseAndKeepsCharts(t *testing.T) {
	served := stack.Dir(t, stack.Files{
		"db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
		"db/templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: from-the-chart}}",
		"index.yaml":          "entries: {db: [{version: 1.0.0, urls: [db-1.0.0.tgz]}]}",
	})
	stack.Cmd{Dir: served}.Output(t, "helm", "package", "db")
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.FileServer(http.Dir(served)).ServeHTTP(w, r)
	}))
	defer server.Close()
	grant, chart := policies("version: 1\ngrants: [{urls: ["+server.URL+"]}]"), webApplication("repoURL: '"+server.URL+"', chart: db, targetRevision: 1.0.0")

	onEachForge(t, func(t *testing.T, run func(*pullRequest) jobResult) {
		requests.Store(0)
		p := newPullRequest(t, nil)
		p.origin.Commit(t, chart)
		p.origin.Commit(t, grant)
		p.wantComment(t, run(p), 2, server.URL)
		if requests.Load() > 0 {
			t.Error("the pull request's own policy was used")
		}

		p = newPullRequest(t, grant)
		p.origin.Commit(t, chart)
		first := run(p)
		p.wantComment(t, first, 0, "from-the-chart")
		second := run(p)
		p.wantComment(t, second, 0, "from-the-chart")
		if requests.Load() != 2 {
			t.Errorf("two runs made %d requests, and not one for the index and one for the chart", requests.Load())
		}
		const key = "steps.diff.outputs.charts-key"
		if first.outputs != nil && (first.outputs[key] == "" || first.outputs[key] != second.outputs[key]) {
			t.Errorf("the cache's keys are %q and %q", first.outputs[key], second.outputs[key])
		}
	})
}

func TestCISaysThatItFailed(t *testing.T) {
	onEachForge(t, func(t *testing.T, run func(*pullRequest) jobResult) {
		p := newPullRequest(t, policies("version: ["), forgeComment{true, commentMarker + "\nNo changes"})
		p.origin.Commit(t, webSays("after"))
		p.wantComment(t, run(p), 2, "The diff failed")

		p = newPullRequest(t, nil)
		p.origin.Commit(t, webSays("after"))
		p.context = map[string]string{"inputs.token": "expired"}
		if got := run(p); got.code == 0 || !strings.Contains(got.log, "401") {
			t.Errorf("with a bad token: got exit code %d\n%s", got.code, got.log)
		}
	})
}

func TestCIActionInputs(t *testing.T) {
	p := newPullRequest(t, nil)
	p.origin.Commit(t, webSays("after"))
	for _, c := range []struct {
		key, value string
		code       int
		// exitCode is the action's output, and words are in its log.
		exitCode, words string
	}{
		{"inputs.args", "", 0, "1", "::stop-commands::"},
		{"inputs.args", "\r\n  --ignore\r\nConfigMap:.data | .text\r\n", 0, "0", ""},
		{"inputs.args", "--no-such-flag=$(false)", 2, "2", "--no-such-flag"},
		{"inputs.args", "--policy=policy.yaml", 1, "", "Use the inputs policy and config"},
		{"inputs.args", "--config\nmine.yaml", 1, "", "Use the inputs policy and config"},
		{"inputs.config", "web/missing.yaml", 0, "1", "runs without --config"},
		{"inputs.cache", "yes", 1, "", "true or false"},
		{"inputs.comment-name", "a --> b", 1, "1", "comment-name takes"},
		{"github.event_name", "push", 0, "1", ""},
		{"github.event_name", "pull_request_target", 1, "", "not on pull_request_target"},
	} {
		p.context = map[string]string{c.key: c.value}
		if got := p.onGitHub(t); got.code != c.code || got.outputs["steps.diff.outputs.exit-code"] != c.exitCode || !strings.Contains(got.log, c.words) {
			t.Errorf("%+v: got exit code %d and the output %q\n%s", c, got.code, got.outputs["steps.diff.outputs.exit-code"], got.log)
		}
	}
	if summary := stack.Read(t, filepath.Join(p.machine, "summary")); !strings.Contains(summary, "+  text: after") {
		t.Errorf("the job's summary is %q", summary)
	}
}

func TestCIFilesAreValid(t *testing.T) {
	stack.Cmd{}.Output(t, "argocd-loom", "policy", "check", stack.Root(t, "examples", "ci", "policy.yaml"))
	lint := func(cmd stack.Cmd, program string, args ...string) {
		if res := cmd.Run(t, program, args...); res.ExitCode != 0 {
			t.Error(res.Stdout, res.Stderr)
		}
	}
	for _, job := range gitLabJobs(t) {
		lint(stack.Cmd{Stdin: strings.Join(job.Script, "\n")}, "shellcheck", "--shell=sh", "-")
	}

	// actionlint checks the steps of workflows only, so the action's become one.
	var action struct {
		Inputs map[string]any
		Runs   struct{ Steps []map[string]any }
	}
	readYAML(t, &action, "action.yml")
	for _, step := range action.Runs.Steps {
		if strings.Contains(fmt.Sprint(step["run"]), "${{") {
			t.Errorf("the step %s has an expression in its script", step["id"])
		}
	}
	for name := range maps.Clone(action.Inputs) {
		action.Inputs[name] = map[string]string{"type": "string"}
	}
	steps, err := yaml.Marshal(map[string]any{
		"on":   map[string]any{"workflow_call": map[string]any{"inputs": action.Inputs}},
		"jobs": map[string]any{"action": map[string]any{"runs-on": "ubuntu-24.04", "steps": action.Runs.Steps}},
	})
	if err != nil {
		t.Fatal(err)
	}
	example := stack.Read(t, stack.Root(t, "examples", "ci", "github.yaml"))
	repo := stack.NewRepo(t, stack.Files{
		"action.yml":                     stack.Read(t, stack.Root(t, "action.yml")),
		".github/workflows/steps.yaml":   string(steps),
		".github/workflows/example.yaml": strings.Replace(example, "YOUR-ORG/argocd-loom@COMMIT", "./", 1),
	})
	lint(stack.Cmd{Dir: repo.Dir}, "actionlint")
}
