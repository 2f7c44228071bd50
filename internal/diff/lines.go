package diff

import (
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/layout"
)

// signedLine is a line of a diff. Its sign is +, - or a space.
type signedLine struct {
	sign byte
	text string
}

// lineDiff returns the changed lines of two YAML texts and those around them.
// Each run is headed by the keys above its first change, since no file has
// these lines for a number to point at. Unless exact, unchanged lines are among
// the changed ones.
//
// The lines are compared as they are, and printed as mask leaves them. It must
// keep their number.
func lineDiff(before, after string, context int, mask func(string) string) (diff string, exact bool) {
	places, exact := match(linesOf(before), linesOf(after))
	lines := signLines(linesOf(mask(before)), linesOf(mask(after)), places)
	var out strings.Builder
	var above keyPath
	written := 0
	for i, line := range lines {
		above.follow(line.text)
		if line.sign == ' ' {
			continue
		}
		start := max(written, i-context)
		if before != "" && after != "" && (start > written || out.Len() == 0) {
			out.WriteString(strings.TrimSpace("@@ "+above.String()) + " @@\n")
		}
		end := i + 1
		for end < len(lines) && end <= i+context && lines[end].sign == ' ' {
			end++
		}
		for _, line := range lines[start:end] {
			out.WriteByte(line.sign)
			out.WriteString(line.text)
		}
		written = end
	}
	return out.String(), exact
}

func linesOf(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

func signLines(before, after []string, places []int) []signedLine {
	lines := make([]signedLine, 0, max(len(before), len(after)))
	next := 0
	addUpTo := func(end int) {
		for ; next < end; next++ {
			lines = append(lines, signedLine{'+', after[next]})
		}
	}
	for i, place := range places {
		if place == noMatch {
			lines = append(lines, signedLine{'-', before[i]})
			continue
		}
		addUpTo(place)
		// The line may be part of a secret on one side only.
		text := after[place]
		if text != before[i] {
			indent, _ := splitIndent(text)
			text = text[:indent] + maskedText + "\n"
		}
		lines, next = append(lines, signedLine{' ', text}), place+1
	}
	addUpTo(len(after))
	return lines
}

// keyPath is a line of YAML, after the lines whose keys hold it.
type keyPath []indented

type indented struct {
	indent int
	text   string
}

func (p *keyPath) follow(line string) {
	indent, text := splitIndent(line)
	if text == "" && len(*p) > 0 { // an empty line of a file
		indent = (*p)[len(*p)-1].indent
	}
	for len(*p) > 0 && (*p)[len(*p)-1].indent >= indent {
		*p = (*p)[:len(*p)-1]
	}
	*p = append(*p, indented{indent, text})
}

// String returns the keys, as in spec.template.spec.containers.
func (p keyPath) String() string {
	const longestKey = 200
	var keys []string
	for _, line := range p[:len(p)-1] {
		if key, _, _ := strings.Cut(layout.Shorten(line.text, longestKey), ":"); key != "" {
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, ".")
}

// splitIndent counts a list's dashes as indentation.
func splitIndent(line string) (indent int, text string) {
	text = strings.TrimLeft(line, " ")
	for strings.HasPrefix(text, "- ") {
		text = strings.TrimLeft(text[2:], " ")
	}
	return len(line) - len(text), strings.TrimRight(text, "\r\n")
}
