package gomplate

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// output is what the templates wrote, cut where each file starts, with the
// way back from its lines to theirs.
type output struct {
	limits render.Limits
	text   strings.Builder
	lines  int // line breaks so far
	pieces []piece
	spans  []span
	// textNodes gives the place of each run of literal text. text/template
	// writes those very slices, so the address of the first byte names one.
	textNodes map[*byte]fault.Position
	// nilPiece is the piece in which an action first printed nil, and nilLine
	// the line in that piece. nilLine is 0 if none did.
	nilPiece piece
	nilLine  int
}

const (
	// printedNil is what text/template prints for a null or missing value.
	printedNil = "<no value>"
	nilFix     = "set the value, give it a default, or test it with has; toJSON prints null"
)

func newPrintedNilError(at fault.Position) error {
	return &fault.Error{At: at, Fault: "an action prints a null or missing value, which would be deployed as " + printedNil, Fix: nilFix}
}

// recordPrintedNil records the position of the first nil outside a comment line.
func (o *output) recordPrintedNil() {
	text := o.text.String()
	line := strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
	if o.nilLine == 0 && len(o.pieces) > 0 && !strings.HasPrefix(line, "#") {
		o.nilPiece = o.pieces[len(o.pieces)-1]
		o.nilLine = o.lines - o.nilPiece.linesBefore + 1
	}
}

// piece is the output of one file.
type piece struct {
	input       int
	start, end  int
	linesBefore int
}

// span is literal text in the output.
type span struct {
	first       *byte
	line        int32 // from 0, in the output
	breaks      int32
	endsInBreak bool
}

func (o *output) Write(p []byte) (int, error) {
	if int64(o.text.Len()+len(p)) > o.limits.Output {
		return 0, o.limits.OutputError()
	}
	if len(p) == 0 {
		return 0, nil
	}
	if string(p) == printedNil {
		if _, isText := o.textNodes[&p[0]]; !isText {
			o.recordPrintedNil()
		}
	}
	breaks := bytes.Count(p, []byte("\n"))
	// One span to a line is enough, so a loop that writes little costs little.
	startsLine := o.text.Len() == 0 || o.text.String()[o.text.Len()-1] == '\n'
	if breaks > 0 || startsLine {
		if _, isText := o.textNodes[&p[0]]; isText {
			o.spans = append(o.spans, span{&p[0], int32(o.lines), int32(breaks), p[len(p)-1] == '\n'})
		}
	}
	o.lines += breaks
	return o.text.Write(p)
}

func (o *output) startFile(input int) {
	o.endPiece()
	if text := o.text.String(); text != "" && !strings.HasSuffix(text, "\n") {
		o.text.WriteByte('\n')
		o.lines++
	}
	o.pieces = append(o.pieces, piece{input: input, start: o.text.Len(), linesBefore: o.lines})
}

func (o *output) endPiece() {
	if last := len(o.pieces) - 1; last >= 0 {
		o.pieces[last].end = o.text.Len()
	}
}

// finish gives the last piece its end, and puts the pieces in order.
func (o *output) finish() {
	o.endPiece()
	slices.SortStableFunc(o.pieces, func(a, b piece) int { return cmp.Compare(a.input, b.input) })
}

// piecesOf returns one piece, unless a loop or condition spans files.
func (o *output) piecesOf(input int) []piece {
	from := func(input int) int {
		return sort.Search(len(o.pieces), func(i int) bool { return o.pieces[i].input >= input })
	}
	return o.pieces[from(input):from(input+1)]
}

// origin turns a line of a piece into the line of the template that wrote it.
func (o *output) origin(p piece, at fault.Position) fault.Position {
	line := int32(p.linesBefore + at.Line - 1)
	i := sort.Search(len(o.spans), func(i int) bool { return o.spans[i].line >= line })
	if i > 0 && int(o.spans[i-1].line) >= p.linesBefore {
		before := o.spans[i-1]
		reaches := before.line+before.breaks > line || before.line+before.breaks == line && !before.endsInBreak
		if reaches || i == len(o.spans) || o.spans[i].line > line {
			origin := o.textNodes[before.first]
			origin.Line += int(min(line-before.line, before.breaks))
			return origin
		}
	}
	if i < len(o.spans) && o.spans[i].line == line {
		return o.textNodes[o.spans[i].first]
	}
	return fault.Position{File: at.File, Line: 1}
}
