package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// doubt is a thing that only the user knows. Its text may have several lines.
type doubt struct {
	text  string
	about []string
}

func doubtsOf(side *preview.Side, results []*preview.Result, instances []instance) []doubt {
	doubts := []doubt{{text: fmt.Sprintf("Your release of Argo CD. If it is not %s, name it, as in `argocd: \"3.2\"`.", argocd.Release{})}}
	if len(instances) > 1 {
		doubts = append(doubts, doubt{text: "Which roots share an Argo CD. Those that make Applications of one name got an instance each.\n" +
			"Join or rename the instances, and remove the roots that nobody applied."})
	}
	var sources []string
	lookalikes, failures := map[string][]string{}, map[string][]string{}
	for _, r := range results {
		app := r.Application
		if app.IsGuess() && r.Failure == "" {
			sources = append(sources, app.Sources[0].Path)
		}
		if url := lookalikeURL(side, app); url != "" {
			lookalikes[url] = append(lookalikes[url], app.String())
		} else if r.Failure != "" {
			failures[r.Failure] = append(failures[r.Failure], app.String())
		}
	}
	if sources != nil {
		doubts = append(doubts, doubt{"How these sources were applied. If that took other values, a release `name` or a `namespace`, add them to the root.", sources})
	}
	for _, url := range slices.Sorted(maps.Keys(lookalikes)) {
		doubts = append(doubts, doubt{"Whether " + url + " is this repository, which has the same folders. If so, add it to `aliases`.", lookalikes[url]})
	}
	return append(doubts, commonest(failures)...)
}

func lookalikeURL(side *preview.Side, app *preview.Application) string {
	for _, source := range app.Sources {
		if side.IsLookalike(source) {
			return source.PrintableURL()
		}
	}
	return ""
}

func commonest(failures map[string][]string) (doubts []doubt) {
	const most = 10
	texts := slices.Sorted(maps.Keys(failures))
	slices.SortStableFunc(texts, func(a, b string) int { return len(failures[b]) - len(failures[a]) })
	var rest []string
	for i, text := range texts {
		if i < most {
			doubts = append(doubts, doubt{"What these deploy: " + text, failures[text]})
		} else {
			rest = append(rest, failures[text]...)
		}
	}
	if rest != nil {
		doubts = append(doubts, doubt{"What these deploy; `diff --strict` gives the reasons.", rest})
	}
	return doubts
}

// Doubts returns the lines that say what is left to the user.
func (d *Draft) Doubts() string {
	text := "What init could not tell:\n"
	for _, doubt := range d.doubts {
		mark := "- "
		for _, line := range append(strings.Split(doubt.text, "\n"), someOf(doubt.about)) {
			if line = strings.TrimSpace(line); line != "" {
				text += mark + fault.PrintableLine(line) + "\n"
				mark = "  "
			}
		}
	}
	return text
}

func someOf(names []string) string {
	const most = 3
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	switch {
	case len(names) == 0:
		return ""
	case len(names) > most:
		return fmt.Sprintf("(%s and %d more)", strings.Join(names[:most], ", "), len(names)-most)
	}
	return "(" + strings.Join(names, ", ") + ")"
}
