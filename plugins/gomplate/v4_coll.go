package gomplate

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/hairyhenderson/gomplate/v3/conv"
)

// Set changes the map itself, as gomplate does.
func (collFuncs) Set(key string, value any, entries map[string]any) (map[string]any, error) {
	if entries == nil {
		return nil, errors.New("the map is nil")
	}
	// Printing such a map would never end.
	if holds(value, entries) {
		return nil, errors.New("the map would hold itself")
	}
	entries[key] = value
	return entries, nil
}

func (collFuncs) Unset(key string, entries map[string]any) map[string]any {
	delete(entries, key)
	return entries
}

// holds reports whether target is value or lies anywhere in it.
func holds(value any, target map[string]any) bool {
	type identity struct {
		address uintptr
		length  int
	}
	seen := map[identity]bool{}
	for pending := []reflect.Value{reflect.ValueOf(value)}; len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if next.Kind() == reflect.Interface {
			next = next.Elem()
		}
		next = reflect.Indirect(next) // the root context is a pointer
		if next.Kind() != reflect.Map && next.Kind() != reflect.Slice {
			continue
		}
		id := identity{next.Pointer(), next.Len()}
		if id.address == reflect.ValueOf(target).Pointer() {
			return true
		}
		if !seen[id] {
			seen[id] = true
			for _, item := range next.Seq2() {
				pending = append(pending, item)
			}
		}
	}
	return false
}

// Index is index with the collection last, where a missing key is an error.
func (c collFuncs) Index(args ...any) (any, error) {
	if len(args) < 2 {
		return nil, errors.New("give at least one key, and then the collection")
	}
	item := args[len(args)-1]
	for _, key := range args[:len(args)-1] {
		item = exposeKeys(item, key)
		if name, isName := key.(string); isName && reflect.ValueOf(item).Kind() == reflect.Map {
			if found, err := c.env.has(item, name); err != nil {
				return nil, err
			} else if !found {
				return nil, errors.New("map has no key " + name)
			}
		}
		var err error
		if item, err = c.env.index(item, key); err != nil {
			return nil, err
		}
	}
	return item, nil
}

// GoSlice is text/template's slice, which gomplate hides behind its own. The
// result has no spare room, so append never writes into the original.
func (collFuncs) GoSlice(item any, indexes ...any) (any, error) {
	whole := reflect.ValueOf(item)
	isText := whole.Kind() == reflect.String
	if !isText && whole.Kind() != reflect.Slice {
		return nil, fmt.Errorf("a %T cannot be sliced", item)
	}
	if len(indexes) > 3 || isText && len(indexes) > 2 {
		return nil, errors.New("there are too many indexes")
	}
	bounds := []int{0, 0, whole.Len(), whole.Len(), whole.Len()} // the three indexes, between their limits
	for i, index := range indexes {
		if number := reflect.ValueOf(index); !number.CanInt() && !number.CanUint() {
			return nil, fmt.Errorf("a %T cannot be an index", index)
		}
		bounds[i+1] = conv.ToInt(index)
	}
	if !slices.IsSorted(bounds) {
		return nil, errors.New("an index is out of range or out of order")
	}
	if isText {
		return whole.Slice(bounds[1], bounds[2]).Interface(), nil
	}
	return whole.Slice3(bounds[1], bounds[2], bounds[2]).Interface(), nil
}
