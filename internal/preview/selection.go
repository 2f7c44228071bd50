package preview

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
)

// Selection says which Applications a command is about. The zero value selects all.
// An Application must meet every part that is set.
type Selection struct {
	// Names and Skip match an Application or any of its parents.
	Names, Skip []Glob
	Clusters    []Glob
	Labels      labels.Selector
	// skipUnlessNamed is the configuration's skip, over which Names wins.
	skipUnlessNamed []Glob
}

// Glob is a pattern whose * also matches a slash, as in a cluster's address.
type Glob string

// ParseGlob checks a pattern.
func ParseGlob(text string) (Glob, error) {
	const mostBraces = 4 // each multiplies the time that a match takes
	if !doublestar.ValidatePattern(text) || strings.Count(text, "{") > mostBraces {
		return "", errors.New("the glob is invalid")
	}
	return Glob(text), nil
}

// Matches reports whether the whole text does.
func (g Glob) Matches(text string) bool {
	return doublestar.MatchUnvalidated(strings.ReplaceAll(string(g), "/", "\x00"), strings.ReplaceAll(text, "/", "\x00"))
}

func matchAny(globs []Glob, texts ...string) bool {
	return slices.ContainsFunc(globs, func(g Glob) bool { return slices.ContainsFunc(texts, g.Matches) })
}

// lineage returns the names of an Application and its parents, with and without their namespaces.
func lineage(app *Application) []string {
	var names []string
	for ; app != nil; app = app.Parent {
		names = append(names, app.Name, app.Namespace+"/"+app.Name)
	}
	return names
}

// Selects reports whether the result's Application is selected.
func (s Selection) Selects(r *Result) bool {
	app := r.Application
	return (s.Names == nil || matchAny(s.Names, lineage(app)...)) &&
		(s.Clusters == nil || matchAny(s.Clusters, app.Cluster(), cmp.Or(app.ClusterName, app.Cluster()))) &&
		(s.Labels == nil || s.Labels.Matches(labelsOf(app))) &&
		!s.Skips(app)
}

// IsNarrow reports whether it may select an Application and not its parent.
func (s Selection) IsNarrow() bool { return s.Names != nil || s.Clusters != nil || s.Labels != nil }

// Skips reports whether an Application is left out by name, with all below it.
func (s Selection) Skips(app *Application) bool {
	names := lineage(app)
	return matchAny(s.Skip, names...) || matchAny(s.skipUnlessNamed, names...) && !matchAny(s.Names, names...)
}

func labelsOf(app *Application) labels.Set {
	set := labels.Set{}
	for key, value := range yamlval.Get[map[string]any](app.Object(), "metadata", "labels") {
		set[key] = fmt.Sprint(value)
	}
	return set
}

// AddSkip adds the configuration's skip.
func (s *Selection) AddSkip(file *repoconfig.File) error {
	for _, text := range file.Skip {
		glob, err := ParseGlob(text.Value)
		if err != nil {
			return fault.At(text.At, fmt.Errorf("skip: %w", err))
		}
		s.skipUnlessNamed = append(s.skipUnlessNamed, glob)
	}
	return nil
}

// NothingSelected is the error for a selection that matches none of so many Applications.
func NothingSelected(count int) error {
	return fmt.Errorf("the selection matches none of the %d Applications\n  fix: check --app, --skip-app, --cluster and --selector", count)
}
