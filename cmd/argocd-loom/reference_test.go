package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/internal/docgen"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
)

func TestReferenceIsCurrent(t *testing.T) {
	jsonPage, err := docgen.JSONPage(module, "../..")
	if err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string][]byte{
		"docs/settings.md":                docgen.SettingsPage(newRenderer()),
		"docs/reference/commands.md":      docgen.CommandsPage(newRootCommand()),
		"docs/reference/exit-codes.md":    docgen.ExitCodesPage(newRootCommand()),
		"docs/reference/policy.md":        docgen.PolicyPage(),
		"docs/reference/configuration.md": docgen.ConfigurationPage(),
		"docs/reference/rules.md":         docgen.RulesPage(),
		"docs/reference/metrics.md":       docgen.MetricsPage(),
		"docs/reference/json.md":          jsonPage,
		"schemas/loom.schema.json":        docgen.ConfigSchema(newRenderer()),
		"schemas/policy.schema.json":      docgen.PolicySchema(newRenderer()),
		"schemas/argocd-loom.schema.json": docgen.RepositorySchema(newRenderer()),
		"helm-chart/values.schema.json":   docgen.ChartSchema(newRenderer()),
	} {
		path := filepath.Join("../..", file)
		if os.Getenv("UPDATE") != "" {
			if err := os.WriteFile(path, want, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
			t.Errorf("%s is stale\n  fix: UPDATE=1 go test ./cmd/argocd-loom -run Reference", file)
		}
	}
}

func validate(t *testing.T, schemaFile, document string) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("../../schemas/" + schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	var value any
	if err := yaml.Unmarshal([]byte(document), &value); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
}

func TestConfigSchemaAcceptsTheExamples(t *testing.T) {
	files, _ := filepath.Glob("../../examples/*/app/loom.yaml")
	if len(files) == 0 {
		t.Fatal("no example has a loom.yaml")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err == nil {
			err = validate(t, "loom.schema.json", string(text))
		}
		if err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestConfigSchemaRefusesMistakes(t *testing.T) {
	for _, config := range []string{
		"steps: [ytt: {}]",
		"{version: 2, steps: [ytt: {}]}",
		"{version: 1, steps: []}",
		"{version: 1, steps: [yttt: {}]}",
		"{version: 1, steps: [ytt: {file: [a]}]}",
		"{version: 1, steps: [{ytt: {}, helm: {}}]}",
		"{version: 1, skip-validation: some}",
	} {
		if validate(t, "loom.schema.json", config) == nil {
			t.Errorf("the schema accepts %s", config)
		}
	}
}

func TestPolicySchemaAgreesWithTheParser(t *testing.T) {
	for text, valid := range map[string]bool{
		"version: 1": true,
		"{version: 1, keyFile: /k, requirePins: true, limits: {time: 1m30s, memory: 512Mi, input: 1000000, depth: 64}}":              true,
		"{version: 1, grants: [{projects: [a], urls: ['https://example.com/a/'], datasources: {ip: {url: 'https://example.com'}}}]}": true,
		"{version: 1, grants: [{exec: true, filters: {vault: {command: [vault, '-']}}}]}":                                            true,
		"{version: 1, grants: [{credentials: [{url: 'oci://example.com', tokenFile: /t}]}]}":                                         true,
		"{version: 1, plugins: {a-1: {engine: ytt}, b: {allow-empty: true, steps: [helm: {inline-values: '${V}'}]}, c: {}}}":         true,
		"{version: 1, plugins: {A: {}}}":                            false,
		"{version: 1, plugins: {a: {version: 1}}}":                  false,
		"{version: 1, plugins: {a: ytt}}":                           false,
		"{version: 2}":                                              false,
		"{keyFile: /k}":                                             false,
		"{version: 1, grant: []}":                                   false,
		"{version: 1, limits: {time: 30}}":                          false,
		"{version: 1, limits: {memory: 1GB}}":                       false,
		"{version: 1, limits: {depth: 0}}":                          false,
		"{version: 1, grants: [{projects: []}]}":                    false,
		"{version: 1, grants: [{urls: [example.com]}]}":             false,
		"{version: 1, grants: [{urls: ['https://*.example.com']}]}": false,
		"{version: 1, grants: [{filters: {vault: {}}}]}":            false,
	} {
		if _, err := policy.Parse("policy.yaml", text); (err == nil) != valid {
			t.Errorf("the parser on %s: %v", text, err)
		}
		if err := validate(t, "policy.schema.json", text); (err == nil) != valid {
			t.Errorf("the schema on %s: %v", text, err)
		}
	}
}

func TestRepositorySchemaAgreesWithTheParser(t *testing.T) {
	instance := func(fields string) string { return "{version: 1, instances: [{name: a, " + fields + "}]}" }
	for text, valid := range map[string]bool{
		"version: 1": true,
		`{version: 1, argocd: "3.2", aliases: [x], skip: ["a-*"], ignore: [/a], plugins: {p: {engine: ytt}}}`:      true,
		instance("roots: [{file: a.yaml}, {source: {path: a}, name: a}, {folders: 'a/*'}]"):                        true,
		instance(`clusters: [{name: c, kubeVersion: "1.34", labels: {a: true, b: 1.10}, apiVersionsFile: a.txt}]`): true,
		instance("generators: {plugin/a: [{b: c}], pullRequest: []}"):                                              true,
		"{version: 2}":                           false,
		"{aliases: []}":                          false,
		"{version: 1, grants: []}":               false,
		"{version: 1, skip: a}":                  false,
		"{version: 1, instances: [{}]}":          false,
		instance("roots: []"):                    false,
		instance("roots: [{files: a}]"):          false,
		instance("roots: [{source: a}]"):         false,
		instance("clusters: [{server: a}]"):      false,
		instance("generators: {plugin: {a: b}}"): false,
	} {
		if _, err := repoconfig.Parse(repoconfig.Name, []byte(text)); (err == nil) != valid {
			t.Errorf("the parser on %s: %v", text, err)
		}
		if err := validate(t, "argocd-loom.schema.json", text); (err == nil) != valid {
			t.Errorf("the schema on %s: %v", text, err)
		}
	}
}
