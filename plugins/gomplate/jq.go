package gomplate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"slices"

	"github.com/itchyny/gojq"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// JQ returns a lone result itself, and any other number of them as a list.
// gojq is given no environment, modules or further inputs, and has none of its own.
func (c collFuncs) JQ(expression string, in any) (any, error) {
	s := c.session()
	code, err := compileJQ(expression)
	if err != nil {
		return nil, err
	}
	limits := s.step.Sources.Limits()
	if in, err = structAsMap(exposeKeys(in)); err != nil {
		return nil, err
	}
	input := jqValues{limits: limits, room: math.MaxInt64}
	if in, _, err = input.convert(in, 0); err != nil {
		return nil, err
	}
	output := jqValues{limits: limits, room: limits.Output}
	results := []any{}
	for run := code.RunWithContext(s.ctx, in); ; {
		result, more := run.Next()
		if !more {
			break
		}
		if err, failed := result.(error); failed {
			return nil, cmp.Or(s.ctx.Err(), jqError(err))
		}
		if result, _, err = output.convert(result, 0); err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	if len(results) == 1 {
		return results[0], nil
	}
	return results, nil
}

func compileJQ(expression string) (*gojq.Code, error) {
	const fix = "correct the expression; it sees its argument only, and no modules or further inputs"
	query, err := gojq.Parse(expression)
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		return nil, &fault.Error{Fault: fmt.Sprintf("jq: the expression has a syntax error at byte %d", syntax.Offset), Fix: fix}
	} else if err != nil {
		return nil, err
	}
	code, err := gojq.Compile(query)
	if err != nil {
		return nil, &fault.Error{Fault: "jq: " + err.Error(), Fix: fix}
	}
	return code, nil
}

// jqError drops gojq's previews of the data. They are cut short, so the
// redactor would not know them.
func jqError(err error) error {
	if raised, ok := errors.AsType[gojq.ValueError](err); ok {
		if message, isText := raised.Value().(string); isText {
			return &fault.Error{Fault: "jq: " + message, Fix: "give the value that the expression asks for"}
		}
		return &fault.Error{Fault: "jq: the expression called error or halt", Fix: "give the value that it asks for"}
	}
	message := regexp.MustCompile(`(?s)[ :]*(["(\[{]| -?\d).*`).ReplaceAllString(err.Error(), " …")
	return &fault.Error{Fault: "jq: " + message, Fix: "correct the expression or its input, which is not shown as it may be secret"}
}

// structAsMap gives jq the fields of what a function such as file.Stat returned.
func structAsMap(in any) (any, error) {
	if _, isNumber := in.(*big.Int); isNumber || reflect.Indirect(reflect.ValueOf(in)).Kind() != reflect.Struct {
		return in, nil
	}
	var fields any
	err := yamlval.Into(in, &fields)
	return fields, err
}

// jqValues gives values the few types that both gojq and templates work with,
// within the limits on depth and size.
type jqValues struct {
	limits render.Limits
	room   int64 // bytes
}

// valueSize is what the least value takes in memory.
const valueSize = 16

// convert copies only what it must change, so that set on a result of jq
// reaches the input, as it does in gomplate.
func (j *jqValues) convert(value any, depth int) (_ any, changed bool, err error) {
	text, _ := value.(string)
	if j.room -= int64(valueSize + len(text)); j.room < 0 {
		return nil, false, j.limits.OutputError()
	}
	if depth > j.limits.Depth {
		return nil, false, &fault.Error{Fault: fmt.Sprintf("jq: a value nests past the depth limit of %d", j.limits.Depth),
			Fix: "flatten it, or ask the operator to raise limits.depth in the policy", Kind: fault.Limit}
	}
	switch typed := value.(type) {
	case nil, bool, int, float64, string, *big.Int:
		return value, false, nil
	case []any:
		return j.convertList(typed, depth)
	case map[string]any:
		return j.convertMap(typed, depth)
	}
	plain, ok := plainValue(value)
	if !ok {
		return value, false, nil // such as a date, which jq can only pass on
	}
	value, _, err = j.convert(plain, depth)
	return value, true, err
}

func (j *jqValues) convertList(list []any, depth int) (_ any, changed bool, _ error) {
	for i, item := range list {
		item, differs, err := j.convert(item, depth+1)
		if err != nil {
			return nil, false, err
		}
		if differs && !changed {
			list, changed = slices.Clone(list), true
		}
		if differs {
			list[i] = item
		}
	}
	return list, changed, nil
}

func (j *jqValues) convertMap(entries map[string]any, depth int) (_ any, changed bool, _ error) {
	for key, entry := range entries {
		j.room -= int64(len(key))
		entry, differs, err := j.convert(entry, depth+1)
		if err != nil {
			return nil, false, err
		}
		if differs && !changed {
			entries, changed = maps.Clone(entries), true
		}
		if differs {
			entries[key] = entry
		}
	}
	return entries, changed, nil
}

// plainValue converts the outermost level of a number, list or map of another Go type.
func plainValue(value any) (_ any, ok bool) {
	if number, isNumber := value.(json.Number); isNumber {
		if whole, isWhole := new(big.Int).SetString(string(number), 10); isWhole {
			return plainInteger(whole), true
		}
		fraction, _ := number.Float64() // infinite if it is too large
		return fraction, true
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return plainInteger(big.NewInt(v.Int())), true
	case v.CanUint():
		return plainInteger(new(big.Int).SetUint64(v.Uint())), true
	case v.Kind() == reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = v.Index(i).Interface()
		}
		return list, true
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		entries := make(map[string]any, v.Len())
		for key, entry := range v.Seq2() {
			entries[key.String()] = entry.Interface()
		}
		return entries, true
	}
	return nil, false
}

func plainInteger(whole *big.Int) any {
	if whole.IsInt64() && int64(int(whole.Int64())) == whole.Int64() {
		return int(whole.Int64())
	}
	return whole
}
