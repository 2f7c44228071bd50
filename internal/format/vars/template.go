package vars

import (
	"crypto/rand"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Template is YAML in which a placeholder stands for each reference, since
// `[${A}, ${B:?a: b}]` is not valid as it is.
type Template struct {
	// Roots are its documents. Their values are for [Filler.Fill].
	Roots []*yaml.Node

	file string
	// A placeholder is an index in references between two markers.
	marker     string
	references []reference
}

type reference struct {
	Part
	at fault.Position
	// whole says that it is all of an unquoted scalar.
	whole bool
}

// ParseTemplate reads YAML that has references to the names that owns accepts.
func ParseTemplate(file, text string, owns func(name string) bool) (*Template, error) {
	t := &Template{file: file, marker: "z" + rand.Text()} // after a backslash, z is as invalid as $
	var marked strings.Builder
	line := 0
	for row := range strings.Lines(text) {
		line++
		for _, part := range ParseOnly(row, owns) {
			if part.Form == Text {
				marked.WriteString(part.Raw)
				continue
			}
			marked.WriteString(t.marker + strconv.Itoa(len(t.references)) + t.marker)
			t.references = append(t.references, reference{Part: part, at: fault.Position{File: file, Line: line}})
		}
	}
	var err error
	if t.Roots, err = yamlval.Parse(marked.String()); err != nil {
		return nil, fault.At(fault.Position{File: file}, err)
	}
	for _, root := range t.Roots {
		t.noteStyles(root)
	}
	return t, nil
}

// HasReferences reports whether text holds a placeholder.
func (t *Template) HasReferences(text string) bool { return strings.Contains(text, t.marker) }

// noteStyles records what the quotes around each reference mean for it.
func (t *Template) noteStyles(node *yaml.Node) {
	for _, child := range node.Content {
		t.noteStyles(child)
	}
	if node.Kind != yaml.ScalarNode || !t.HasReferences(node.Value) {
		return
	}
	pieces := strings.Split(node.Value, t.marker)
	for i := 1; i < len(pieces); i += 2 {
		ref := t.reference(pieces[i])
		ref.whole = node.Style == 0 && len(pieces) == 3 && pieces[0] == "" && pieces[2] == ""
		if node.Style&yaml.SingleQuotedStyle != 0 {
			ref.Arg = strings.ReplaceAll(ref.Arg, "''", "'")
		} else if node.Style&yaml.DoubleQuotedStyle != 0 && strings.Contains(ref.Arg, `\`) {
			_ = yaml.Unmarshal([]byte(`"`+ref.Arg+`"`), &ref.Arg) // with an invalid escape, it stays as written
		}
	}
}

func (t *Template) reference(index string) *reference {
	i, _ := strconv.Atoi(index) // nothing but ParseTemplate knows the marker
	return &t.references[i]
}

// split returns the text and the references in one of the template's strings.
func (t *Template) split(text string) []reference {
	if !t.HasReferences(text) {
		return nil
	}
	var parts []reference
	for i, piece := range strings.Split(text, t.marker) {
		if i%2 == 1 {
			parts = append(parts, *t.reference(piece))
		} else if piece != "" {
			parts = append(parts, reference{Part: Part{Raw: piece}})
		}
	}
	return parts
}
