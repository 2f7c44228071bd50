package diff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/layout"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
)

// tally gathers the Applications that each line is about.
type tally = layout.Tally[string, *Application]

func (q quoter) items(t tally) []layout.Item {
	var items []layout.Item
	for _, text := range t.Keys {
		items = append(items, layout.Item{Line: text + " (" + layout.FirstOf(t.Apps[text], namedInSummary, q.application) + ")"})
	}
	return items
}

// highlights are the changes that a reviewer must not miss.
func (v *view) highlights(q quoter) []layout.List {
	var deletions, images tally
	for _, app := range v.Applications {
		for _, object := range app.Objects {
			if object.Status == Removed {
				deletions.Add(q.object(object), app)
			}
			for _, image := range object.Images {
				images.Add(q(cmp.Or(image.Before, "none"))+" → "+q(cmp.Or(image.After, "none")), app)
			}
		}
	}
	return append(v.findings(q), layout.WithItems(
		layout.List{Title: "Deletions", Alarm: true, Items: q.items(deletions)},
		layout.List{Title: "Images", Items: q.items(images)},
		v.encryptedValues(q),
	)...)
}

func (v *view) findings(q quoter) []layout.List {
	if v.Check == nil {
		return nil
	}
	return v.Check.Alarms(q)
}

// applicationWarnings is for a format that does not show them beside the diffs.
func (v *view) applicationWarnings(q quoter) []layout.Item {
	var warnings tally
	for _, app := range v.Applications {
		for _, warning := range app.Warnings {
			warnings.Add(q(warning), app)
		}
	}
	return q.items(warnings)
}

// caveats tell what the diffs leave out.
func (v *view) caveats(q quoter, moreWarnings []layout.Item) []layout.List {
	counted := func(title string, names []string, folded bool) layout.List {
		return layout.List{Title: fmt.Sprintf("%s (%d)", title, len(names)), Folded: folded, Items: q.firstNames(names)}
	}
	assumed := counted("Not rendered, and assumed to be unchanged", v.Assumed, true)
	if assumed.Items != nil {
		assumed.Items = append(assumed.Items, layout.Item{Line: q("--strict") + " gives the reasons. Other plugins need stand-ins in " + q(repoconfig.Name) + "."})
	}
	lists := layout.WithItems(
		v.failures(q),
		layout.Grants(v.MissingGrants),
		layout.List{Title: "Warnings", Items: append(layout.FirstItems(v.Warnings, q), moreWarnings...)},
		v.listRandomFields(q, reasonNondeterministic, "Non-deterministic fields"),
		v.listRandomFields(q, reasonRandom, "Fields that Argo CD regenerates on each render"),
		v.hiddenFields(q),
		counted("Changed files that no Application reads", v.UnreadFiles, false),
		assumed,
		counted("Not expanded, so their Applications are unknown", v.NotExpanded, true),
	)
	if v.Check != nil {
		lists = append(lists, v.Check.Caveats(q)...)
	}
	return lists
}

// firstNames puts more than a few on one line, so that they do not crowd out the changes.
func (q quoter) firstNames(names []string) []layout.Item {
	if len(names) <= namedInSummary {
		return layout.FirstItems(names, q)
	}
	shortened := func(name string) string { return q(layout.Shorten(name, layout.LongestText)) }
	return []layout.Item{{Line: layout.FirstOf(names, layout.MostItems, shortened)}}
}

// verdict says "No changes" only where nothing speaks against it.
func (v *view) verdict(q quoter) string {
	const shortCommit = 8
	base := q(v.Base.Ref) + " (" + v.Base.Commit[:min(shortCommit, len(v.Base.Commit))] + ")"
	if v.Base.Behind {
		base = "the merge base of HEAD and " + base
	}
	switch {
	case v.Broken() > 0:
		return "Compared with " + base + ". The diff is not complete."
	case len(v.Applications) > 0 || v.ChangedConfig != "":
		return "Compared with " + base + "."
	case len(v.Assumed) > 0:
		assumed := layout.Count(len(v.Assumed), "Application(s)")
		return "Compared with " + base + ". Nothing is known to differ, with " + assumed + " assumed to be unchanged."
	case v.mayDeploy:
		return "Compared with " + base + ". Nothing is known to differ, but an unknown Application may read the changed files."
	}
	return "No changes from " + base + "."
}

// totals returns a few sentences that account for everything.
func (v *view) totals(q quoter) layout.Totals {
	lines := layout.Totals{v.verdict(q)}
	if v.ChangedConfig != "" {
		lines.Add("The configuration changed", q(v.ChangedConfig))
	}
	apps, objects := v.Summary.Applications, v.Summary.Objects
	lines.Add("Applications",
		layout.Count(apps.Added, "added"), layout.Count(apps.Removed, "removed"), layout.Count(apps.Changed, "changed"),
		layout.Count(apps.Renamed, "renamed"), layout.Count(v.Broken(), "not rendered"), layout.Count(apps.Unchanged, "unchanged"))
	lines.Add("Objects",
		layout.Count(objects.Added, "added"), layout.Count(objects.Removed, "removed"), layout.Count(objects.Changed, "changed"))
	lines.Add("Hidden",
		layout.Count(v.repeats, "repeated diff(s)"),
		layout.Count(v.crds, "collapsed CRD(s)"),
		layout.Count(v.Hidden.IgnoredFields, "ignored field(s)"),
		layout.Count(v.Hidden.UnstableFields, "random field(s)"),
		layout.Count(v.Hidden.Unselected, "Application(s) not selected"),
		layout.Count(v.Hidden.Unreachable, "Application(s) below a broken one"))
	if len(v.SkippedFilters) > 0 {
		lines.Add("Filters not run", q(strings.Join(v.SkippedFilters, ", ")))
	}
	if v.Check != nil {
		lines = append(lines, v.Check.Totals()...)
	}
	return lines
}
