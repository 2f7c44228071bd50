package diff

import (
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/format/layout"
)

// cause is why some Applications are not rendered.
type cause struct {
	status Status
	// text is empty for the Applications that lack a grant.
	text string
}

// failures lists each cause once, with its Applications. What the author can
// mend comes first, and missing grants last, next to their list.
func (v *view) failures(q quoter) layout.List {
	var causes layout.Tally[cause, *Application]
	for _, app := range v.Applications {
		switch {
		case app.MissingGrant != "":
			causes.Add(cause{status: Unsupported}, app)
		case app.broken():
			causes.Add(cause{app.Status, app.Error}, app)
		}
	}
	slices.SortStableFunc(causes.Keys, func(a, b cause) int { return a.rank() - b.rank() })
	failures := layout.List{Title: "Not rendered", Alarm: true}
	for _, c := range causes.Keys {
		names := q.applications(causes.Apps[c])
		if c.text == "" {
			failures.Items = append(failures.Items, layout.Item{Line: names + ": a grant is missing"})
			continue
		}
		failure := layout.Item{Line: names + ": " + c.status.phrase(), Verbatim: layout.Verbatim(c.text), Folded: c.status == Unsupported}
		failures.Items = append(failures.Items, failure)
	}
	return failures
}

func (c cause) rank() int {
	switch {
	case c.status == Failed:
		return 0
	case c.text != "":
		return 1
	}
	return 2
}
