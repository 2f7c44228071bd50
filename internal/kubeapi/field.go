package kubeapi

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/sops"
)

// inspection collects the problems of one object.
type inspection struct {
	// minor is the cluster's Kubernetes release, or 0 if it is unknown.
	minor    int
	problems []Problem
	// root is the object.
	root *field
	// encrypted caches whether the object holds a placeholder.
	encrypted *bool
}

// field is a place in an object. It may be absent, and so may its parent.
// Reading it as another type than it has gives the zero value.
type field struct {
	*inspection
	value  any
	parent *field
	key    string
	// index is -1 for a field of a map.
	index int
	// isKey says that only the key is looked at.
	isKey bool
	// goType is set only for the object itself.
	goType *goType
}

func inspect(object map[string]any, minor int) *field {
	in := &inspection{minor: minor}
	in.root = &field{inspection: in, value: object, index: -1}
	return in.root
}

// before reports whether the cluster is known to be older than a minor release.
func (in *inspection) before(minor int) bool { return in.minor != 0 && in.minor < minor }

// result returns the problems in the order of their paths, the first for each path.
func (in *inspection) result() []Problem {
	slices.SortStableFunc(in.problems, func(a, b Problem) int { return slices.CompareFunc(a.Path, b.Path, compareSegments) })
	return slices.CompactFunc(in.problems, func(a, b Problem) bool { return slices.Equal(a.Path, b.Path) })
}

// dropProblemsBelowWrongTypes removes what follows from a wrong type, such as the unknown keys of a map in place of a string.
func (in *inspection) dropProblemsBelowWrongTypes() {
	wrongTypes := map[string]bool{}
	for _, problem := range in.problems {
		if problem.Rule == WrongType {
			wrongTypes[problem.Path.String()] = true
		}
	}
	in.problems = slices.DeleteFunc(in.problems, func(problem Problem) bool {
		for length := range len(problem.Path) {
			if wrongTypes[problem.Path[:length].String()] {
				return true
			}
		}
		return false
	})
}

func compareSegments(a, b any) int {
	keyA, _ := a.(string)
	keyB, _ := b.(string)
	indexA, _ := a.(int)
	indexB, _ := b.(int)
	return cmp.Or(cmp.Compare(keyA, keyB), cmp.Compare(indexA, indexB))
}

func (f *field) child(key string, value any) *field {
	return &field{inspection: f.inspection, value: value, parent: f, key: key, index: -1}
}

func (f *field) item(index int, value any) *field {
	return &field{inspection: f.inspection, value: value, parent: f, index: index}
}

func (f *field) get(key string) *field { return f.child(key, f.fields()[key]) }

func (f *field) at(keys ...string) *field {
	for _, key := range keys {
		f = f.get(key)
	}
	return f
}

// keyOnly is for a problem with a key, which stands even if the value is a placeholder.
func (f *field) keyOnly() *field {
	only := f.parent.child(f.key, nil)
	only.isKey = true
	return only
}

func (f *field) fields() map[string]any {
	fields, _ := f.value.(map[string]any)
	return fields
}

func (f *field) list() []any {
	list, _ := f.value.([]any)
	return list
}

func (f *field) text() string {
	text, _ := f.value.(string)
	return text
}

// hasText reports whether there is text to check. An empty or null item of a list is text, not an absent field.
func (f *field) hasText() bool {
	return f.text() != "" || f.index >= 0 && (f.value == nil || f.value == "")
}

func (f *field) integer() int64 {
	integer, _ := f.value.(int64)
	return integer
}

func (f *field) isTrue() bool { return f.value == true }

func (f *field) exists() bool { return f.value != nil }

func (f *field) has(key string) bool { return f.fields()[key] != nil }

// isEmpty reports whether the server takes the field as not set. A struct counts as set, even with no fields.
func (f *field) isEmpty() bool {
	list, isList := f.value.([]any)
	return f.value == nil || f.value == "" || isList && len(list) == 0
}

func (f *field) items() iter.Seq[*field] {
	return func(yield func(*field) bool) {
		for i, value := range f.list() {
			if !yield(f.item(i, value)) {
				return
			}
		}
	}
}

// entries leaves out nulls, as kubectl does when it creates an object.
func (f *field) entries() iter.Seq[*field] {
	return func(yield func(*field) bool) {
		for key, value := range f.fields() {
			if value != nil && !yield(f.child(key, value)) {
				return
			}
		}
	}
}

// with calls check if a child exists.
func (f *field) with(key string, check func(*field)) {
	if value := f.fields()[key]; value != nil {
		check(f.child(key, value))
	}
}

// each calls check for each item of a child.
func (f *field) each(key string, check func(*field)) {
	if f.has(key) {
		for item := range f.get(key).items() {
			check(item)
		}
	}
}

func (f *field) path() Path {
	switch {
	case f.parent == nil:
		return Path{}
	case f.index >= 0:
		return append(f.parent.path(), f.index)
	}
	return append(f.parent.path(), f.key)
}

// locate follows a path as Kubernetes' libraries write one, such as a.b[0][key], from f.
// It returns the deepest field that exists, and the rest of the path. Keys are not
// escaped there and may hold dots or brackets, so each possible end of a key is tried.
func (f *field) locate(path string) (deepest *field, missingPath string) {
	path = strings.TrimPrefix(path, ".")
	deepest, missingPath = f, path
	text, isBracketed := strings.CutPrefix(path, "[")
	for end := 0; end <= len(text) && missingPath != ""; end++ {
		key, rest := text[:end], text[end:]
		if isBracketed && strings.HasPrefix(rest, "]") {
			rest = rest[1:]
		} else if isBracketed || rest != "" && rest[0] != '.' && rest[0] != '[' {
			continue
		}
		var child *field
		if value, isKey := f.fields()[key]; isKey {
			child = f.child(key, value)
		} else if index, err := strconv.Atoi(key); err == nil && index >= 0 && index < len(f.list()) {
			child = f.item(index, f.list()[index])
		} else {
			continue
		}
		if found, unmatched := child.locate(rest); len(unmatched) < len(missingPath) {
			deepest, missingPath = found, unmatched
		}
	}
	return deepest, missingPath
}

// declaredType returns nil for a field that the kind's Go type lacks.
func (f *field) declaredType() *goType {
	if f.parent == nil {
		return f.goType
	}
	switch above := f.parent.declaredType(); {
	case above == nil:
		return nil
	case above.form == structForm:
		return above.members()[f.key].goType
	default:
		return above.element
	}
}

// fail reports a problem that the field has by itself.
func (f *field) fail(rule, message, fix string) {
	for above := f; above != nil; above = above.parent {
		if sops.IsPlaceholder(above.value) || sops.IsPlaceholder(above.key) {
			return
		}
	}
	f.problems = append(f.problems, Problem{rule, f.path(), message, fix, f.isKey})
}

// conflict reports a problem that rests on the values of other fields. Any of them might be a placeholder.
func (f *field) conflict(rule, message, fix string) {
	if f.encrypted == nil {
		f.encrypted = new(holdsPlaceholder(f.root.value))
	}
	if !*f.encrypted {
		f.fail(rule, message, fix)
	}
}

func holdsPlaceholder(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if sops.IsPlaceholder(key) || holdsPlaceholder(child) {
				return true
			}
		}
		return false
	case []any:
		return slices.ContainsFunc(value, holdsPlaceholder)
	}
	return sops.IsPlaceholder(value)
}
