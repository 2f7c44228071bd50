// Package layout lays out reports for a terminal and for Markdown. A caller makes
// a repository's text safe first, with fault.PrintableLine or [Code].
package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// List is a titled part of a report.
type List struct {
	Title string
	Alarm bool
	// Folded lists are closed at first in Markdown.
	Folded bool
	Items  []Item
}

// Item is a line, and maybe printable lines below it that must keep their form.
type Item struct {
	Line     string
	Verbatim string
	Folded   bool
}

// WithItems drops the empty lists.
func WithItems(lists ...List) []List {
	return slices.DeleteFunc(lists, func(l List) bool { return len(l.Items) == 0 })
}

// MostItems keeps a list short. The JSON has all of it.
const MostItems = 10

// FirstItems makes items of the first texts, and counts the others. Q makes a text safe.
func FirstItems(texts []string, q func(string) string) (items []Item) {
	for _, text := range texts[:min(MostItems, len(texts))] {
		items = append(items, Item{Line: q(Shorten(text, LongestText))})
	}
	if len(texts) > MostItems {
		items = append(items, Item{Line: fmt.Sprintf("and %d more", len(texts)-MostItems)})
	}
	return items
}

// Tally gathers equal keys in order, and the Applications that they are about. Its zero value is ready.
type Tally[Key, App comparable] struct {
	Keys []Key
	Apps map[Key][]App
}

// Add passes over an Application that is the key's last already.
func (t *Tally[Key, App]) Add(key Key, app App) {
	if t.Apps == nil {
		t.Apps = map[Key][]App{}
	}
	apps := t.Apps[key]
	if apps == nil {
		t.Keys = append(t.Keys, key)
	}
	if apps == nil || apps[len(apps)-1] != app {
		t.Apps[key] = append(apps, app)
	}
}

// Verbatim makes any text fit for Item.Verbatim.
func Verbatim(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(fault.PrintableLine(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return out.String()
}

// Grants lists missing grants as flags for a shell.
func Grants(prefixes []string) List {
	grants := List{Title: "Missing grants"}
	if len(prefixes) == 0 {
		return grants
	}
	flags := make([]string, len(prefixes))
	for i, prefix := range prefixes {
		flags[i] = "--allow-url " + shellWord(fault.PrintableLine(prefix))
	}
	grants.Items = []Item{{
		Line:     "If you trust these URLs, add them to the policy or to the command:",
		Verbatim: strings.Join(flags, " \\\n") + "\n",
	}}
	return grants
}

// shellWord quotes a repository's text, which the reader is about to paste into a shell.
func shellWord(text string) string {
	const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@%+"
	if strings.Trim(text, harmless) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
