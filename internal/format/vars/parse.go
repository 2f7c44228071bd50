// Package vars finds and replaces shell-like references: $X, ${X},
// ${X:-default} and ${X:?message}. What a name means is the caller's business.
// YAML is parsed before it is filled, so no value can change its structure.
package vars

import "strings"

// Form is how a reference is written.
type Form int

// The forms, and Text for what lies between references.
const (
	Text     Form = iota
	Bare          // $X
	Braced        // ${X}
	Default       // ${X:-Arg}
	Required      // ${X:?Arg}
)

// Part is a reference or a run of text.
type Part struct {
	Form Form
	Raw  string // as written; for Text, with $${ already turned into ${
	Name string
	Arg  string // up to the matching brace, and not expanded
}

// Parse splits text into parts. Anything that is not a whole reference is
// Text. $$ is an escape only before a valid reference in braces: $${X} is the
// text ${X}, and Terraform's $${path.module} stays as it is.
func Parse(text string) []Part { return ParseOnly(text, func(string) bool { return true }) }

// ParseOnly is Parse for some names. A reference to any other is Text, and so
// is its escape: both belong to whatever reads the text next.
func ParseOnly(text string, owns func(name string) bool) []Part {
	var parts []Part
	start := 0
	flush := func(end int) {
		if end > start {
			parts = append(parts, Part{Raw: text[start:end]})
		}
	}
	closers := lazyClosers{text: text}
	for i := 0; i < len(text); i++ {
		if text[i] != '$' {
			continue
		}
		if strings.HasPrefix(text[i:], "$$") {
			if ref, ok := referenceAt(text, i+1, &closers); ok && ref.Form != Bare && owns(ref.Name) {
				flush(i)
				start = i + 1
			}
			i++
		} else if ref, ok := referenceAt(text, i, &closers); ok && owns(ref.Name) {
			flush(i)
			parts = append(parts, ref)
			start = i + len(ref.Raw)
			i = start - 1
		}
	}
	flush(len(text))
	return parts
}

// Escape returns text in which [Parse] finds no reference in braces.
func Escape(text string) string {
	var escaped strings.Builder
	closers := lazyClosers{text: text}
	for i := range len(text) {
		if text[i] == '$' {
			if ref, ok := referenceAt(text, i, &closers); ok && ref.Form != Bare {
				escaped.WriteByte('$')
			}
		}
		escaped.WriteByte(text[i])
	}
	return escaped.String()
}

func referenceAt(text string, at int, closers *lazyClosers) (Part, bool) {
	rest, braced := strings.CutPrefix(text[at+1:], "{")
	name := rest[:nameLength(rest)]
	rest = rest[len(name):]
	end := len(text) - len(rest)
	switch {
	case name == "":
		return Part{}, false
	case !braced:
		return Part{Bare, text[at:end], name, ""}, true
	case strings.HasPrefix(rest, "}"):
		return Part{Braced, text[at : end+1], name, ""}, true
	}
	form := Default
	if strings.HasPrefix(rest, ":?") {
		form = Required
	} else if !strings.HasPrefix(rest, ":-") {
		return Part{}, false
	}
	closer, ok := closers.of(at + 1)
	if !ok {
		return Part{}, false
	}
	return Part{form, text[at : closer+1], name, text[end+2 : closer]}, true
}

// IsName reports whether a reference can have this name.
func IsName(text string) bool { return text != "" && nameLength(text) == len(text) }

func nameLength(text string) int {
	for i := range len(text) {
		c := text[i]
		if letter := 'a' <= c|0x20 && c|0x20 <= 'z'; !letter && c != '_' && (i == 0 || c < '0' || c > '9') {
			return i
		}
	}
	return len(text)
}

// lazyClosers pairs braces in one pass, so that many unclosed ones stay linear.
type lazyClosers struct {
	text  string
	pairs map[int]int
}

func (l *lazyClosers) of(opener int) (int, bool) {
	if l.pairs == nil {
		l.pairs = map[int]int{}
		var open []int
		for i := range len(l.text) {
			if l.text[i] == '{' {
				open = append(open, i)
			} else if l.text[i] == '}' && len(open) > 0 {
				l.pairs[open[len(open)-1]] = i
				open = open[:len(open)-1]
			}
		}
	}
	closer, ok := l.pairs[opener]
	return closer, ok
}
