package diff

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/argocd-loom/argocd-loom/internal/format/layout"
)

func formats(t *testing.T, report *Report) map[string]string {
	t.Helper()
	var text, markdown, json strings.Builder
	err := errors.Join(report.WriteText(&text, Folding{}, false), report.WriteMarkdown(&markdown, Folding{}, layout.CommentLength), report.WriteJSON(&json))
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{"text": text.String(), "markdown": markdown.String(), "json": json.String()}
}

func TestJSONKeepsItsShape(t *testing.T) {
	side := func(image string) Side {
		return sideOf(fixture{name: "shop", cluster: "eu", namespace: "web", yaml: object("Pod", "p", "spec: {image: "+image+"}")})
	}
	const want = `{"version":1,"base":{"ref":"","commit":"","behind":false},
		"summary":{"applications":{"added":0,"removed":0,"changed":1,"renamed":0,"failed":0,"unsupported":0,"unchanged":0},
		"objects":{"added":0,"removed":0,"changed":1}},
		"hidden":{"ignoredFields":0,"unstableFields":0,"unselectedApplications":0,"unreachableApplications":0},
		"applications":[{"status":"changed","kind":"Application","name":"shop","cluster":"eu","parent":"root","file":"",
		"objects":[{"status":"changed","apiVersion":"v1","kind":"Pod","namespace":"web","name":"p","fields":["/spec/image"],
		"images":[{"before":"a","after":"b"}],"diff":"@@ spec @@\n-  image: a\n+  image: b\n"}]}]}`
	got := formats(t, mustCompare(t, side("a"), side("b"), Options{}))["json"]
	if compact := func(text string) string { return strings.Join(strings.Fields(text), "") }; compact(got) != compact(want) {
		t.Errorf("got %s", got)
	}
}

func TestOnlyTheSameChangeIsFolded(t *testing.T) {
	side := func(value string) Side {
		pod := func(variable, site string) string {
			return object("Pod", "p-"+site, fmt.Sprintf("spec: {env: [{name: %s, value: %s}], site: %s}", variable, value, site))
		}
		return sideOf(
			fixture{name: "a", cluster: "1", yaml: pod("LEVEL", "one")},
			fixture{name: "b", cluster: "2", yaml: pod("LEVEL", "two")},
			fixture{name: "c", cluster: "3", yaml: pod("OTHER", "three")},
			fixture{name: "d", cluster: "4", yaml: pod("LEVEL", "four") + object("CustomResourceDefinition", "x", "spec: {doc: "+value+"}")})
	}
	all := formats(t, mustCompare(t, side("old"), side("new"), Options{Context: 3}))
	for _, want := range []string{"Application a: changed\n  the same in b on 2\n", "Application c: changed\n  Pod p-three: changed\n    @@",
		"  Pod p-four: changed, the same diff as Pod p-one of a on 1\n", "collapsed, +1 -1 lines", "Hidden: 2 repeated diffs, 1 collapsed CRD."} {
		if !strings.Contains(all["text"], want) {
			t.Errorf("no %q in\n%s", want, all["text"])
		}
	}
	for format, want := range map[string]int{"text": 2, "markdown": 2, "json": 4} {
		if got := strings.Count(all[format], "value: new"); got != want {
			t.Errorf("%s shows the change %d times, want %d", format, got, want)
		}
	}
}

func TestARepositorysTextStaysText(t *testing.T) {
	const hostile = "`@all\n# <b>\x1b[2J\u202e"
	report := mustCompare(t, Side{}, sideOf(fixture{name: hostile, cluster: hostile, yaml: object("Pod", hostile, "a: \"x\\n````\\n<b>\"")}), Options{})
	report.Applications[0].Warnings = []string{hostile}
	report.add(&Application{Status: Failed, Name: "b", Instance: hostile, ClusterName: hostile, Error: "```\n" + hostile})
	report.add(&Application{Status: Unsupported, Name: "c", Error: "</details>\n" + hostile})
	report.add(&Application{Status: Unsupported, Name: "d", Error: hostile, MissingGrant: hostile})
	list := []string{hostile}
	report.Coverage = Coverage{UnreadFiles: list, Assumed: list, NotExpanded: list, ChangedConfig: hostile, Warnings: list}
	all := formats(t, report)
	if strings.ContainsAny(all["text"]+all["markdown"], "\x1b\u202e") {
		t.Errorf("a control character is left:\n%q", all)
	}
	if outside := outsideCode(t, all["markdown"]); strings.ContainsAny(outside, "@<") {
		t.Errorf("text is outside code:\n%s", outside)
	}
}

var summaryLine = regexp.MustCompile(`^<details><summary>[\w ,()+-]+</summary>\n$`)

// outsideCode drops code blocks, code spans and folds from Markdown, and checks that all are closed.
func outsideCode(t *testing.T, markdown string) string {
	t.Helper()
	var outside strings.Builder
	fence, folded := "", false
	for line := range strings.Lines(markdown) {
		switch pieces := strings.Split(line, "`"); {
		case fence != "":
			if strings.HasPrefix(strings.TrimSpace(line), fence) {
				fence = ""
			}
		case strings.HasPrefix(line, "```"):
			fence = strings.Repeat("`", len(pieces)-1)
		case summaryLine.MatchString(line) && !folded, line == "</details>\n" && folded:
			folded = !folded
		case len(pieces)%2 == 0:
			t.Errorf("a code span is open: %s", line)
		default:
			for i := 0; i < len(pieces); i += 2 {
				outside.WriteString(pieces[i])
			}
		}
	}
	if fence != "" || folded || strings.Contains(outside.String(), "details>") {
		t.Errorf("a code block or a fold is open:\n%s", markdown)
	}
	return outside.String()
}

func TestMarkdownFits(t *testing.T) {
	for name, c := range map[string]struct{ apps, objects, lines, width int }{
		"many Applications": {3000, 1, 5, 20},
		"many objects":      {2, 3000, 1, 20},
		"a long object":     {3, 1, 20_000, 20},
		"a long line":       {3, 2, 1, 100_000},
	} {
		report := &Report{Base: Base{Ref: strings.Repeat("r", 5000)}}
		for a := range c.apps {
			text := fmt.Sprint(a, strings.Repeat("é", c.width))
			app := &Application{Status: Changed, Name: text, Cluster: text, Warnings: []string{text}}
			for o := range c.objects {
				app.Objects = append(app.Objects, &Object{Status: Removed, Name: fmt.Sprint(o), Images: []Image{{text, "b"}},
					Diff: strings.Repeat(fmt.Sprintln("-", o, text), c.lines)})
			}
			report.add(app)
			report.add(&Application{Status: Unsupported, Name: text, Instance: text, Error: text})
			report.add(&Application{Status: Unsupported, Name: text, Error: text, MissingGrant: text})
			list := append(slices.Clone(report.Assumed), text)
			report.Coverage = Coverage{UnreadFiles: list, Assumed: list, NotExpanded: list, ChangedConfig: text, Warnings: list}
			report.SkippedFilters = list
		}
		report.Applications[3].Objects[0].Diff = "+short\n"
		for _, limit := range []int{layout.ShortestMarkdown, layout.CommentLength} {
			var out strings.Builder
			if err := report.WriteMarkdown(&out, Folding{}, limit); err != nil {
				t.Fatal(err)
			}
			got := out.String()
			if len(got) > limit || !utf8.ValidString(got) || !strings.Contains(outsideCode(t, got), "_No room for") {
				t.Errorf("%s: %d bytes of %d, ending in %q", name, len(got), limit, got[len(got)-200:])
			}
			for _, title := range []string{"Deletions", "Not rendered\n", "Missing grants", "no Application reads", "Not expanded"} {
				if !strings.Contains(got, title) {
					t.Errorf("%s: %d bytes have no room for %q", name, limit, title)
				}
			}
			if limit == layout.CommentLength && !strings.Contains(got, "+short\n") {
				t.Errorf("%s: the first Application crowds out the second", name)
			}
		}
	}
}

func unmasked(text string) string { return text }

func TestLineDiff(t *testing.T) {
	before := "spec:\n  a: 1\n  b: 1\n  c: 1\n  d: 1\n  list:\n  - env:\n    - name: x\n      value: 1\n"
	after := strings.NewReplacer("a: 1", "a: 2", "value: 1", "value: 2").Replace(before)
	const want = "@@ spec @@\n spec:\n-  a: 1\n+  a: 2\n   b: 1\n@@ spec.list.env @@\n     - name: x\n-      value: 1\n+      value: 2\n"
	if got, _ := lineDiff(before, after, 1, unmasked); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestLineDiffLosesNoLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 10, 1000, 70_000} { // the last has more distinct lines than a 16-bit rune can number
		var before, after, gotBefore, gotAfter strings.Builder
		for i := range size {
			fmt.Fprintln(&before, i)
			if random.IntN(size) < 5 {
				i = random.IntN(size + 1)
			}
			fmt.Fprintln(&after, i)
		}
		after.WriteString("end\n")
		diff, _ := lineDiff(before.String(), after.String(), size, unmasked)
		for line := range strings.Lines(diff) {
			if line[0] == ' ' || line[0] == '-' {
				gotBefore.WriteString(line[1:])
			}
			if line[0] == ' ' || line[0] == '+' {
				gotAfter.WriteString(line[1:])
			}
		}
		if gotBefore.String() != before.String() || gotAfter.String() != after.String() {
			t.Errorf("%d lines do not come back", size)
		}
	}
}
