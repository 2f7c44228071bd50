package vars

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Value is what a name stands for.
type Value struct {
	Text string
	// AlwaysText keeps a value such as a commit's ID from becoming a number.
	AlwaysText bool
}

// Filler replaces references. One that is all of an unquoted scalar becomes an
// integer or a boolean if its value is plainly one; any other result is text.
type Filler struct {
	// Owns accepts the names to replace, as for [ParseOnly].
	Owns func(name string) bool
	// Lookup returns a reference's value. Without one, and without a default
	// or a message, the reference stays as it is written.
	Lookup func(ref Part) (value Value, found bool, err error)
	// CheckUnset, if set, may refuse a reference for which Lookup found no value.
	CheckUnset func(ref Part, context Context) error
	// Missing is the fix for a ${X:?message} that has no value.
	Missing string
	// KnowsFields gives text to the fields in which Kubernetes and Argo CD
	// take nothing else, quoted or not.
	KnowsFields bool
	Limits      yamlval.Limits

	produced int64
}

// Fill returns a copy of a template's value with its references replaced.
func (f *Filler) Fill(t *Template, value any) (any, error) {
	return f.walk(value, t.split, location{field: f.topField()})
}

// FillFile is Fill for each document of a template. It leaves out empty documents.
func (f *Filler) FillFile(t *Template) (docs []yamlval.Document, err error) {
	for _, root := range t.Roots {
		value, err := yamlval.FromRoot(root, f.Limits)
		if err == nil {
			value, err = f.Fill(t, value)
		}
		if err != nil {
			return nil, fault.At(fault.Position{File: t.file, Line: root.Line}, err)
		}
		if value != nil {
			docs = append(docs, yamlval.Document{Value: value, Line: root.Line})
		}
	}
	return docs, nil
}

// Text is Fill for a string that stays one.
func (f *Filler) Text(t *Template, text string) (string, error) {
	return f.text(text, t.split)
}

// FillDecoded is Fill for a value that no template holds, so that its quotes
// are no longer known. Each reference counts as unquoted.
func (f *Filler) FillDecoded(value any) (any, error) {
	return f.walk(value, f.parse, location{field: f.topField()})
}

// TextDecoded is Text for a string that no template holds.
func (f *Filler) TextDecoded(text string) (string, error) { return f.text(text, f.parse) }

// TextWhole is TextDecoded for text in which a reference may span lines.
func (f *Filler) TextWhole(text string) (string, error) {
	return f.text(text, func(text string) (parts []reference) {
		for _, part := range ParseOnly(text, f.Owns) {
			parts = append(parts, reference{Part: part})
		}
		return parts
	})
}

// A splitter returns the parts of a string, or nil if it needs no change.
type splitter func(text string) []reference

func (f *Filler) parse(text string) []reference {
	if !strings.Contains(text, "$") {
		return nil
	}
	var parts []reference
	for row := range strings.Lines(text) {
		for _, part := range ParseOnly(row, f.Owns) {
			parts = append(parts, reference{Part: part, whole: part.Raw == text})
		}
	}
	return parts
}

// field says what a place in an object takes.
type field int

const (
	undecided field = iota
	textOnly
	anything
)

func (f *Filler) topField() field {
	if f.KnowsFields {
		return undecided
	}
	return anything
}

func (parent field) below(key string) field {
	if parent != undecided {
		return parent
	}
	switch key {
	case "metadata", "labels", "annotations", "selector", "nodeSelector", "data", "stringData", "binaryData",
		"env", "args", "command", "image", "name", "namespace",
		"project", "targetRevision", "path", "parameters", "commonLabels", "commonAnnotations":
		return textOnly
	case "valuesObject":
		return anything
	}
	return undecided
}

func (f *Filler) walk(value any, split splitter, at location) (_ any, err error) {
	switch value := value.(type) {
	case string:
		parts := split(value)
		if parts == nil {
			return value, nil
		}
		joined, err := f.join(parts, at.computeContext(parts), 0)
		if len(parts) == 1 && parts[0].whole && at.field != textOnly && !joined.AlwaysText {
			return yamlval.Typed(joined.Text), err
		}
		return joined.Text, err
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			at.followsShellFlag = i > 0 && isShellFlag(value[i-1])
			if items[i], err = f.walk(item, split, at); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		return f.walkMap(value, split, at)
	}
	return value, nil
}

func (f *Filler) walkMap(written map[string]any, split splitter, at location) (any, error) {
	entries := make(map[string]any, len(written))
	for _, original := range slices.Sorted(maps.Keys(written)) {
		key, err := f.text(original, split)
		if err != nil {
			return nil, err
		}
		if _, taken := entries[key]; taken {
			return nil, &fault.Error{Fault: "a reference gives a map the same key twice", Fix: "change the value, or remove one key"}
		}
		if entries[key], err = f.walk(written[original], split, location{field: at.field.below(key), key: key}); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (f *Filler) text(text string, split splitter) (string, error) {
	parts := split(text)
	if parts == nil {
		return text, nil
	}
	joined, err := f.join(parts, location{}.computeContext(parts), 0)
	return joined.Text, err
}

func (f *Filler) join(parts []reference, context Context, depth int) (joined Value, err error) {
	var text strings.Builder
	for _, part := range parts {
		value := Value{Text: part.Raw}
		if part.Form != Text {
			if value, err = f.resolve(part.Part, context, depth); err != nil {
				return Value{}, fault.At(part.at, err)
			}
		}
		if f.produced += int64(len(value.Text)); f.produced > f.Limits.Output {
			return Value{}, f.Limits.OutputError()
		}
		text.WriteString(value.Text)
		joined.AlwaysText = joined.AlwaysText || value.AlwaysText
	}
	joined.Text = text.String()
	return joined, nil
}

const deepestDefault = 16

func (f *Filler) resolve(ref Part, context Context, depth int) (Value, error) {
	value, found, err := f.Lookup(ref)
	if err == nil && !found && f.CheckUnset != nil {
		err = f.CheckUnset(ref, context)
	}
	switch {
	case err != nil, value.Text != "":
	case ref.Form == Required:
		err = &fault.Error{Fault: strings.TrimSuffix(ref.Name+" has no value: "+ref.Arg, ": "), Fix: f.Missing}
	case ref.Form == Default && depth == deepestDefault:
		err = &fault.Error{Fault: fmt.Sprintf("defaults nest past the limit of %d levels", deepestDefault), Fix: "flatten them", Kind: fault.Limit}
	case ref.Form == Default:
		if parts := f.parse(ref.Arg); parts != nil {
			context.IsWholeScalar = context.IsWholeScalar && len(parts) == 1
			return f.join(parts, context, depth+1)
		}
		value.Text = ref.Arg
	case !found:
		value.Text = ref.Raw
	}
	return value, err
}
