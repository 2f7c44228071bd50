// Package inspect is the half of a check that runs in workers, since a
// repository's CRDs, globs and files can take any time and memory.
package inspect

import (
	"regexp"
	"slices"
	"sync"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// Do answers a job.
func Do(host *sandbox.Host, job *wire.Job) (reply wire.Reply, err error) {
	switch {
	case job.Validation != nil:
		reply.Verdicts, err = validate(job.Validation)
	case job.Admission != nil:
		reply.Decisions = admit(job.Admission)
	case job.Search != nil:
		reply.Lines, err = search(host, job.Search)
	}
	return reply, err
}

// decode reads what [Describe] encoded, with whole numbers as int64.
func decode(data []byte) (object map[string]any) {
	_ = kubejson.Unmarshal(data, &object)
	return object
}

func validate(job *wire.Validation) ([]wire.Verdict, error) {
	options := kubeapi.Options{KubeVersion: job.KubeVersion, APIVersions: job.APIVersions}
	for _, crd := range job.CRDs {
		options.CRDs = append(options.CRDs, crd)
	}
	cluster, err := kubeapi.NewCluster(options)
	if err != nil {
		return nil, err
	}
	verdicts := make([]wire.Verdict, len(job.Candidates))
	for i, candidate := range job.Candidates {
		verdicts[i] = verdictOn(cluster, candidate)
	}
	return verdicts, nil
}

func verdictOn(cluster *kubeapi.Cluster, candidate wire.Candidate) (verdict wire.Verdict) {
	object := decode(candidate.JSON)
	kind := wire.GroupKindOf(object)
	if namespaced, known := cluster.Namespaced(kind.Group, kind.Kind); known && !namespaced {
		delete(yamlval.Get[map[string]any](object, "metadata"), "namespace") // as Argo CD does
	}
	if candidate.Before != nil {
		verdict.Problems, verdict.Ratcheted = cluster.ValidateUpdate(decode(candidate.Before), object)
	} else {
		var checked bool
		verdict.Problems, checked = cluster.Validate(object)
		verdict.NoSchema = !checked
	}
	if candidate.IsUnfinished {
		verdict.Problems = slices.DeleteFunc(verdict.Problems, func(problem kubeapi.Problem) bool {
			return reference().MatchString(textAtFault(object, problem))
		})
	}
	return verdict
}

// reference matches what tools such as argocd-vault-plugin, vals and envsubst replace.
var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[^<>\n]+>|\bref\+\w+://|\$\{[^{}]+\}`) })

// textAtFault returns the key or the value that a problem is about, or "" if that is no text.
func textAtFault(value any, problem kubeapi.Problem) string {
	if problem.IsOfKey {
		return yamlval.Get[string](problem.Path[len(problem.Path)-1])
	}
	for _, step := range problem.Path {
		value, _ = below(value, step)
	}
	return yamlval.Get[string](value)
}

func below(value, step any) (next any, exists bool) {
	switch step := step.(type) {
	case string:
		next, exists = yamlval.Get[map[string]any](value)[step]
	case int:
		if list := yamlval.Get[[]any](value); 0 <= step && step < len(list) {
			return list[step], true
		}
	}
	return next, exists
}
