package kubeapi

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// The checks in this file are what each kind's rules are written in. All but
// require pass a field that is absent or empty. None quotes the field's value.

const anyInt = math.MaxInt64

func (f *field) require(keys ...string) {
	for _, key := range keys {
		f.need(key)
	}
}

// need requires a child, and returns it.
func (f *field) need(key string) *field {
	child := f.get(key)
	if child.isEmpty() {
		child.missing()
	}
	return child
}

func (f *field) missing() {
	f.fail(MissingField, "is required", "set "+f.key)
}

func (f *field) notBlank() {
	if f.isEmpty() {
		f.fail(MissingField, "is empty", "fill it in, or remove it")
	}
}

// requireFor requires a child because of another field's value.
func (f *field) requireFor(key, reason string) {
	if child := f.get(key); child.isEmpty() {
		child.conflict(MissingField, "is required "+reason, "set "+key)
	}
}

// forbid refuses a child because of another field's value.
func (f *field) forbid(key, reason string) {
	if child := f.get(key); !child.isEmpty() {
		child.conflict(InvalidValue, "is not allowed "+reason, "remove "+key)
	}
}

// exactlyOne requires one of some children.
func (f *field) exactlyOne(keys ...string) {
	count := 0
	for _, key := range keys {
		if f.has(key) && f.fields()[key] != "" {
			count++
		}
	}
	switch {
	case count == 0:
		f.fail(MissingField, "needs one of "+strings.Join(keys, ", "), "set one of them")
	case count > 1:
		f.fail(InvalidValue, "may have only one of "+strings.Join(keys, ", "), "remove all but one")
	}
}

// memberNames lists the fields of a struct, which newer releases add to.
func (f *field) memberNames(except ...string) (names []string) {
	for name := range f.declaredType().members() {
		if !slices.Contains(except, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// union requires exactly one field of a struct, apart from some.
func (f *field) union(except ...string) {
	if f.countFields(except...) != 1 {
		f.exactlyOne(f.memberNames(except...)...)
	}
}

func (f *field) countFields(except ...string) (count int) {
	for key, value := range f.fields() {
		if value != nil && !slices.Contains(except, key) {
			count++
		}
	}
	return count
}

// enums holds children, or the items of children, to the constants of their Go types.
func (f *field) enums(keys ...string) {
	for _, key := range keys {
		f.with(key, (*field).enum)
	}
}

func (f *field) enum() {
	for item := range f.items() {
		item.enum()
	}
	if f.hasText() {
		f.oneOf(f.declaredType().constants...)
	}
}

func (f *field) oneOf(allowed ...string) {
	if f.hasText() && !slices.Contains(allowed, f.text()) {
		f.notAllowed(allowed)
	}
}

func (f *field) notAllowed(allowed []string) {
	allowed = slices.DeleteFunc(slices.Clone(allowed), func(value string) bool { return value == "" })
	f.fail(InvalidValue, "is not one of the allowed values", fault.Suggest(f.text(), allowed))
}

func (f *field) between(least, most int64) {
	integer, isInteger := f.value.(int64)
	switch {
	case !isInteger || least <= integer && integer <= most:
	case most == anyInt:
		f.fail(InvalidValue, "is too small", fmt.Sprintf("use %d or more", least))
	default:
		f.fail(InvalidValue, "is out of range", fmt.Sprintf("use %d to %d", least, most))
	}
}

func (f *field) notNegative(keys ...string) {
	for _, key := range keys {
		f.with(key, func(child *field) { child.between(0, anyInt) })
	}
}

func (f *field) repeats(first *field) {
	f.conflict(DuplicateEntry, "repeats "+first.path().String(), "remove or change one of them")
}

// seen finds repeats among the values that it is given.
type seen map[string]*field

func (s seen) add(f *field) {
	if f.text() != "" {
		s.addAs(f.text(), f)
	}
}

func (s seen) addAs(identity string, f *field) {
	if first := s[identity]; first != nil {
		f.repeats(first)
		return
	}
	s[identity] = f
}
