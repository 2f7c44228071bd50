package kustomization

import (
	"reflect"
	"testing"

	"sigs.k8s.io/kustomize/api/resource"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Transformers set a node's value, tag and style independently, so the fuzzer does too.
func FuzzNodeConverter_ConvertResource(f *testing.F) {
	tags := []string{"", "!!str", "!!int", "!!bool", "!!null", "!!float", "!!timestamp", "!!merge", "!custom"}
	styles := []kyaml.Style{0, kyaml.DoubleQuotedStyle, kyaml.SingleQuotedStyle, kyaml.LiteralStyle, kyaml.FoldedStyle, kyaml.TaggedStyle}
	for _, text := range []string{"", "text", "yes", "True", "null", "~", "12", "-3", "010", "0x1f", "1_000", "1.10", "1e3", "2027-01-08",
		"9223372036854775808", "<<", "a: b", " lead", "two\nlines\n", "\nlate", "a\n  b\nc\n\n", "tab\t\n", "é😀", "\xff"} {
		for tag := range tags {
			for style := range styles {
				f.Add(text, uint8(tag), uint8(style))
			}
		}
	}
	limits := yamlval.Limits{Output: 1 << 20, Depth: 10}
	f.Fuzz(func(t *testing.T, text string, tag, style uint8) {
		scalar := &kyaml.Node{Kind: kyaml.ScalarNode, Value: text, Tag: tags[int(tag)%len(tags)], Style: styles[int(style)%len(styles)]}
		key := &kyaml.Node{Kind: kyaml.ScalarNode, Value: "key"}
		for _, content := range [][]*kyaml.Node{
			{key, scalar},
			{scalar, key},
			{key, key, scalar, key},
			{key, {Kind: kyaml.SequenceNode, Content: []*kyaml.Node{scalar}}},
			{key, {Kind: kyaml.SequenceNode, Style: kyaml.FlowStyle, Content: []*kyaml.Node{scalar}}},
		} {
			item := &resource.Resource{RNode: *kyaml.NewRNode(&kyaml.Node{Kind: kyaml.MappingNode, Content: content})}
			actual, actualErr := (&nodeConverter{limits: limits}).convertResource(item)
			expected, expectedErr := (&nodeConverter{limits: limits}).convertThroughJSON(item)
			if (actualErr == nil) != (expectedErr == nil) || !reflect.DeepEqual(actual, expected) {
				t.Errorf("%+v gave %#v, %v; expected %#v, %v", *scalar, actual, actualErr, expected, expectedErr)
			}
		}
	})
}
