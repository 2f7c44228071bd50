package inspect

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// A render does not tell where a field came from: a patch or a value file may have
// set it. So a line is given only if the file says there what the object does.

// blank stands for an action of a Go template.
const blank = "${}"

// sourceFile is a manifest, or a template that is YAML but for its actions.
type sourceFile struct {
	// byName holds its objects by kind and name. A name that is filled in counts as "".
	byName map[[2]string][]*yaml.Node
	// isTemplate says that it may add keys and items that it does not spell out.
	isTemplate bool
}

func search(host *sandbox.Host, job *wire.Search) ([]int, error) {
	tree, err := host.OpenTree(job.Dir, ".")
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	data, err := tree.ReadFile(job.File)
	if err != nil {
		return nil, err
	}
	return linesIn(yamlval.Text(data), job.Objects), nil
}

func linesIn(text string, objects []wire.Sought) (lines []int) {
	file := parseSource(text)
	for _, sought := range objects {
		object := decode(sought.JSON)
		root := file.find(object, sought.Line)
		for _, path := range sought.Paths {
			lines = append(lines, file.lineOf(root, object, path))
		}
	}
	return lines
}

var action = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\{\{.*?\}\}`) })

// withoutActions keeps each line in its place.
func withoutActions(text string) string {
	text = action().ReplaceAllStringFunc(text, func(found string) string {
		return "\x00" + strings.Repeat("\n", strings.Count(found, "\n"))
	})
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(line, "\x00", blank)
		if strings.Contains(line, "\x00") && strings.Trim(line, "\x00 \t") == "" {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

func parseSource(text string) *sourceFile {
	file := &sourceFile{byName: map[[2]string][]*yaml.Node{}, isTemplate: strings.Contains(text, "#@")}
	if strings.Contains(text, "{{") {
		text, file.isTemplate = withoutActions(text), true
	}
	// YAML counts these as line breaks, and git does not.
	if strings.ContainsAny(text, "\r\u0085\u2028\u2029") || yamlval.CheckExpansion(text, yamlval.DefaultLimits) != nil {
		return file
	}
	roots, _ := yamlval.Parse(text)
	for _, root := range roots {
		file.add(root)
	}
	return file
}

// add also takes the items of a List, and the objects of an OpenShift Template.
func (f *sourceFile) add(node *yaml.Node) {
	_, kind := only(node, "kind")
	if kind == nil {
		return
	}
	key := [2]string{kind.Value}
	if _, metadata := only(node, "metadata"); metadata != nil {
		if _, name := only(metadata, "name"); name != nil && !f.isFilledIn(name) {
			key[1] = name.Value
		}
	}
	f.byName[key] = append(f.byName[key], node)
	for _, list := range []string{"items", "objects"} {
		if _, items := only(node, list); items != nil && items.Kind == yaml.SequenceNode {
			for _, item := range items.Content {
				f.add(item)
			}
		}
	}
	if key[1] != "" { // Kustomize may rename it
		f.byName[[2]string{kind.Value, anyName}] = append(f.byName[[2]string{kind.Value, anyName}], node)
	}
}

const anyName = "\x00"

// find returns nil unless one object of the file must be the one. Line is where the render saw it start.
func (f *sourceFile) find(object map[string]any, line int) *yaml.Node {
	kind := yamlval.Get[string](object, "kind")
	for _, name := range []string{yamlval.Get[string](object, "metadata", "name"), "", anyName} {
		found := f.byName[[2]string{kind, name}]
		if at, ok := slices.BinarySearchFunc(found, line, func(node *yaml.Node, line int) int { return node.Line - line }); ok {
			return found[at]
		}
		if len(found) == 1 && name != anyName {
			return found[0]
		}
		if len(found) > 0 && name != "" {
			break
		}
	}
	return nil
}

// only returns nils unless a map has a key exactly once. A template may have it in each branch of an if.
func only(node *yaml.Node, name string) (key, value *yaml.Node) {
	if node.Kind != yaml.MappingNode {
		return nil, nil
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value == name && key != nil {
			return nil, nil
		} else if pair[0].Value == name {
			key, value = pair[0], yamlval.Target(pair[1])
		}
	}
	return key, value
}

// lineOf returns the line of a field, or of what should hold a missing one, or 0.
func (f *sourceFile) lineOf(node *yaml.Node, object map[string]any, path kubeapi.Path) int {
	if node == nil {
		return 0
	}
	line, value := node.Line, any(object)
	for _, step := range path {
		next, exists := below(value, step)
		key, child := f.child(node, step, value)
		switch {
		case !exists && child == nil && (node.Kind == yaml.MappingNode || value == nil):
			return line
		case !exists || child == nil:
			return 0
		}
		line, node, value = key.Line, child, next
	}
	if len(path) > 0 && !f.agrees(node, value) {
		return 0
	}
	return line
}

// child finds a list's item by its name if it has one, since patches and loops move items.
func (f *sourceFile) child(node *yaml.Node, step, value any) (key, child *yaml.Node) {
	index, isIndex := step.(int)
	if !isIndex {
		return only(node, yamlval.Get[string](step))
	}
	item, exists := below(value, index)
	if !exists || node.Kind != yaml.SequenceNode {
		return nil, nil
	}
	var found []*yaml.Node
	for _, candidate := range node.Content {
		if _, name := only(yamlval.Target(candidate), "name"); name != nil && name.Value == yamlval.Get[string](item, "name") {
			found = append(found, candidate)
		}
	}
	isInPlace := len(node.Content) == len(yamlval.Get[[]any](value))
	switch {
	case len(found) == 1:
		return found[0], yamlval.Target(found[0])
	case isInPlace && f.agrees(node.Content[index], item):
		return node.Content[index], yamlval.Target(node.Content[index])
	}
	return nil, nil
}

// isFilledIn reports whether a template gives a scalar its value.
func (f *sourceFile) isFilledIn(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && (strings.Contains(node.Value, "${") || f.isTemplate && node.Tag == "!!null")
}

// agrees reports whether a node can be where a value was written.
func (f *sourceFile) agrees(node *yaml.Node, value any) bool {
	node = yamlval.Target(node)
	switch {
	case f.isFilledIn(node):
		return true
	case node.Kind == yaml.MappingNode:
		entries, isMap := value.(map[string]any)
		for pair := range slices.Chunk(node.Content, 2) {
			entry, exists := entries[pair[0].Value]
			if exists && !f.agrees(pair[1], entry) || !exists && !f.isTemplate {
				return false
			}
		}
		return isMap && (f.isTemplate || len(node.Content) == 2*len(entries))
	case node.Kind == yaml.SequenceNode:
		items, isList := value.([]any)
		return isList && slices.EqualFunc(node.Content, items, f.agrees)
	}
	written, err := yamlval.FromNode(node, yamlval.DefaultLimits)
	return err == nil && reflect.DeepEqual(written, value)
}
