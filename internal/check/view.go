package check

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/layout"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// mostApplications is how many a line for people names. The JSON has all.
const mostApplications = 3

// WriteText writes the report for a terminal, with the totals last.
func (r *Report) WriteText(w io.Writer, colour bool) error {
	q := fault.PrintableLine
	return layout.NewTerminal(w, colour).Finish(slices.Concat(r.Alarms(q), r.Caveats(q)), r.Totals())
}

// WriteMarkdown writes at most limit bytes, which is layout.ShortestMarkdown or more.
func (r *Report) WriteMarkdown(w io.Writer, limit int) error {
	top := "## Will it sync?\n\n- " + strings.Join(r.Totals(), "\n- ") + "\n"
	var parts []layout.Part
	for _, list := range slices.Concat(r.Alarms(layout.Code), r.Caveats(layout.Code)) {
		parts = append(parts, list.Part())
	}
	_, err := io.WriteString(w, top+strings.Join(layout.Fit(parts, limit-len(top), 0), ""))
	return err
}

func (a Application) phrase(q func(string) string) string {
	name := q(a.Name)
	if a.Kind != preview.KindApplication {
		name = a.Kind + " " + name
	}
	return name + layout.Where(q, a.Cluster, a.Instance)
}

func (o Object) String() string {
	return o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}

// fault is the finding's field and message.
func (f *Finding) fault() string {
	return layout.Shorten(strings.TrimPrefix(layout.Shorten(f.Field, layout.LongestText)+": "+f.Message, ": "), 2*layout.LongestText)
}

// gathered makes one item of what several Applications have in common.
type gathered = layout.Tally[layout.Item, Application]

// alarm puts each item's line and its Applications into a format. Items with one line share it.
func alarm(title, format string, g gathered, q func(string) string) layout.List {
	list := layout.List{Title: title, Alarm: true}
	for _, item := range g.Keys {
		names := layout.FirstOf(g.Apps[item], mostApplications, func(app Application) string { return app.phrase(q) })
		item.Line = fmt.Sprintf(format, item.Line, names)
		if last := len(list.Items) - 1; last >= 0 && list.Items[last].Line == item.Line && len(list.Items[last].Verbatim) < 10*layout.LongestText {
			list.Items[last].Verbatim += item.Verbatim
		} else {
			list.Items = append(list.Items, item)
		}
	}
	return list
}

// Alarms lists the findings and the failures. Q makes a repository's text safe.
func (r *Report) Alarms(q func(string) string) []layout.List {
	var findings, failures gathered
	for _, f := range r.Findings {
		line := q(f.Object.String())
		if at := (fault.Position{File: cmp.Or(f.File, f.Template), Line: f.Line}); at.File != "" {
			line = q(at.String()) + ": " + line
		}
		text := fault.PrintableLine(f.fault()) + " [" + f.Rule + "]\nfix: " + fault.PrintableLine(layout.Shorten(f.Fix, layout.LongestText)) + "\n"
		findings.Add(layout.Item{Line: line, Verbatim: text}, f.Application)
	}
	for _, f := range r.Failures {
		if f.MissingGrant != "" {
			failures.Add(layout.Item{Line: ": a grant is missing"}, f.Application)
		} else {
			failures.Add(layout.Item{Verbatim: layout.Verbatim(f.Error)}, f.Application)
		}
	}
	title := "Findings"
	if r.isOfChange {
		title = "New findings"
	}
	return layout.WithItems(alarm(title, "%s (%s)", findings, q), alarm("Not checked", "%[2]s%[1]s", failures, q), layout.Grants(r.MissingGrants))
}

// Caveats list what the check could not know.
func (r *Report) Caveats(q func(string) string) []layout.List {
	note := func(title string, names []string, advice string) layout.List {
		if len(names) == 0 {
			return layout.List{}
		}
		return layout.List{Title: title, Folded: true, Items: []layout.Item{{Line: layout.FirstOf(names, layout.MostItems, q)}, {Line: advice}}}
	}
	var kinds []string
	for _, kind := range r.Unchecked {
		kinds = append(kinds, fmt.Sprintf("%s %s (%d)", kind.APIVersion, kind.Kind, kind.Count))
	}
	return layout.WithItems(
		layout.List{Title: "Warnings", Items: layout.FirstItems(r.Warnings, q)},
		note("Kinds with no schema", kinds, "To check them, name their CRDs with "+q("--crds")+"."),
		note("Projects not found", r.UnknownProjects, "To check their rules, name their files with "+q("--crds")+"."),
		note("Clusters of unknown version", r.UnknownVersions, "To find removed and newer APIs, pass "+q("--kube-version")+"."),
		note("Unknown to the check", r.NotRendered, "These are not rendered. Their objects, CRDs and projects were not seen."),
	)
}

// Totals returns a few sentences that account for everything.
func (r *Report) Totals() layout.Totals {
	s, noun := r.Summary, "finding"
	if r.isOfChange {
		noun = "new finding"
	}
	verdict := cmp.Or(layout.Count(s.Findings, noun+"(s)"), "No "+noun+"s")
	if s.Applications > 0 {
		verdict += " in " + layout.Count(s.Applications, "Application(s)")
	}
	if verdict += "."; len(r.Failures) > 0 {
		verdict += " The check is not complete: " + layout.Count(len(r.Failures), "Application(s)") + " not checked."
	}
	lines := layout.Totals{verdict}
	title := "Objects"
	if r.isOfChange {
		title = "Objects of the check"
	}
	lines.Add(title, layout.Count(s.Checked, "checked"), layout.Count(s.Unchecked, "unchecked"), layout.Count(s.NotSynced, "not synced"))
	lines.Add("Other findings", layout.Count(s.Silenced, "silenced"), layout.Count(s.Existing, "also in the base"))
	return lines
}
