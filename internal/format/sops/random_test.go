package sops

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// author writes random documents, with the keys and comments that SOPS's rules look for.
type author struct {
	*rand.Rand
	keys int
}

func (a *author) oneOf(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a *author) key() string {
	a.keys++
	return fmt.Sprintf(a.oneOf("key%d", "key%d", "secret%d", "open%d", "key%d_unencrypted", "key%d_enc", "a.b-%d"), a.keys)
}

// line returns text that has no line break.
func (a *author) line() string {
	var text strings.Builder
	for range 1 + a.IntN(3) {
		text.WriteString(a.oneOf("hunter2", "yes", "no", "null", "007", "1.10", "1e3", "true", "2024-01-02", " ", "é", "日本", "🔑", `"`, "'", `\`, `\n`,
			"#", " # x", ": ", "=", "{{ .X }}", "${X}", "$X", "#@ 1", "<&>", "- ", "[", "*", "%", ";", "~", "12:30"))
	}
	return text.String()
}

func (a *author) text() string {
	if a.IntN(5) == 0 {
		return a.oneOf("", "one\ntwo", "one\ntwo\n", "one\n\n  two\n\n", "tab\there", "cr\r\nlf", "one\n---\ntwo\n", "\x01")
	}
	return a.line()
}

func (a *author) jsonScalar() string {
	if a.IntN(2) == 0 {
		return a.oneOf("0", "-7", "8080", "1.5", "-0.25", "3.0", "1e21", "true", "false", "null", "[]", "{}", strconv.Itoa(a.IntN(1<<30)))
	}
	quoted, _ := json.Marshal(a.text())
	return string(quoted)
}

func (a *author) jsonValue(depth int, isMap bool) string {
	if !isMap && (depth == 0 || a.IntN(3) > 0) {
		return a.jsonScalar()
	}
	isMap = isMap || a.IntN(2) == 0
	parts := make([]string, 1+a.IntN(5))
	for i := range parts {
		if parts[i] = a.jsonValue(depth-1, false); isMap {
			parts[i] = strconv.Quote(a.key()) + ": " + parts[i]
		}
	}
	if isMap {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func (a *author) comment() string {
	return "#" + a.oneOf(" a remark", " sops:enc", " sops:plain", "@ load()", " {{ x }}", "tight")
}

func (a *author) yamlBlock(out *strings.Builder, depth int, isMap bool) {
	indent := strings.Repeat("  ", depth)
	for range 1 + a.IntN(5) {
		if a.IntN(5) == 0 {
			out.WriteString(indent + a.comment() + "\n")
		}
		start := indent + "-"
		if isMap {
			start = indent + a.key() + ":"
		}
		switch choice := a.IntN(10); {
		case choice < 3 && depth < 3:
			out.WriteString(start + "\n")
			a.yamlBlock(out, depth+1, a.IntN(3) > 0)
		case choice == 3:
			out.WriteString(start + " " + a.oneOf("yes", "0o17", "0x1F", "~", "2024-01-02", "2024-01-02T03:04:05.5Z", "9007199254740993", "[a, 1]") + "\n")
		case choice == 4:
			out.WriteString(start + " " + a.jsonScalar() + " " + a.comment() + "\n")
		default:
			out.WriteString(start + " " + a.jsonScalar() + "\n")
		}
	}
}

func (a *author) pairs(out *strings.Builder, separator string, value func() string) {
	for range 1 + a.IntN(6) {
		if a.IntN(4) == 0 {
			out.WriteString(a.comment() + "\n")
		}
		out.WriteString(a.key() + separator + value() + "\n")
	}
}

func (a *author) document(format Format) string {
	var out strings.Builder
	switch format {
	case YAML:
		for i := range 1 + a.IntN(3) {
			if i > 0 {
				out.WriteString("---\n")
			}
			a.yamlBlock(&out, 0, true)
		}
	case JSON:
		out.WriteString(a.jsonValue(3, true))
	case Dotenv:
		a.pairs(&out, "=", func() string { return a.oneOf("", a.line(), a.line(), `"`+a.line()+`"`) })
	case INI:
		for i := range 1 + a.IntN(3) {
			if i > 0 || a.IntN(2) == 0 {
				out.WriteString("[" + a.key() + "]\n")
			}
			a.pairs(&out, " = ", func() string { return "x" + a.line() + "x" })
		}
	case Binary:
		for range 1 + a.IntN(300) {
			out.WriteByte(byte(a.IntN(256)))
		}
	}
	return out.String()
}

// rules returns the settings of a .sops.yaml that say what is encrypted.
func (a *author) rules(format Format) string {
	if format == Binary {
		return ""
	}
	rules := []string{"", "", "unencrypted_suffix: '2'", "encrypted_suffix: _enc", "encrypted_regex: ^secret", "unencrypted_regex: ^open"}
	if format == YAML {
		rules = append(rules, "encrypted_comment_regex: 'sops:enc'", "unencrypted_comment_regex: 'sops:plain'")
	}
	return a.oneOf(rules...) + a.oneOf("", "", "\nmac_only_encrypted: true")
}
