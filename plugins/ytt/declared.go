package ytt

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"carvel.dev/ytt/pkg/filepos"
	"carvel.dev/ytt/pkg/schema"
	"carvel.dev/ytt/pkg/workspace/datavalues"
	"carvel.dev/ytt/pkg/yamlmeta"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// kind is a data value's declared type, in the words of an error.
type kind string

const (
	anyKind    kind = "any value"
	stringKind kind = "a string"
	intKind    kind = "an integer"
	floatKind  kind = "a number"
	boolKind   kind = "true or false"
	listKind   kind = "a YAML list"
	mapKind    kind = "a YAML map"
)

// typeSource says where a data value's kind comes from, and so how strict it is.
type typeSource int

const (
	// defaultValue is the type of a default that no schema covers.
	defaultValue typeSource = iota
	// schemaType is a type that ytt enforces.
	schemaType
	// anyAnnotation marks a value with @schema/type any=True.
	anyAnnotation
	// insideAnyAnnotation marks a key or an item of such a value.
	insideAnyAnnotation
)

// declared is a data value, from the schema or else from the defaults.
type declared struct {
	name     string
	kind     kind
	source   typeSource
	nullable bool
	children []*declared
	// element describes the items of a list. It is nil if their type is unknown.
	element    *declared
	title, doc string
	fallback   any // ytt's tree
	position   *filepos.Position
}

// isClosed reports whether d is a map of a schema, which takes no other keys.
func (d *declared) isClosed() bool { return d.source == schemaType && d.kind == mapKind }

// isOpen reports whether d takes keys that are not among its children.
func (d *declared) isOpen() bool {
	return d.source != schemaType && (d.kind == mapKind || d.kind == anyKind)
}

func (d *declared) acceptsAnyType() bool {
	return d.source == anyAnnotation || d.source == insideAnyAnnotation
}

func (d *declared) containsAnyType() bool {
	return d.acceptsAnyType() || slices.ContainsFunc(d.children, (*declared).containsAnyType)
}

// newChild describes a key or an item of d by its value, without adding it to d.
func (d *declared) newChild(name string, value any) *declared {
	if d.acceptsAnyType() {
		return fromDefault(name, value, insideAnyAnnotation)
	}
	return fromDefault(name, value, defaultValue)
}

func (s *session) declarations(valuesSchema *datavalues.Schema) (*declared, error) {
	root := &declared{kind: mapKind}
	if valuesSchema.Source.Value != nil {
		root = fromSchema("", valuesSchema.DocType.GetValueType())
	}
	if root.isClosed() && !root.containsAnyType() {
		return root, nil
	}
	// Validations may need the very values that are about to be converted.
	defaults, _, err := s.library(false).Values(nil, valuesSchema)
	if err != nil {
		return nil, err
	}
	root.extend(defaults.Doc.Value)
	return root, nil
}

func fromSchema(name string, of schema.Type) *declared {
	d := &declared{name: name, source: schemaType}
	switch typed := of.(type) {
	case *schema.NullType:
		d = fromSchema(name, typed.ValueType)
		d.nullable = true
	case *schema.MapType:
		d.kind = mapKind
		for _, item := range typed.Items {
			child := fromSchema(fmt.Sprint(item.Key), item.ValueType)
			child.position, d.children = item.Position, append(d.children, child)
		}
	case *schema.ArrayType:
		d.kind, d.element = listKind, fromSchema(name, typed.ItemsType.GetValueType())
	case *schema.ScalarType:
		d.kind = detectKind(typed.ValueType)
	default:
		d = fromDefault(name, of.GetDefaultValue(), anyAnnotation)
	}
	d.title = cmp.Or(of.GetTitle(), d.title)
	d.doc = cmp.Or(of.GetDescription(), d.doc)
	return d
}

func fromDefault(name string, value any, source typeSource) *declared {
	d := &declared{name: name, kind: detectKind(value), source: source, fallback: value}
	switch value := value.(type) {
	case *yamlmeta.Array:
		isOtherKind := func(item *yamlmeta.ArrayItem) bool { return detectKind(item.Value) != detectKind(value.Items[0].Value) }
		if len(value.Items) > 0 && !slices.ContainsFunc(value.Items, isOtherKind) {
			d.element = d.newChild(name, value.Items[0].Value)
		}
	case *yamlmeta.Map:
		for _, item := range value.Items {
			child := d.newChild(fmt.Sprint(item.Key), item.Value)
			child.position, d.children = item.Position, append(d.children, child)
		}
	}
	return d
}

func detectKind(value any) kind {
	switch value.(type) {
	case string:
		return stringKind
	case bool:
		return boolKind
	case int, int64, uint64:
		return intKind
	case float64:
		return floatKind
	case *yamlmeta.Array:
		return listKind
	case *yamlmeta.Map:
		return mapKind
	}
	return anyKind
}

// extend declares what value, a layer over the defaults, adds where the schema
// allows it: new keys, and the type of a key whose default is null.
func (d *declared) extend(value any) {
	entries, isMap := value.(*yamlmeta.Map)
	if d.kind == anyKind || isMap && d.kind != mapKind && d.source != schemaType {
		described := fromDefault(d.name, value, d.source)
		d.kind, d.children, d.element = described.kind, described.children, described.element
		return
	}
	if !isMap {
		return
	}
	byName := make(map[string]*declared, len(d.children))
	for _, child := range d.children {
		byName[child.name] = child
	}
	for _, item := range entries.Items {
		name := fmt.Sprint(item.Key)
		if child := byName[name]; child != nil {
			child.extend(item.Value)
		} else if d.isOpen() {
			child = d.newChild(name, item.Value)
			child.position, d.children = item.Position, append(d.children, child)
		}
	}
}

// exactChild returns the child with exactly this name, or nil.
func (d *declared) exactChild(name string) *declared {
	if index := slices.IndexFunc(d.children, func(child *declared) bool { return child.name == name }); index >= 0 {
		return d.children[index]
	}
	return nil
}

// child finds a key in its exact case, or else its only match in any case.
func (d *declared) child(name string) (*declared, error) {
	var matches []*declared
	for _, child := range d.children {
		if child.name == name {
			return child, nil
		}
		if strings.EqualFold(child.name, name) {
			matches = append(matches, child)
		}
	}
	switch len(matches) {
	case 0:
		return nil, nil
	case 1:
		return matches[0], nil
	}
	return nil, &fault.Error{Fault: fmt.Sprintf("%s could be the data value %s or %s", name, matches[0].name, matches[1].name), Fix: "write it in the exact letter case"}
}

// The separators of nested keys in a value's name, as in ytt's --data-values-env and --data-value.
const (
	envSeparator  = "__"
	flagSeparator = "."
)

// find resolves a name such as db__host or db.host. It returns the declared
// values that the name passes through, and the keys that remain after them,
// split at the last separator used. So labels__app.kubernetes.io/name keeps its dots.
func (d *declared) find(name, separator string) (path []*declared, remainingKeys []string, err error) {
	if whole, err := d.child(name); whole != nil || err != nil {
		return []*declared{whole}, nil, err
	}
	remainingKeys = strings.Split(name, separator)
	for end := len(name) - 1; end > 0; end-- {
		for _, separator := range []string{envSeparator, flagSeparator} {
			rest, isSeparator := strings.CutPrefix(name[end:], separator)
			if !isSeparator {
				continue
			}
			parent, err := d.child(name[:end])
			if err != nil {
				return nil, nil, err
			} else if parent == nil {
				continue
			}
			below, keys, err := parent.find(rest, separator)
			if err != nil {
				return nil, nil, err
			}
			if path == nil || len(keys) == 0 {
				path, remainingKeys = append([]*declared{parent}, below...), keys
			}
			if len(keys) == 0 {
				return path, nil, nil
			}
		}
	}
	return path, remainingKeys, nil
}

// Declarations implements render.Declarer.
func (engine) Declarations(ctx context.Context, step *render.Step) (_ []render.Declaration, err error) {
	s := newSession(ctx, step)
	defer s.finish(&err)
	s.onlyDeclares = true
	if err := s.addFiles(); err != nil {
		return nil, err
	}
	s.hideTemplatesFromScans()
	library := s.library(false)
	valuesSchema, _, err := library.Schemas(nil)
	if err != nil {
		return nil, err
	}
	root, err := s.declarations(valuesSchema)
	if err != nil {
		return nil, err
	}
	defaults, _, err := library.Values(nil, valuesSchema)
	if err != nil {
		return nil, err
	}
	return announce(nil, "", root, fromDefault("", defaults.Doc.Value, defaultValue), step.Sources.Limits()), nil
}

// announce takes names and docs from the schema, and defaults from the data
// values files laid over it.
func announce(list []render.Declaration, prefix string, parent, defaults *declared, limits render.Limits) []render.Declaration {
	for _, d := range parent.children {
		current, _ := defaults.child(d.name)
		if current == nil {
			current = &declared{}
		}
		if len(d.children) > 0 {
			list = announce(list, prefix+d.name+"__", d, current, limits)
			continue
		}
		declaration := render.Declaration{Name: prefix + d.name, Title: d.title, Doc: d.doc}
		// A list or map may hold a secret under a name that does not show it.
		if value, err := plain(current.fallback, limits); err == nil && value != nil && current.kind != listKind && current.kind != mapKind {
			if text, isText := value.(string); isText {
				declaration.Default = text
			} else if encoded, err := json.Marshal(value); err == nil {
				declaration.Default = string(encoded)
			}
		}
		list = append(list, declaration)
	}
	return list
}
