package vars

import (
	"fmt"
	"strings"
	"testing"
)

// describe writes each reference as <form name arg>.
func describe(parts []Part) string {
	var out strings.Builder
	for _, part := range parts {
		if part.Form == Text {
			out.WriteString(part.Raw)
		} else {
			fmt.Fprintf(&out, "<%s %s %s>", [...]string{Bare: "bare", Braced: "braced", Default: "default", Required: "required"}[part.Form], part.Name, part.Arg)
		}
	}
	return out.String()
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"$A.b $_a1-":                   "<bare A >.b <bare _a1 >-",
		"a${B}c":                       "a<braced B >c",
		"${A:-x y}${B:-}":              "<default A x y><default B >",
		"${A:?set it}":                 "<required A set it>",
		"${A:-{b: ${C}}}}":             "<default A {b: ${C}}>}",
		"$${A} $${A:-b} $${":           "${A} ${A:-b} $${",
		"$${a.b} $${A%b} $${1} $$${A}": "$${a.b} $${A%b} $${1} $$<braced A >",
		"$$A $$ $":                     "$$A $$ $",
		"$1 ${1} $(A) $é ${}":          "$1 ${1} $(A) $é ${}",
		"${A-b} ${A%b} ${{A}}":         "${A-b} ${A%b} ${{A}}",
		"${A:-open $B":                 "${A:-open <bare B >",
	} {
		if got := describe(Parse(text)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestParseOnly(t *testing.T) {
	got := describe(ParseOnly("$A $B ${B:-${A}} $${A} $${B}", func(name string) bool { return name == "A" }))
	if want := "<bare A > $B ${B:-<braced A >} ${A} $${B}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEscape(t *testing.T) {
	for _, text := range []string{"${A}.yaml", "${a.b}", "${A:-${B}}", "${"} {
		if got := describe(Parse(Escape(text))); got != text {
			t.Errorf("%q is read back as %q", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"$A ${B} ${C:-{d}} ${E:?f}", "$$${A}", "${A:-${", "}{$"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var joined strings.Builder
		for _, part := range Parse(text) {
			joined.WriteString(part.Raw)
			if (part.Form != Text) != IsName(part.Name) {
				t.Errorf("%q has the part %+v", text, part)
			}
		}
		if !strings.Contains(text, "$${") && joined.String() != text {
			t.Errorf("the parts of %q join to %q", text, joined.String())
		}
		if got := describe(ParseOnly(text, func(string) bool { return false })); got != text {
			t.Errorf("with no names, %q became %q", text, got)
		}
	})
}
