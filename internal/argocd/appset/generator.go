package appset

import (
	"fmt"
	"maps"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// params are the parameters of one Application. Without goTemplate they are
// flat, with dotted names.
type params = map[string]any

// allKinds is in the order in which Argo CD runs the generators of one entry.
var allKinds = []string{"list", "clusters", "git", "scmProvider", "clusterDecisionResource", "pullRequest", "matrix", "merge", "plugin", "oci"}

// kindsOf names the generators in an entry of a list of generators.
func kindsOf(generator map[string]any) ([]string, error) {
	for _, key := range slices.Sorted(maps.Keys(generator)) {
		if key != "selector" && !slices.Contains(allKinds, key) {
			return nil, &fault.Error{Fault: "there is no generator " + key, Fix: fault.Suggest(key, allKinds)}
		}
	}
	kinds := slices.DeleteFunc(slices.Clone(allKinds), func(kind string) bool { return generator[kind] == nil })
	if len(kinds) == 0 {
		return nil, &fault.Error{Fault: "the entry has no generator", Fix: "indent its settings below its name; one without settings is written as clusters: {}"}
	}
	return kinds, nil
}

// generate runs one generator of an entry and applies the entry's selector.
// Outer, from the first generator of a matrix, fills in its templates. Depth
// counts the matrix and merge generators around it.
func (e *expansion) generate(kind string, generator map[string]any, outer params, depth int) ([]params, error) {
	var filter selector
	if err := decode(generator["selector"], &filter); err != nil {
		return nil, within("selector", err)
	}
	if err := filter.check(); err != nil {
		return nil, err
	}
	settings := generator[kind]
	if len(outer) > 0 {
		var err error
		if settings, err = e.interpolate(kind, settings, outer); err != nil {
			return nil, err
		}
	}
	found, err := e.run(kind, settings, depth)
	if err != nil {
		return nil, within(kind, err)
	}
	isIgnored := depth > 1 && e.Release.Before(3, 0) && !e.spec.ApplyNestedSelectors
	if filter.isEmpty() || isIgnored {
		return found, nil
	}
	return slices.DeleteFunc(found, func(p params) bool { return !filter.matches(e.flatten(p)) }), nil
}

func (e *expansion) run(kind string, settings any, depth int) ([]params, error) {
	switch kind {
	case "list":
		return e.list(settings)
	case "clusters":
		return e.clusterParams(settings)
	case "git":
		return e.git(settings)
	case "matrix", "merge":
		return e.combine(kind, settings, depth)
	case "oci":
		if e.Release.Before(3, 6) {
			return nil, &fault.Error{Fault: fmt.Sprintf("Argo CD %s has no such generator; it came with 3.6", e.Release), Fix: "use a git generator"}
		}
	}
	return e.answered(kind, settings)
}

// paramsOf turns a map that a file or a service gave into parameters.
func (e *expansion) paramsOf(entry params) params {
	p := params{}
	if e.spec.GoTemplate {
		maps.Copy(p, entry)
		return p
	}
	for name, text := range e.flatten(entry) {
		p[name] = text
	}
	return p
}

// addValues adds a generator's values, which are templates over the other parameters.
func (e *expansion) addValues(p params, values map[string]string) error {
	filled := make(map[string]string, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		var err error
		if filled[name], err = e.templates.text(values[name], p); err != nil {
			return within("values."+name, err)
		}
	}
	e.addTexts(p, "values", filled)
	return nil
}

// addTexts adds a map that is not empty under name, or its entries under dotted names.
func (e *expansion) addTexts(p params, name string, texts map[string]string) {
	if e.spec.GoTemplate && len(texts) > 0 {
		p[name] = texts
		return
	}
	for key, text := range texts {
		p[name+"."+key] = text
	}
}

// flatten returns the leaves of p as text, under names such as a.b.0. Before
// Argo CD 3.4, a map of texts (labels, values) is one leaf.
func (e *expansion) flatten(p params) map[string]string {
	leaves := map[string]string{}
	var add func(name string, value any)
	add = func(name string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				add(name+"."+key, value[key])
			}
		case map[string]string:
			if e.Release.Before(3, 4) {
				add(name, fmt.Sprint(value))
				return
			}
			for key, text := range value {
				add(name+"."+key, text)
			}
		case []any:
			for i, item := range value {
				add(fmt.Sprint(name, ".", i), item)
			}
		default:
			leaves[name[1:]] = fmt.Sprint(value)
		}
	}
	add("", p)
	return leaves
}
