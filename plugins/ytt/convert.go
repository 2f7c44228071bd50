package ytt

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"carvel.dev/ytt/pkg/filepos"
	"carvel.dev/ytt/pkg/orderedmap"
	"carvel.dev/ytt/pkg/yamlmeta"
	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// plain returns the value that Argo CD would read from ytt's output, without
// printing and parsing it.
func plain(node any, limits render.Limits) (any, error) {
	value, err := unwrap(node)
	if err != nil {
		return nil, err
	}
	return yamlval.Normalize(value, yamlval.Limits{Depth: limits.Depth})
}

func unwrap(node any) (_ any, err error) {
	switch node := node.(type) {
	case *orderedmap.Map, []any:
		return unwrap(yamlmeta.NewASTFromInterface(node))
	case *yamlmeta.Map:
		entries := make(map[string]any, len(node.Items))
		for _, item := range node.Items {
			key, ok := yamlval.KeyOf(item.Key)
			if !ok {
				return nil, &fault.Error{Fault: fmt.Sprintf("a map key is of type %s", yamlmeta.TypeName(item.Key)), Fix: "make it a string"}
			}
			if entries[key], err = unwrap(item.Value); err != nil {
				return nil, err
			}
		}
		return entries, nil
	case *yamlmeta.Array:
		items := make([]any, len(node.Items))
		for i, item := range node.Items {
			if items[i], err = unwrap(item.Value); err != nil {
				return nil, err
			}
		}
		return items, nil
	case time.Time:
		return node.Format(time.RFC3339Nano), nil
	}
	return node, nil
}

// position holds no line of text, which ytt would quote in its errors.
func position(at fault.Position) *filepos.Position {
	if at.Line == 0 {
		return filepos.NewUnknownPositionInFile(at.File)
	}
	return filepos.NewPositionInFile(at.Line, at.File)
}

// fromNode builds ytt's tree from a value's YAML, in the order written, since
// templates loop over maps. ytt's own parser panics on a key that overrides
// another. The node must have passed [yamlval.FromNode].
func fromNode(node *yaml.Node, placeOf func(line int) fault.Position) any {
	node = yamlval.Target(node)
	at := position(placeOf(node.Line))
	switch node.Kind {
	case yaml.SequenceNode:
		array := &yamlmeta.Array{Position: at}
		for _, child := range node.Content {
			array.Items = append(array.Items, &yamlmeta.ArrayItem{Value: fromNode(child, placeOf), Position: position(placeOf(child.Line))})
		}
		return array
	case yaml.MappingNode:
		entries, byKey := &yamlmeta.Map{Position: at}, map[any]*yamlmeta.MapItem{}
		for _, entry := range yamlval.Entries(node) {
			key := fromNode(entry.Key, placeOf)
			item := byKey[key]
			if item == nil {
				item = &yamlmeta.MapItem{Key: key}
				byKey[key], entries.Items = item, append(entries.Items, item)
			}
			item.Value, item.Position = fromNode(entry.Value, placeOf), position(placeOf(entry.Line))
		}
		return entries
	}
	if node.Style == 0 {
		return resolveScalar(node.Value)
	}
	value, _ := yamlval.FromNode(node, yamlval.DefaultLimits) // the node has passed it before
	if integer, isInteger := value.(int64); isInteger && node.Tag == "!!float" {
		return float64(integer)
	}
	return value
}

// resolveScalar returns the value of an unquoted scalar in ytt, where 1.0 stays
// a float and an integer up to 2^64-1 stays exact.
func resolveScalar(text string) any {
	value := yamlval.Resolve(text)
	if _, isFloat := value.(float64); isFloat {
		if unsigned, err := strconv.ParseUint(strings.ReplaceAll(text, "_", ""), 0, 64); err == nil {
			return unsigned
		}
	}
	return value
}

// fromText parses a value that is declared as a map or a list.
func fromText(text string, at fault.Position, limits render.Limits) (any, bool) {
	roots, err := yamlval.Parse(text)
	if err != nil || len(roots) != 1 {
		return nil, false
	}
	if _, err := yamlval.FromNode(roots[0], limits); err != nil {
		return nil, false
	}
	return fromNode(roots[0], func(int) fault.Position { return at }), true
}
