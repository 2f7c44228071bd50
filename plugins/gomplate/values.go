package gomplate

import (
	"slices"
	"strings"
	"time"

	"github.com/hairyhenderson/gomplate/v3/conv"
	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// mergeValues returns .Values, with the Go types that gomplate's YAML parser gives.
func (s *session) mergeValues() (map[string]any, error) {
	values := map[string]any{}
	for _, value := range s.step.Values() {
		if value.Node != nil {
			values[value.Name] = yamlval.Merge(values[value.Name], s.decodeNode(value.Name, value.Node, value.At.File))
			continue
		}
		data := convertIntegers(value.Data)
		if value.Typed && value.Origin != render.FromParameter { // JSON that is not valid YAML
			values[value.Name] = yamlval.Merge(values[value.Name], data)
			continue
		}
		if parent, _, isNested := cutKey(value.Name); isNested && isCollection(values[parent]) {
			s.step.Claim(value.Name)
			if !setNestedKey(values, value.Name, data) {
				return nil, &fault.Error{At: value.At, Fault: value.Name + " addresses a key of a value that is not a map",
					Fix: "set the whole value " + parent + " in a value file, or rename this one"}
			}
		}
		values[value.Name] = overrideWithText(values[value.Name], data)
	}
	s.step.Hide(values)
	return values, nil
}

// decodeNode converts the value of key in file as a YAML datasource would, except
// that a timestamp keeps its text. The renderer has checked node's depth and aliases.
func (s *session) decodeNode(key string, node *yaml.Node, file string) any {
	switch node = yamlval.Target(node); node.Kind {
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			list[i] = s.decodeNode("", item, file)
		}
		return list
	case yaml.MappingNode:
		children := map[string]*yaml.Node{}
		for _, entry := range yamlval.Entries(node) {
			children[conv.ToString(decodeScalar(entry.Key))] = entry.Value
		}
		// An explicit key wins over a merged one, even if << comes after it.
		for pair := range slices.Chunk(node.Content, 2) {
			if keyNode := yamlval.Target(pair[0]); keyNode.Tag != "!!merge" {
				children[conv.ToString(decodeScalar(keyNode))] = pair[1]
			}
		}
		entries := make(map[string]any, len(children))
		for name, child := range children {
			entries[name] = s.decodeNode(name, child, file)
		}
		return entries
	}
	if node.Style == 0 && isLegacyBool(node.Value) && yamlval.Resolve(node.Value) == false {
		at := fault.Position{File: file, Line: node.Line}
		// Maps are visited in random order, so the choice must not depend on it.
		if previous, found := s.legacyFalseKeys[key]; !found || at.String() < previous.String() {
			s.legacyFalseKeys[key] = at
		}
	}
	return decodeScalar(node)
}

func decodeScalar(node *yaml.Node) any {
	var value any
	err := node.Decode(&value)
	if _, isTimestamp := value.(time.Time); isTimestamp || err != nil {
		return node.Value
	}
	return value
}

// isLegacyBool reports whether text, such as no or on, is a boolean in YAML 1.1
// and a string for gomplate.
func isLegacyBool(text string) bool {
	_, isBool := yamlval.Resolve(text).(bool)
	return isBool && !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false")
}

// convertIntegers returns a deep copy of value with int in place of int64, which
// gomplate's functions refuse or compare as a different value.
func convertIntegers(value any) any {
	return yamlval.MapScalars(value, func(scalar any) any {
		if integer, isInteger := scalar.(int64); isInteger {
			return int(integer)
		}
		return scalar
	})
}

// overrideWithText merges override, whose source has only strings, into base. A
// string takes the type of the boolean or integer that it replaces: otherwise
// "false" would be true in a condition.
func overrideWithText(base, override any) any {
	switch override := override.(type) {
	case map[string]any:
		if entries, isMap := base.(map[string]any); isMap {
			for key, entry := range override {
				entries[key] = overrideWithText(entries[key], entry)
			}
			return entries
		}
	case string:
		_, replacesBool := base.(bool)
		if text, isString := base.(string); isString {
			replacesBool = isLegacyBool(text) && !isLegacyBool(override)
		}
		if boolean, isBool := yamlval.Resolve(override).(bool); replacesBool && isBool {
			return boolean
		}
		if integer, isInteger := yamlval.Typed(override).(int64); isInteger {
			if _, replacesInteger := base.(int); replacesInteger {
				return int(integer)
			}
			if replacesBool && (integer == 0 || integer == 1) {
				return integer == 1
			}
		}
	}
	return override
}

// cutKey splits name at its first "." or "__".
func cutKey(name string) (parent, rest string, found bool) {
	parent, rest, found = strings.Cut(name, ".")
	if shorter, _, hasUnderscores := strings.Cut(parent, "__"); hasUnderscores {
		parent, rest, found = shorter, name[len(shorter)+len("__"):], true
	}
	return parent, rest, found && parent != "" && rest != ""
}

func isCollection(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

// setNestedKey sets the key at path, such as db.port, below entries. An existing
// key may contain a separator. It returns false if path crosses a list or a scalar.
func setNestedKey(entries map[string]any, path string, value any) bool {
	parent, rest, _ := cutKey(path)
	if entries[parent] == nil {
		entries[parent] = map[string]any{}
	}
	children, isMap := entries[parent].(map[string]any)
	if !isMap {
		return false
	}
	_, exists := children[rest]
	if _, _, isNested := cutKey(rest); isNested && !exists {
		return setNestedKey(children, rest, value)
	}
	children[rest] = overrideWithText(children[rest], value)
	return true
}
