package main

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/argocd-loom/argocd-loom/"

// layers is the layout, from the top. A package may import those of its own layer and below.
var layers = [][]string{
	{"cmd/*"},
	{"internal/diff", "internal/check", "internal/install", "internal/paths", "internal/setup", "internal/status", "internal/postrender", "internal/docgen", "internal/rendertest", "render/folder",
		"internal/sidecar", "internal/sidecar/*", "internal/argocd/cmp"},
	{"internal/preview", "internal/preview/*", "internal/check/*"},
	{"plugins/*", "internal/argocd/appset", "internal/argocd/builtin"},
	{"internal/worker", "internal/worker/*", "internal/engine/*"},
	{"internal/sandbox"},
	{"internal/fetch", "internal/fetch/*", "internal/argocd", "internal/kubeapi", "internal/kubeapi/*", "internal/policy", "internal/repoconfig"},
	{"render"},
	{"internal/format/*", "internal/derive", "internal/random", "internal/dryrun", "internal/filetree", "internal/gitrepo", "internal/tempdir"},
	{"internal/fault"},
}

// forbidden lists what a package may not reach even by way of others.
var forbidden = []struct {
	from, to []string
	why      string
}{
	{[]string{"plugins/*"}, []string{"plugins/*"}, "no plugin imports another"},
	{
		[]string{"internal/preview", "internal/worker/pool", "internal/diff", "internal/check", "internal/paths"},
		[]string{"internal/preview/confined", "internal/check/inspect", "internal/worker", "internal/engine/*", "internal/argocd/*", "plugins/*"},
		"code for a confined worker stays out of its parent's packages",
	},
	{
		[]string{"internal/sidecar"},
		[]string{"internal/sidecar/confined", "internal/worker", "internal/engine/*", "plugins/*"},
		"the server runs nothing from a repository",
	},
	{[]string{"render", "render/*", "plugins/*"}, []string{"internal/worker/watch"}, "the supervisor would take over a program that imports it"},
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return matches(layer, name) })
}

func TestImportsPointDown(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	if err != nil || !strings.Contains(string(out), module+"render ") {
		t.Fatalf("go list: %v, with %.200q", err, out)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		from := strings.TrimPrefix(fields[0], module)
		if layerOf(from) < 0 {
			t.Errorf("%s has no layer; give it one here and in docs/development.md", from)
		}
		for _, imported := range fields[1:] {
			to, isOurs := strings.CutPrefix(imported, module)
			if isOurs && layerOf(to) < layerOf(from) {
				t.Errorf("%s imports %s, which is above it", from, to)
			}
			for _, rule := range forbidden {
				if isOurs && matches(rule.from, from) && matches(rule.to, to) {
					t.Errorf("%s imports %s, but %s", from, to, rule.why)
				}
			}
		}
	}
}
