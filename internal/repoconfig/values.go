package repoconfig

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlstruct"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Text is a string that its user checks, and so keeps its place for the message.
type Text struct {
	Value string
	At    fault.Position
}

// DecodeNode implements yamlstruct.NodeDecoder.
func (t *Text) DecodeNode(d yamlstruct.Decoder, node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode || node.Value == "" {
		return d.Problem(node, "this entry is not a string", "put it in quotes")
	}
	*t = Text{node.Value, fault.Position{File: d.File, Line: node.Line}}
	return nil
}

// Labels are texts by name, as they are written: `true` and `1.10` need no quotes.
type Labels map[string]string

// DecodeNode implements yamlstruct.NodeDecoder.
func (l *Labels) DecodeNode(d yamlstruct.Decoder, node *yaml.Node) error {
	if err := new(Object).DecodeNode(d, node); err != nil {
		return err
	}
	*l = Labels{}
	for _, entry := range yamlval.Entries(node) {
		value := yamlval.Target(entry.Value)
		if value.Kind != yaml.ScalarNode || value.Tag == "!!null" {
			return d.Problem(entry.Key, entry.Key.Value+" is not a string", `give it one value, which may be ""`)
		}
		(*l)[entry.Key.Value] = value.Value
	}
	return nil
}

// Object is a map of any YAML values.
type Object map[string]any

// DecodeNode implements yamlstruct.NodeDecoder.
func (o *Object) DecodeNode(d yamlstruct.Decoder, node *yaml.Node) error {
	value, err := yamlval.FromNode(node, yamlval.DefaultLimits)
	if err != nil {
		return fault.At(fault.Position{File: d.File, Line: node.Line}, err)
	}
	fields, isMap := value.(map[string]any)
	if !isMap {
		return d.Problem(node, "this is not a map", "write it like {key: value}")
	}
	*o = fields
	return nil
}

// Answers are the parameters that generators give, by the generator's key.
type Answers map[string][]map[string]any

// DecodeNode implements yamlstruct.NodeDecoder.
func (a *Answers) DecodeNode(d yamlstruct.Decoder, node *yaml.Node) error {
	var all Object
	if err := all.DecodeNode(d, node); err != nil {
		return err
	}
	*a = Answers{}
	for _, entry := range yamlval.Entries(node) {
		key := entry.Key.Value
		if err := argocd.CheckGeneratorKey(key); err != nil {
			return fault.At(fault.Position{File: d.File, Line: entry.Key.Line}, err)
		}
		results, isList := all[key].([]any)
		isNoMap := func(result any) bool { return yamlval.Get[map[string]any](result) == nil }
		if !isList || slices.ContainsFunc(results, isNoMap) {
			return d.Problem(entry.Key, key+" is not a list of maps", "write one map of parameters for each Application, or []")
		}
		(*a)[key] = make([]map[string]any, len(results))
		for i, result := range results {
			(*a)[key][i] = yamlval.Get[map[string]any](result)
		}
	}
	return nil
}
