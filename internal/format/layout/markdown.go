package layout

import (
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Lengths of Markdown. They count bytes, which are never fewer than characters.
const (
	// CommentLength is the most that GitHub takes in a comment.
	CommentLength = 65_536
	// ShortestMarkdown leaves room for the totals, and the title of each list.
	ShortestMarkdown = 4096

	longestName = 300
)

// Code quotes text so that it can be no link, mention, tag or table.
func Code(text string) string {
	text = Shorten(strings.ReplaceAll(fault.PrintableLine(text), "`", `\x60`), longestName)
	if strings.TrimSpace(text) == "" {
		return `""`
	}
	return "`" + text + "`"
}

// OpenDetails starts a folded part. Summaries hold only our own words, since Markdown's code spans do not work in HTML.
func OpenDetails(summary string) string { return "\n<details><summary>" + summary + "</summary>\n" }

// CloseDetails ends it.
const CloseDetails = "\n</details>\n"

// Part returns the list as Markdown.
func (l List) Part() Part {
	p := Part{Head: "\n### " + l.Title + "\n"}
	switch {
	case l.Alarm:
		p.Head = "\n### ⚠️ " + l.Title + "\n"
	case l.Folded:
		p.Head, p.Tail = OpenDetails(l.Title), CloseDetails
	}
	for i, item := range l.Items {
		b := Block{Lead: "- " + item.Line + "\n", Lines: item.Verbatim}
		if i == 0 || l.Items[i-1].Verbatim != "" {
			b.Lead = "\n" + b.Lead
		}
		if item.Folded {
			b.Summary = "Why"
		}
		p.Blocks = append(p.Blocks, b)
	}
	return p
}
