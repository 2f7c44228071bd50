package diff

import (
	"net/url"
	"strconv"
	"strings"
	"unicode/utf16"
)

// escape is a way to write a text inside another.
type escape struct {
	// starts holds the bytes with which an escape can start.
	starts string
	// read returns the meaning and the length of what a text starts with.
	read func(text string) (meaning string, length int)
}

var (
	// backslashes are those of JSON, YAML and Helm's --set.
	backslashes   = escape{`\`, readBackslash}
	doubledQuotes = escape{"'", readDoubledQuote}
	percents      = escape{"%", readPercent}
	// spaces are dropped, so that it does not matter how a text is indented or folded.
	spaces = escape{" \t\r\n", func(string) (string, int) { return "", 1 }}
)

func readBackslash(text string) (string, int) {
	const unit = len(`\u0000`)
	if len(text) >= 2*unit && text[1] == 'u' && text[unit:unit+2] == `\u` {
		high, _ := strconv.ParseUint(text[2:unit], 16, 16)
		low, _ := strconv.ParseUint(text[unit+2:2*unit], 16, 16)
		if utf16.IsSurrogate(rune(high)) {
			return string(utf16.DecodeRune(rune(high), rune(low))), 2 * unit
		}
	}
	meaning, _, rest, err := strconv.UnquoteChar(text, '"')
	if err != nil {
		return "", 1
	}
	return string(meaning), len(text) - len(rest)
}

func readDoubledQuote(text string) (string, int) {
	if strings.HasPrefix(text, "''") {
		return "'", 2
	}
	return "'", 1
}

func readPercent(text string) (string, int) {
	const length = len("%20")
	if meaning, err := url.PathUnescape(text[:min(length, len(text))]); err == nil {
		return meaning, length
	}
	return "%", 1
}

// each visits the pieces of a text, with what they mean.
func (e escape) each(text string, visit func(written, meaning string)) {
	for text != "" {
		length := strings.IndexAny(text, e.starts)
		if length < 0 {
			length = len(text)
		}
		meaning := text[:length]
		if length == 0 {
			meaning, length = e.read(text)
		}
		visit(text[:length], meaning)
		text = text[length:]
	}
}

func (e escape) undo(text string) string {
	if !strings.ContainsAny(text, e.starts) {
		return text
	}
	var out strings.Builder
	e.each(text, func(_, meaning string) { out.WriteString(meaning) })
	return out.String()
}

// locate turns the spans of e.undo(text), which are in order and apart, into those of text.
func (e escape) locate(text string, spans []span) {
	from, to := 0, 0 // in text, and in what it means
	started, ended := 0, 0
	e.each(text, func(written, meaning string) {
		for ; started < len(spans) && spans[started].start < to+len(meaning); started++ {
			spans[started].start = from + min(spans[started].start-to, len(written))
		}
		for ; ended < started && spans[ended].end <= to+len(meaning); ended++ {
			if written != meaning {
				spans[ended].end = from + len(written)
			} else {
				spans[ended].end += from - to
			}
		}
		from, to = from+len(written), to+len(meaning)
	})
}
