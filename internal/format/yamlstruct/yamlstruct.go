// Package yamlstruct reads a settings file into Go types, strictly. yaml.v3's
// own decoder would take an empty `projects:` for no list at all, and its errors
// quote values.
//
// A field's tags are yaml (its key), required and nonempty. A field of the type
// fault.Position with no key gets the place of its struct.
package yamlstruct

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Checker is a type with rules beyond its shape. Both results are empty if it keeps them.
type Checker interface{ Check() (problem, fix string) }

// NodeDecoder is a type that reads its own node.
type NodeDecoder interface {
	DecodeNode(d Decoder, node *yaml.Node) error
}

// Decode fills into from a file of one document. Title names the document in messages.
func Decode[T any](file, title, text string, into *T) error {
	start := fault.Position{File: file, Line: 1}
	if err := yamlval.CheckExpansion(text, yamlval.DefaultLimits); err != nil {
		return fault.At(start, err)
	}
	roots, err := yamlval.Parse(text)
	if err != nil {
		return fault.At(start, err)
	}
	if len(roots) != 1 {
		return &fault.Error{At: start, Fault: title + " is not one YAML document", Fix: "start with `version: 1`, and use no ---"}
	}
	return Decoder{file}.decode(roots[0], title, reflect.ValueOf(into).Elem())
}

// Decoder fills types from the nodes of one file.
type Decoder struct{ File string }

// Problem returns an error at a node.
func (d Decoder) Problem(node *yaml.Node, problem, fix string) error {
	return &fault.Error{At: fault.Position{File: d.File, Line: node.Line}, Fault: problem, Fix: fix}
}

func (d Decoder) decode(node *yaml.Node, name string, into reflect.Value) error {
	node = yamlval.Target(node)
	if node.Tag == "!!null" {
		return d.Problem(node, name+" has no value", "give it one, or remove it")
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if custom, ok := into.Addr().Interface().(NodeDecoder); ok {
		return custom.DecodeNode(d, node)
	}
	fix := ""
	if parser, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := parser.UnmarshalText([]byte(node.Value)); err != nil {
			fix = err.Error()
		}
	} else if kind := into.Kind(); kind == reflect.Struct || kind == reflect.Map {
		if node.Kind == yaml.MappingNode {
			return d.decodeMapping(node, name, into)
		}
		fix = "write a map"
	} else if kind == reflect.Slice {
		if node.Kind == yaml.SequenceNode {
			return d.decodeList(node, name, into)
		}
		fix = "write a list, like [a, b]"
	} else {
		fix = setScalar(node, into)
	}
	if fix != "" {
		return d.Problem(node, name+" is invalid", fix)
	}
	return nil
}

func setScalar(node *yaml.Node, into reflect.Value) (fix string) {
	switch into.Kind() {
	case reflect.Bool:
		if node.Tag != "!!bool" {
			return "write true or false"
		}
		into.SetBool(strings.EqualFold(node.Value, "true"))
	case reflect.Int:
		number, err := strconv.Atoi(node.Value)
		if err != nil || number <= 0 {
			return "write a whole number above 0"
		}
		into.SetInt(int64(number))
	default:
		if node.Kind != yaml.ScalarNode || node.Value == "" {
			return "write one string that is not empty"
		}
		into.SetString(node.Value)
	}
	return ""
}

func (d Decoder) decodeList(node *yaml.Node, name string, into reflect.Value) error {
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		if err := d.decode(item, "an entry of "+name, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d Decoder) decodeMapping(node *yaml.Node, name string, into reflect.Value) error {
	fields := map[string]reflect.StructField{}
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	} else {
		for field := range into.Type().Fields() {
			if key := field.Tag.Get("yaml"); key != "" {
				fields[key] = field
			} else if field.Type == reflect.TypeFor[fault.Position]() {
				into.FieldByIndex(field.Index).Set(reflect.ValueOf(fault.Position{File: d.File, Line: node.Line}))
			}
		}
	}
	known := slices.Sorted(maps.Keys(fields))
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		if seen[key] {
			return d.Problem(pair[0], key+" is set twice", "keep one")
		}
		seen[key] = true
		if into.Kind() == reflect.Map {
			entry := reflect.New(into.Type().Elem()).Elem()
			if err := d.decode(pair[1], key, entry); err != nil {
				return err
			}
			into.SetMapIndex(reflect.ValueOf(key), entry)
			continue
		}
		field, ok := fields[key]
		if !ok {
			return d.Problem(pair[0], fmt.Sprintf("unknown key %q in %s", key, name), fault.Suggest(key, known))
		}
		value := into.FieldByIndex(field.Index)
		if err := d.decode(pair[1], key, value); err != nil {
			return err
		}
		if field.Tag.Get("nonempty") != "" && value.Len() == 0 {
			return d.Problem(pair[0], key+" is an empty list", "add an entry, or remove the key")
		}
	}
	for _, key := range known {
		if fields[key].Tag.Get("required") != "" && !seen[key] {
			return d.Problem(node, name+" has no "+key, "add "+key)
		}
	}
	if checked, ok := into.Interface().(Checker); ok {
		if problem, fix := checked.Check(); problem != "" {
			return d.Problem(node, problem, fix)
		}
	}
	return nil
}
