package appset

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dario.cat/mergo"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// combination is a matrix or a merge generator.
type combination struct {
	Generators []map[string]any `json:"generators"`
	MergeKeys  []string         `json:"mergeKeys"`
	depth      int
}

func (e *expansion) combine(kind string, settings any, depth int) ([]params, error) {
	if depth > 1 {
		return nil, &fault.Error{Fault: "Argo CD nests matrix and merge generators only once", Fix: "remove a level"}
	}
	c := combination{depth: depth}
	if err := decode(settings, &c); err != nil {
		return nil, err
	}
	if kind == "matrix" {
		return e.matrix(c)
	}
	return e.merge(c)
}

// child runs one of c's generators.
func (e *expansion) child(c combination, index int, outer params) ([]params, error) {
	place := fmt.Sprintf("generators[%d]", index)
	kinds, err := kindsOf(c.Generators[index])
	if err != nil {
		return nil, within(place, err)
	}
	if len(kinds) > 1 {
		return nil, within(place, &fault.Error{Fault: "one entry holds " + strings.Join(kinds, " and "), Fix: "start each with a dash"})
	}
	found, err := e.generate(kinds[0], c.Generators[index], outer, c.depth+1)
	return found, within(place, err)
}

func (e *expansion) matrix(c combination) ([]params, error) {
	if len(c.Generators) != 2 {
		return nil, &fault.Error{Fault: fmt.Sprintf("it takes two generators, and has %d", len(c.Generators)), Fix: "list two; one of them may be another matrix"}
	}
	firsts, err := e.child(c, 0, nil)
	if err != nil {
		return nil, err
	}
	var pairs []params
	for _, first := range firsts {
		seconds, err := e.child(c, 1, first)
		if err != nil {
			return nil, err
		}
		if len(pairs)+len(seconds) > maxApplications {
			return nil, tooMany()
		}
		for _, second := range seconds {
			pair, err := e.pair(first, second)
			if err != nil {
				return nil, err
			}
			pairs = append(pairs, pair)
		}
	}
	return pairs, nil
}

// pair joins two sets of parameters. With goTemplate the first wins; without,
// they must agree.
func (e *expansion) pair(first, second params) (params, error) {
	pair := params{}
	if e.spec.GoTemplate {
		if err := mergeParams(&pair, second); err != nil {
			return nil, err
		}
		err := mergeParams(&pair, first)
		return pair, err
	}
	for name, value := range first {
		pair[name] = fmt.Sprint(value)
	}
	for _, name := range slices.Sorted(maps.Keys(second)) {
		text := fmt.Sprint(second[name])
		if other, taken := pair[name]; taken && other != text {
			return nil, &fault.Error{Fault: "both generators set " + name + ", to different values", Fix: "rename it in one; a git generator takes pathParamPrefix"}
		}
		pair[name] = text
	}
	return pair, nil
}

func (e *expansion) merge(c combination) ([]params, error) {
	if len(c.Generators) < 2 || len(c.MergeKeys) == 0 {
		return nil, &fault.Error{Fault: "it takes mergeKeys, and two or more generators", Fix: "add what is missing"}
	}
	var merged []params
	var bases map[string]int
	for i := range c.Generators {
		found, err := e.child(c, i, nil)
		if err != nil {
			return nil, err
		}
		keys, err := indexByKeys(found, c.MergeKeys)
		if err != nil {
			return nil, within(fmt.Sprintf("generators[%d]", i), err)
		}
		if i == 0 {
			merged, bases = found, keys
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if base, ok := bases[key]; ok {
				if err := e.override(&merged[base], found[keys[key]]); err != nil {
					return nil, err
				}
			}
		}
	}
	return merged, nil
}

func (e *expansion) override(base *params, over params) error {
	if e.spec.GoTemplate || *base == nil {
		return mergeParams(base, over)
	}
	maps.Copy(*base, over)
	return nil
}

// mergeParams lays over on base, with the library that Argo CD uses. That
// panics when it puts a map from a list or a file into a map of texts.
func mergeParams(base *params, over params) (err error) {
	var name string
	defer func() {
		if recover() != nil {
			err = &fault.Error{Fault: fmt.Sprintf("one generator's own %[1]s and the %[1]s in another's elements or files cannot be merged: Argo CD's controller crashes on them", name),
				Fix: "rename " + name + " in the elements or files"}
		}
	}()
	for _, name = range slices.Sorted(maps.Keys(over)) {
		if err := mergo.Merge(base, params{name: over[name]}, mergo.WithOverride); err != nil {
			return err
		}
	}
	return nil
}

// indexByKeys maps the values of the merge keys to a place in found.
func indexByKeys(found []params, mergeKeys []string) (map[string]int, error) {
	index := make(map[string]int, len(found))
	for i, p := range found {
		values := make([]any, len(mergeKeys))
		for k, name := range mergeKeys {
			values[k] = p[name]
		}
		key, err := json.Marshal(values)
		if err != nil {
			return nil, err
		}
		if earlier, taken := index[string(key)]; taken {
			return nil, &fault.Error{Fault: fmt.Sprintf("results %d and %d have the same %s", earlier+1, i+1, strings.Join(mergeKeys, " and ")),
				Fix: "choose mergeKeys that tell them apart; with goTemplate, only top-level parameters can be keys"}
		}
		index[string(key)] = i
	}
	return index, nil
}
