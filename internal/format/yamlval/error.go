package yamlval

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// ErrSyntax is the kind of an error for text that is not YAML.
var ErrSyntax = errors.New("invalid YAML")

// faultAt words a fault in YAML text. It must quote none of the text.
func faultAt(line int, problem, fix string) *fault.Error {
	return &fault.Error{At: fault.Position{Line: line}, Fault: problem, Fix: fix}
}

// TooDeep is the fault of values that nest past limits.Depth.
func TooDeep(line int, limits Limits) *fault.Error {
	return &fault.Error{At: fault.Position{Line: line}, Fault: fmt.Sprintf("values nest past the depth limit of %d", limits.Depth),
		Fix: "flatten them, or ask the operator to raise limits.depth in the policy", Kind: fault.Limit}
}

func tooManyAliases(line int, limits Limits) *fault.Error {
	return &fault.Error{At: fault.Position{Line: line}, Fault: fmt.Sprintf("aliases expand past the limit of %d values", limits.Aliases),
		Fix: "use fewer aliases of aliases, or ask the operator to raise limits.aliases in the policy", Kind: fault.Limit}
}

// CheckEncoding refuses text that is not UTF-8, at its first such line.
func CheckEncoding(text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	line := 1 + slices.IndexFunc(strings.Split(text, "\n"), func(row string) bool { return !utf8.ValidString(row) })
	return faultAt(line, "the text is not UTF-8, but in another encoding such as Windows-1252", "save the file as UTF-8")
}

func syntaxError(err error, p part) *fault.Error {
	if problem, ok := errors.AsType[*fault.Error](CheckEncoding(p.text)); ok {
		problem.At.Line += p.linesBefore
		return problem
	}
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(problem, "line ") {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	fix := "check the indentation, and quote text that holds ': ', '#' or a leading symbol"
	line := faultyLine(p.text, err)
	// The parser often stumbles a line or two after an invisible cause.
	nearby := "\n" + strings.Join(strings.SplitAfterN(p.text, "\n", line+1)[max(0, line-3):line], "")
	switch {
	case strings.HasPrefix(problem, "unknown anchor"):
		// The "anchor" is often a password that starts with an asterisk.
		problem, fix = "an alias names no anchor", "quote text that starts with *"
	case strings.HasPrefix(problem, "exceeded max depth"):
		problem, fix = "values nest past the depth limit", "flatten them"
	case strings.Contains(problem, "control characters"):
		fix = "save the file as UTF-8"
	case strings.Contains(nearby, "\n\t"):
		fix = "indent with spaces, not tabs"
	case strings.Contains(nearby, "\u00a0"):
		fix = "replace the no-break space on or above this line with a plain one"
	case strings.Contains(nearby, "\n```"):
		fix = "remove the Markdown fence"
	}
	return &fault.Error{At: fault.Position{Line: p.linesBefore + line}, Fault: "invalid YAML: " + problem, Fix: fix, Kind: ErrSyntax}
}

// faultyLine finds the shortest run of lines that fails as the whole text
// does. The parser's own number is often that of the enclosing map.
func faultyLine(text string, whole error) int {
	var ends []int
	end := 0
	for row := range strings.Lines(text) {
		end += len(row)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, err := parseOne(text[:ends[i]])
		return err != nil && err.Error() == whole.Error()
	})
}
