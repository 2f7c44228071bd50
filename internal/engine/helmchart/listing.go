package helmchart

import (
	"context"
	"path"

	"github.com/argocd-loom/argocd-loom/render"
)

// Listing loads the chart that opts name, and returns a function that lists its
// folders. Their paths are those that a [File] in the chart takes.
func Listing(ctx context.Context, sources render.Sources, opts Options) (func(dir string) ([]render.Entry, error), error) {
	root, err := (&loader{sources: sources, budget: sources.Limits().Input}).load(ctx, opts)
	if err != nil {
		return nil, err
	}
	all := folders{}
	all.add(".", root)
	return func(dir string) (entries []render.Entry, _ error) {
		for _, name := range sortedKeys(all[dir]) {
			entries = append(entries, render.Entry{Name: name, IsDir: all[path.Join(dir, name)] != nil})
		}
		return entries, nil
	}, nil
}

// folders has the names in each folder.
type folders map[string]map[string]bool

func (f folders) add(dir string, c *chart) {
	for file := range c.files {
		for name := path.Join(dir, file); name != "."; name = path.Dir(name) {
			if f[path.Dir(name)] == nil {
				f[path.Dir(name)] = map[string]bool{}
			}
			f[path.Dir(name)][path.Base(name)] = true
		}
	}
	for _, subchart := range c.subcharts {
		if path.Ext(subchart.entry) != ".tgz" {
			f.add(path.Join(dir, "charts", subchart.entry), subchart)
		}
	}
}
