package openshift

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// substituter replaces ${NAME} and ${{NAME}}. It never looks into what it has
// put in. After a fault its results are meaningless, and err says why.
type substituter struct {
	values map[string]string
	limits render.Limits
	// room is what values may still add. A long value used many times must
	// fail before it fills the memory.
	room int64
	err  error

	// For --explain, usedIn holds the first file that used each name. It is nil otherwise.
	usedIn map[string]string
	file   string
	isDone bool
}

// lookup returns the value of a declared name.
func (s *substituter) lookup(name string) (value string, declared bool) {
	if value, declared = s.values[name]; declared && s.usedIn != nil && s.usedIn[name] == "" {
		s.usedIn[name] = s.file
	}
	return value, declared
}

func newSubstituter(limits render.Limits) *substituter {
	return &substituter{limits: limits, room: limits.Output}
}

func (s *substituter) spend(bytes int) bool {
	if s.room -= int64(bytes); s.room < 0 && s.err == nil {
		s.err = s.limits.OutputError()
	}
	return s.err == nil
}

// value changes maps and lists in place. Keep is false for a reference to null.
func (s *substituter) value(value any) (result any, keep bool) {
	switch typed := value.(type) {
	case string:
		if !strings.Contains(typed, "${") {
			break
		}
		if name, ok := s.typedReference(typed); ok {
			result = s.decode(name)
			return result, result != nil
		}
		return s.text(typed), true
	case []any:
		kept := typed[:0]
		for _, entry := range typed {
			if entry, keep := s.value(entry); keep {
				kept = append(kept, entry)
			}
		}
		return kept, true
	case map[string]any:
		for key, entry := range typed {
			if typed[key], keep = s.value(entry); !keep {
				delete(typed, key)
			}
		}
		s.rename(typed, s.key)
	}
	return value, true
}

// rename substitutes a map's keys. A substituted key wins over a literal one.
func (s *substituter) rename(entries map[string]any, substitute func(string) string) {
	var keys []string
	for key := range entries {
		if strings.Contains(key, "${") {
			keys = append(keys, key)
		}
	}
	if keys == nil {
		return
	}
	slices.Sort(keys)
	renamed, was := map[string]any{}, map[string]string{}
	for _, key := range keys {
		next := substitute(key)
		if next == key {
			continue
		}
		if other, taken := was[next]; taken && s.err == nil {
			s.err = &fault.Error{Fault: fmt.Sprintf("the keys %q and %q become the same key", other, key), Fix: "give their parameters different values"}
		}
		renamed[next], was[next] = entries[key], key
		delete(entries, key)
	}
	maps.Copy(entries, renamed)
}

// key is for a place that takes only a string: ${{NAME}} loses its JSON quotes, if any.
func (s *substituter) key(text string) string {
	if name, ok := s.typedReference(text); ok {
		if unquoted := (*string)(nil); json.Unmarshal([]byte(s.values[name]), &unquoted) == nil && unquoted != nil && s.spend(len(*unquoted)) {
			return *unquoted
		}
	}
	return s.label(text)
}

// label takes ${{NAME}} as ${NAME}.
func (s *substituter) label(text string) string {
	if name, ok := s.typedReference(text); ok && s.spend(len(s.values[name])) {
		return s.values[name]
	}
	return s.text(text)
}

// text replaces each ${NAME} that is declared.
func (s *substituter) text(text string) string {
	var out strings.Builder
	for {
		before, name, after, found := cutReference(text)
		if !found {
			out.WriteString(text)
			return out.String()
		}
		if value, declared := s.lookup(name); declared && s.spend(len(value)) {
			out.WriteString(before)
			out.WriteString(value)
		} else {
			out.WriteString(text[:len(text)-len(after)])
		}
		text = after
	}
}

// cutReference finds the first ${NAME}.
func cutReference(text string) (before, name, after string, found bool) {
	for rest := text; ; {
		if _, rest, found = strings.Cut(rest, "${"); !found {
			return text, "", "", false
		}
		if end := nameLength(rest); end > 0 && strings.HasPrefix(rest[end:], "}") {
			return text[:len(text)-len(rest)-len("${")], rest[:end], rest[end+1:], true
		}
	}
}

// typedReference reports whether the whole text is ${{NAME}}, and NAME is declared.
func (s *substituter) typedReference(text string) (name string, ok bool) {
	rest, ok := strings.CutPrefix(text, "${{")
	end := nameLength(rest)
	if !ok || end == 0 || rest[end:] != "}}" {
		return "", false
	}
	_, ok = s.lookup(rest[:end])
	return rest[:end], ok
}

func nameLength(text string) int {
	for i := range len(text) {
		if c := text[i]; c != '_' && (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') {
			return i
		}
	}
	return len(text)
}

// decode reads a parameter's value as JSON. What is not JSON is a string.
func (s *substituter) decode(name string) any {
	text := s.values[name]
	var value any
	// Unlike the decoder below, Unmarshal refuses 1e400 and trailing text, as oc does.
	if !s.spend(len(text)) || json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var exact any
	_ = decoder.Decode(&exact) // checked above
	if holdsHugeInteger(exact) {
		s.err = &fault.Error{Fault: fmt.Sprintf("parameter %s holds an integer beyond 64 bits, which would be rounded", name),
			Fix: fmt.Sprintf("write ${%s} to use it as a string", name)}
		return text
	}
	value, err := yamlval.Normalize(exact, s.limits)
	if err != nil {
		s.err = err
	}
	return value
}

func holdsHugeInteger(value any) bool {
	switch value := value.(type) {
	case json.Number:
		_, err := value.Int64()
		return err != nil && !strings.ContainsAny(string(value), ".eE")
	case []any:
		return slices.ContainsFunc(value, holdsHugeInteger)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), holdsHugeInteger)
	}
	return false
}
