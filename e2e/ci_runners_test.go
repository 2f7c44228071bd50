package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// pullRequest is a branch of a repository, and the CI machine that sees it.
type pullRequest struct {
	origin *stack.Repo
	forge  *forge
	// machine is a folder that stays between runs, as a restored cache does.
	machine string
	// context overrides GitHub's, such as inputs.args.
	context map[string]string
}

// jobResult has the exit code of the first step that failed.
type jobResult struct {
	code    int
	log     string
	outputs map[string]string
}

const (
	// baseBranch is a valid name that a shell would run.
	baseBranch = "release/$(false)'"
	projectURL = "https://git.example.com/platform/fleet"
)

func readYAML(t *testing.T, into any, path ...string) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(stack.Read(t, stack.Root(t, path...))), into); err != nil {
		t.Fatal(err)
	}
}

func (r *jobResult) run(t *testing.T, cmd stack.Cmd, shell, script string) {
	res := cmd.Run(t, shell, "-c", script)
	r.log += res.Stdout + res.Stderr
	if r.code == 0 {
		r.code = res.ExitCode
	}
}

// onGitHub runs action.yml's own scripts, and stands in for the actions that it uses.
func (p *pullRequest) onGitHub(t *testing.T) jobResult {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				ID, Run, If string
				Dir         string `json:"working-directory"`
				Env         map[string]string
			}
		}
	}
	readYAML(t, &action, "action.yml")
	context := map[string]string{"github.event_name": "pull_request", "github.event.pull_request.number": "7", "github.event.pull_request.head.sha": p.origin.Head(t)}
	for name, input := range action.Inputs {
		context["inputs."+name] = input.Default
	}
	context["inputs.token"] = forgeToken
	maps.Copy(context, p.context)

	workspace, files := stack.TempDir(t), stack.TempDir(t)
	checkout := &stack.Repo{Dir: filepath.Join(workspace, "argocd-loom-checkout")}
	p.origin.Git(t, "clone", "--branch", baseBranch, p.origin.URL, checkout.Dir)
	checkout.Git(t, "remote", "set-url", "origin", projectURL)
	checkout.Git(t, "switch", "--detach")
	checkout.Git(t, "merge", "--no-ff", "origin/change")
	checkout.Git(t, "branch", "-D", baseBranch)
	if bin := filepath.Join(p.machine, "argocd-loom", "bin"); os.MkdirAll(bin, 0o700) == nil {
		_ = os.Symlink(stack.Loom(t), filepath.Join(bin, "argocd-loom")) // or an earlier run has
	}

	result := jobResult{outputs: context}
	for _, step := range action.Runs.Steps {
		if step.Run == "" || step.ID == "build" || result.code != 0 && !strings.Contains(step.If, "!cancelled()") {
			continue
		}
		output := filepath.Join(files, step.ID)
		stack.Write(t, files, stack.Files{step.ID: ""})
		env := []string{"GITHUB_ACTION_PATH=" + stack.Root(t), "GITHUB_EVENT_NAME=" + context["github.event_name"], "GITHUB_BASE_REF=" + baseBranch,
			"GITHUB_API_URL=" + p.forge.url, "GITHUB_SERVER_URL=https://git.example.com", "GITHUB_REPOSITORY=team/deploy", "GITHUB_RUN_ID=1",
			"RUNNER_TEMP=" + p.machine, "GITHUB_OUTPUT=" + output, "GITHUB_STEP_SUMMARY=" + filepath.Join(p.machine, "summary")}
		for name, expression := range step.Env {
			env = append(env, name+"="+context[strings.Trim(expression, "${ }")])
		}
		result.run(t, stack.Cmd{Dir: filepath.Join(workspace, step.Dir), Env: env}, "bash", step.Run)
		for _, match := range regexp.MustCompile(`(?m)^(.*?)=(.*)$`).FindAllStringSubmatch(stack.Read(t, output), -1) {
			context["steps."+step.ID+".outputs."+match[1]] = match[2]
		}
	}
	return result
}

type gitLabJob struct {
	Variables map[string]string
	Script    []string
}

func gitLabJobs(t *testing.T) (jobs map[string]gitLabJob) {
	readYAML(t, &jobs, "examples", "ci", "gitlab.yaml")
	return jobs
}

// onGitLab runs the example's scripts in a plain sh, as Alpine has.
func (p *pullRequest) onGitLab(t *testing.T) (result jobResult) {
	jobs := gitLabJobs(t)
	for _, name := range []string{"argocd-loom-diff", "argocd-loom-comment"} {
		env := []string{"PATH=" + filepath.Dir(stack.Loom(t)) + ":" + os.Getenv("PATH"), "TMPDIR=" + stack.TempDir(t),
			"CI_PROJECT_DIR=" + p.machine, "CI_PROJECT_URL=" + projectURL, "CI_REPOSITORY_URL=" + p.origin.URL, "CI_COMMIT_SHA=" + p.origin.Head(t),
			"CI_MERGE_REQUEST_TARGET_BRANCH_NAME=" + baseBranch, "CI_MERGE_REQUEST_PROJECT_ID=3", "CI_MERGE_REQUEST_IID=7",
			"CI_PIPELINE_ID=" + p.origin.Head(t), "CI_PIPELINE_URL=" + projectURL + "/-/pipelines/1",
			"CI_API_V4_URL=" + p.forge.url, "ARGOCD_LOOM_TOKEN=" + forgeToken}
		if token := p.context["inputs.token"]; token != "" {
			env = append(env, "ARGOCD_LOOM_TOKEN="+token)
		}
		for variable, value := range jobs[name].Variables {
			env = append(env, variable+"="+value)
		}
		result.run(t, stack.Cmd{Dir: p.machine, Env: env}, "sh", strings.Join(jobs[name].Script, "\n"))
	}
	return result
}
