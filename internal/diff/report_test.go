package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

func mustHave(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestEachCauseAppearsOnceAfterTheChanges(t *testing.T) {
	side := func(value string) Side {
		return sideOf(
			fixture{name: "a", cluster: "eu", failure: "chart a is not granted", kind: fault.NotGranted, grant: "https://b.example.com/"},
			fixture{name: "b", cluster: "eu", failure: "chart b is not granted", kind: fault.Unsupported, grant: "https://b.example.com/"},
			fixture{name: "c", cluster: "eu", failure: "not granted", kind: fault.Unsupported, grant: "https://a.example.com/$(it's)/"},
			fixture{name: "d", cluster: "eu", failure: "no plugin vault", kind: fault.Unsupported},
			fixture{name: "e", cluster: "us", failure: "no plugin vault", kind: fault.Unsupported},
			fixture{name: "f", cluster: "us", failure: "a.yaml:3: bad\n  fix: mend it", kind: fault.BadInput},
			fixture{name: "g", cluster: "us", yaml: config("a: " + value)})
	}
	all := formats(t, mustCompare(t, side("1"), side("2"), Options{}))
	const want = `Cluster us

Application g: changed
  ConfigMap c: changed
    @@ data @@
    -  a: 1
    +  a: 2

Not rendered
  f on us: failed
    a.yaml:3: bad
      fix: mend it
  d on eu, e on us: cannot be rendered here
    no plugin vault
  a on eu, b on eu, c on eu: a grant is missing

Missing grants
  If you trust these URLs, add them to the policy or to the command:
    --allow-url 'https://a.example.com/$(it'\''s)/' \
    --allow-url https://b.example.com/

Compared with  (). The diff is not complete.
Applications: 1 changed, 6 not rendered.
Objects: 1 changed.
`
	if all["text"] != want {
		t.Errorf("got\n%s", all["text"])
	}
	markdown := all["markdown"]
	outsideCode(t, markdown)
	mustHave(t, markdown, "<details><summary>1 object, +1 -1 lines</summary>\n\n`ConfigMap c`: **changed**\n\n```diff\n")
	_, after, _ := strings.Cut(markdown, "+  a: 2")
	for _, once := range []string{"no plugin vault", "a.yaml:3", "https://b.example.com/"} {
		if strings.Count(markdown, once) != 1 || !strings.Contains(after, once) {
			t.Errorf("%q is not there once, after the change:\n%s", once, markdown)
		}
	}
	mustHave(t, all["json"], "\"missingGrants\": [\n    \"https://a.example.com/$(it's)/\",\n    \"https://b.example.com/\"\n  ]")
}

func TestCoverageQualifiesTheVerdict(t *testing.T) {
	var files []string
	for i := range 25 {
		files = append(files, fmt.Sprintf("docs/%02d.md", i))
	}
	for _, c := range []struct {
		coverage  Coverage
		noChanges bool
		want      []string
	}{
		{Coverage{UnreadFiles: files}, true, []string{"no Application reads (25)", "docs/09.md", "and 15 more"}},
		{Coverage{NotExpanded: []string{"previews"}}, true, []string{"Not expanded", "previews"}},
		{Coverage{Warnings: []string{"the base has no such file"}}, true, []string{"the base has no such file"}},
		{Coverage{Assumed: []string{"vault"}}, false, []string{"1 Application assumed to be unchanged", "vault"}},
		{Coverage{ChangedConfig: ".argocd-loom.yaml"}, false, []string{"The configuration changed", ".argocd-loom.yaml"}},
	} {
		all := formats(t, &Report{Coverage: c.coverage})
		for _, text := range []string{all["text"], all["markdown"]} {
			mustHave(t, text, c.want...)
			if strings.Contains(text, "No changes") != c.noChanges || strings.Contains(text, "docs/10.md") {
				t.Errorf("%+v gives\n%s", c.coverage, text)
			}
		}
	}
}

func TestOneEditOnManyClustersReadsShort(t *testing.T) {
	side := func(level string) Side {
		var fleet []fixture
		for i := range 40 {
			site := fmt.Sprintf("site-%02d", i)
			yaml := config("level: " + level + ", site: " + site)
			for _, name := range []string{"api", "web", "worker"} {
				yaml += object("Deployment", name, fmt.Sprintf("spec: {checksum/config: %s%063d}", level, i))
			}
			fleet = append(fleet, fixture{name: "shop", cluster: "https://" + site, clusterName: site, yaml: yaml,
				instance: []string{"staging", "production"}[i%2]})
		}
		return sideOf(fleet...)
	}
	report := mustCompare(t, side("a"), side("b"), Options{Context: 3})
	all := formats(t, report)
	mustHave(t, all["text"], "Instance production, cluster site-01\n", "the same in shop on site-03 in production, ",
		"  Deployment api, Deployment web, Deployment worker: changed\n")
	mustHave(t, all["json"], `"cluster": "https://site-01"`, `"clusterName": "site-01"`, `"instance": "production"`)
	for _, text := range []string{all["text"], all["markdown"]} {
		if strings.Count(text, "\n") > 50 || strings.Contains(text, "https://") {
			t.Errorf("got\n%s", text)
		}
	}
}

func TestABrokenRootShowsItsManifest(t *testing.T) {
	app := func(version string, isRoot bool) Side {
		return sideOf(fixture{name: "a", spec: "version: " + version, isRoot: isRoot, failure: "no", kind: fault.Unsupported})
	}
	for name, c := range map[string]struct {
		base, head Side
		want       string
	}{
		"changed":   {app("1", true), app("2", true), "-version: 1|+version: 2"},
		"unchanged": {app("1", true), app("1", true), ""},
		"a child":   {app("1", false), app("2", false), ""},
		"broken now": {sideOf(fixture{name: "a", spec: "version: 1", isRoot: true, yaml: config("")}), app("2", true),
			"-version: 1|+version: 2"},
		"removed": {app("1", true), Side{},
			"-apiVersion: argoproj.io/v1alpha1|-kind: Application|-metadata:|-name: a|-spec:|-version: 1"},
	} {
		report := mustCompare(t, c.base, c.head, Options{})
		if got := changedLines(report); got != c.want || report.Broken() != 1 {
			t.Errorf("%s: got %q and %+v", name, got, report.Summary)
		}
	}
}

func TestOnlyAFaultOfTheBaseCanBeMended(t *testing.T) {
	for _, c := range []struct {
		kind  fault.Kind
		grant string
		want  []Status
	}{
		{fault.BadInput, "", []Status{Added, Changed}},
		{fault.BadInput, "https://example.com/", []Status{Unsupported, Unsupported}},
		{fault.Unsupported, "", []Status{Unsupported, Unsupported}},
		{fault.NotGranted, "", []Status{Failed, Failed}},
		{fault.Limit, "", []Status{Failed, Failed}},
		{fault.Internal, "", []Status{Failed, Failed}},
	} {
		base := sideOf(fixture{name: "root", isRoot: true, failure: "no", kind: c.kind, grant: c.grant})
		head := sideOf(fixture{name: "root", isRoot: true, yaml: config("")}, fixture{name: "child", yaml: config("")})
		report := mustCompare(t, base, head, Options{})
		got := []Status{report.Applications[0].Status, report.Applications[1].Status}
		if !slices.Equal(got, c.want) || (report.Summary.Objects.Added > 0) != (report.Broken() == 0) {
			t.Errorf("%s %s: got %v and %+v", c.kind, c.grant, got, report.Summary)
		}
	}
}

func TestOneEditAmongHundredsReadsShort(t *testing.T) {
	var names []string
	side := func(tag string) Side {
		pod := func(name, tag string) string {
			return object("Deployment", name, "spec: {containers: [{args: [a, b, c], image: 'shop:"+tag+"', name: c, ports: [1, 2, 3]}]}")
		}
		fleet := []fixture{{name: "root", isRoot: true, yaml: object("Application", "shop", "spec: {a: 1, b: 1, c: 1, tag: "+tag+", x: 1, y: 1, z: 1}")},
			{name: "shop", cluster: "eu", spec: "tag: " + tag, yaml: pod("web", tag) + pod("worker", tag) + config("version: "+tag)}}
		for i := range 500 {
			names = append(names, fmt.Sprint("app-", i, "\nof two lines"))
			fleet = append(fleet, fixture{name: names[i], cluster: "eu", yaml: pod("web", "v1")})
		}
		return sideOf(fleet...)
	}
	report := mustCompare(t, side("v1"), side("v2"), Options{Context: 3})
	report.Coverage = Coverage{UnreadFiles: names, Assumed: names, NotExpanded: names, Warnings: names, ChangedConfig: "config.yaml"}
	report.SkippedFilters = names
	all := formats(t, report)
	for _, text := range []string{all["text"], all["markdown"]} {
		if mustHave(t, text, "shop:v2", "(1000)"); strings.Count(text, "\n") >= 100 {
			t.Errorf("%d lines:\n%s", strings.Count(text, "\n"), text)
		}
	}
}
