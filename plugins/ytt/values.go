package ytt

import (
	"fmt"
	"maps"
	"slices"

	"carvel.dev/ytt/pkg/workspace/datavalues"
	"carvel.dev/ytt/pkg/yamlmeta"
	"carvel.dev/ytt/pkg/yttlibrary/overlay"
	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// valueOverlays turns the step's values into what ytt's data value flags would give.
func (s *session) valueOverlays(valuesSchema *datavalues.Schema) ([]*datavalues.Envelope, error) {
	root, err := s.declarations(valuesSchema)
	if err != nil {
		return nil, err
	}
	assignments, err := s.resolveAssignments(root)
	if err != nil {
		return nil, err
	}
	s.tellUsage(root, assignments)
	if err := s.checkValueFiles(assignments); err != nil {
		return nil, err
	}
	// Each overlay costs a pass over all the values, so neighbours share one.
	var overlays []*datavalues.Envelope
	var current *yamlmeta.Map
	keys := map[any]bool{}
	for _, a := range assignments {
		item, err := s.buildOverlayItem(a)
		if err != nil {
			return nil, fault.At(a.At, err)
		}
		if current == nil || keys[item.Key] {
			current = &yamlmeta.Map{Position: item.Position}
			overlays = append(overlays, &datavalues.Envelope{Doc: &yamlmeta.Document{Value: current, Position: item.Position}})
			clear(keys)
		}
		current.Items, keys[item.Key] = append(current.Items, item), true
	}
	return overlays, nil
}

// buildOverlayItem returns the top-level entry of an overlay that applies a. A
// typed map merges, as with --data-values-file. A value given as text replaces
// the data value, as with --data-value-yaml.
func (s *session) buildOverlayItem(a assignment) (*yamlmeta.MapItem, error) {
	tree, err := s.convertValue(a.Value, a.target)
	if err != nil {
		return nil, err
	}
	if s.step.IgnoresUnknownValues() {
		dropUndeclared(tree, a.target)
	}
	at := position(a.At)
	leaf := &yamlmeta.MapItem{Key: a.keys[len(a.keys)-1], Position: at}
	item := leaf
	for _, key := range slices.Backward(a.keys[:len(a.keys)-1]) {
		item = &yamlmeta.MapItem{Key: key, Value: &yamlmeta.Map{Items: []*yamlmeta.MapItem{item}, Position: at}, Position: at}
	}
	// AnnotateForPlainMerge marks an entry that holds no map for replacement.
	if a.Typed {
		leaf.Value = tree
	}
	err = overlay.AnnotateForPlainMerge(item)
	leaf.Value = tree
	return item, err
}

func dropUndeclared(tree any, d *declared) {
	switch tree := tree.(type) {
	case *yamlmeta.Array:
		for _, item := range tree.Items {
			if d.element != nil {
				dropUndeclared(item.Value, d.element)
			}
		}
	case *yamlmeta.Map:
		tree.Items = slices.DeleteFunc(tree.Items, func(item *yamlmeta.MapItem) bool {
			child := d.exactChild(fmt.Sprint(item.Key))
			if child != nil {
				dropUndeclared(item.Value, child)
			}
			return child == nil && d.isClosed()
		})
	}
}

// convertValue returns value as ytt's tree, in the type that target declares.
func (s *session) convertValue(value render.Value, target *declared) (any, error) {
	switch {
	case !value.Typed:
		return s.convertText(value.Name, value.Text, value.At, target)
	case value.Origin == render.FromParameter:
		return s.convertCollectionParameter(value, target)
	case value.Origin == render.FromConfig && keepsSpelling(value, target):
		return value.Text, nil
	}
	return s.buildTree(value, func(line int) fault.Position { return fault.Position{File: value.At.File, Line: line} })
}

// keepsSpelling reports whether a scalar of loom.yaml sets a string, so that `tag: 1.10` needs no quotes.
func keepsSpelling(value render.Value, target *declared) bool {
	if target.kind != stringKind || target.source == anyAnnotation || value.Node == nil || value.Node.Kind != yaml.ScalarNode {
		return false
	}
	return value.Data != nil || target.source == schemaType && !target.nullable
}

// buildTree converts a value from YAML or JSON. locate maps a line of its file to a position.
func (s *session) buildTree(value render.Value, locate func(line int) fault.Position) (any, error) {
	if value.Node != nil {
		return fromNode(value.Node, locate), nil
	}
	if tree, ok := fromText(string(yamlval.Encode(value.Data)), locate(value.At.Line), s.step.Sources.Limits()); ok {
		return tree, nil
	}
	return nil, &fault.Error{Fault: "the value of " + value.Name + " cannot be converted to YAML", Fix: "write it in a YAML file"}
}

// convertCollectionParameter converts an array or map parameter. Argo CD allows
// only strings in them, so each entry takes its declared type, if it has one.
func (s *session) convertCollectionParameter(value render.Value, target *declared) (any, error) {
	at := position(value.At)
	convertEntry := func(name string, entry any, declaration *declared) (any, error) {
		text, isText := entry.(string)
		if !isText || declaration == nil || declaration.kind == anyKind && declaration.source != anyAnnotation {
			return entry, nil
		}
		return s.convertText(name, text, value.At, declaration)
	}
	if items, isList := value.Data.([]any); isList {
		array := &yamlmeta.Array{Position: at}
		for index, item := range items {
			converted, err := convertEntry(fmt.Sprintf("%s[%d]", value.Name, index), item, target.element)
			if err != nil {
				return nil, err
			}
			array.Items = append(array.Items, &yamlmeta.ArrayItem{Value: converted, Position: at})
		}
		return array, nil
	}
	entries, _ := value.Data.(map[string]any)
	tree := &yamlmeta.Map{Position: at}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		converted, err := convertEntry(value.Name+flagSeparator+key, entries[key], target.exactChild(key))
		if err != nil {
			return nil, err
		}
		tree.Items = append(tree.Items, &yamlmeta.MapItem{Key: key, Value: converted, Position: at})
	}
	return tree, nil
}
