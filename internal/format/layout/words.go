package layout

import (
	"fmt"
	"slices"
	"strings"
)

// LongestText is the most bytes of one text that a line shows.
const LongestText = 1000

// Count returns a number and its noun, or "" for zero. In the noun, "(s)" follows the number.
func Count(count int, noun string) string {
	switch {
	case count <= 0:
		return ""
	case count == 1:
		return "1 " + strings.Replace(noun, "(s)", "", 1)
	}
	return fmt.Sprint(count, " ", strings.Replace(noun, "(s)", "s", 1))
}

// Totals are the sentences that sum up a report.
type Totals []string

// Add adds a sentence with the amounts that are not empty, if there are any.
func (t *Totals) Add(title string, amounts ...string) {
	if amounts = slices.DeleteFunc(amounts, func(amount string) bool { return amount == "" }); len(amounts) > 0 {
		*t = append(*t, title+": "+strings.Join(amounts, ", ")+".")
	}
}

// Where is what follows an Application's name to place it. Q makes a repository's text safe.
func Where(q func(string) string, cluster, instance string) (text string) {
	if cluster != "" {
		text += " on " + q(cluster)
	}
	if instance != "" {
		text += " in " + q(instance)
	}
	return text
}

// FirstOf names at most so many items, and counts the others.
func FirstOf[T any](items []T, most int, nameOf func(T) string) string {
	var names []string
	for _, item := range items[:min(most, len(items))] {
		names = append(names, nameOf(item))
	}
	return AndMore(names, len(items))
}

// AndMore joins the first of count names, up to a length that a line can have.
func AndMore(names []string, count int) string {
	length := 0
	for i, name := range names {
		if length += len(name); length > LongestText && i > 0 {
			names = names[:i]
			break
		}
	}
	if count > len(names) {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), count-len(names))
	}
	return strings.Join(names, ", ")
}

// Shorten cuts a text that has more bytes.
func Shorten(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
