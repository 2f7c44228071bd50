// Package yamlval reads and writes YAML the way Argo CD reads it: as YAML 1.1
// turned into JSON. A value is a string, bool, int64, float64, nil, []any or
// map[string]any, and shares nothing with any other value.
package yamlval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Limits bound one render. This package enforces Depth and Aliases.
type Limits struct {
	Input   int64 // bytes read from files and URLs
	Output  int64 // bytes that a step may produce
	Depth   int   // levels of maps and lists
	Aliases int   // values that aliases may add to a document
}

// OutputError is the error for producing more than l.Output.
func (l Limits) OutputError() error {
	return &fault.Error{
		Fault: fmt.Sprintf("the output is past the output limit of %d bytes", l.Output),
		Fix:   "split the Application, or ask the operator to raise limits.output in the policy",
		Kind:  fault.Limit,
	}
}

// DefaultLimits are far above real use: the deepest public CRDs nest about 50 levels.
var DefaultLimits = Limits{Depth: 256, Aliases: 1_000_000}

// Document is one YAML or JSON document of a stream.
type Document struct {
	Value any
	Line  int // where its content starts, from 1
	part  part
}

// Spellings returns the values of a map as they are written, by key. That keeps
// what a number loses, such as the last zero of 1.10.
func (d Document) Spellings() map[string]string {
	written := map[string]string{}
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(d.part.text), &fields) == nil {
		for key, text := range fields {
			written[key] = string(text)
		}
	} else if root, err := d.part.parse(); err == nil && root != nil {
		for _, entry := range Entries(root) {
			written[entry.Key.Value] = Target(entry.Value).Value
		}
	}
	return written
}

// LineOf returns the line of the value at a path of map keys (strings) and
// list indexes (ints), or of the nearest value above it. It parses the
// document again, so call it for messages only.
func (d Document) LineOf(path ...any) int {
	node, err := d.part.parse()
	if err != nil || node == nil {
		return d.Line
	}
	line := d.Line
	for _, step := range path {
		switch step := step.(type) {
		case string:
			key, value := Field(node, step)
			if key == nil {
				return line
			}
			node, line = value, key.Line
		case int:
			if node.Kind != yaml.SequenceNode || step >= len(node.Content) {
				return line
			}
			node = node.Content[step]
			line = node.Line
		}
	}
	return line
}

// parallelFrom is the size of stream at which more threads pay for their start.
const parallelFrom = 32 << 10

// Decode returns the documents of a stream, without the empty ones. Its error
// is an *fault.Error.
func Decode(text string, limits Limits) ([]Document, error) { return DecodeSimilar(text, nil, limits) }

// DecodeSimilar is Decode for a stream that may repeat some of the known
// documents, whose values must be unmodified. It clones those in place of parsing them.
func DecodeSimilar(text string, known []Document, limits Limits) ([]Document, error) {
	knownByText := make(map[string]Document, len(known))
	for _, document := range known {
		knownByText[document.part.text] = document
	}
	parts := split(text)
	results := make([]struct {
		docs []Document
		err  error
	}, len(parts))
	threads := 1
	if len(text) >= parallelFrom {
		threads = min(runtime.GOMAXPROCS(0), len(parts))
	}
	// Parts are taken in order, so all before a faulty one get decoded.
	var taken atomic.Int64
	decodeShare := func() {
		for i := taken.Add(1) - 1; i < int64(len(parts)); i = taken.Add(1) - 1 {
			if same, ok := knownByText[parts[i].text]; ok {
				results[i].docs = []Document{{Clone(same.Value), same.Line - same.part.linesBefore + parts[i].linesBefore, parts[i]}}
			} else if results[i].docs, results[i].err = parts[i].decode(limits); results[i].err != nil {
				return
			}
		}
	}
	var others sync.WaitGroup
	for range threads - 1 {
		others.Go(decodeShare)
	}
	decodeShare()
	others.Wait()

	docs := make([]Document, 0, len(parts))
	for _, result := range results {
		if result.err != nil {
			return nil, result.err
		}
		docs = append(docs, result.docs...)
	}
	return docs, nil
}

// Parse returns the root node of each document that is not empty, for callers
// that need lines or styles. FromNode gives a node's value.
func Parse(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for _, p := range split(text) {
		root, err := p.parse()
		if err != nil {
			return nil, err
		}
		if root != nil {
			roots = append(roots, root)
		}
	}
	return roots, nil
}

// Field returns the last entry of a map node with the given key, or nils.
func Field(node *yaml.Node, name string) (key, value *yaml.Node) {
	if node.Kind != yaml.MappingNode {
		return nil, nil
	}
	for i := len(node.Content) - 2; i >= 0; i -= 2 {
		if node.Content[i].Value == name {
			return node.Content[i], Target(node.Content[i+1])
		}
	}
	return nil, nil
}

// Entry is a key of a map node, and its value.
type Entry struct {
	Key, Value *yaml.Node
	Line       int // not Key.Line if the key is written as an alias
}

// Entries returns those of a map node, with those that it merges. Of two with
// one key, the later wins. The node must have passed [FromNode], which refuses cycles.
func Entries(node *yaml.Node) (entries []Entry) {
	if node = Target(node); node.Kind == yaml.SequenceNode {
		for _, merged := range slices.Backward(node.Content) {
			entries = append(entries, Entries(merged)...)
		}
		return entries
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if key := Target(pair[0]); key.Tag == "!!merge" {
			entries = append(entries, Entries(pair[1])...)
		} else {
			entries = append(entries, Entry{key, pair[1], pair[0].Line})
		}
	}
	return entries
}

// Target returns the node that an alias stands for, and any other node itself.
func Target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// part is the text between two document markers.
type part struct {
	text        string
	linesBefore int
}

// split cuts at "---", "..." and "%YAML" lines. Argo CD reads each piece
// alone, so an anchor does not reach the next document here either.
func split(text string) []part {
	var parts []part
	start, startLine, offset, line := 0, 0, 0, 0
	cut := func(next, nextLine int) {
		if piece := text[start:offset]; piece != "" {
			if !strings.HasSuffix(piece, "\n") {
				piece += "\n" // as Argo CD does; it decides how a last block scalar ends
			}
			parts = append(parts, part{piece, startLine})
		}
		start, startLine = next, nextLine
	}
	for row := range strings.Lines(text) {
		if isMarker(row, "---") || isMarker(row, "...") || isMarker(row, "%YAML") {
			rest := strings.TrimSpace(row[3:])
			if row[0] == '%' || rest == "" || rest[0] == '#' {
				cut(offset+len(row), line+1)
			} else if row[0] == '-' {
				cut(offset, line)
			}
		}
		offset += len(row)
		line++
	}
	cut(0, 0)
	return parts
}

func isMarker(row, marker string) bool {
	rest, ok := strings.CutPrefix(row, marker)
	return ok && (rest == "" || strings.IndexByte(" \t\r\n", rest[0]) >= 0)
}

func (p part) decode(limits Limits) ([]Document, error) {
	if docs, ok := p.decodeJSON(); ok {
		for i, doc := range docs {
			value, err := Normalize(doc.Value, limits)
			if err != nil {
				return nil, fault.At(fault.Position{Line: doc.Line}, err)
			}
			docs[i].Value = value
		}
		return docs, nil
	}
	root, err := p.parse()
	if err != nil || root == nil {
		return nil, err
	}
	value, err := FromRoot(root, limits)
	if err != nil || value == nil {
		return nil, err
	}
	return []Document{{value, root.Line, p}}, nil
}

// decodeJSON reads a run of JSON objects. YAML has neither such runs nor
// JSON's surrogate escapes, and Argo CD too tries JSON first.
func (p part) decodeJSON() (docs []Document, ok bool) {
	// The JSON decoder would replace what is not UTF-8, where YAML's refuses it.
	if !strings.HasPrefix(strings.TrimSpace(p.text), "{") || !utf8.ValidString(p.text) {
		return nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(p.text))
	decoder.UseNumber()
	linesBefore := p.linesBefore
	for {
		start := decoder.InputOffset()
		var value map[string]any
		if err := decoder.Decode(&value); err != nil {
			return docs, errors.Is(err, io.EOF)
		}
		own := p.text[start:decoder.InputOffset()]
		blank := len(own) - len(strings.TrimSpace(own))
		docs = append(docs, Document{value, linesBefore + 1 + strings.Count(own[:blank], "\n"), part{own, linesBefore}})
		linesBefore += strings.Count(own, "\n")
	}
}

// parse returns nil for a part that holds nothing. Lines count from the
// start of the stream.
func (p part) parse() (*yaml.Node, error) {
	root, err := parseOne(p.text)
	if err != nil {
		return nil, syntaxError(err, p)
	}
	if root != nil && p.linesBefore > 0 {
		shiftLines(root, p.linesBefore)
	}
	return root, nil
}

func parseOne(text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var doc, extra yaml.Node
	if err := decoder.Decode(&doc); err != nil {
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return nil, err
	}
	// Without this second call, text after a complete value would be lost.
	switch err := decoder.Decode(&extra); {
	case err == nil:
		return nil, errors.New("a document marker must stand alone on a line that ends in LF or CRLF")
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return doc.Content[0], nil
}

func shiftLines(node *yaml.Node, by int) {
	node.Line += by
	for _, child := range node.Content {
		shiftLines(child, by)
	}
}
