package repoconfig

import (
	"reflect"
	"strings"
	"testing"
)

const sample = `version: 1
argocd: "3.2"
skip: ["sandbox-*"]
instances:
  - name: production
    roots:
      - file: bootstrap/*.yaml
    clusters:
      - name: east
        kubeVersion: 1.30
        labels: {tier: 1.10}
`

func TestSavedFormsGiveTheSameFile(t *testing.T) {
	want, err := Parse(Name, []byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	if cluster := want.Instances[0].Clusters[0]; cluster.KubeVersion != "1.30" || cluster.Labels["tier"] != "1.10" {
		t.Errorf("numbers lost their zeros: %+v", cluster)
	}
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(sample, "\n", "\r\n"),
		"byte-order mark": "\ufeff" + sample,
		"no last newline": strings.TrimSpace(sample),
		"comments":        strings.ReplaceAll(sample, "\n", " # why\n") + "\n\n",
	} {
		if got, err := Parse(Name, []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	const root = "file: bootstrap/*.yaml"
	for _, c := range []struct{ old, mistake, want string }{
		{"version: 1", "version: 2", "only version 1"},
		{`"3.2"`, `"three"`, ":2: "},
		{"skip:", "skips:", `:3: `},
		{root, "file: ../other/*.yaml", ":7: ../other/*.yaml is outside the repository"},
		{root, "file: /etc/*.yaml", ":7: /etc/*.yaml is outside the repository"},
		{root, "folders: 'apps/{a'", ":7: apps/{a is not a valid glob"},
		{root, "{file: a.yaml, namespace: b}", ":7: a root with a file takes no other key"},
		{root, "source: {helm: {}}", ":7: the source has neither a path nor a chart"},
		{root, "{folders: 'a/*', source: {path: b}}", ":7: folders give their Applications"},
		{"kubeVersion: 1.30", "apiVersionsFile: ../apis.txt", ":9: ../apis.txt is outside the repository"},
		{"{tier: 1.10}", "{tier: }", ":11: tier is not a string"},
		{"    clusters:\n", "    clusters:\n      - name: east\n", `two clusters are named "east"`},
		{"    clusters:\n", "    generators: {list: []}\n    clusters:\n", ":8: "},
		{"instances:\n", "instances:\n  - name: test\n", `the instance "test" has no roots`},
		{"instances:\n", "instances:\n  - name: production\n", `two instances are named "production"`},
		{"skip:", strings.Repeat("#\n", MaxSize) + "skip:", "passes the limit of 1 MiB"},
	} {
		_, err := Parse(Name, []byte(strings.Replace(sample, c.old, c.mistake, 1)))
		if err == nil || !strings.HasPrefix(err.Error(), Name) || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "\n  fix: ") {
			t.Errorf("%.50q: got %v, want %q and a fix", c.mistake, err, c.want)
		}
	}
}
