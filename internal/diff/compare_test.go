package diff

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/random"
)

// fixture is an Application and what it renders to: first, and on later renders.
type fixture struct {
	name, cluster, namespace string
	spec                     string // entries of its spec, in flow style
	yaml, again              string
	dropped                  bool // the walk did not keep its YAML
	instance, clusterName    string
	parent                   string // "root" if it is empty
	isRoot                   bool
	failure                  string
	kind                     fault.Kind
	grant                    string
	randomFields             []random.Field
	ranProgram               bool
}

func sideOf(fixtures ...fixture) Side {
	var side Side
	later := map[*preview.Application]*preview.Result{}
	for _, f := range fixtures {
		app := &preview.Application{Kind: preview.KindApplication, Name: f.name, Destination: preview.Destination{Name: f.cluster, Namespace: f.namespace},
			Manifest: fmt.Appendf(nil,
				"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %q}, spec: {%s}}", f.name, f.spec), Instance: f.instance, ClusterName: f.clusterName}
		if !f.isRoot {
			app.Parent = &preview.Application{Kind: preview.KindApplication, Name: cmp.Or(f.parent, "root"), Instance: f.instance}
		}
		resultOf := func(yaml string) *preview.Result {
			if f.failure != "" {
				return &preview.Result{Application: app, Failure: f.failure, Kind: f.kind, MissingGrant: f.grant}
			}
			return &preview.Result{Application: app, YAML: []byte(yaml), Digest: sha256.Sum256([]byte(yaml)), Count: 1,
				RandomFields: f.randomFields, RanProgram: f.ranProgram}
		}
		first := resultOf(f.yaml)
		if later[app] = resultOf(f.yaml); f.again != "" {
			later[app] = resultOf(f.again)
		}
		if f.dropped {
			first.YAML = nil
		}
		side.Results = append(side.Results, first)
	}
	side.Render = func(_ context.Context, app *preview.Application) *preview.Result { return later[app] }
	return side
}

func mustCompare(t *testing.T, base, head Side, options Options) *Report {
	t.Helper()
	report, err := Compare(t.Context(), base, head, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// changedLines returns the lines that are added or removed, joined by |.
func changedLines(report *Report) string {
	var lines []string
	for _, app := range report.Applications {
		for _, object := range app.Objects {
			for line := range strings.Lines(object.Diff) {
				if line[0] == '+' || line[0] == '-' {
					lines = append(lines, line[:1]+strings.TrimSpace(line[1:]))
				}
			}
		}
	}
	return strings.Join(lines, "|")
}

func object(kind, name, rest string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {name: %q}, %s}\n", kind, name, rest)
}

func config(data string) string { return object("ConfigMap", "c", "data: {"+data+"}") }

func formatConfigMap(text string) string { return config(fmt.Sprintf("a: %q", text)) }

func encodeBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestWhatCountsAsAChange(t *testing.T) {
	const role = "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}}\n"
	for name, c := range map[string]struct {
		base, head fixture
		want       string
	}{
		"a type":             {base: fixture{yaml: config("a: 1")}, head: fixture{yaml: config("a: '1'")}, want: `-a: 1|+a: "1"`},
		"a null":             {base: fixture{yaml: config("a: 1")}, head: fixture{yaml: config("a: 1, b: null")}, want: "+b: null"},
		"order of objects":   {base: fixture{yaml: config("") + role}, head: fixture{yaml: role + config("")}},
		"a shadowed repeat":  {base: fixture{yaml: config("a: 1")}, head: fixture{yaml: config("a: 2") + config("a: 1")}},
		"dropped YAML":       {base: fixture{yaml: config("a: 1"), dropped: true}, head: fixture{yaml: config("a: 2"), dropped: true}, want: "-a: 1|+a: 2"},
		"unnamespaced kinds": {base: fixture{yaml: role, namespace: "a"}, head: fixture{yaml: role + "#", namespace: "b"}},
		"an API version":     {base: fixture{yaml: role}, head: fixture{yaml: strings.Replace(role, "v1", "v2", 1)}, want: "-apiVersion: rbac.authorization.k8s.io/v1|+apiVersion: rbac.authorization.k8s.io/v2"},
	} {
		report := mustCompare(t, sideOf(c.base), sideOf(c.head), Options{})
		if got := changedLines(report); got != c.want || (len(report.Applications) == 0) != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAMoveRemovesAndAdds(t *testing.T) {
	here := fixture{name: "a", cluster: "eu", namespace: "one", spec: "was: here", yaml: config("")}
	for name, there := range map[string]fixture{
		"cluster":   {name: "a", cluster: "us", namespace: "one", yaml: config("")},
		"namespace": {name: "a", cluster: "eu", namespace: "two", yaml: config("")},
	} {
		if got := mustCompare(t, sideOf(here), sideOf(there), Options{}).Summary.Objects; got != (Counts{Added: 1, Removed: 1}) {
			t.Errorf("to another %s: %+v", name, got)
		}
	}
}

func TestNamesakesOnTwoClustersStayApart(t *testing.T) {
	eu, us := fixture{name: "a", cluster: "eu", yaml: config("site: eu")}, fixture{name: "a", cluster: "us", yaml: config("site: us")}
	if report := mustCompare(t, sideOf(eu, us), sideOf(us, eu), Options{}); report.Summary.Applications.Unchanged != 2 {
		t.Errorf("got %s", changedLines(report))
	}
}

func TestIgnoreDifferences(t *testing.T) {
	base := `{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {replicas: 1, list: [{name: a, v: 1}, {name: b, v: 1}]}}`
	head := `{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, labels: {a/b: x}}, spec: {replicas: 2, list: [{name: a, v: 1}, {name: b, v: 2}]}}`
	const labels, list, replicas = "/metadata/labels", "/spec/list/1/v", "/spec/replicas"
	for _, c := range []struct {
		rule    string
		hides   []string
		warning string
	}{
		{`group: apps, kind: Deployment, jsonPointers: [/spec/replicas, /none/0]`, []string{replicas}, ""},
		{`group: "*", kind: "*", name: d, namespace: ns, jsonPointers: [/metadata/labels/a~1b, /spec/list/1]`, []string{labels, list}, ""},
		{`group: apps, kind: Deployment, jqPathExpressions: ['.spec.list[] | select(.name == "b" and .v > 0) | .v']`, []string{list}, ""},
		{`group: apps, kind: Deployment, jqPathExpressions: ['.metadata.labels["a/b"]', '.spec.list[]?']`, []string{labels, list}, ""},
		{`kind: Deployment, jsonPointers: [/spec]`, nil, ""},
		{`group: apps, kind: Deployment, name: other, jsonPointers: [/spec]`, nil, ""},
		{`group: apps, kind: Deployment, jsonPointers: ["", spec]`, nil, ""},
		{`group: apps, kind: Deployment, jqPathExpressions: ['.spec[']`, nil, "invalid jq"},
		{`group: apps, kind: Deployment, jqPathExpressions: ['.spec.replicas.x']`, nil, "fails or takes too long"},
		{`group: apps, kind: Deployment, jqPathExpressions: ['select("x" * 2000000000)']`, nil, "may hold only"},
		{`group: apps, kind: Deployment, jqPathExpressions: ['.["\([range(1e9)])"]']`, nil, "may hold only"},
		{`group: apps, kind: Deployment, jqPathExpressions: ['def f: f; f']`, nil, "may hold only"},
		{`group: apps, kind: Deployment, jqPathExpressions: ['.` + strings.Repeat("|(.,.)", 40) + `']`, nil, "fails or takes too long"},
	} {
		spec := "ignoreDifferences: [{" + c.rule + "}]"
		report := mustCompare(t, sideOf(fixture{namespace: "ns", yaml: base, spec: spec}),
			sideOf(fixture{namespace: "ns", yaml: head, spec: spec}), Options{})
		want := slices.DeleteFunc([]string{labels, list, replicas}, func(field string) bool { return slices.Contains(c.hides, field) })
		app := report.Applications[0]
		warnings := strings.Join(app.Warnings, "")
		if !slices.Equal(app.Objects[0].Fields, want) || report.Hidden.IgnoredFields != len(c.hides) ||
			!strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s: fields %v, %d ignored, warnings %q", c.rule, app.Objects[0].Fields, report.Hidden.IgnoredFields, warnings)
		}
	}
}

func TestSecretsAreMasked(t *testing.T) {
	const changed = `-p: "(hidden, old value)"|+p: "(hidden, new value)"`
	for name, c := range map[string]struct{ yaml, spec, want string }{
		"stringData":    {yaml: object("Secret", "s", "stringData: {p: VALUE, same: hunter2}"), want: changed},
		"data":          {yaml: object("Secret", "s", "data: {p: VALUE}"), want: changed},
		"no map":        {yaml: object("Secret", "s", "data: VALUE"), want: `-data: "(hidden, old value)"|+data: "(hidden, new value)"`},
		"a nested one":  {yaml: object("Policy", "s", "spec: {templates: [{kind: Secret, data: {p: VALUE}}]}"), want: changed},
		"without kind":  {yaml: object("Secret", "s", "data: {p: VALUE}"), spec: "ignoreDifferences: [{kind: Secret, jsonPointers: [/kind]}]", want: changed},
		"a copy":        {yaml: object("Secret", "s", "stringData: {p: VALUE}") + config(`url: "db://u:VALUE@host"`), want: "-url: db://u:(hidden)@host|+url: db://u:(hidden)@host|" + changed},
		"a quoted copy": {yaml: object("Secret", "s", `stringData: {p: '"VALUE\'}`) + config(`a: '"VALUE\'`), want: `-a: "(hidden)"|+a: "(hidden)"|` + changed},
		"a decoded copy": {yaml: object("Secret", "s", "data: {a: aHVudGVyMg==}") + config("a: hunter2, b: NUMBER"),
			want: "-b: 1|+b: 2"},
		"last applied": {yaml: `{apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {` + lastApplied + `: VALUE}}}`,
			want: strings.ReplaceAll(changed, "p:", lastApplied+":")},
	} {
		side := func(n string) Side {
			return sideOf(fixture{spec: c.spec, yaml: strings.NewReplacer("VALUE", "hunter2-"+n, "NUMBER", n).Replace(c.yaml)})
		}
		report := mustCompare(t, side("1"), side("2"), Options{Context: 100})
		if got := changedLines(report); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		for _, report := range []*Report{report, mustCompare(t, Side{}, side("2"), Options{}), mustCompare(t, side("1"), Side{}, Options{})} {
			for format, text := range formats(t, report) {
				if strings.Contains(text, "hunter2") || strings.Contains(text, "aHVudGVy") {
					t.Errorf("%s leaks in %s:\n%s", name, format, text)
				}
			}
		}
	}
}

func TestAUserNameInASecretHidesNoImage(t *testing.T) {
	side := func(tag string) Side {
		return sideOf(fixture{yaml: object("Secret", "s", "stringData: {user: postgres}") + object("Pod", "db", `spec: {containers: [{name: c, image: "postgres:`+tag+`"}]}`)})
	}
	got := mustCompare(t, side("16"), side("17"), Options{}).Applications[0].Objects[0].Images
	if want := []Image{{"postgres:16", "postgres:17"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestANewClustersNameStaysReadable(t *testing.T) {
	report := mustCompare(t, Side{}, sideOf(
		fixture{name: "root", yaml: `{apiVersion: v1, kind: Secret, metadata: {name: c, labels: {argocd.argoproj.io/secret-type: cluster}},
			stringData: {name: prod-eu, config: hunter2}}`},
		fixture{name: "set", yaml: object("Application", "shop-prod-eu", "spec: {token: hunter2}")}), Options{})
	if got := changedLines(report); !strings.Contains(got, "+name: shop-prod-eu|+spec:|+token: (hidden)") {
		t.Errorf("got %s", got)
	}
}
