package diff

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/random"
)

func TestCompare_RandomFields(t *testing.T) {
	app := fixture{name: "web", cluster: "eu", yaml: config("a: x, b: x"), randomFields: []random.Field{
		{Kind: "ConfigMap", Name: "c", Pointer: "/data/a"}, {Kind: "ConfigMap", Name: "c", Pointer: "/data/b"}}}
	head := sideOf(app)
	head.Render = func(context.Context, *preview.Application) *preview.Result {
		t.Error("the working tree was rendered again")
		return head.Results[0]
	}
	t.Run("are listed, and are no change", func(t *testing.T) {
		all := formats(t, mustCompare(t, sideOf(app), head, Options{}))
		mustHave(t, all["text"], "regenerates on each render\n  ConfigMap c: /data/a, /data/b (web on eu)\n", "No changes", "2 random fields")
		mustHave(t, all["markdown"], "- `ConfigMap c`: `/data/a`, `/data/b` (`web` on `eu`)\n")
		mustHave(t, strings.Join(strings.Fields(all["json"]), ""),
			`"randomFields":[{"reason":"random","application":"web","cluster":"eu","kind":"ConfigMap","name":"c","field":"/data/a"},`)
	})
	t.Run("show a change", func(t *testing.T) {
		report := mustCompare(t, sideOf(fixture{name: "web", cluster: "eu", yaml: config("a: w, b: x")}), head, Options{ShowHidden: true})
		if got := changedLines(report); got != "-a: w|+a: x" || len(report.Hidden.Fields) != 2 {
			t.Errorf("got %q and %+v", got, report.Hidden)
		}
	})
}

func TestCompare_NondeterministicFields(t *testing.T) {
	const ignoresA = "ignoreDifferences: [{kind: ConfigMap, jsonPointers: [/data/a]}]"
	for name, c := range map[string]struct {
		spec, base, head, again string
		expected                []string
	}{
		"random value":         {base: config("a: p, b: 1"), head: config("a: q, b: 2"), again: config("a: r, b: 2"), expected: []string{"c /data/a"}},
		"random name":          {base: object("Job", "p", ""), head: object("Job", "q", ""), again: object("Job", "r", ""), expected: []string{"q /metadata/name"}},
		"ignored value":        {spec: ignoresA, base: config("a: p"), head: config("a: q"), again: config("a: r"), expected: []string{"c /data/a"}},
		"deterministic change": {base: config("a: p"), head: config("a: q")},
	} {
		t.Run(name, func(t *testing.T) {
			report := mustCompare(t, sideOf(fixture{name: "web", spec: c.spec, yaml: c.base}),
				sideOf(fixture{name: "web", spec: c.spec, yaml: c.head, again: c.again, ranProgram: true}), Options{})
			got := each(report.RandomFields, func(f *HiddenField) string { return f.Name + " " + f.Field })
			text := formats(t, report)["text"]
			if !slices.Equal(got, c.expected) || len(report.Applications) != 1 || strings.Contains(text, "Non-deterministic fields") != (c.expected != nil) {
				t.Errorf("got %q, expected %q, in:\n%s", got, c.expected, text)
			}
		})
	}
}

func TestCompare_ShowHidden(t *testing.T) {
	makeSide := func(value string) Side {
		return sideOf(fixture{name: "web", cluster: "eu", spec: "ignoreDifferences: [{kind: ConfigMap, jsonPointers: [/data/tuned]}]", yaml: config("tuned: " + value)})
	}
	all := formats(t, mustCompare(t, makeSide("1"), makeSide("2"), Options{ShowHidden: true}))
	mustHave(t, all["text"], "Hidden fields\n  ConfigMap c: /data/tuned, ignored (web on eu)\n")
	mustHave(t, all["markdown"], "- `ConfigMap c`: `/data/tuned`, ignored (`web` on `eu`)\n")
	mustHave(t, strings.Join(strings.Fields(all["json"]), ""),
		`{"reason":"ignored","application":"web","cluster":"eu","kind":"ConfigMap","name":"c","field":"/data/tuned"}`)
	for format, text := range formats(t, mustCompare(t, makeSide("1"), makeSide("2"), Options{})) {
		if strings.Contains(text, "tuned") {
			t.Errorf("%s lists the field without ShowHidden:\n%s", format, text)
		}
	}
}
