package paths

import (
	"path"
	"slices"
	"strings"
)

// slip is a mistake in how an annotation is written. It is one cause for all that the annotation then misses.
type slip struct {
	cause, written, meant string
}

// corrections each guess what the author of a mistyped entry meant.
var corrections = []struct {
	cause   string
	correct func(entry string) string
}{
	{"has a comma, and Argo CD splits only at semicolons", func(entry string) string {
		return strings.NewReplacer(", ", ";", ",", ";").Replace(entry)
	}},
	{"has white space around it, which Argo CD takes for part of the name", strings.TrimSpace},
	{"lacks its leading /, so Argo CD looks for it inside the source's folder", func(entry string) string {
		if entry = strings.TrimSpace(entry); path.Clean(entry) == "." || strings.HasPrefix(entry, "..") {
			return entry
		}
		return path.Join("/", entry)
	}},
}

// findSlips returns the annotation with those entries corrected that then watch more inputs.
func findSlips(sources []source, current annotation) (meant annotation, slips []slip) {
	entries := strings.Split(string(current), ";")
	missed := len(unwatched(sources, current))
	for i, written := range entries {
		if missed == 0 || watchesAnInput(sources, written) {
			continue
		}
		for _, c := range corrections {
			corrected := c.correct(written)
			if still := len(unwatched(sources, annotation(strings.Join(entries, ";")+";"+corrected))); still < missed {
				entries[i], missed = corrected, still
				slips = append(slips, slip{c.cause, written, corrected})
				break
			}
		}
	}
	return annotation(strings.Join(entries, ";")), slips
}

func watchesAnInput(sources []source, entry string) bool {
	return slices.ContainsFunc(sources, func(s source) bool {
		entries := annotation(entry).entries(s.dir)
		return slices.ContainsFunc(slices.Concat(s.files, s.folders), func(name string) bool { return watches(entries, name) })
	})
}
