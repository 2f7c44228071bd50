package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestScopeGoesByGroupAndKind(t *testing.T) {
	crd := func(kind, scope string) string {
		return fmt.Sprintf("---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: x}, "+
			"spec: {group: example.com, scope: %s, names: {kind: %s}}}\n", scope, kind)
	}
	for _, c := range []struct {
		apiVersion, kind, beside string
		moves                    bool
	}{
		{"v1", "Node", "", false},
		{"longhorn.io/v1beta2", "Node", "", true},
		{"user.openshift.io/v1", "Group", "", false},
		{"example.com/v1", "Group", "", true},
		{"example.com/v1", "Group", crd("Group", "Cluster"), false},
		{"example.org/v1", "Group", crd("Group", "Cluster"), true},
		{"example.com/v1", "ClusterIssuer", crd("ClusterIssuer", "Namespaced"), true},
	} {
		side := func(namespace string) Side {
			return sideOf(fixture{yaml: fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a, namespace: %s}}\n%s",
				c.apiVersion, c.kind, namespace, c.beside)})
		}
		want := Counts{}
		if c.moves {
			want = Counts{Added: 1, Removed: 1}
		}
		if got := mustCompare(t, side("one"), side("two"), Options{}).Summary.Objects; got != want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestOnlyARuleOfBothSidesHides(t *testing.T) {
	rule := func(kind, pointers string) string {
		return fmt.Sprintf("ignoreDifferences: [{group: '*', kind: '%s', jsonPointers: [%s]}]", kind, pointers)
	}
	for name, c := range map[string]struct {
		base, head string
		want       []string
	}{
		"both":         {rule("*", "/spec/a"), rule("*", "/spec/a"), []string{"/spec/b"}},
		"added":        {"", rule("*", "/spec"), []string{"/spec/a", "/spec/b"}},
		"dropped":      {rule("*", "/spec"), "", []string{"/spec/a", "/spec/b"}},
		"a field more": {rule("*", "/spec/a"), rule("*", "/spec/b, /spec/a"), []string{"/spec/b"}},
		"widened":      {rule("Job", "/spec"), rule("*", "/spec"), []string{"/spec/a", "/spec/b"}},
	} {
		report := mustCompare(t, sideOf(fixture{spec: c.base, yaml: object("Pod", "p", "spec: {a: 1, b: 1}")}),
			sideOf(fixture{spec: c.head, yaml: object("Pod", "p", "spec: {a: 2, b: 2}")}), Options{})
		if got := report.Applications[0].Objects[0].Fields; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestNoRuleHidesItsOwnApplication(t *testing.T) {
	for _, managesItself := range []bool{false, true} {
		side := func(version string) Side {
			f := fixture{name: "a", isRoot: !managesItself, yaml: config(""),
				spec: "ignoreDifferences: [{group: '*', kind: '*', jsonPointers: [/spec]}], version: " + version}
			if managesItself {
				f.yaml = string(sideOf(f).Results[0].Application.Manifest)
			}
			return sideOf(f)
		}
		if got := changedLines(mustCompare(t, side("1"), side("2"), Options{})); got != "-version: 1|+version: 2" {
			t.Errorf("manages itself: %t, got %q", managesItself, got)
		}
	}
}

func TestOnlyAGeneratedSuccessorIsPaired(t *testing.T) {
	side := func(kind, names string) Side {
		var yaml string
		for name := range strings.FieldsSeq(names) {
			yaml += object(kind, name, "")
		}
		return sideOf(fixture{yaml: yaml})
	}
	for _, c := range []struct {
		kind, base, head string
		want             Counts
	}{
		{"ConfigMap", "a-2456789bcd", "a-fghkmt2456", Counts{Changed: 1}},
		{"ConfigMap", "a-2456789bcd", "b-fghkmt2456", Counts{Added: 1, Removed: 1}},
		{"ConfigMap", "a-2456789bcd", "a", Counts{Added: 1, Removed: 1}},
		{"ConfigMap", "a-production", "a-playground", Counts{Added: 1, Removed: 1}},
		{"Secret", "a-2456789bcd a-bbbbbbbbbb", "a-fghkmt2456", Counts{Added: 1, Removed: 2}},
		{"Job", "a-2456789bcd", "a-fghkmt2456", Counts{Added: 1, Removed: 1}},
	} {
		report := mustCompare(t, side(c.kind, c.base), side(c.kind, c.head), Options{})
		if report.Summary.Objects != c.want || changedLines(report) == "" {
			t.Errorf("%+v: got %+v and %q", c, report.Summary.Objects, changedLines(report))
		}
	}
}
