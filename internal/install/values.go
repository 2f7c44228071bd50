// Package install helps an operator to add the sidecar to Argo CD: it merges our
// values for the argo-cd chart into theirs, and checks a running sidecar.
package install

import (
	_ "embed"
	"reflect"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// shippedValues is a copy of the file in helm-chart, which embed cannot reach.
//
//go:embed argo-cd-values.yaml
var shippedValues string

// Options say where the argo-cd chart's values are, and which settings to change.
type Options struct {
	// Key is the dotted path of the chart's values, "." for the top, or empty to find it.
	Key string
	// Settings replace those under loom.
	Settings map[string]any
}

// Merged is the operator's values with ours in them.
type Merged struct {
	Text     string
	Warnings []string
}

// MergeValues joins values files as Helm does, and adds the sidecar to the result.
// Run on its own output, it changes only what an upgrade or the options change.
func MergeValues(names []string, options Options) (*Merged, error) {
	var files valuesFiles
	for _, name := range names {
		file, err := readValues(name)
		if err != nil {
			return nil, err
		}
		if file.isTemplate() {
			return nil, &fault.Error{At: fault.Position{File: name}, Fault: "this is a template itself, which would run the {{ }} in our values too early",
				Fix: "move the chart's values to a plain values file, and name that"}
		}
		files = append(files, file)
	}
	ours, err := parseValues("argo-cd-values.yaml", shippedValues)
	if err != nil {
		return nil, err
	}
	values := files.joined()
	m := merger{files: files, values: values, ours: ours.values}
	for _, file := range files {
		if len(file.values) == 0 {
			// The shell empties a file before the command reads it.
			m.warn("%s holds no values; if you redirected the output to it, restore it and write to another file", file.name)
		}
	}
	if m.key, err = chartKey(files, values, options.Key); err != nil {
		return nil, err
	}
	if err := m.merge(options.Settings); err != nil {
		return nil, err
	}

	var sources []*entry
	for _, file := range files {
		sources = append(sources, file.root)
	}
	sources = append(sources, ours.root.asOursUnder(m.key))
	// An alias may stand for something that has changed, so the text is read back.
	for _, keepAliases := range []bool{true, false} {
		text, err := printValues(values, sources, keepAliases)
		if err != nil {
			return nil, err
		}
		if reread, err := parseValues("", text); err == nil && reflect.DeepEqual(reread.values, values) {
			return &Merged{Text: text, Warnings: m.warnings}, nil
		}
		m.warn("aliases are written out in full, since what some of them stood for has changed")
	}
	return nil, &fault.Error{At: fault.Position{File: files[0].name}, Fault: "the values cannot be merged and keep both their layout and their meaning",
		Fix: "write them with one `key: value` to a line, as `helm get values` prints them"}
}

// valuesFiles are in Helm's order: a later one wins.
type valuesFiles []*valuesFile

// joined returns a new map, which the caller may change.
func (files valuesFiles) joined() map[string]any {
	var values any = map[string]any{}
	for _, file := range files {
		values = yamlval.Merge(values, file.values)
	}
	return yamlval.Clone(values).(map[string]any)
}

// position returns where a key is last written, or else the nearest key above it.
func (files valuesFiles) position(path []string) fault.Position {
	for depth := len(path); depth > 0; depth-- {
		for _, file := range slices.Backward(files) {
			if found := file.root.find(path[:depth]); found != nil {
				return found.at
			}
		}
	}
	return fault.Position{File: files[len(files)-1].name}
}
