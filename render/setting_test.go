package render

import (
	"slices"
	"testing"
)

func TestSplitList(t *testing.T) {
	for text, expected := range map[string][]string{
		" a, b,,":             {"a", "b"},
		`dn=o=a\, c=b,x=1`:    {"dn=o=a, c=b", "x=1"},
		`a\.b=C:\\,c=\`:       {`a\.b=C:\\`, `c=\`},
		"*.{yaml, yml},b":     {"*.{yaml,yml}", "b"},
		`list={a\,b,c},x=1`:   {`list={a\,b,c}`, "x=1"},
		"a={b:{c:1},d:2},x=1": {"a={b:{c:1},d:2}", "x=1"},
		"unclosed=a{,x=1":     {"unclosed=a{", "x=1"},
	} {
		t.Run(text, func(t *testing.T) {
			if got := splitList(text); !slices.Equal(got, expected) {
				t.Errorf("got %q, expected %q", got, expected)
			}
		})
	}
}
