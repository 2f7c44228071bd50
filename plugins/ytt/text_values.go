package ytt

import (
	"math"
	"strconv"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// convertText gives text the type of target. The result is what ytt's
// --data-value or --data-value-yaml gives; name and at are for messages.
func (s *session) convertText(name, text string, at fault.Position, target *declared) (any, error) {
	if target.kind == stringKind && target.source != anyAnnotation {
		return text, nil
	}
	if target.kind == anyKind && target.source == defaultValue {
		return yamlval.Typed(text), nil
	}
	trimmed := strings.TrimSpace(text)
	if target.nullable && yamlval.Resolve(trimmed) == nil || target.source != schemaType && trimmed == "null" {
		return nil, nil
	}
	if value, ok := s.parseAsKind(text, at, target.kind); ok {
		return value, nil
	}
	isNumeric := target.kind == intKind || target.kind == floatKind
	// Without a schema, a numeric default does not rule out 25% or 500m.
	if target.acceptsAnyType() || target.source == defaultValue && isNumeric && trimmed != "" && !isOctalLike(trimmed) {
		return s.inferValue(text, at), nil
	}
	fix := "give " + string(target.kind)
	if isNumeric && isOctalLike(trimmed) {
		fix += " without leading zeros; write 0o644 for an octal number"
	}
	return nil, &fault.Error{Fault: "the value of " + name + " is not of its declared type", Fix: fix}
}

// parseAsKind parses text as YAML, and reports whether the result is of the
// expected kind. It is false for stringKind and anyKind.
func (s *session) parseAsKind(text string, at fault.Position, expected kind) (any, bool) {
	switch expected {
	case listKind, mapKind:
		tree, ok := s.parseText(text, at)
		return tree, ok && detectKind(tree) == expected
	case boolKind, intKind, floatKind:
		text = strings.TrimSpace(text)
		value := resolveScalar(text)
		if number, isFloat := value.(float64); isOctalLike(text) || isFloat && (math.IsInf(number, 0) || math.IsNaN(number)) {
			return nil, false
		}
		return value, detectKind(value) == expected || expected == floatKind && detectKind(value) == intKind
	}
	return nil, false
}

// parseText parses text as YAML, and hides each scalar in it from messages.
// The renderer knows only the whole text.
func (s *session) parseText(text string, at fault.Position) (any, bool) {
	limits := s.step.Sources.Limits()
	tree, ok := fromText(text, at, limits)
	if data, err := plain(tree, limits); err == nil {
		s.step.Hide(data)
	}
	return tree, ok
}

// isOctalLike reports whether text is an integer with a leading zero, such as
// 010, which is 8 in YAML and usually meant as 10.
func isOctalLike(text string) bool {
	digits := strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", "")
	return len(digits) > 1 && digits[0] == '0' && strings.Trim(digits, "0123456789") == ""
}

// inferValue converts text for a data value that takes any type. Flow
// collections and quoted strings are YAML. Another scalar is converted only if
// it prints as written, so 1.10, 007 and no stay strings.
func (s *session) inferValue(text string, at fault.Position) any {
	if strings.IndexAny(text, `[{"'`) == 0 {
		if tree, ok := s.parseText(text, at); ok {
			return tree
		}
	}
	if number, isFloat := resolveScalar(text).(float64); isFloat && strings.Contains(text, ".") && strconv.FormatFloat(number, 'f', -1, 64) == text {
		return number
	}
	return yamlval.Typed(text)
}
