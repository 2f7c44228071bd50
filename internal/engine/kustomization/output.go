package kustomization

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/api/resource"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// convertResources returns the built resources as the kustomize command prints them.
func (b *build) convertResources(built []*resource.Resource, top fault.Position) ([]render.Object, error) {
	objects := make([]render.Object, 0, len(built))
	converter := nodeConverter{limits: b.limits}
	for _, item := range built {
		at := cmp.Or(b.origins.find(item.GetKind(), item.GetNamespace(), item.GetName()).at, top)
		value, err := converter.convertResource(item)
		if converter.byteCount > b.limits.Output {
			return nil, b.limits.OutputError()
		}
		if err != nil {
			return nil, fault.At(at, err)
		}
		if objects, err = render.AppendObject(objects, value, at); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// nodeConverter turns Kustomize's YAML nodes into values.
//
// The command prints each resource as YAML 1.2, parses that, and encodes the
// result as JSON. That takes a third as long as the build, so it is only done
// for a resource with a node whose meaning the round trip could change.
type nodeConverter struct {
	limits yamlval.Limits
	// byteCount estimates the size of all converted resources.
	byteCount int64
}

func (c *nodeConverter) convertResource(item *resource.Resource) (any, error) {
	before := c.byteCount
	if value, ok := c.convertDirectly(item.YNode(), 0); ok {
		return value, nil
	}
	c.byteCount = before
	return c.convertThroughJSON(item)
}

func (c *nodeConverter) convertThroughJSON(item *resource.Resource) (any, error) {
	encoded, err := item.MarshalJSON()
	if err != nil {
		return nil, &fault.Error{Fault: fmt.Sprintf("the %s %s cannot be printed: %s", item.GetKind(), item.GetName(), withoutData(err.Error())),
			Fix: "give each map unique keys, and quote those that are not text"}
	}
	if c.byteCount += int64(len(encoded)); c.byteCount > c.limits.Output {
		return nil, c.limits.OutputError()
	}
	documents, err := yamlval.Decode(string(encoded), c.limits)
	if err != nil || len(documents) == 0 {
		return nil, err
	}
	return documents[0].Value, nil
}

// convertDirectly returns false for anything but untagged maps with unique string keys, lists and common scalars.
func (c *nodeConverter) convertDirectly(node *kyaml.Node, depth int) (value any, ok bool) {
	c.byteCount += int64(len(node.Value)) + 2
	switch {
	case depth > c.limits.Depth || node.Style&kyaml.TaggedStyle != 0:
	case node.Kind == kyaml.ScalarNode:
		return convertScalar(node)
	case node.Kind == kyaml.SequenceNode && node.ShortTag() == kyaml.NodeTagSeq:
		items := make([]any, len(node.Content))
		for i, child := range node.Content {
			if items[i], ok = c.convertDirectly(child, depth+1); !ok {
				return nil, false
			}
		}
		return items, true
	case node.Kind == kyaml.MappingNode && node.ShortTag() == kyaml.NodeTagMap:
		entries := make(map[string]any, len(node.Content)/2)
		for i := 0; i+1 < len(node.Content); i += 2 {
			key, isSimple := c.convertDirectly(node.Content[i], depth+1)
			name, isString := key.(string)
			if entries[name], ok = c.convertDirectly(node.Content[i+1], depth+1); !ok || !isSimple || !isString || name == "<<" {
				return nil, false
			}
		}
		return entries, 2*len(entries) == len(node.Content)
	}
	return nil, false
}

func convertScalar(node *kyaml.Node) (value any, ok bool) {
	text := node.Value
	mayBeString := node.Tag == "" || node.Tag == kyaml.NodeTagString
	switch {
	case !utf8.ValidString(text):
		return nil, false
	case node.Style&(kyaml.SingleQuotedStyle|kyaml.DoubleQuotedStyle) != 0:
		return text, mayBeString
	case node.Style != 0 || strings.Contains(text, "\n"):
		// The emitter changes folded text, and a block that starts with white space.
		return text, mayBeString && node.Style&kyaml.FoldedStyle == 0 && strings.TrimLeft(text, " \t\r\n") == text
	case node.Tag == kyaml.NodeTagString:
		return text, true
	}
	tag := (&kyaml.Node{Kind: kyaml.ScalarNode, Value: text}).ShortTag()
	if node.Tag != "" && node.Tag != tag {
		return nil, false
	}
	switch tag {
	case kyaml.NodeTagString:
		return text, true
	case kyaml.NodeTagBool:
		return strings.EqualFold(text, "true"), true
	case kyaml.NodeTagInt:
		number, err := strconv.ParseInt(text, 10, 64)
		return number, err == nil && strconv.FormatInt(number, 10) == text
	}
	return nil, text == "null"
}
