package inspect

import (
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
)

func TestALineIsRightOrMissing(t *testing.T) {
	const (
		pod      = "kind: Pod\nmetadata: {name: web}\nspec:\n  priority: high\n  containers:\n    - name: a\n      port: x\n    - name: b\n      port: z\n"
		template = "{{- if .on }}\nkind: Pod\nmetadata:\n  name: {{ .name }}\n  {{- /* two\n  lines */}}\nspec:\n  priority: {{ .priority | quote }}\n"
		high     = `{"kind": "Pod", "metadata": {"name": "web"}, "spec": {"priority": "high", "containers": [{"name": "b", "port": "z"}, {"name": "c", "port": "x"}]}}`
		low      = `{"kind": "Pod", "metadata": {"name": "web"}, "spec": {"priority": "low"}}`
		renamed  = `{"kind": "Pod", "metadata": {"name": "prod-web"}, "spec": {"priority": "high"}}`
	)
	priority := kubeapi.Path{"spec", "priority"}
	for name, c := range map[string]struct {
		text, object string
		start        int
		path         kubeapi.Path
		want         int
	}{
		"a field":                         {pod, high, 1, priority, 4},
		"the whole object":                {"# a\n" + pod, high, 0, nil, 2},
		"a value that a patch set":        {pod, low, 1, priority, 0},
		"an item that a patch moved":      {pod, high, 1, kubeapi.Path{"spec", "containers", 0, "port"}, 9},
		"an item that a patch added":      {pod, high, 1, kubeapi.Path{"spec", "containers", 1, "port"}, 0},
		"a missing field":                 {pod, high, 1, kubeapi.Path{"spec", "containers", 0, "image"}, 8},
		"a field that a patch removed":    {pod, low, 1, kubeapi.Path{"spec", "containers"}, 0},
		"a map that a patch changed":      {pod, high, 1, kubeapi.Path{"spec"}, 0},
		"the last of two namesakes":       {pod + "---\n" + pod, high, 11, priority, 14},
		"one of two namesakes":            {pod + "---\n" + pod, high, 0, priority, 0},
		"a renamed object":                {pod, renamed, 1, priority, 4},
		"another object of the kind":      {pod, renamed, 0, priority, 0},
		"an item of a List":               {"kind: List\nitems:\n  - kind: Pod\n    metadata: {name: web}\n    spec: {priority: low}\n", low, 1, priority, 5},
		"a template":                      {template, low, 0, priority, 8},
		"a key in both branches of an if": {template + "  {{- else }}\n  priority: low\n", low, 0, priority, 0},
		"a field from the values":         {template + "  {{- toYaml .more | nindent 2 }}\n", high, 0, kubeapi.Path{"spec", "containers", 0, "port"}, 0},
		"a break that only YAML sees":     {"note: 'a\u2028  b'\n" + pod, high, 0, priority, 0},
		"no YAML":                         {"kind: [", low, 1, priority, 0},
	} {
		got := linesIn(c.text, []wire.Sought{{JSON: []byte(c.object), Line: c.start, Paths: []kubeapi.Path{c.path}}})
		if len(got) != 1 || got[0] != c.want {
			t.Errorf("%s: got the lines %v, want %d", name, got, c.want)
		}
	}
}
