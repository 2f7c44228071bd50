package yamlval

import (
	"encoding/base64"
	"maps"
	"math"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// FromNode returns a node's value as Argo CD would read it. yaml.v3's own
// decoding differs on booleans, dates, duplicate keys and merges.
func FromNode(node *yaml.Node, limits Limits) (any, error) {
	c := converter{limits: limits}
	return c.value(node, 0)
}

type converter struct {
	limits     Limits
	aliasLine  int // of the outermost alias being expanded, or 0
	aliasCount int
}

func (c *converter) value(node *yaml.Node, depth int) (any, error) {
	if depth > c.limits.Depth {
		return nil, TooDeep(node.Line, c.limits)
	}
	if c.aliasLine > 0 {
		if c.aliasCount++; c.aliasCount > c.limits.Aliases {
			return nil, tooManyAliases(c.aliasLine, c.limits)
		}
	}
	switch node.Kind {
	case yaml.AliasNode:
		if c.aliasLine == 0 {
			c.aliasLine = node.Line
			defer func() { c.aliasLine = 0 }()
		}
		return c.value(node.Alias, depth)
	case yaml.MappingNode:
		return c.mapping(node, depth)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if list[i], err = c.value(item, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	value, err := scalar(node)
	if err != nil {
		return nil, err
	}
	value, err = Normalize(value, c.limits)
	return value, fault.At(fault.Position{Line: node.Line}, err)
}

func (c *converter) mapping(node *yaml.Node, depth int) (any, error) {
	entries := make(map[string]any, len(node.Content)/2)
	for i := 0; i < len(node.Content); i += 2 {
		value, err := c.value(node.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		keyNode := Target(node.Content[i])
		if keyNode.Tag == "!!merge" {
			if !merge(entries, value) {
				return nil, faultAt(keyNode.Line, "<< needs a map or a list of maps", "point it at the anchor of a map")
			}
			continue
		}
		key, err := Key(keyNode)
		if err != nil {
			return nil, err
		}
		entries[key] = value
	}
	return entries, nil
}

// merge overrides the keys written before it, as Argo CD's parser does.
func merge(into map[string]any, value any) bool {
	sources, isList := value.([]any)
	if !isList {
		sources = []any{value}
	}
	for _, item := range slices.Backward(sources) {
		source, ok := item.(map[string]any)
		if !ok {
			return false
		}
		maps.Copy(into, source)
	}
	return true
}

// Key returns the text that a map key has for Argo CD: `on` is "true".
func Key(node *yaml.Node) (string, error) {
	if node.Kind == yaml.ScalarNode {
		value, err := scalar(node)
		if err != nil {
			return "", err
		}
		if key, ok := KeyOf(value); ok {
			return key, nil
		}
	}
	return "", faultAt(node.Line, "a map key is null, a map or a list", "quote the key; text that starts with {{ needs quotes too")
}

// KeyOf returns the text of a value used as a map key, if it can be one.
func KeyOf(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case bool:
		return strconv.FormatBool(value), true
	case int:
		return strconv.Itoa(value), true
	case int64:
		return strconv.FormatInt(value, 10), true
	case float64:
		return strconv.FormatFloat(value, 'g', -1, 32), !math.IsInf(value, 0) && !math.IsNaN(value)
	}
	return "", false
}

func scalar(node *yaml.Node) (any, error) {
	if node.Style == 0 {
		return Resolve(node.Value), nil
	}
	if node.Style&yaml.TaggedStyle == 0 {
		return node.Value, nil
	}
	value, fits := Resolve(node.Value), false
	switch node.Tag {
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(node.Value)
		value, fits = string(data), err == nil
	case "!!null":
		fits = value == nil
	case "!!bool":
		_, fits = value.(bool)
	case "!!int":
		_, fits = value.(int64)
	case "!!float":
		if whole, ok := value.(int64); ok {
			value = float64(whole)
		}
		_, fits = value.(float64)
	default:
		return node.Value, nil
	}
	if !fits {
		return nil, faultAt(node.Line, "a value is not of its tag "+node.Tag, "correct the value or remove the tag")
	}
	return value, nil
}

// CheckExpansion refuses text whose aliases or nesting pass the limits,
// without expanding them. It guards parsers that have no limits of their own,
// and leaves invalid YAML for them to report.
func CheckExpansion(text string, limits Limits) error {
	for _, p := range split(text) {
		root, err := parseOne(p.text)
		if err != nil || root == nil {
			continue
		}
		m := measurer{limits: limits, anchors: map[*yaml.Node]extent{}}
		if _, problem := m.measure(root, 0); problem != nil {
			problem.At.Line += p.linesBefore
			return problem
		}
	}
	return nil
}

type extent struct{ values, height int }

type measurer struct {
	limits     Limits
	anchors    map[*yaml.Node]extent
	aliasCount int
}

func (m *measurer) measure(node *yaml.Node, depth int) (extent, *fault.Error) {
	size := extent{values: 1}
	if node.Kind == yaml.AliasNode {
		var complete bool
		size, complete = m.anchors[node.Alias]
		if m.aliasCount += size.values; !complete || m.aliasCount > m.limits.Aliases {
			return size, tooManyAliases(node.Line, m.limits)
		}
	}
	if depth+size.height > m.limits.Depth {
		return size, TooDeep(node.Line, m.limits)
	}
	for _, child := range node.Content {
		inner, problem := m.measure(child, depth+1)
		if problem != nil {
			return size, problem
		}
		size = extent{size.values + inner.values, max(size.height, inner.height+1)}
	}
	if node.Anchor != "" {
		m.anchors[node] = size
	}
	return size, nil
}
