package appset

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// interpolate fills the settings of a matrix's second generator with the
// parameters of its first. From Argo CD 3.4, one of its values that uses any
// other parameter is left for the generator's own.
func (e *expansion) interpolate(kind string, settings any, outer params) (any, error) {
	fields, isMap := settings.(map[string]any)
	if !isMap || e.Release.Before(3, 4) {
		return e.templates.value(kind, settings, outer)
	}
	filled := make(map[string]any, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		var err error
		values, isMap := fields[key].(map[string]any)
		entries, isList := fields[key].([]any)
		switch {
		case key == "values" && isMap:
			filled[key], err = e.interpolateValues(values, outer)
		case key == "generators" && isList:
			filled[key], err = e.interpolateEntries(entries, outer)
		default:
			filled[key], err = e.templates.value(key, fields[key], outer)
		}
		if err != nil {
			return nil, within(kind, err)
		}
	}
	return filled, nil
}

func (e *expansion) interpolateEntries(entries []any, outer params) ([]any, error) {
	filled := slices.Clone(entries)
	for i, entry := range entries {
		generator, isMap := entry.(map[string]any)
		if !isMap {
			continue // it is refused when it is run
		}
		generator = maps.Clone(generator)
		for _, kind := range slices.Sorted(maps.Keys(generator)) {
			var err error
			if generator[kind], err = e.interpolate(kind, generator[kind], outer); err != nil {
				return nil, within(fmt.Sprintf("generators[%d]", i), err)
			}
		}
		filled[i] = generator
	}
	return filled, nil
}

func (e *expansion) interpolateValues(values map[string]any, outer params) (map[string]any, error) {
	filled := maps.Clone(values)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value, err := e.strictTemplates.value("values."+name, values[name], outer)
		switch {
		case err == nil:
			filled[name] = value
		case !isMissingParameter(err):
			return nil, err
		}
	}
	return filled, nil
}

// isMissingParameter goes by the text, as Argo CD does: text/template has no type for it.
func isMissingParameter(err error) bool {
	return strings.Contains(err.Error(), "map has no entry for key") || strings.Contains(err.Error(), "can't evaluate field")
}
