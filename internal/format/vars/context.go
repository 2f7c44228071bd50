package vars

import (
	"slices"
	"strings"
)

// Context says where in a YAML value a reference stands.
type Context struct {
	// IsWholeScalar says that the scalar, quoted or not, holds nothing else but white space.
	IsWholeScalar bool
	// InScript says that the scalar is probably text for another program, which
	// may expand the reference itself: a multi-line string or a shell command.
	InScript bool
}

// location describes the parents of a scalar.
type location struct {
	field field
	// key is the nearest map key above the scalar.
	key string
	// followsShellFlag marks the list item after one such as -c.
	followsShellFlag bool
}

func (l location) computeContext(parts []reference) Context {
	var literal strings.Builder
	referenceCount := 0
	for _, part := range parts {
		if part.Form == Text {
			literal.WriteString(part.Raw)
		} else {
			referenceCount++
		}
	}
	text := literal.String()
	isWholeScalar := referenceCount == 1 && strings.TrimSpace(text) == ""
	isCommand := strings.HasSuffix(l.key, ".sh") ||
		strings.ContainsAny(text, " \t") && slices.Contains([]string{"command", "args", "cmd", "entrypoint", "script", "run"}, strings.ToLower(l.key))
	return Context{IsWholeScalar: isWholeScalar, InScript: l.followsShellFlag || !isWholeScalar && (isCommand || strings.Contains(text, "\n"))}
}

// isShellFlag reports whether a list item is -c, or short options that end in it, such as -ec.
func isShellFlag(item any) bool {
	text, _ := item.(string)
	options, isFlag := strings.CutPrefix(text, "-")
	return isFlag && strings.Contains(options, "c") && strings.Trim(options, "ceilux") == ""
}
