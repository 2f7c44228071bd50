package helmchart

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// explainer tells a trace about one run of Helm, whether or not that failed.
type explainer struct {
	release
	trace *explain.Trace
	// instances has the root, then its subcharts at every depth.
	instances []*instance
	// knowsEnabled is false if Helm failed before it chose the subcharts.
	knowsEnabled bool
}

// instance is a chart under one name. A chart with two aliases has two.
type instance struct {
	*chart
	parent *instance
	// prefix is the path of its values among the root's.
	prefix []string
	isOff  bool
}

func (e *explainer) report(ctx context.Context, output []byte, failed bool) {
	title := "the chart " + e.root.Name
	prepared, err := e.prepare() // runHelm has reported any error
	if failed && err == nil && e.trace.WantsText() {
		outputs, _ := prepared.executeTemplates(ctx, nil)
		for _, name := range sortedKeys(outputs) {
			if strings.TrimSpace(outputs[name]) != "" {
				output = appendManifest(output, name, strings.TrimSuffix(outputs[name], "\n"))
			}
		}
	}
	if !failed || len(output) > 0 {
		e.trace.ShowText("the text of "+title, string(output))
	}

	var enabled *chartv2.Chart
	if e.knowsEnabled = err == nil || len(e.root.subcharts) == 0; err == nil {
		enabled = prepared.helmChart
	}
	if e.trace.WantsValues() {
		var values []byte
		if err == nil {
			values, err = prepared.formatValues()
		}
		if err == nil {
			e.trace.ShowValues("the values of "+title, string(values))
		} else {
			e.trace.ShowValues("Helm failed before it merged the values of "+title, "")
		}
	}
	if e.trace.WantsLines() {
		e.addInstance(&instance{chart: e.root}, enabled)
		e.listCharts()
		e.listKeys()
	}
}

// formatValues returns the templates' .Values as YAML.
func (p *preparedRelease) formatValues() ([]byte, error) {
	values, err := commonutil.CoalesceValues(p.helmChart, p.userValues)
	if err != nil {
		return nil, err
	}
	normalized, err := yamlval.Normalize(values.AsMap(), p.sources.Limits())
	if err != nil {
		return nil, err
	}
	return yamlval.Encode(normalized), nil
}

func (e *explainer) addInstance(in *instance, helmChart *chartv2.Chart) {
	e.instances = append(e.instances, in)
	if in.isOff {
		return
	}
	enabled := map[string]*chartv2.Chart{}
	if helmChart != nil {
		for _, subchart := range helmChart.Dependencies() {
			enabled[subchart.Name()] = subchart
		}
	}
	names := map[string]string{} // the chart behind each
	for _, subchart := range in.subcharts {
		if !slices.ContainsFunc(in.Dependencies, func(d dependency) bool { return d.Name == subchart.Name }) || enabled[subchart.Name] != nil {
			names[subchart.Name] = subchart.Name
		}
	}
	for _, declared := range in.Dependencies {
		if names[declared.Name] = declared.Name; declared.Alias != "" {
			names[declared.Alias] = declared.Name
		}
	}
	for _, name := range sortedKeys(names) {
		below, isEnabled := enabled[name]
		isNamed := slices.ContainsFunc(in.Dependencies, func(d dependency) bool { return d.renderedName() == name })
		at := slices.IndexFunc(in.subcharts, func(c *chart) bool {
			return c.Name == names[name] && (!isEnabled || c.Version == below.Metadata.Version)
		})
		if at >= 0 && (isNamed || isEnabled) {
			prefix := append(slices.Clip(in.prefix), name)
			e.addInstance(&instance{chart: in.subcharts[at], parent: in, prefix: prefix, isOff: e.knowsEnabled && !isEnabled}, below)
		}
	}
}

func (e *explainer) listCharts() {
	for _, in := range e.instances {
		line := fmt.Sprintf("chart %s %s: from %s", in.Name, in.Version, in.origin)
		if in.origin == "." {
			line = strings.TrimSuffix(line, ".") + "the Application's folder"
		}
		if in.parent != nil {
			line = "sub" + line + ", with its values under " + explain.Name(in.prefix)
		}
		if in.isOff {
			line += "; turned off by its condition or tags"
		}
		e.trace.Note("  %s", line)
	}
	for _, in := range e.instances {
		if in.isFolder {
			e.listIgnored(in.chart, "")
		}
		if !in.isOff {
			e.listLeftOut(in)
		}
	}
}

func (e *explainer) listIgnored(c *chart, within string) {
	entries, _ := e.sources.ReadDir(c.place(within))
	for _, entry := range entries {
		name, why := path.Join(within, entry.Name), ""
		switch {
		case within == "templates" && strings.HasPrefix(entry.Name, "."):
			why = "Helm skips hidden templates"
		case c.ignored.ignores(name, entry.IsDir):
			why = ".helmignore excludes it"
		case within == "charts" && strings.ContainsAny(entry.Name[:1], "_."):
			why = "Helm skips subcharts that start with _ or ."
		case entry.IsDir:
			e.listIgnored(c, name)
		}
		if place := c.place(name); why != "" && entry.IsDir {
			e.skip(place+"/", why)
		} else if why != "" && !e.isGiven(place) {
			e.skip(place, why)
		}
	}
}

// listLeftOut names what Helm gets, but makes nothing of.
func (e *explainer) listLeftOut(in *instance) {
	for _, name := range sortedKeys(in.files) {
		isValueFile := strings.HasPrefix(name, "values") && render.IsManifestName(name) && name != "values.yaml" && name != schemaFile
		switch place := in.place(name); {
		case e.opts.SkipCRDs && strings.HasPrefix(name, "crds/"):
			e.skip(in.place("crds")+"/", "CRDs are left out")
		case isValueFile && in.parent == nil && !e.isGiven(place):
			e.skip(place, "it is not named as a value file")
		case strings.HasPrefix(name, "templates/") && !isPartial(name) && !isNotes(name) && !e.isShown(in, name):
			e.skip(place, "show-only does not name it")
		}
	}
}

func (e *explainer) isShown(in *instance, name string) bool {
	for _, parent := range slices.Backward(in.prefix) {
		name = "charts/" + parent + "/" + name
	}
	return len(e.opts.ShowOnly) == 0 || slices.ContainsFunc(e.opts.ShowOnly, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

func (e *explainer) isGiven(place string) bool {
	is := func(file File) bool { return file.Name == place || path.Clean(file.Name) == place }
	return slices.ContainsFunc(e.opts.Values, is) || slices.ContainsFunc(sortedKeys(e.opts.SetFile), func(key string) bool { return is(e.opts.SetFile[key]) })
}

func (e *explainer) skip(place, why string) {
	if !e.trace.Skipped()[place] {
		e.trace.Skip(place, why)
	}
}
