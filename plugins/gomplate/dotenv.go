package gomplate

import (
	"regexp"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

var dotenvPatterns = sync.OnceValue(func() (p struct{ assignment, quoted, comment, escape, reference *regexp.Regexp }) {
	p.assignment = regexp.MustCompile(`^(?:export\s+)?([^=:#]*?)\s*[=:](.*)$`)
	// The first closing quote that ends the line or precedes a comment. It is escaped only if no other fits.
	p.quoted = regexp.MustCompile(`^[ \t]*("(?:\\.|[^\\])*?"|".*"|'.*?')[ \t]*(?:#.*)?$`)
	p.comment = regexp.MustCompile(`[ \t]#.*`)
	p.escape = regexp.MustCompile(`\\.`)
	p.reference = regexp.MustCompile(`\\?\$\(?\{?[A-Z0-9_]*\}?`)
	return p
})

// parseDotenv parses text as gomplate 3.11.8's release does with godotenv 1.4.0,
// but returns an error where that drops part of a value. godotenv 1.5.1 is no
// substitute: it refuses a hyphen in a name, and corrupts a value that ends in an
// escaped quote or is only a comment.
func parseDotenv(text string) (map[string]any, error) {
	entries := map[string]any{}
	lineNumber := 0
	for line := range strings.SplitSeq(text, "\n") {
		lineNumber++
		at := fault.Position{Line: lineNumber}
		trimmed := strings.TrimSpace(line)
		if strings.ContainsAny(trimmed, "\r\x00") { // a lone CR could hide lines behind a comment
			return nil, &fault.Error{At: at, Fault: "the line contains a CR or NUL character", Fix: "save the file as UTF-8 with LF or CRLF line endings"}
		}
		if trimmed == "" || trimmed[0] == '#' {
			continue
		}
		match := dotenvPatterns().assignment.FindStringSubmatch(trimmed)
		if match == nil {
			return nil, &fault.Error{At: at, Fault: "the line is not KEY=VALUE", Fix: "write one value on each line"}
		}
		value, err := parseDotenvValue(match[2], entries)
		if err != nil {
			err.At = at
			return nil, err
		}
		entries[match[1]] = value
	}
	return entries, nil
}

// parseDotenvValue parses the text after the separator. References resolve to
// earlier entries, never to variables.
func parseDotenvValue(text string, entries map[string]any) (_ string, err *fault.Error) {
	patterns := dotenvPatterns()
	match := patterns.quoted.FindStringSubmatch(text)
	if match == nil {
		text = strings.Trim(patterns.comment.ReplaceAllString(text, ""), " \t")
		if text != "" && strings.ContainsAny(text[:1], `"'`) && strings.Count(text, text[:1]) == 1 {
			return "", &fault.Error{Fault: "the value has no closing quote", Fix: `close it on the same line, and write a line break as \n in double quotes`}
		}
		if strings.Contains(text, "#") {
			return "", &fault.Error{Fault: "the value contains a #, where gomplate would truncate it", Fix: "quote the value, or put a space before the comment"}
		}
		return expandDotenvReferences(text, entries)
	}
	quoted := match[1]
	if text = quoted[1 : len(quoted)-1]; quoted[0] == '\'' {
		return text, nil
	}
	text = patterns.escape.ReplaceAllStringFunc(text, func(escape string) string {
		switch character := escape[1:]; {
		case character == "n":
			return "\n"
		case character == "r":
			return "\r"
		case character == "$":
			return escape
		case !strings.ContainsAny(character, "\\\"'`! #"):
			err = &fault.Error{Fault: "the value contains a backslash that gomplate would drop", Fix: `write it as \\, or use single quotes`}
		}
		return escape[1:]
	})
	if err != nil {
		return "", err
	}
	return expandDotenvReferences(text, entries)
}

func expandDotenvReferences(text string, entries map[string]any) (expanded string, err *fault.Error) {
	expanded = dotenvPatterns().reference.ReplaceAllStringFunc(text, func(reference string) string {
		name := strings.Trim(reference, "$({}")
		if reference[0] == '\\' || name == "" {
			return strings.TrimPrefix(reference, `\`)
		}
		value, isDefined := entries[name].(string)
		if !isDefined || reference != "$"+name && reference != "${"+name+"}" {
			err = &fault.Error{Fault: "the value contains a $ that is not a reference to an earlier line, so gomplate would drop text",
				Fix: "put the value in single quotes, or define the name above it and write ${NAME}"}
		}
		return value
	})
	return expanded, err
}
