package diff

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// censor replaces secrets in a text, however they are escaped, encoded, indented or folded.
type censor struct {
	// forms holds the spellings of the secrets without their spaces, in pieces of at most longestPiece.
	forms map[string]form
	// lengths holds the lengths of the forms that start alike, longest first.
	lengths map[string][]int
}

// longestPiece bounds the work at each place of a text.
const longestPiece = 256

type form struct {
	mask     string
	isBase64 bool
}

// span is a part of a text that holds a form.
type span struct {
	start, end int
	form
}

func (s secrets) censor() *censor {
	c := &censor{forms: map[string]form{}, lengths: map[string][]int{}}
	for _, text := range slices.Sorted(maps.Keys(s)) {
		if len(text) < shortestSecret {
			continue
		}
		c.add(spaces.undo(text), form{mask: s[text]})
		if strings.Contains(text, " ") {
			c.add(url.QueryEscape(text), form{mask: s[text]})
		}
		// Inside a longer text, a secret has one of three encodings, whose ends depend on its neighbours.
		for before, skipped := range []int{0, 2, 3} {
			encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), text...))
			c.add(encoded[skipped:(before+len(text))*4/3], form{s[text], true})
		}
	}
	for _, lengths := range c.lengths {
		slices.SortFunc(lengths, func(a, b int) int { return b - a })
	}
	return c
}

func (c *censor) add(text string, f form) {
	for start := 0; start < len(text) && len(text) >= shortestSecret; start += longestPiece {
		end := min(start+longestPiece, len(text))
		piece := text[max(0, end-longestPiece):end]
		c.forms[piece] = f
		if first := piece[:shortestSecret]; !slices.Contains(c.lengths[first], len(piece)) {
			c.lengths[first] = append(c.lengths[first], len(piece))
		}
	}
}

// mask keeps a text's lines and their indentation.
func (c *censor) mask(text string) string {
	if len(c.forms) == 0 {
		return text
	}
	// A string of JSON, in YAML, in a string of the object.
	const deepest = 3
	spans := c.findQuoted(text, deepest)
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, s := range widenBase64(text, spans) {
		out.WriteString(text[done:s.start])
		for line := range strings.Lines(text[s.start:s.end]) {
			if content := strings.TrimSpace(line); content != "" {
				line = strings.Replace(line, content, s.mask, 1)
			}
			out.WriteString(line)
		}
		done = s.end
	}
	return out.String() + text[done:]
}

// findQuoted looks behind as many layers of backslashes, and behind one of any other escape.
func (c *censor) findQuoted(text string, layers int) []span {
	spans := slices.Concat(c.find(text), findBehind(doubledQuotes, text, c.find), findBehind(percents, text, c.find))
	if layers > 0 {
		spans = append(spans, findBehind(backslashes, text, func(text string) []span { return c.findQuoted(text, layers-1) })...)
	}
	return joinSpans(spans)
}

func findBehind(e escape, text string, find func(string) []span) []span {
	meaning := e.undo(text)
	if meaning == text {
		return nil
	}
	spans := find(meaning)
	e.locate(text, spans)
	return spans
}

func (c *censor) find(text string) (spans []span) {
	dense := spaces.undo(text)
	for start := 0; start+shortestSecret <= len(dense); start++ {
		for _, length := range c.lengths[dense[start:start+shortestSecret]] {
			if f, ok := c.forms[dense[start:min(start+length, len(dense))]]; ok {
				spans = appendSpan(spans, span{start, min(start+length, len(dense)), f})
				break
			}
		}
	}
	if len(spans) > 0 {
		spaces.locate(text, spans)
	}
	return spans
}

// joinSpans sorts spans, and makes one of those that overlap.
func joinSpans(spans []span) (joined []span) {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	for _, s := range spans {
		joined = appendSpan(joined, s)
	}
	return joined
}

func appendSpan(spans []span, next span) []span {
	last := len(spans) - 1
	if last < 0 || next.start > spans[last].end || next.start == spans[last].end && next.form != spans[last].form {
		return append(spans, next)
	}
	spans[last].end = max(spans[last].end, next.end)
	return spans
}

// widenBase64 takes in the letters around an encoded secret, which hold some of its bits.
func widenBase64(text string, spans []span) (wide []span) {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	done := 0
	for _, s := range spans {
		if s.isBase64 && s.end > done {
			s.start = done + len(strings.TrimRight(text[done:max(done, s.start)], letters))
			s.end = len(text) - len(strings.TrimLeft(strings.TrimLeft(text[s.end:], letters), "="))
		}
		wide, done = appendSpan(wide, s), max(done, s.end)
	}
	return wide
}
