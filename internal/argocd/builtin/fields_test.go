package builtin

import (
	"reflect"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

func parseSpec(t *testing.T, text string) map[string]any {
	t.Helper()
	documents, err := yamlval.Decode("---\n"+text, yamlval.DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	return yamlval.Get[map[string]any](documents[0].Value)
}

func TestFieldWarnings(t *testing.T) {
	for _, c := range []struct {
		spec    string
		release argocd.Release
		want    string // the end of the one warning
	}{
		{spec: `{path: a, helm: {valuesObject: {Any: 1}}, kustomize: {commonLabels: {Any: x}}}`},
		{spec: `{tagPrefix: a/, plugin: {parameters: [{name: a, map: {Any: x}}]}}`},
		{spec: `{targetrevision: a}`, want: `"targetrevision" is ignored, since Argo CD 3.6 has no such field; did you mean targetRevision?`},
		{spec: `{helm: {ValueFiles: [a]}}`, want: `"helm.ValueFiles" is ignored, since Argo CD 3.6 has no such field; did you mean valueFiles?`},
		{spec: `{plugin: {env: [{name: a, val: b}, {name: c, val: d}]}}`, want: "did you mean value?"},
		{spec: `{kustomize: {patches: [{target: {kinds: a}}]}}`, want: "did you mean kind?"},
		{spec: `{tagPrefix: a/}`, release: argocd.Release{Major: 3, Minor: 4}, want: "3.4 has no such field; it came with 3.5"},
		{spec: `{tagPrefix: a/}`, release: argocd.Release{Major: 3, Minor: 5}},
	} {
		got := FieldWarnings(parseSpec(t, c.spec), c.release)
		if c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || !strings.HasSuffix(got[0], c.want)) {
			t.Errorf("%s: got %q, want %q", c.spec, got, c.want)
		}
	}
}

func TestNormalizeDropsUnknownFields(t *testing.T) {
	got := Normalize(parseSpec(t, `{path: a, helm: {ValueFiles: [a]}, plugin: {Name: x, env: [{name: a, Value: b}]}}`))
	if want := parseSpec(t, `{path: a, plugin: {env: [{name: a}]}}`); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
