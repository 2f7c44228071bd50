package diff

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/layout"
)

// shortestDiffs is the least room for which an Application is worth its heading.
const shortestDiffs = 1000

// WriteMarkdown writes at most limit bytes, which is layout.ShortestMarkdown or more:
// the totals, the changes, and then what these leave out. The longest parts are cut.
func (r *Report) WriteMarkdown(w io.Writer, folding Folding, limit int) error {
	v, q := folding.view(r), quoter(layout.Code)
	top := "## What this change deploys\n\n- " + strings.Join(v.totals(q), "\n- ") + "\n"

	highlights := v.highlights(q)
	var lists, sections []layout.Part
	for _, l := range slices.Concat(highlights, v.caveats(q, v.applicationWarnings(q))) {
		lists = append(lists, l.Part())
	}
	heading := ""
	for _, s := range v.sections {
		p := sectionPart(s, q)
		if next := q.heading(s.Application); next != heading && next != "" {
			heading, p.Head = next, "\n### "+next+"\n"+p.Head
		}
		sections = append(sections, p)
	}

	// The lists may take half of the room, and whatever the diffs do not need.
	room := limit - len(top) - layout.NoteRoom
	listTexts := layout.Fit(lists, max(room/2, room-layout.Length(sections)), 0)
	for _, text := range listTexts {
		room -= len(text)
	}
	sectionTexts := layout.Fit(sections, room, shortestDiffs)
	if left := v.sections[len(sectionTexts):]; len(left) > 0 {
		apps := len(left)
		for _, s := range left {
			apps += len(s.alike)
		}
		sectionTexts = append(sectionTexts, layout.NoRoomFor(layout.Count(apps, "more Application(s)")))
	}
	first := min(len(highlights), len(listTexts))
	_, err := io.WriteString(w, top+strings.Join(slices.Insert(listTexts, first, sectionTexts...), ""))
	return err
}

func sectionPart(s *section, q quoter) layout.Part {
	p := layout.Part{Head: "\n#### " + q.title(s.Application) + "\n"}
	if len(s.alike) > 0 {
		p.Head += "\nThe same in " + q.applications(s.alike) + ".\n"
	}
	if len(s.Objects) == 0 {
		return p
	}
	p.Head += layout.OpenDetails(layout.Count(len(s.Objects), "object(s)") + ", " + lineCounts(s.Objects...))
	p.Tail = layout.CloseDetails
	for _, e := range s.entries {
		b := layout.Block{Lead: fmt.Sprintf("\n%s: **%s**%s\n", q.objects(e), e.Status, q.note(e))}
		if e.showsDiff() {
			b.Language, b.Lines = "diff", e.Diff
		}
		p.Blocks = append(p.Blocks, b)
	}
	return p
}
