package helmchart

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// The kinds of layer.
const (
	// fromDependency is the values.yaml of a subchart, or of a chart from elsewhere.
	fromDependency = iota
	// fromOwnChart is the values.yaml of a chart in the repository, which its users may edit.
	fromOwnChart
	fromApplication
)

// mostUnusedDefaults keeps the list short for a chart with thousands of keys.
const mostUnusedDefaults = 10

// listKeys gives a line to each key that the Application sets, and counts the defaults.
func (e *explainer) listKeys() {
	layers := e.layers()
	var defaults, keys explain.Keys
	for _, layer := range layers {
		if keys.Lay(layer); layer.Number != fromApplication {
			defaults.Lay(layer)
		}
	}
	judge := e.newJudge(layers, &keys)
	untouched, unused := 0, 0
	for key := range keys.All() {
		if key.Layer == fromDependency {
			untouched++
			continue
		}
		verdict := judge.verdict(key.Path)
		if key.Layer == fromOwnChart && !e.isForSubchart(key.Path) {
			if verdict.Level > explain.Tested {
				untouched++
				continue
			}
			if unused++; unused > mostUnusedDefaults {
				continue
			}
		}
		fate := key.Fate(verdict)
		if nearest := defaults.Nearest(key.Path); nearest != "" && verdict.Level != explain.Used {
			fate += "; did you mean " + nearest + "?"
		}
		e.trace.Note("  key %s: from %s; %s", e.printableName(key), key.At, fate)
	}
	if unused > mostUnusedDefaults {
		e.trace.Note("  keys in %s that are not used either: %d", e.root.place("values.yaml"), unused-mostUnusedDefaults)
	}
	if untouched > 0 {
		e.trace.Note("  other keys, which keep their defaults: %d", untouched)
	}
}

func (e *explainer) isForSubchart(key []string) bool {
	return slices.ContainsFunc(e.instances[1:], func(in *instance) bool { return in.prefix[0] == key[0] })
}

// printableName hides a key that a template made, which could be a value.
func (e *explainer) printableName(key explain.Key) string {
	names := slices.Clone(key.Path)
	for _, file := range e.opts.Values {
		for i, name := range names {
			if file.Template != "" && file.At == key.At && !strings.Contains(file.Template, name) {
				names[i] = fault.Hidden
			}
		}
	}
	return explain.Name(names)
}

// layers returns the values in Helm's order of precedence.
func (e *explainer) layers() (layers []explain.Layer) {
	own := File{Name: e.root.place("values.yaml")}
	kindOf := func(file File) int {
		switch {
		case file.Name != own.Name && path.Clean(file.Name) != own.Name:
			return fromApplication
		case e.root.isFolder:
			return fromOwnChart
		}
		return fromDependency
	}
	for _, in := range slices.Backward(e.instances) {
		file := File{Name: in.place("values.yaml"), Data: in.files["values.yaml"]}
		// If it is templated, only the file that was given knows.
		isGiven := slices.ContainsFunc(e.opts.Values, func(given File) bool { return given.Template != "" && kindOf(given) == fromOwnChart })
		switch {
		case in.parent != nil && !in.isOff:
			layers = append(layers, e.fileLayers(file, in.prefix, fromDependency)...)
		case in.parent == nil && !isGiven:
			layers = append(layers, e.fileLayers(file, nil, kindOf(own))...)
		}
	}
	for _, file := range e.opts.Values {
		if file.unedited == nil {
			layers = append(layers, e.fileLayers(file, nil, kindOf(file))...)
			continue
		}
		// Only the edited file counts, but what it kept has its place in the other.
		edited := e.fileLayers(File{Data: file.Data, At: fault.Position{File: "valuesInline"}}, nil, fromApplication)
		for _, layer := range e.fileLayers(File{Name: file.Name, Data: *file.unedited}, nil, kindOf(file)) {
			for i := range edited {
				layer.Data, edited[i].Data = divide(layer.Data, edited[i].Data)
			}
			layers = append(layers, layer)
		}
		layers = append(layers, edited...)
	}
	return append(layers, e.setLayers()...)
}

// divide returns the keys of before that after has too, and what after changed.
func divide(before, after any) (kept, changed map[string]any) {
	kept, changed = map[string]any{}, map[string]any{}
	for name, now := range yamlval.Get[map[string]any](after) {
		was, existed := yamlval.Get[map[string]any](before)[name]
		_, wasMap := was.(map[string]any)
		_, isMap := now.(map[string]any)
		switch {
		case existed && reflect.DeepEqual(was, now):
			kept[name] = was
		case wasMap && isMap:
			kept[name], changed[name] = divide(was, now)
		case existed:
			kept[name], changed[name] = was, now
		default:
			changed[name] = now
		}
	}
	return kept, changed
}

// fileLayers skips an invalid file, which Helm has reported.
func (e *explainer) fileLayers(file File, prefix []string, kind int) (layers []explain.Layer) {
	text := yamlval.Text(file.Data)
	docs, _ := yamlval.Decode(text, e.sources.Limits())
	roots, _ := yamlval.Parse(text)
	for _, doc := range docs {
		layer := explain.Layer{Path: prefix, Data: doc.Value, At: file.At, Node: file.Node, Number: kind}
		if file.At.File == "" {
			layer.At = fault.Position{File: file.Name, Line: doc.Line}
			if at := slices.IndexFunc(roots, func(root *yaml.Node) bool { return root.Line == doc.Line }); at >= 0 {
				layer.Node = roots[at]
			}
		}
		if _, isMap := doc.Value.(map[string]any); isMap {
			layers = append(layers, layer)
		}
	}
	return layers
}

func (e *explainer) setLayers() (layers []explain.Layer) {
	contents := map[string]string{}
	for key, file := range e.opts.SetFile {
		contents[key] = string(file.Data)
	}
	for _, set := range []map[string]string{e.opts.Set, e.opts.SetString, contents} {
		for _, key := range sortedKeys(set) {
			places := e.opts.SetAt[key]
			if len(places) == 0 {
				places = []fault.Position{{File: "set"}}
			}
			for _, at := range places {
				layers = append(layers, explain.Layer{Path: setPath(key), Data: set[key], At: at, Number: fromApplication})
			}
		}
	}
	return layers
}

// setPath splits a key of --set. It ends at a list, which counts as one key.
func setPath(key string) []string {
	const escapedDot = "\x00"
	key, _, _ = strings.Cut(strings.ReplaceAll(key, `\.`, escapedDot), "[")
	key, _, _ = strings.Cut(key, "=") // Helm takes the rest for the value
	names := strings.Split(key, ".")
	for i, name := range names {
		names[i] = strings.ReplaceAll(strings.ReplaceAll(name, `\`, ""), escapedDot, ".")
	}
	return names
}

// eachText visits the strings in a layer, each with the nearest place that is known.
func eachText(data any, node *yaml.Node, at fault.Position, visit func(string, fault.Position)) {
	switch data := data.(type) {
	case string:
		visit(data, at)
	case []any:
		for _, item := range data {
			eachText(item, nil, at, visit)
		}
	case map[string]any:
		for _, name := range sortedKeys(data) {
			key, value := yamlval.Field(cmp.Or(node, &yaml.Node{}), name)
			place := at
			if key != nil {
				place.Line = key.Line
			}
			visit(name, place)
			eachText(data[name], value, place, visit)
		}
	}
}
