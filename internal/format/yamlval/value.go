package yamlval

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Text turns a file's bytes into text with LF line ends, honouring a
// byte-order mark.
func Text(data []byte) string {
	// Neither transformer can fail: one copies, the other replaces.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return strings.ReplaceAll(string(decoded), "\r\n", "\n")
}

// Resolve returns the value of an unquoted scalar under YAML 1.1 as Argo CD
// applies it: `yes` is true, `0755` is 493, and dates and `12:30` are text.
func Resolve(plain string) any {
	switch plain {
	case "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true
	case "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false
	case "", "~", "null", "Null", "NULL":
		return nil
	case ".nan", ".NaN", ".NAN":
		return math.NaN()
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1)
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1)
	}
	switch first := plain[0]; {
	case first == '.':
		if number, err := strconv.ParseFloat(plain, 64); err == nil {
			return number
		}
	case first == '+', first == '-', isDigit(first):
		if number, ok := parseNumber(strings.ReplaceAll(plain, "_", "")); ok {
			return number
		}
	}
	return plain
}

// Typed returns the integer or boolean that text plainly is, or else text. 0755
// is 493 to YAML and 755 to a person, so it is neither here.
func Typed(text string) any {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(number, 10) == text {
		return number
	}
	if text == "true" || text == "false" {
		return text == "true"
	}
	return text
}

func parseNumber(text string) (any, bool) {
	if strings.Trim(text, "0123456789+-.abcdefABCDEFxXoO") != "" {
		return nil, false
	}
	if whole, err := strconv.ParseInt(text, 0, 64); err == nil {
		return whole, true
	}
	if huge, err := strconv.ParseUint(text, 0, 64); err == nil {
		return float64(huge), true
	}
	if bits, ok := strings.CutPrefix(text, "0b"); ok {
		whole, err := strconv.ParseInt(bits, 2, 64)
		return whole, err == nil
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Normalize gives a value from another decoder the types of this package,
// changing its maps and lists in place. A whole float becomes an integer, as
// it does on Argo CD's way through JSON.
func Normalize(value any, limits Limits) (any, error) {
	return normalize(value, limits, 0)
}

func normalize(value any, limits Limits, depth int) (any, error) {
	if depth > limits.Depth {
		return nil, TooDeep(0, limits)
	}
	var err error
	switch typed := value.(type) {
	case nil, string, bool, int64:
	case int:
		return int64(typed), nil
	case uint64:
		return normalize(json.Number(strconv.FormatUint(typed, 10)), limits, depth)
	case json.Number:
		return normalize(Resolve(string(typed)), limits, depth)
	case float64:
		if math.IsInf(typed, 0) || math.IsNaN(typed) {
			return nil, &fault.Error{Fault: "a number is infinite or not a number, which JSON cannot hold", Fix: "quote it"}
		}
		if typed == math.Trunc(typed) {
			if whole, err := strconv.ParseInt(strconv.FormatFloat(typed, 'f', -1, 64), 10, 64); err == nil {
				return whole, nil
			}
		}
	case []any:
		for i, item := range typed {
			if typed[i], err = normalize(item, limits, depth+1); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for key, entry := range typed {
			if typed[key], err = normalize(entry, limits, depth+1); err != nil {
				return nil, err
			}
		}
	default:
		return nil, &fault.Error{Fault: fmt.Sprintf("a value of type %T cannot be written as YAML", value), Fix: "turn it into text"}
	}
	return value, nil
}

// Clone returns a copy that shares no map or list with value.
func Clone(value any) any { return MapScalars(value, func(scalar any) any { return scalar }) }

// MapScalars returns a deep copy of value, with each scalar passed through convert.
func MapScalars(value any, convert func(any) any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = MapScalars(item, convert)
		}
		return list
	case map[string]any:
		entries := make(map[string]any, len(value))
		for key, entry := range value {
			entries[key] = MapScalars(entry, convert)
		}
		return entries
	}
	return convert(value)
}

// EachString visits the strings in a value, in no order. Keys do not count.
func EachString(value any, visit func(string)) {
	switch value := value.(type) {
	case string:
		visit(value)
	case []any:
		for _, item := range value {
			EachString(item, visit)
		}
	case map[string]any:
		for _, entry := range value {
			EachString(entry, visit)
		}
	}
}

// ReplaceStrings passes each string in a value through replace, in the order of
// the keys, which stay as they are. It changes maps and lists in place.
func ReplaceStrings(value any, replace func(string) string) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		for i, item := range value {
			value[i] = ReplaceStrings(item, replace)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = ReplaceStrings(value[key], replace)
		}
	}
	return value
}

// Merge returns over laid on base: maps merge by key, and anything else
// replaces. It changes neither, but the result shares parts with both.
func Merge(base, over any) any {
	baseMap, baseIsMap := base.(map[string]any)
	overMap, overIsMap := over.(map[string]any)
	if !baseIsMap || !overIsMap {
		return over
	}
	merged := make(map[string]any, len(baseMap)+len(overMap))
	maps.Copy(merged, baseMap)
	for key, entry := range overMap {
		merged[key] = Merge(merged[key], entry)
	}
	return merged
}

// Get returns the value at a path of map keys, or the zero T if it is missing
// or of another type.
func Get[T any](value any, path ...string) T {
	for _, key := range path {
		entries, _ := value.(map[string]any)
		value = entries[key]
	}
	typed, _ := value.(T)
	return typed
}

// Into fills target with a copy of a YAML value, as encoding/json would. If a
// field has the wrong type, the error is a [*json.UnmarshalTypeError].
func Into(value, target any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, target)
}

// EscapePointerKey returns a map key as a reference token of a JSON pointer (RFC 6901).
func EscapePointerKey(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}
