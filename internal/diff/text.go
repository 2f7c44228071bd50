package diff

import (
	"io"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/layout"
)

// WriteText writes the report for a terminal: the changes, what they leave out,
// and last the totals.
func (r *Report) WriteText(w io.Writer, folding Folding, colour bool) error {
	t, v, q := layout.NewTerminal(w, colour), folding.view(r), quoter(fault.PrintableLine)
	place := ""
	for _, s := range v.sections {
		if next := q.heading(s.Application); next != place && next != "" {
			place = next
			t.Line(0, layout.Heading, place)
			t.Line(0, layout.Plain, "")
		}
		writeSection(t, s, q)
	}
	return t.Finish(slices.Concat(v.highlights(q), v.caveats(q, nil)), v.totals(q))
}

func writeSection(t layout.Terminal, s *section, q quoter) {
	t.Line(0, layout.Bold+";"+styleOf(s.Status), q.title(s.Application))
	if len(s.alike) > 0 {
		t.Line(2, styleOf(s.Status), "the same in "+q.applications(s.alike))
	}
	for _, warning := range s.Warnings {
		t.Line(2, layout.Yellow, "warning: "+q(warning))
	}
	for _, e := range s.entries {
		t.Line(2, layout.Bold, q.objects(e)+": "+string(e.Status)+q.note(e))
		if !e.showsDiff() {
			continue
		}
		for line := range strings.Lines(e.Diff) { // in which YAML has escaped all that is not printable
			t.Line(4, styleOfLine(line), strings.TrimSuffix(line, "\n"))
		}
	}
	t.Line(0, layout.Plain, "")
}

func styleOf(status Status) string {
	switch status {
	case Added:
		return layout.Green
	case Changed, Renamed:
		return layout.Yellow
	}
	return layout.Red
}

func styleOfLine(line string) string {
	switch line[0] {
	case '+':
		return layout.Green
	case '-':
		return layout.Red
	case '@':
		return layout.Cyan
	}
	return layout.Plain
}
