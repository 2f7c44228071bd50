package ytt

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"carvel.dev/ytt/pkg/workspace/datavalues"
	"carvel.dev/ytt/pkg/yamlmeta"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// maxErrorLines keeps a deep call stack from filling Argo CD's UI.
const maxErrorLines = 20

// translate finds the real file and line in ytt's text, and drops the source
// lines that it quotes: they may be a Secret's data.
func (s *session) translate(err error) error {
	if problem, ours := errors.AsType[*fault.Error](err); ours {
		return problem
	}
	if problem := s.syntaxError(err.Error()); problem != nil {
		return problem
	}
	if strings.Contains(err.Error(), "expected struct key") {
		if problem := s.findNonStringKey(); problem != nil {
			return problem
		}
	}
	var (
		frame   = regexp.MustCompile(`^(.+):(\d+|\?) \|(.*)$`)    // config.yml:3 | text
		excerpt = regexp.MustCompile(`^(\d*) ?(?:\||#$|# )(.*)$`) // 3 | text, under a line that names the file
		inline  = regexp.MustCompile(`([^\s'"(]+\.\w+)(?::|': (?:yaml:|Failed to parse) line )(\d+)`)
		quote   = regexp.MustCompile(`(anchor|Failed to parse line \d+):? '.*'(: Expected| referenced)`)
	)
	var at fault.Position
	var kept []string
	locate := func(within, digits, quoted string) fault.Position {
		line, _ := strconv.Atoi(digits)
		place := s.place(within, line, quoted)
		at = cmp.Or(at, place)
		return place
	}
	message := quote.ReplaceAllString(err.Error(), "$1$2")
	for row := range strings.Lines(message) {
		row = strings.TrimSpace(row)
		if match := excerpt.FindStringSubmatch(row); match != nil {
			if last := len(kept) - 1; match[1] != "" && last >= 0 && strings.HasSuffix(kept[last], ":") {
				kept[last] = "at " + locate(strings.TrimSuffix(kept[last], ":"), match[1], match[2]).String()
			}
		} else if match := frame.FindStringSubmatch(row); match != nil {
			kept = append(kept, "at "+locate(match[1], match[2], match[3]).String())
		} else if strings.Trim(row, "=") != "" && row != "in <toplevel>" {
			kept = append(kept, s.withRealPlaces(strings.TrimLeft(row, "-= "), inline, locate))
		}
	}
	if s.secretErr != nil {
		return fault.At(at, s.secretErr)
	}
	if len(kept) > maxErrorLines {
		kept = append(kept[:maxErrorLines], "…")
	}
	problem := strings.Replace(strings.Join(kept, "\n    "), "\n    at "+at.String()+"\n", "\n", 1)
	return &fault.Error{At: at, Fault: "ytt: " + strings.TrimSuffix(problem, "\n    at "+at.String()), Fix: cmp.Or(s.explainIgnoredValue(message), fixFor(message))}
}

// syntaxError finds invalid YAML again with our parser, since ytt's does not always give a line.
func (s *session) syntaxError(message string) error {
	for _, in := range s.inputs {
		if _, problem, found := strings.Cut(message, in.Description()+"': yaml: "); found {
			if _, err := yamlval.Parse(in.text); err != nil {
				return fault.At(fault.Position{File: in.Name}, err)
			}
			problem, _, _ = strings.Cut(problem, "'") // what follows quotes the file
			return &fault.Error{At: fault.Position{File: in.Name}, Fault: "invalid YAML: " + problem, Fix: "correct it"}
		}
	}
	return nil
}

// findNonStringKey locates a data value's key that is no string, on which ytt
// panics without a position. It returns nil if there is none.
func (s *session) findNonStringKey() error {
	var roots []yamlmeta.Node
	if s.dataValues != nil {
		roots = append(roots, s.dataValues)
	}
	for _, in := range s.inputs {
		if inPrivateLibrary(in) && strings.Contains(in.text, "#@"+string(datavalues.AnnotationDataValues)) {
			if documents, err := parseYAML(in.Within, in.text); err == nil {
				roots = append(roots, documents)
			}
		}
	}
	for _, root := range roots {
		for node := range walkNodes(root) {
			item, isMapItem := node.(*yamlmeta.MapItem)
			if !isMapItem || detectKind(item.Key) == stringKind {
				continue
			}
			at := fault.Position{File: item.Position.GetFile()}
			if item.Position.IsKnown() {
				at = s.origin(item.Position)
			}
			return &fault.Error{At: at, Fault: "a key of the data values has the type " + yamlmeta.TypeName(item.Key) + ", but ytt requires a string",
				Fix: "put the key in quotes; unquoted, YAML reads on, off, yes, no, y and n as booleans"}
		}
	}
	return nil
}

// explainIgnoredValue returns the fix for a template that reads a value which
// was given but is not declared, or "" for any other message.
func (s *session) explainIgnoredValue(message string) string {
	if !strings.Contains(message, "struct has no .") {
		return ""
	}
	for _, value := range s.ignoredValues {
		if strings.Contains(strings.ToLower(message), "struct has no ."+strings.ToLower(value.Name)+" ") {
			return value.Name + " from " + value.At.String() + " was ignored because nothing declares it; declare it in the schema or in a #@data/values file"
		}
	}
	return ""
}

// withRealPlaces puts the user's file and line in place of each of ytt's.
func (s *session) withRealPlaces(row string, places *regexp.Regexp, locate func(within, digits, quoted string) fault.Position) string {
	var out strings.Builder
	end := 0
	for _, match := range places.FindAllStringSubmatchIndex(row, -1) {
		within := row[match[2]:match[3]]
		if !s.isFile(within) {
			continue
		}
		out.WriteString(strings.TrimSuffix(row[end:match[0]], "'"))
		out.WriteString(locate(within, row[match[4]:match[5]], "").String())
		end = match[1]
	}
	return out.String() + row[end:]
}

func (s *session) isFile(name string) bool {
	for _, value := range s.step.Values() {
		if value.At.File == name {
			return true
		}
	}
	return len(s.byWithin[name]) > 0
}

func fixFor(message string) string {
	switch {
	case strings.Contains(message, "Expected ytt-formatted string"):
		return "write #! for a comment, or set LOOM_YTT_IGNORE_UNKNOWN_COMMENTS=true"
	case strings.Contains(message, "not declared in schema"):
		return "declare the key in the schema, remove it, or set LOOM_IGNORE_UNKNOWN_VALUES=true"
	case strings.Contains(message, "Validating final data values"), strings.Contains(message, "data values were invalid"):
		return "give a value that the schema allows, in plugin.env or a PARAM_FILE"
	case strings.Contains(message, "Expected number of matched nodes"):
		return "correct the overlay's match, or give it expects= or missing_ok=True"
	case strings.Contains(message, "Expected to find file"), strings.Contains(message, "Expected to find private library"):
		return "correct the path; a file outside the folder must be in LOOM_FILES, and a PARAM_FILE cannot be loaded"
	}
	return "correct the template; `argocd-loom render` on its folder shows this without a push"
}
