package setup

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// sharedInstance holds the roots that could all be one Argo CD's.
const sharedInstance = "default"

type instance struct {
	Name  string
	Roots []root
}

type root struct {
	File   string         `yaml:",omitempty"`
	Source map[string]any `yaml:",omitempty,flow"`
}

// instancesOf gives an instance of its own to each file whose root clashes with another.
func instancesOf(results []*preview.Result, candidates []*preview.Application) (instances []instance) {
	clashing, filesOf := preview.Clashes(results), map[string]bool{}
	for _, result := range results {
		if app := result.Application; app.Parent == nil {
			filesOf[app.At.File] = filesOf[app.At.File] || clashing[app.Place()] != ""
		}
	}
	var shared, apart []string
	for _, file := range slices.Sorted(maps.Keys(filesOf)) {
		if filesOf[file] {
			apart = append(apart, file)
		} else {
			shared = append(shared, file)
		}
	}
	found := foundIn(candidates)
	for i, name := range namesFor(apart) {
		instances = append(instances, instance{name, found.roots(apart[i : i+1])})
	}
	if shared != nil {
		instances = append(instances, instance{sharedInstance, found.roots(shared)})
	}
	return instances
}

// namesFor returns for each file the shortest name that tells it from the others.
func namesFor(files []string) []string {
	names := make([]string, len(files))
	for _, nameOf := range []func(string) string{environmentOf, path.Dir, path.Clean} {
		uses := map[string]int{sharedInstance: 1, ".": 1, "": 1}
		for _, name := range names {
			uses[name]++
		}
		for i, file := range files {
			if names[i] == "" {
				uses[nameOf(file)]++
			}
		}
		for i, file := range files {
			if names[i] == "" && uses[nameOf(file)] == 1 {
				names[i] = nameOf(file)
			}
		}
	}
	return names
}

// environmentOf takes "prod" from values-prod.yaml, prod.yaml and prod/kustomization.yaml.
func environmentOf(file string) string {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if name == "Chart" || strings.EqualFold(name, "kustomization") {
		return path.Base(path.Dir(file))
	}
	return strings.Trim(strings.TrimSuffix(strings.TrimPrefix(name, "values"), "values"), "-._")
}

// finds holds the files that a search found: with the source that each stands for, or nil if it holds Applications.
type finds map[string]map[string]any

func foundIn(candidates []*preview.Application) finds {
	found := finds{}
	for _, app := range candidates {
		var source map[string]any
		if app.IsGuess() {
			source = yamlval.Get[map[string]any](app.Definition(), "spec", "source")
			delete(source, "repoURL")
		}
		found[app.At.File] = source
	}
	return found
}

// roots joins files into globs, which also take in the files that are added beside them.
func (f finds) roots(files []string) (roots []root) {
	left := map[string]bool{}
	for _, file := range files {
		left[file] = true
	}
	for _, file := range files {
		switch {
		case !left[file]:
		case f[file] != nil:
			roots = append(roots, root{Source: f[file]})
		default:
			roots = append(roots, root{File: f.takeWithSiblings(file, left)})
		}
	}
	return roots
}

// takeWithSiblings returns a glob for a file and similar ones beside it, and removes those from left.
func (f finds) takeWithSiblings(file string, left map[string]bool) string {
	dir, name := path.Dir(escape(file)), path.Base(escape(file))
	for _, glob := range []string{path.Join(path.Dir(dir), "*", name), path.Join(dir, "*"+path.Ext(name))} {
		matches := slices.DeleteFunc(slices.Collect(maps.Keys(f)), func(other string) bool { return !doublestar.MatchUnvalidated(glob, other) })
		isOthers := func(match string) bool { return !left[match] || f[match] != nil }
		if len(matches) > 1 && slices.Contains(matches, file) && !slices.ContainsFunc(matches, isOthers) {
			for _, match := range matches {
				left[match] = false
			}
			return glob
		}
	}
	return escape(file)
}

func escape(name string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`).Replace(name)
}
