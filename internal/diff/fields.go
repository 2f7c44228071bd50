package diff

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// field is a value's place in an object, as a JSON pointer and with list items by name.
type field struct{ pointer, place string }

func (f field) key(key string) field {
	step := "/" + yamlval.EscapePointerKey(key)
	return field{f.pointer + step, f.place + step}
}

func (f field) item(index int, item any) field {
	number := strconv.Itoa(index)
	return field{f.pointer + "/" + number, f.place + "/" + cmp.Or(yamlval.Get[string](item, "name"), number)}
}

// change is a field that differs, and its values.
type change struct {
	field
	before, after any
}

// changedFields returns the deepest fields that differ. A list that changes its length is one field.
func changedFields(before, after map[string]any) []change {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	return appendChanged(nil, field{}, before, after)
}

func appendChanged(changes []change, at field, before, after any) []change {
	switch before := before.(type) {
	case map[string]any:
		after, isMap := after.(map[string]any)
		if !isMap {
			break
		}
		for _, key := range keysOf(before, after) {
			a, inBefore := before[key]
			b, inAfter := after[key]
			if inBefore != inAfter {
				changes = append(changes, change{at.key(key), a, b})
			} else {
				changes = appendChanged(changes, at.key(key), a, b)
			}
		}
		return changes
	case []any:
		after, isList := after.([]any)
		if !isList || len(after) != len(before) {
			break
		}
		for i := range before {
			changes = appendChanged(changes, at.item(i, after[i]), before[i], after[i])
		}
		return changes
	default:
		if before == after {
			return changes
		}
	}
	return append(changes, change{at, before, after})
}

func keysOf[T any](a, b map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// changedImages compares every text under a key named image, so that it knows
// the workloads of any operator.
func changedImages(before, after map[string]any) []Image {
	old, current := map[string]string{}, map[string]string{}
	collectImages(old, field{}, before)
	collectImages(current, field{}, after)
	var images []Image
	for _, place := range keysOf(old, current) {
		if old[place] != current[place] {
			images = append(images, Image{old[place], current[place]})
		}
	}
	return unique(images)
}

func collectImages(images map[string]string, at field, value any) {
	switch value := value.(type) {
	case map[string]any:
		if image, ok := value["image"].(string); ok {
			images[at.place] = image
		}
		for key, entry := range value {
			collectImages(images, at.key(key), entry)
		}
	case []any:
		for i, item := range value {
			collectImages(images, at.item(i, item), item)
		}
	}
}

// eachMap visits the maps in a value, outermost first.
func eachMap(value any, visit func(map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		visit(value)
		for _, entry := range value {
			eachMap(entry, visit)
		}
	case []any:
		for _, item := range value {
			eachMap(item, visit)
		}
	}
}

// rewrite replaces, in place, each value that is no map or list.
func rewrite(value any, replace func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, entry := range value {
			value[key] = rewrite(entry, replace)
		}
	case []any:
		for i, item := range value {
			value[i] = rewrite(item, replace)
		}
	default:
		return replace(value)
	}
	return value
}
