package install

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

const (
	ourEntry      = "loom{{ tpl .Values.loom.template . }}"
	pauseVariable = "ARGOCD_PAUSE_GEN_AFTER_FAILED_ATTEMPTS"
)

func TestShippedValuesAreTheCharts(t *testing.T) {
	want := read(t, "../../helm-chart/argo-cd-values.yaml")
	if shippedValues != want {
		t.Error("argo-cd-values.yaml is stale\n  fix: cp helm-chart/argo-cd-values.yaml internal/install")
	}
	names := decode(t, read(t, "../../helm-chart/argo-cd-values-names.yaml"))
	got := mustMerge(t, Options{Settings: map[string]any{"image": "i", "names": yamlval.Get[any](names, "loom", "names")}}, "{}")
	for name, plugin := range yamlval.Get[map[string]any](names, "configs", "cmp", "plugins") {
		if made := yamlval.Get[any](decode(t, got.Text), "configs", "cmp", "plugins", name); !reflect.DeepEqual(made, plugin) {
			t.Errorf("%s is %v, but argo-cd-values-names.yaml has %v", name, made, plugin)
		}
	}
}

func read(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func decode(t *testing.T, text string) any {
	t.Helper()
	docs, err := yamlval.Decode(text, yamlval.DefaultLimits)
	if err != nil || len(docs) != 1 {
		t.Fatalf("%v in %d documents:\n%s", err, len(docs), text)
	}
	return docs[0].Value
}

// merge takes the texts of 1.yaml, 2.yaml and so on. Without settings it gives an image.
func merge(t *testing.T, options Options, texts ...string) (*Merged, error) {
	dir := t.TempDir()
	var names []string
	for i, text := range texts {
		names = append(names, filepath.Join(dir, fmt.Sprintf("%d.yaml", i+1)))
		if err := os.WriteFile(names[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if options.Settings == nil {
		options.Settings = map[string]any{"image": "loom:1"}
	}
	return MergeValues(names, options)
}

// mustMerge also checks that a second run changes nothing.
func mustMerge(t *testing.T, options Options, texts ...string) *Merged {
	t.Helper()
	merged, err := merge(t, options, texts...)
	if err != nil {
		t.Fatal(err)
	}
	again, err := merge(t, Options{Key: options.Key, Settings: map[string]any{}}, merged.Text)
	if err != nil || again.Text != merged.Text {
		t.Fatalf("a second run gave %v, %v after:\n%s", again, err, merged.Text)
	}
	return merged
}

// wantValues compares what is at each dotted path. A path that ends in .* lists names.
func wantValues(t *testing.T, merged *Merged, want map[string]string) {
	t.Helper()
	values := decode(t, merged.Text)
	for path, text := range want {
		path, areNames := strings.CutSuffix(path, ".*")
		got := yamlval.Get[any](values, strings.Split(path, ".")...)
		if areNames {
			var names []any
			for _, item := range yamlval.Get[[]any](got) {
				names = append(names, nameOf(item))
			}
			got = names
		}
		if !reflect.DeepEqual(got, yamlval.Get[any](decode(t, "v: "+text), "v")) {
			t.Errorf("%s is %v, want %s", path, got, text)
		}
	}
}

// wantLines checks that the lines of text are all there, in order.
func wantLines(t *testing.T, merged *Merged, text string) {
	t.Helper()
	rest := strings.Split(merged.Text, "\n")
	for _, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		at := slices.Index(rest, line)
		if at < 0 {
			t.Fatalf("%q is lost or moved in:\n%s", line, merged.Text)
		}
		rest = rest[at+1:]
	}
}

func indented(text, by string) string {
	return strings.ReplaceAll(by+strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+by)+"\n", "\n"+by+"\n", "\n\n")
}

func TestTheirLinesStay(t *testing.T) {
	theirs := read(t, "testdata/with-sidecar.yaml")
	for key, text := range map[string]string{
		"":             theirs,
		"argo-cd.":     "ingress: {host: a}\n\nargo-cd:\n" + indented(theirs, "    ") + "\nlast: 1\n",
		"gitops.":      "---\ngitops:  # an alias\n" + indented(theirs, "  "),
		"spec.values.": "kind: HelmRelease\nspec:\n  values:\n" + indented(theirs, "    ") + "  interval: 5m\n",
	} {
		merged := mustMerge(t, Options{}, text)
		wantLines(t, merged, text)
		wantValues(t, merged, map[string]string{
			key + "repoServer.extraContainers.*": "[tanka, '" + ourEntry + "']",
			key + "repoServer.volumes.*":         "[tanka-tmp, loom-plugins, loom-tmp, loom-policy, loom-key, loom-credentials, loom-no-token, loom-token]",
			key + "loom.image":                   "loom:1",
			key + "repoServer.replicas":          "2",
		})
		if len(merged.Warnings) != 1 || !strings.Contains(merged.Warnings[0], ".git") {
			t.Errorf("under %q the warnings are %q", key, merged.Warnings)
		}
	}
	for _, lineEnd := range []string{"\r\n", "\r"} {
		saved := "\uFEFF" + strings.ReplaceAll(strings.TrimSpace(theirs), "\n", lineEnd)
		if got, want := mustMerge(t, Options{}, saved).Text, mustMerge(t, Options{}, theirs).Text; got != want {
			t.Errorf("with a byte-order mark and %q:\n%s", lineEnd, got)
		}
	}
}

func TestShapesOfValues(t *testing.T) {
	for name, c := range map[string]struct {
		files []string
		lines string
		want  map[string]string
	}{
		"only comments": {[]string{"# Nothing yet.\n"}, "# Nothing yet.", nil},
		"empty keys and lists": {[]string{"configs:\nrepoServer:\n  volumes: [] # none\n    # - name: a\n  extraContainers:\n    # - name: b\n"},
			"  volumes: # none\n    # - name: a\n  extraContainers:\n    # - name: b", nil},
		"JSON": {[]string{`{"server": {"replicas": 2}, "repoServer": {"volumes": [{"name": "a"}], "tag": "1.10"}}`},
			"server:\nrepoServer:\n    - name: a", map[string]string{"repoServer.tag": `"1.10"`}},
		"an item below its dash": {[]string{"repoServer:\n  volumes:\n    -\n      # Mine.\n      name: a\n    - name: b\n"}, "    -\n      # Mine.\n      name: a\n    - name: b", nil},
		"an alias that stays":    {[]string{"server:\n  envFrom: &env [{prefix: A}]\nrepoServer:\n  envFrom: *env\n"}, "  envFrom: *env", nil},
		"an alias of what changes": {[]string{"repoServer:\n  volumes: &both\n    - name: a\nserver:\n  volumes: *both\n"},
			"", map[string]string{"server.volumes.*": "[a]"}},
		"a merge key": {[]string{"server: &base\n  replicas: 2\nrepoServer:\n  <<: *base\n  name: r\n"}, "", map[string]string{"repoServer.replicas": "2", "server": "{replicas: 2}"}},
		"several files": {[]string{
			"# Base.\n\nrepoServer:\n  # Two.\n  replicas: 2\n  env: [{name: A}]\n  name: r\ndex: {enabled: true}\n",
			"---\n# East.\n\nrepoServer:\n    # Busy.\n    replicas: 5\n    env: [{name: B}]\n    name: null\nredis: {enabled: no}\n",
		}, "# Base.\n# East.\n  # Two.\n  # Busy.\n  replicas: 5\ndex: {enabled: true}\nredis: {enabled: no}",
			map[string]string{"repoServer.env.*": "[B, " + pauseVariable + "]", "repoServer.name": "null"}},
		"their settings": {[]string{"loom:\n  securityContext: {runAsUser: 5}\nconfigs:\n  params: {reposerver.plugin.tar.exclusions: ''}\nrepoServer:\n  volumes:\n    - {name: loom-tmp, emptyDir: {sizeLimit: 1Gi}}\n"},
			"  params: {reposerver.plugin.tar.exclusions: ''}\n    - {name: loom-tmp, emptyDir: {sizeLimit: 1Gi}}", map[string]string{
				"loom.securityContext.runAsUser": "5", "loom.securityContext.runAsNonRoot": "true",
				"repoServer.volumes.*": "[loom-tmp, loom-plugins, loom-policy, loom-key, loom-credentials, loom-no-token, loom-token]",
			}},
	} {
		t.Run(name, func(t *testing.T) {
			merged := mustMerge(t, Options{}, c.files...)
			wantLines(t, merged, c.lines)
			wantValues(t, merged, c.want)
			wantValues(t, merged, map[string]string{"repoServer.extraContainers.*": "['" + ourEntry + "']", "configs.cmp.create": "true"})
		})
	}
}

func TestMergeValues_RepoServerVariables(t *testing.T) {
	const required = "{name: " + pauseVariable + ", value: '0'}"
	for name, testCase := range map[string]struct {
		values, expectedGlobal, expectedRepoServer string
		expectedWarningCount                       int
	}{
		"none":            {"dex: {}", "null", "[" + required + "]", 0},
		"others":          {"repoServer: {env: [{name: TZ, value: UTC}]}", "null", "[{name: TZ, value: UTC}, " + required + "]", 0},
		"another value":   {"repoServer: {env: [{name: " + pauseVariable + ", value: '5'}, {name: TZ}]}", "null", "[" + required + ", {name: TZ}]", 1},
		"in global.env":   {"global: {env: [" + required + "]}\ndex: {}", "[" + required + "]", "null", 0},
		"a shared anchor": {"global: {env: []}\nserver: {env: &env [{name: TZ}]}\nrepoServer: {env: *env}", "[]", "[{name: TZ}, " + required + "]", 0},
	} {
		t.Run(name, func(t *testing.T) {
			merged := mustMerge(t, Options{}, testCase.values)
			wantValues(t, merged, map[string]string{"global.env": testCase.expectedGlobal, "repoServer.env": testCase.expectedRepoServer})
			if len(merged.Warnings) != testCase.expectedWarningCount {
				t.Errorf("the warnings are %q", merged.Warnings)
			}
		})
	}
}

func TestUpgrade(t *testing.T) {
	older := strings.NewReplacer("- --listen=", "- --old=", "    limits: {memory: 4608Mi}\n", "", "  envFrom: []\n", "",
		`image: ""`, "image: loom:0 # pinned").Replace(shippedValues)
	merged := mustMerge(t, Options{Settings: map[string]any{"image": "loom:2", "serve": true}}, older)
	wantLines(t, merged, "  image: loom:2 # pinned\n  serve: true")
	wantValues(t, merged, map[string]string{"loom.resources": "{requests: {cpu: 50m, memory: 128Mi}}", "loom.envFrom": "[]"})
	if got := yamlval.Get[string](decode(t, merged.Text), "loom", "template"); got != yamlval.Get[string](decode(t, shippedValues), "loom", "template") {
		t.Errorf("the template is:\n%s", got)
	}
}

func TestWrittenOutSidecarsBecomeSettings(t *testing.T) {
	base, names := read(t, "testdata/written-out.yaml"), read(t, "testdata/written-out-names.yaml")
	wantValues(t, mustMerge(t, Options{}, base, strings.Replace(names, "# - {<<", "- {<<", 1)), map[string]string{
		"repoServer.extraContainers.*": "['" + ourEntry + "']", "loom.names": "[gomplate, carvel-ytt, oc-template]", "loom.discover": "true",
	})
	changed := strings.NewReplacer(
		`'{{ required "loom.image is required" .Values.loom.image }}'`, "mine:1",
		"          value: loom\n", "          value: loom\n        - {name: VAULT_ADDR, value: v}\n",
		"        limits: {memory: 4608Mi}\n", "",
		"'loom-{{ if not .Values.loom.clusterTemplates }}no-{{ end }}token'", "loom-token",
		"      volumeMounts:\n", "      volumeMounts:\n        - {name: tools, mountPath: /tools}\n",
	).Replace(base)
	wantValues(t, mustMerge(t, Options{Settings: map[string]any{}}, changed), map[string]string{
		"repoServer.extraContainers.*": "['" + ourEntry + "']", "loom.image": "mine:1", "loom.env.*": "[VAULT_ADDR]", "loom.volumeMounts.*": "[tools]",
		"loom.resources": "{requests: {cpu: 50m, memory: 128Mi}}", "loom.clusterTemplates": "true",
	})
}

func TestServeLeavesASkippedNameAlone(t *testing.T) {
	const theirs = "loom: {serve: true, skipPlugins: [gomplate]}\nrepoServer: {extraContainers: [{name: gomplate}]}\nconfigs: {cmp: {plugins: {gomplate: {}}}}"
	wantValues(t, mustMerge(t, Options{}, theirs), map[string]string{"repoServer.extraContainers.*": "[gomplate, '" + ourEntry + "']"})
}

func TestRefusals(t *testing.T) {
	base, names := read(t, "testdata/written-out.yaml"), read(t, "testdata/written-out-names.yaml")
	serve := Options{Settings: map[string]any{"image": "i", "serve": true}}
	for _, c := range []struct {
		options Options
		text    string
		want    string
	}{
		{Options{Settings: map[string]any{}}, "server: {}", "loom.image is not set"},
		{Options{}, "a: [", "1.yaml:1: invalid YAML"},
		{Options{}, "- a", "1.yaml:1: this is not a map"},
		{Options{}, "dex: {}\n---\nredis: {}", "1.yaml:3: a second document"},
		{Options{}, "sops: {mac: m}", "encrypted with SOPS"},
		{Options{}, "kind: ApplicationSet\nspec: {valuesObject: {dex: {}}}", "a template itself"},
		{Options{}, "repoServer:\n  volumes: [{name: a}]\ndex: {}\nrepoServer:\n  replicas: 2", "1.yaml:4: repoServer is written twice"},
		{Options{}, "dex: {}\nrepoServer:\n  extraContainers: |\n    - name: a", "1.yaml:3: repoServer.extraContainers is not a list"},
		{Options{}, "repoServer:\n  env: {TZ: UTC}", "1.yaml:2: repoServer.env is not a list"},
		{Options{}, "configs:\n  cmp: [a]", "1.yaml:2: configs.cmp is not a map"},
		{Options{}, "loom:\n  serv: true", "1.yaml:2: loom.serv is not a setting"},
		{Options{}, "loom:\n  serve: 'false'", "1.yaml:2: loom.serve has the wrong type"},
		{Options{}, "loom: {names: [A b]}", "not a plugin's name"},
		{Options{}, "cd: {server: {}}", "has no value cd"},
		{Options{}, "spec: {source: {helm: {values: 'dex: {}'}}}", "has no value spec"},
		{Options{}, "east: {dex: {}}\nwest: {dex: {}}", "could be at east or west"},
		{Options{}, "argo-cd: {server: {}}\nrepoServer: {}", "could be at the top or argo-cd"},
		{Options{Key: "argocd"}, "argo-cd: {server: {}}", "no key argocd"},
		{Options{Key: "spec.values"}, "spec: {values: 'dex: {}'}", "spec.values is not a map"},
		{Options{}, "repoServer: {volumes: [{name: a, configMap: {name: argocd-cmp-cm}}]}", "argocd-cmp-cm of your own"},
		{Options{}, "repoServer: {extraContainers: [{name: loom}]}", "another sidecar called loom"},
		{Options{}, "repoServer: {extraContainers: [{name: '" + ourEntry + "', tty: true}]}", "more than a name"},
		{serve, "repoServer: {extraContainers: [{name: gomplate}]}", "another sidecar called gomplate"},
		{serve, "configs: {cmp: {plugins: {carvel-ytt: {generate: {command: [ytt]}}}}}", "carvel-ytt is another plugin"},
		{Options{}, strings.Replace(base, "      name: loom\n", "      name: loom\n      args: [--loglevel=debug]\n", 1), "whose args"},
		{Options{}, strings.Replace(base, "name: loom-key, mountPath", "name: vault, mountPath", 1), "whose mount at /etc/argocd-loom/key"},
		{Options{}, strings.Replace(base, "cpu: 50m", "cpu: '{{ .Values.cpu }}'", 1), "whose template in resources"},
		{Options{}, strings.Replace(names, "name: gomplate,", "name: gomplate, resources: {},", 1), "gomplate, which differs"},
		{Options{}, strings.Replace(base, "\nloom:\n", "\nloom:\n  resources: {limits: {memory: 1Gi}}\n", 1), "loom.resources differs"},
	} {
		if _, err := merge(t, c.options, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

// FuzzMergeValues wants a refusal, or values in which all else means what it did.
func FuzzMergeValues(f *testing.F) {
	f.Add(read(f, "testdata/with-sidecar.yaml"))
	f.Add("--- {dex: {a: 1},\n redis: {}}\n...\n")
	f.Add("server: &a\n  ? x\n  : |+\n    y\n\nrepoServer: *a\r# b\rdex:\n")
	f.Fuzz(func(t *testing.T, text string) {
		merged, err := merge(t, Options{Key: "."}, text)
		if err != nil {
			return
		}
		before, _ := parseValues("", yamlval.Text([]byte(text)))
		after := decode(t, merged.Text)
		for key, value := range before.values {
			if !slices.Contains([]string{"loom", "configs", "repoServer"}, key) && !reflect.DeepEqual(yamlval.Get[any](after, key), value) {
				t.Errorf("%s changed in:\n%s", key, merged.Text)
			}
		}
	})
}
