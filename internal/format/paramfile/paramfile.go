// Package paramfile reads KEY=VALUE files as `oc process --param-file` does. It
// differs only where oc would lose part of a name or value, so no library fits.
package paramfile

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Entry is one assignment.
type Entry struct {
	Name, Value string
	Line        int
}

// faultAt words a fault on one line. It must hold no value.
func faultAt(line int, problem, fix string) error {
	return &fault.Error{At: fault.Position{Line: line}, Fault: problem, Fix: fix}
}

// Looks reports whether the first line that is no comment reads NAME=….
func Looks(text string) bool {
	for row := range strings.Lines(text) {
		if !isBlank(row) {
			_, separator, _ := cutName(row)
			return separator == '='
		}
	}
	return false
}

// Parse returns the assignments of text with LF line ends, in order.
func Parse(text string) ([]Entry, error) {
	var entries []Entry
	line, opensBlock := 0, false
	for row := range strings.SplitSeq(text, "\n") {
		line++
		// A lone CR could hide a line behind a comment.
		if isBlank(row) && !strings.Contains(strings.TrimSpace(row), "\r") {
			continue
		}
		if !utf8.ValidString(row) || strings.ContainsAny(row, "\x00\r") {
			return nil, faultAt(line, "the line is not UTF-8 text that ends in LF or CRLF", "save the file as UTF-8, with those line ends")
		}
		name, separator, rest := cutName(row)
		if opensBlock && (row[0] == ' ' || row[0] == '-') {
			return nil, faultAt(line, "this looks like nested YAML in a KEY=VALUE file", "give the file the extension .yaml")
		}
		if separator == 0 {
			return nil, faultAt(line, "the line is not KEY=VALUE", `write one value a line, with \n in quotes for a line break; YAML needs the extension .yaml`)
		}
		value, err := parseValue(line, name, rest)
		if err != nil {
			return nil, err
		}
		opensBlock = separator == ':' && strings.Trim(value, "|>+-") == ""
		entries = append(entries, Entry{name, value, line})
	}
	return entries, nil
}

func isBlank(row string) bool {
	row = strings.TrimSpace(row)
	return row == "" || row[0] == '#'
}

// cutName returns a zero separator if row is no assignment.
func cutName(row string) (name string, separator byte, rest string) {
	at := strings.IndexAny(row, "=:")
	if at < 0 {
		return "", 0, ""
	}
	words := strings.Fields(row[:at])
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if len(words) != 1 || strings.ContainsFunc(words[0], notInName) {
		return "", 0, ""
	}
	return words[0], row[at], row[at+1:]
}

func notInName(r rune) bool {
	inName := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '.' || r == '-'
	return !inName
}

func parseValue(line int, name, rest string) (string, error) {
	trimmed := strings.TrimLeft(rest, " ")
	if inner, ok := quoted(trimmed); ok {
		value, ok := unescape(inner, trimmed[0])
		if !ok {
			return "", faultAt(line, fmt.Sprintf("the quoted value of %s holds a backslash that starts no escape sequence, and oc would drop it", name),
				`write a backslash as \\, or remove the quotes`)
		}
		return value, nil
	}
	if hash := strings.IndexByte(rest, '#'); hash >= 0 {
		rest = rest[:hash]
		afterSpace := strings.HasSuffix(rest, " ") || strings.HasSuffix(rest, "\t")
		if !afterSpace || strings.Count(rest, `"`)%2 == 1 || strings.Count(rest, "'")%2 == 1 {
			return "", faultAt(line, fmt.Sprintf("the value of %s holds a #, which may or may not start a comment", name),
				"put the value in quotes, or a space before the comment")
		}
	}
	return strings.Trim(rest, " "), nil
}

// quoted returns what lies between an opening quote and the first like it
// that ends the line or is followed by a comment.
func quoted(value string) (string, bool) {
	if value == "" || value[0] != '"' && value[0] != '\'' {
		return "", false
	}
	for i := 1; i < len(value); i++ {
		switch value[i] {
		case '\\':
			if i+2 < len(value) {
				i++
			}
		case value[0]:
			after := strings.TrimLeft(value[i+1:], " \t")
			if after == "" || after[0] == '#' && value[i+1] != '#' {
				return value[1:i], true
			}
		}
	}
	return "", false
}

// unescape fails on an unknown escape sequence. As in a shell, $ and ` can be
// escaped only if quote is the double quote.
func unescape(text string, quote byte) (string, bool) {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			i++
			switch c = text[i]; c {
			case 'n':
				c = '\n'
			case 'r':
				c = '\r'
			case '\\', '"', '\'':
			default:
				if quote != '"' || c != '$' && c != '`' {
					return "", false
				}
			}
		}
		out.WriteByte(c)
	}
	return out.String(), true
}
