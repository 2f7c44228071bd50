package preview

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// A chart or a kustomization that makes Applications may have been applied by
// hand. Each is a guess at a root, which a walk drops if an Application reads it.

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// Kustomization is what a search needs to know of one.
type Kustomization struct {
	File        string
	IsComponent bool
	// Includes are its resources and components, as paths from the root.
	Includes []string
	// Values are the files with its charts' values: itself, for those that are inline.
	Values []string

	hasOwnRepoURL bool
}

// givesOwnRepoURL reports whether a text has what the values of a chart such as argocd-apps have.
func (s *Side) givesOwnRepoURL(text string) bool {
	return strings.Contains(text, "repoU") && NamesRepository(text, s.session.repos.names)
}

// topKustomizations returns those that include one of the files or use one of the
// values, however indirectly, and that no other includes.
func (s *Side) topKustomizations(ctx context.Context, names []string, found findings) ([]*Application, error) {
	kustomizations, values, err := s.readKustomizations(ctx, names)
	if err != nil {
		return nil, err
	}
	includers, users := map[string][]Kustomization{}, map[string][]Kustomization{}
	for _, k := range kustomizations {
		for _, included := range k.Includes {
			includers[included] = append(includers[included], k)
		}
		for _, file := range k.Values {
			users[file] = append(users[file], k)
		}
	}
	var pending []Kustomization
	for _, file := range found.files {
		pending = append(pending, includers[file]...)
	}
	for _, file := range append(values, found.values...) {
		pending = append(pending, users[file]...)
	}
	tops, seen := map[string]bool{}, map[string]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		if k, dir := pending[0], path.Dir(pending[0].File); !seen[dir] {
			seen[dir], pending = true, append(pending, includers[dir]...)
			if !k.IsComponent && includers[dir] == nil {
				tops[k.File] = true
			}
		}
	}
	var guesses []*Application
	for _, file := range slices.Sorted(maps.Keys(tops)) {
		guesses = append(guesses, s.session.guess(file, map[string]any{"path": path.Dir(file)}))
	}
	return guesses, nil
}

// readKustomizations also returns the names of those that give this repository as a repoURL.
func (s *Side) readKustomizations(ctx context.Context, names []string) (all []Kustomization, withOwnURL []string, err error) {
	const filesPerJob = 256
	known := &s.session.kustomizations
	pending := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return known.has(s.locate(name)) })
	for batch := range slices.Chunk(pending, filesPerJob) {
		work := &Job{Task: ListIncludes}
		for _, name := range batch {
			data, err := s.readSmall(name)
			if err != nil {
				return nil, nil, err
			}
			work.Files = append(work.Files, File{name, data})
		}
		reply, err := s.session.do(ctx, work)
		if err != nil {
			return nil, nil, err
		}
		for i, k := range reply.Kustomizations {
			k.hasOwnRepoURL = s.givesOwnRepoURL(yamlval.Text(work.Files[i].Data))
			known.set(s.locate(batch[i]), k)
		}
	}
	for _, name := range names {
		k := known.get(s.locate(name))
		if all = append(all, k); k.hasOwnRepoURL {
			withOwnURL = append(withOwnURL, name)
		}
	}
	return all, withOwnURL, nil
}

// isValuesVariant reports whether a path looks like a value file that a chart does not apply by itself:
// values-prod.yaml, prod.values.yaml or values/prod.yaml.
func isValuesVariant(name string) bool {
	extension := path.Ext(name)
	if extension != ".yaml" && extension != ".yml" {
		return false
	}
	directory, stem := path.Split(strings.TrimSuffix(name, extension))
	suffix, hasPrefix := strings.CutPrefix(stem, "values")
	prefix, hasSuffix := strings.CutSuffix(stem, "values")
	const separators = "-._"
	return hasPrefix && len(suffix) > 1 && strings.Contains(separators, suffix[:1]) ||
		hasSuffix && len(prefix) > 1 && strings.Contains(separators, prefix[len(prefix)-1:]) ||
		stem != "" && path.Base(directory) == "values"
}

// chartGuesses returns one guess for each of a chart's further value files, as
// each tends to be one environment's. A chart with none gets its defaults.
func (s *Side) chartGuesses(chart string, ownValues []string) (guesses []*Application) {
	isChartsOwn := func(name string) bool {
		return name == path.Join(chart, "values.yaml") || path.Dir(name) == chart && isValuesVariant(name)
	}
	if !slices.ContainsFunc(ownValues, isChartsOwn) && !s.chartMakesApplications(chart) {
		return nil
	}
	for _, dir := range []string{".", "values"} {
		entries, _ := fs.ReadDir(s.files, path.Join(chart, dir))
		for _, entry := range entries {
			if name := path.Join(dir, entry.Name()); !entry.IsDir() && isValuesVariant(name) {
				source := map[string]any{"path": chart, "helm": map[string]any{"valueFiles": []any{name}}}
				guesses = append(guesses, s.session.guess(path.Join(chart, name), source))
			}
		}
	}
	if guesses == nil {
		return []*Application{s.session.guess(path.Join(chart, "Chart.yaml"), map[string]any{"path": chart})}
	}
	return guesses
}

func (s *Side) chartMakesApplications(chart string) (found bool) {
	_ = fs.WalkDir(s.files, chart, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains("/"+name, "/templates/") {
			known, file := &s.session.applicationTemplates, s.locate(name)
			if !known.has(file) {
				data, _ := s.readSmall(name)
				known.set(file, HoldsApplication(string(data)))
			}
			found = known.get(file)
		}
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// guess returns the stand-in that file speaks for. Whoever else reads that file takes its place.
func (s *Session) guess(file string, source map[string]any) *Application {
	dir, _ := source["path"].(string)
	app := s.standIn(dir, fault.Position{File: file}, source, Destination{Server: argocd.LocalServer, Namespace: argocd.DefaultNamespace})
	if source["helm"] != nil {
		app.Name += " with " + strings.TrimPrefix(file, dir+"/")
	}
	app.Found = true
	return app
}
