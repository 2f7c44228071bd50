package envsubst

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

// app has one object, whose spec starts on line 3, and the value X.
func app(spec, x string) rendertest.App {
	return rendertest.App{
		Files:   map[string]string{"a.yaml": "apiVersion: v1\nkind: Example\nspec: " + spec + "\n"},
		Request: render.Request{Env: map[string]string{"X": x}, Build: map[string]string{"ARGOCD_APP_REVISION_SHORT": x}},
	}
}

// specOf reads the output back, as Argo CD would.
func specOf(t *testing.T, app rendertest.App) any {
	t.Helper()
	result, err := app.Render(t, New())
	if err != nil {
		t.Fatal(err)
	}
	docs, err := yamlval.Decode(string(result.YAML), yamlval.DefaultLimits)
	if err != nil || len(docs) != 1 {
		t.Fatalf("got %v and\n%s", err, result.YAML)
	}
	return yamlval.Get[any](docs[0].Value, "spec")
}

func TestResults(t *testing.T) {
	for _, c := range []struct {
		spec, x string
		want    any
	}{
		{"${X}", "3", int64(3)},
		{"$X", "-3", int64(-3)},
		{"${X}", "false", false},
		{"${X:-3}", "", int64(3)},
		{`"${X}"`, "3", "3"},
		{"!!str ${X}", "3", "3"},
		{"80${X}", "80", "8080"},
		{"${X}", "", ""},
		{"${X}", "1.10", "1.10"},
		{"${X}", "0755", "0755"},
		{"${X}", "yes", "yes"},
		{"${X}", "null", "null"},
		{"${X}", "99999999999999999999", "99999999999999999999"},
		{"${X}", "${X} $X", "${X} $X"},
		{"${ARGOCD_APP_REVISION_SHORT}", "1234e56", "1234e56"},
		{"${ARGOCD_APP_REVISION_SHORT}", "1234567", "1234567"},
		{"${Y:-${ARGOCD_APP_REVISION_SHORT}}", "1234567", "1234567"},
		{"${Y:-${X}-a}", "x", "x-a"},
		{"${Y:-a: #b}", "", "a: #b"},
		{`"${Y:-a\"b\n}"`, "", "a\"b\n"},
		{`'${Y:-it''s}'`, "", "it's"},
		{"[${X}, a${Y}]", "a, b", []any{"a, b", "a${Y}"}},
		{"{${X}: a}", "<<", map[string]any{"<<": "a"}},
		{"[&a ${X}, *a]", "1", []any{int64(1), int64(1)}},
	} {
		if got := specOf(t, app(c.spec, c.x)); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s with %q: got %#v, want %#v", c.spec, c.x, got, c.want)
		}
	}
}

func TestErrors(t *testing.T) {
	for spec, want := range map[string]string{
		"\n  a: ${Y:?}":   "a.yaml:4: Y has no value\n",
		"{a: 1, ${X}: 2}": "a.yaml:1: a reference gives a map the same key twice",
		"${X}\n  b: [$X":  "a.yaml:4: invalid YAML",
		"$X\nmetadata: {}\nkind: Other\nmetadata: {}":           "a.yaml:6: one document holds two objects",
		strings.Repeat("${Y:-", 100) + strings.Repeat("}", 100): "a.yaml:3: defaults nest past the limit",
	} {
		if _, err := app(spec, "a").Render(t, New()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", spec, err, want)
		}
	}
}

func TestOutputLimitStopsTheSubstitution(t *testing.T) {
	// A terabyte, if it were made.
	large := app(strings.Repeat("$X", 1<<16), strings.Repeat("x", 1<<24))
	large.Options.Policy = policy.Default()
	large.Options.Policy.Limits.Output = 1 << 20
	if _, err := large.Render(t, New()); !errors.Is(err, render.ErrRefused) {
		t.Errorf("got %v, want a refusal", err)
	}
}

func FuzzValueKeepsTheStructure(f *testing.F) {
	for _, seed := range []string{"a: b", `"'`, "x\n---\nkind: Secret", "*a", "{", " #", "\t\r\n", "$X"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, x string) {
		if !utf8.ValidString(x) {
			t.Skip()
		}
		got := specOf(t, app("\n- a${X}\n- \"$X\"\n- '${X}'\n- {\"k$X\": 1}\n- |\n  $X", x))
		if want := []any{"a" + x, x, x, map[string]any{"k" + x: int64(1)}, x + "\n"}; !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	})
}

func FuzzFile(f *testing.F) {
	for _, seed := range []string{"${X}", `["\$X", '${Y:-''}', &$X a, *$X]`, "!$X a", "\"${Y:-\\\"}\\\n  $X\"", "? $X\n: ${X:?}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		// A placeholder differs on each run, so one that got out would show here.
		outcome := func() string {
			result, err := app(spec, "x").Render(t, New())
			if err != nil {
				return err.Error()
			}
			return string(result.YAML)
		}
		if first, second := outcome(), outcome(); first != second {
			t.Errorf("two renders differ:\n%s\n%s", first, second)
		}
	})
}
