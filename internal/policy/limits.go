package policy

import "github.com/argocd-loom/argocd-loom/render"

// Limits bound one render.
type Limits struct {
	Time      Duration `yaml:"time" doc:"Wall time. Default: 30s. Keep it under Argo CD's own timeout of 60s, which also counts waiting."`
	FetchTime Duration `yaml:"fetchTime" doc:"Time for one download, with its retries: as in Helm, up to five after a reset or timed-out connection, a 408, a 429 or a 5xx. limits.time applies too. Default: 2m."`
	Memory    Size     `yaml:"memory" doc:"Resident memory, including that of programs such as Helm. It is sampled, so a render can pass it briefly. An eighth of it, up to 64Mi, limits the depth of calls. Default: 1Gi, and at least 64Mi."`
	Input     Size     `yaml:"input" doc:"Bytes read from files and URLs. A chart repository's index.yaml is counted on its own. Default: 64Mi."`
	Output    Size     `yaml:"output" doc:"Bytes of output. Default: 64Mi."`
	Depth     int      `yaml:"depth" doc:"Levels of nested maps and lists, and of gomplate's tpl and tmpl.Exec. Default: 256."`
	Aliases   int      `yaml:"aliases" doc:"Values that YAML aliases may add to a document. Default: 1000000."`

	Repository      Size `yaml:"repository" doc:"Bytes of a repository that serve receives and unpacks, with its .git if Argo CD sends that. Default: 2Gi."`
	RepositoryFiles int  `yaml:"repositoryFiles" doc:"Files and folders in a repository that serve unpacks. Default: 500000."`

	// Concurrency is 0 if unset.
	Concurrency int `yaml:"concurrency" doc:"Renders at once in one sidecar. Others wait, which does not count toward limits.time. Default: the container's memory limit divided by limits.memory, or 4 without a limit."`
}

// Render returns the limits that engines enforce.
func (l Limits) Render() render.Limits {
	return render.Limits{Input: int64(l.Input), Output: int64(l.Output), Depth: l.Depth, Aliases: l.Aliases}
}

// Check implements yamlstruct.Checker.
func (l Limits) Check() (problem, fix string) {
	if l.Memory < 64<<20 {
		return "limits.memory is too small for any render", "give at least 64Mi"
	}
	return "", ""
}
