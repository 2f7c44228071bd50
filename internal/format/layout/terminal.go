package layout

import (
	"bufio"
	"io"
	"strings"
)

// Terminal styles, as ANSI parameters.
const (
	Plain   = ""
	Bold    = "1"
	Red     = "31"
	Green   = "32"
	Yellow  = "33"
	Cyan    = "36"
	Heading = "1;4"
)

// Terminal writes lines of printable text. Finish it at the end.
type Terminal struct {
	*bufio.Writer
	colour bool
}

// NewTerminal ignores styles unless colour is set.
func NewTerminal(w io.Writer, colour bool) Terminal { return Terminal{bufio.NewWriter(w), colour} }

// Finish writes the lists and then the totals, where the eye lands, and flushes.
func (t Terminal) Finish(lists []List, totals Totals) error {
	for _, l := range lists {
		t.list(l)
	}
	for _, line := range totals {
		t.Line(0, Plain, line)
	}
	return t.Flush()
}

// list writes a list, and an empty line.
func (t Terminal) list(l List) {
	style := Yellow
	if l.Alarm {
		style = Red
	}
	t.Line(0, Bold+";"+style, l.Title)
	for _, item := range l.Items {
		t.Line(2, style, item.Line)
		for line := range strings.Lines(item.Verbatim) {
			t.Line(4, Plain, strings.TrimSuffix(line, "\n"))
		}
	}
	t.Line(0, Plain, "")
}

// Line writes one line.
func (t Terminal) Line(indent int, style, text string) {
	if t.colour && style != Plain {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	_, _ = t.WriteString(strings.Repeat(" ", indent) + text + "\n") // Flush has the error
}
