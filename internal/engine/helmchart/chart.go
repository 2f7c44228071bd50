package helmchart

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// chart is a chart in memory, with every subchart unpacked.
type chart struct {
	// origin starts the names of its files in messages: a path or a URL.
	origin string
	// isFolder says that origin is a folder of the repository.
	isFolder bool
	// ignored is the .helmignore of such a folder.
	ignored ignoreRules
	// entry is its name in its parent's charts folder, if it came from there.
	entry     string
	files     map[string][]byte // without those of subcharts
	subcharts []*chart

	Name, Version string
	Dependencies  []dependency
}

type dependency struct {
	chartv2.Dependency
	// pinned is the version that pinAmbiguous chose, if any.
	pinned string
}

// renderedName is the name under which Helm renders the dependency.
func (d dependency) renderedName() string { return cmp.Or(d.Alias, d.Name) }

// assemble divides a chart's files among it and its subcharts. Helm's loader
// would do so in random order, and without recording where a subchart came from.
func (l *loader) assemble(origin string, files map[string][]byte, depth int) (*chart, error) {
	if depth > archive.MaxChartDependencyDepth {
		return nil, &fault.Error{Fault: fmt.Sprintf("subcharts nest past the limit of %d levels", archive.MaxChartDependencyDepth), Fix: "flatten the chart", Kind: fault.Limit}
	}
	c := &chart{origin: origin, files: map[string][]byte{}}
	entries := map[string]map[string][]byte{}
	for name, data := range files {
		below, inCharts := strings.CutPrefix(name, "charts/")
		entry, within, _ := strings.Cut(below, "/")
		switch {
		case !inCharts || path.Ext(name) == ".prov":
			c.files[name] = data
		case strings.IndexAny(entry, "_.") == 0:
		case entries[entry] == nil:
			entries[entry] = map[string][]byte{within: data}
		default:
			entries[entry][within] = data
		}
	}
	if _, ok := c.files["Chart.yaml"]; !ok {
		return nil, &fault.Error{Fault: origin + " is not a chart: it has no Chart.yaml", Fix: "name a chart's folder or archive, and keep only charts in charts/"}
	}
	metadata, err := c.loadMetadata()
	if err != nil {
		return nil, err
	}
	c.Name, c.Version = metadata.Name, metadata.Version
	if metadata.Dependencies != nil {
		c.Dependencies = []dependency{} // Helm distinguishes an empty list from none
	}
	for _, declared := range metadata.Dependencies {
		c.Dependencies = append(c.Dependencies, dependency{Dependency: *declared})
	}
	for _, entry := range sortedKeys(entries) {
		place, files := c.place("charts/"+entry), entries[entry]
		if data, isFile := files[""]; isFile && path.Ext(entry) == ".tgz" {
			if files, err = l.unpack(place, data); err != nil {
				return nil, err
			}
		}
		subchart, err := l.assemble(place, files, depth+1)
		if err != nil {
			return nil, err
		}
		delete(subchart.files, "")
		subchart.entry = entry
		c.subcharts = append(c.subcharts, subchart)
	}
	return c, nil
}

// all returns the chart, then its subcharts at every depth.
func (c *chart) all() []*chart {
	all := []*chart{c}
	for _, subchart := range c.subcharts {
		all = append(all, subchart.all()...)
	}
	return all
}

// place returns the name by which users know a file of the chart.
func (c *chart) place(name string) string {
	if strings.Contains(c.origin, "://") {
		return c.origin + path.Join("/", name)
	}
	return path.Join(c.origin, name)
}

// lookup returns a file of the chart, or of a subchart in its charts folder.
func (c *chart) lookup(name string) ([]byte, bool) {
	for _, subchart := range c.subcharts {
		if within, ok := strings.CutPrefix(name, "charts/"+subchart.entry+"/"); ok {
			return subchart.lookup(within)
		}
	}
	data, ok := c.files[name]
	return data, ok
}

// subchart returns the subchart with a name or an alias, or nil. Of several
// with one name, it takes the one at the dependency's version.
func (c *chart) subchart(name string) (found *chart) {
	required := dependency{Dependency: chartv2.Dependency{Name: name}}
	for _, declared := range c.Dependencies {
		if declared.renderedName() == name {
			required = declared
			break
		}
	}
	for _, subchart := range c.subcharts {
		if subchart.Name == required.Name && (found == nil || subchart.isChosenFor(required)) {
			found = subchart
		}
	}
	return found
}
