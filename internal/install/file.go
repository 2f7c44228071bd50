package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// valuesFile is what a file means, and how it is written.
type valuesFile struct {
	name   string
	values map[string]any
	root   *entry
}

// entry is a key of a map, an item of a list or a whole file, with its text.
type entry struct {
	at       fault.Position
	key      string
	value    any
	hasAlias bool
	isOurs   bool
	comment  string // at the end of its first line
	children []*entry

	// The rest is empty for what has no lines of its own, as inside {braces}.
	indent int
	above  []string // the comments and blank lines before it
	lines  []string
	head   []string // of lines, those before the children
	tail   []string // and those after them
}

func readValues(name string) (*valuesFile, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, &fault.Error{At: fault.Position{File: name}, Fault: fault.WithoutPath(err).Error(), Fix: "name the files that you pass to helm with --values"}
	}
	return parseValues(name, yamlval.Text(data))
}

func parseValues(name, text string) (*valuesFile, error) {
	// The parser counts a lone CR as a line, so we must too.
	text = strings.TrimSuffix(strings.ReplaceAll(text, "\r", "\n"), "\n") + "\n"
	docs, err := yamlval.DecodeFile(name, text, yamlval.DefaultLimits)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	file := &valuesFile{name: name, values: map[string]any{}, root: &entry{at: fault.Position{File: name}}}
	if len(docs) == 0 {
		file.root.head = slices.DeleteFunc(lines, func(line string) bool { return !isComment(line) })
		return file, nil
	}
	refuse := func(doc yamlval.Document, problem, fix string) error {
		return &fault.Error{At: fault.Position{File: name, Line: doc.Line}, Fault: problem, Fix: fix}
	}
	var isMap bool
	switch file.values, isMap = docs[0].Value.(map[string]any); {
	case len(docs) > 1:
		return nil, refuse(docs[1], "a second document starts here, which Helm 3 and 4 read differently", "put each document in a file of its own")
	case !isMap:
		return nil, refuse(docs[0], "this is not a map of values", "name the files that you pass to helm with --values")
	case yamlval.Get[string](file.values, "sops", "mac") != "":
		return nil, refuse(docs[0], "the file is encrypted with SOPS", "leave it out here, and go on passing it to Helm as you do")
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, refuse(docs[0], "an empty document comes before the values", "remove all but one line of ---")
	}
	file.root.lines = lines
	file.root.split(document.Content[0], 0)
	file.root.separateHeader()
	return file, nil
}

// isTemplate recognises an ApplicationSet, helmfile's templated values, and a chart's template.
func (f *valuesFile) isTemplate() bool {
	dir, _ := filepath.Abs(filepath.Dir(f.name))
	_, err := os.Stat(filepath.Join(dir, "..", "Chart.yaml"))
	return f.values["kind"] == "ApplicationSet" || strings.EqualFold(filepath.Ext(f.name), ".gotmpl") || filepath.Base(dir) == "templates" && err == nil
}

// split finds the children of e, whose lines start at index first of the file.
func (e *entry) split(node *yaml.Node, first int) {
	var keys, values []*yaml.Node
	switch node.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			keys, values = append(keys, pair[0]), append(values, pair[1])
		}
	case yaml.SequenceNode:
		keys, values = node.Content, node.Content
	}
	var starts []int
	if node.Style&yaml.FlowStyle == 0 {
		starts = startsOf(keys, e.lines, first, node.Kind == yaml.SequenceNode)
	}
	done := 0
	if len(starts) > 0 {
		done = endOfContent(e.lines[:starts[0]], anyIndent)
		e.head = e.lines[:done]
	}
	for i, value := range values {
		child := &entry{at: fault.Position{File: e.at.File, Line: keys[i].Line}, hasAlias: hasAlias(keys[i]) || hasAlias(value)}
		child.value, _ = yamlval.FromNode(value, yamlval.DefaultLimits) // the whole file has passed
		start := 0
		if len(starts) > 0 {
			start = starts[i]
			end := len(e.lines)
			if i+1 < len(starts) {
				end = starts[i+1]
			}
			child.indent = indentOf(e.lines[start])
			end = start + max(1, endOfContent(e.lines[start:end], child.indent))
			child.above, child.lines, done = e.lines[done:start], e.lines[start:end], end
			e.tail = e.lines[end:]
		}
		if node.Kind == yaml.MappingNode {
			child.key, _ = yamlval.Key(yamlval.Target(keys[i]))
			child.comment = keys[i].LineComment + value.LineComment
			child.split(value, first+start)
		}
		e.children = append(e.children, child)
	}
}

// startsOf returns the index in lines at which each key or item starts, or nil
// if they do not have a line each.
func startsOf(nodes []*yaml.Node, lines []string, first int, areItems bool) (starts []int) {
	for i, node := range nodes {
		start := node.Line - 1 - first
		if start >= len(lines) {
			return nil
		}
		// An item may start below its dash.
		for areItems && start >= 0 && !strings.HasPrefix(strings.TrimSpace(lines[start]), "-") {
			start--
		}
		if start < 0 || i > 0 && start <= starts[i-1] {
			return nil
		}
		starts = append(starts, start)
	}
	return starts
}

// separateHeader tells the comments about a whole file from those about its first key.
func (e *entry) separateHeader() {
	if len(e.children) == 0 || e.children[0].lines == nil {
		return
	}
	first := e.children[0]
	for i, line := range slices.Backward(first.above) {
		if isBlank(line) {
			e.head, first.above = slices.Concat(e.head, first.above[:i]), first.above[i:]
			break
		}
	}
	e.tail = slices.DeleteFunc(slices.Clone(e.tail), isMarker)
}

// asOursUnder returns a file's root as that of a file which has it under key.
func (e *entry) asOursUnder(key []string) *entry {
	e.markOurs()
	root := &entry{isOurs: true, children: e.children}
	for _, name := range slices.Backward(key) {
		root.key = name
		root = &entry{isOurs: true, children: []*entry{root}}
	}
	return root
}

func (e *entry) markOurs() {
	e.isOurs = true
	for _, child := range e.children {
		child.markOurs()
	}
}

// find returns the last entry at a path of keys, or nil.
func (e *entry) find(path []string) *entry {
	if len(path) == 0 {
		return e
	}
	for _, child := range slices.Backward(e.children) {
		if child.key == path[0] {
			return child.find(path[1:])
		}
	}
	return nil
}

const anyIndent = 1 << 30

// endOfContent counts lines without the last ones that are blank, or comments at
// indent or less. Deeper ones belong to what is above, and may be a string's text.
func endOfContent(lines []string, indent int) int {
	end := len(lines)
	for ; end > 0; end-- {
		line := lines[end-1]
		isSpare := isBlank(line) || isComment(line) && indentOf(line) <= indent || isMarker(line) && indent != anyIndent
		if !isSpare {
			break
		}
	}
	return end
}

func hasAlias(node *yaml.Node) bool {
	return node.Kind == yaml.AliasNode || slices.ContainsFunc(node.Content, hasAlias)
}

func indentOf(line string) int   { return len(line) - len(strings.TrimLeft(line, " ")) }
func isBlank(line string) bool   { return strings.TrimSpace(line) == "" }
func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

// isMarker reports whether a line starts or ends a document.
func isMarker(line string) bool {
	word, _, _ := strings.Cut(line, " ")
	return word == "---" || word == "..."
}
