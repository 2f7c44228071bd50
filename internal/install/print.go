package install

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// printer writes values with the lines of the files that they came from. A YAML
// encoder would drop blank lines and indent lists anew, all over the operator's file.
type printer struct {
	lines       []string
	keepAliases bool
}

// printValues takes order and comments from the first of files that has a key.
func printValues(values map[string]any, files []*entry, keepAliases bool) (string, error) {
	p := printer{keepAliases: keepAliases}
	p.add(files[0].head, 0)
	for _, file := range files[1:] {
		p.add(slices.DeleteFunc(slices.Clone(file.head), func(line string) bool { return !isComment(line) }), 0)
	}
	indent := 0
	if len(files[0].children) > 0 {
		indent = files[0].children[0].indent
	}
	if err := p.mapping(values, files, indent); err != nil {
		return "", err
	}
	return strings.TrimLeft(strings.Join(p.lines, "\n"), "\n") + "\n", nil
}

func (p *printer) mapping(values map[string]any, parents []*entry, indent int) error {
	sources := map[string][]*entry{}
	for _, parent := range parents {
		seen := map[string]bool{}
		for _, child := range parent.children {
			if seen[child.key] && child.key != "<<" && child.key != "" {
				return &fault.Error{At: child.at, Fault: child.key + " is written twice, and Helm reads only the second", Fix: "join the two"}
			}
			seen[child.key] = true
			sources[child.key] = append(sources[child.key], child)
		}
	}
	left := maps.Clone(values)
	write := func(key string) error {
		value, isLeft := left[key]
		if !isLeft {
			return nil
		}
		delete(left, key)
		return p.entry(key, value, sources[key], indent)
	}
	for i, parent := range parents {
		for _, child := range parent.children {
			if err := write(child.key); err != nil {
				return err
			}
		}
		if len(parent.tail) > 0 && (i == 0 || !parent.isOurs) {
			p.add(parent.tail, indent-parent.children[0].indent)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(left)) {
		if err := write(key); err != nil {
			return err
		}
	}
	return nil
}

func (p *printer) entry(key string, value any, sources []*entry, indent int) error {
	first := &entry{}
	for i, source := range sources {
		if i == 0 {
			first = source
		}
		if i == 0 || !source.isOurs && slices.ContainsFunc(source.above, isComment) && !slices.Equal(source.above, first.above) {
			p.add(source.above, indent-source.indent)
		}
	}
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	// A later file's map may be all of the value, but the first one's comments would be lost.
	if same := p.sameAs(value, sources); same != nil && (same == first || len(fields)+len(items) == 0 && first.comment == "") {
		p.add(same.lines, indent-same.indent)
		return nil
	}
	if len(fields)+len(items) == 0 {
		start := len(p.lines)
		p.encode(map[string]any{key: value}, indent)
		p.lines[start] = strings.TrimRight(p.lines[start]+" "+first.comment, " ")
		return nil
	}

	step := 2
	if len(first.head) > 0 && reflect.TypeOf(first.value) == reflect.TypeOf(value) {
		p.add(first.head, indent-first.indent)
		step = first.children[0].indent - first.indent
	} else {
		name := strings.TrimSuffix(string(yamlval.Encode(map[string]any{key: nil})), " null\n")
		p.add([]string{strings.TrimRight(name+" "+first.comment, " ")}, indent)
		if _, isText := first.value.(string); !isText {
			p.add(slices.DeleteFunc(slices.Clone(first.lines), func(line string) bool { return !isComment(line) }), indent-first.indent)
		}
	}
	if len(fields) > 0 {
		return p.mapping(fields, sources, indent+step)
	}
	p.list(items, sources, indent+step)
	return nil
}

func (p *printer) list(items []any, parents []*entry, indent int) {
	var sources []*entry
	for _, parent := range parents {
		if _, isList := parent.value.([]any); isList {
			sources = append(sources, parent.children...)
		}
	}
	for _, item := range items {
		if same := p.sameAs(item, sources); same != nil {
			p.add(slices.Concat(same.above, same.lines), indent-same.indent)
		} else {
			p.encode([]any{item}, indent)
		}
	}
	if len(parents) > 0 && len(parents[0].tail) > 0 {
		p.add(parents[0].tail, indent-parents[0].children[0].indent)
	}
}

// sameAs returns the first source whose lines say value, or nil.
func (p *printer) sameAs(value any, sources []*entry) *entry {
	for _, source := range sources {
		if source.lines != nil && (p.keepAliases || !source.hasAlias) && reflect.DeepEqual(source.value, value) {
			return source
		}
	}
	return nil
}

func (p *printer) encode(value any, indent int) {
	p.add(strings.Split(strings.TrimSuffix(string(yamlval.Encode(value)), "\n"), "\n"), indent)
}

// add appends lines, moved to the right by shift, which may be negative.
func (p *printer) add(lines []string, shift int) {
	for _, line := range lines {
		if line != "" {
			line = strings.Repeat(" ", max(0, indentOf(line)+shift)) + strings.TrimLeft(line, " ")
		}
		p.lines = append(p.lines, line)
	}
}
