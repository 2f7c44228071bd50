package policy

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// versionOne uses every key of the stored format. Later releases must read it unchanged.
const versionOne = `version: 1
keyFile: /etc/key
caFile: /etc/ca.pem
requirePins: true
limits: {time: 1m, fetchTime: 5s, memory: 512Mi, input: 1M, output: 2Ki, depth: 50, aliases: 1000}
grants:
  - urls: [https://git.example.com/org/]
    datasources: {ip: {url: https://ip.example.com}}
    env: [REGION]
    templateNamespaces: [openshift]
  - projects: [platform]
    exec: true
    datasources: {ip: {url: "file:///etc/ip.json"}}
    credentials:
      - {url: https://charts.example.com/, tokenFile: /etc/token}
      - {url: "oci://registry.example.com", username: ci, passwordFile: /etc/password}
    ageKeyFiles: [/etc/old.age, /etc/new.age]
    filters: {vault: {command: [vault-plugin, generate, "-"], paths: [/etc/vault]}}
`

func mustParse(t *testing.T, text string) *Policy {
	t.Helper()
	policy, err := Parse("policy.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestVersionOne(t *testing.T) {
	p := mustParse(t, versionOne)
	formatGrant := func(project string) string {
		g := p.For(Requester{Project: project})
		return fmt.Sprint(g.URLs, g.Datasources, g.Env, g.TemplateNamespaces, g.Exec, g.Credentials, g.AgeKeyFiles, g.Filters)
	}
	const everyone = "[https://git.example.com/org/] map[ip:{https://ip.example.com}] [REGION] [openshift] false [] [] map[]"
	for _, c := range []struct{ got, want string }{
		{fmt.Sprintln(p.KeyFile, p.CAFile, p.RequirePins, p.Limits), "/etc/key /etc/ca.pem true {1m0s 5s 512Mi 1M 2Ki 50 1000 2Gi 500000 0}\n"},
		{formatGrant(""), everyone},
		{formatGrant("Platform"), everyone},
		{formatGrant("platform"), "[https://git.example.com/org/] map[ip:{file:///etc/ip.json}] [REGION] [openshift] true " +
			"[{https://charts.example.com/ /etc/token  } {oci://registry.example.com  ci /etc/password}] [/etc/old.age /etc/new.age] map[vault:{[vault-plugin generate -] [/etc/vault] <nil>}]"},
		{fmt.Sprint(mustParse(t, "version: 1").Limits), "{30s 2m0s 1Gi 64Mi 64Mi 256 1000000 2Gi 500000 0}"},
	} {
		if c.got != c.want {
			t.Errorf("got  %s\nwant %s", c.got, c.want)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"grant: []":                                             `2: unknown key "grant" in the policy` + "\n  fix: did you mean grants?",
		"grants:\n- url: [https://a.example]":                   `3: unknown key "url"`,
		"keyFile: a\nkeyFile: b":                                "3: keyFile is set twice",
		"grants:\n- projects:\n  exec: true":                    "3: projects has no value",
		"grants:\n- {projects: [], exec: true}":                 "3: projects is an empty list",
		"grants:\n- {projects: ['a,b']}":                        "3: an entry of projects",
		"grants:\n- {projects: ['team-[a']}":                    "invalid glob",
		"grants:\n- {secretRevisions: ['{a']}":                  "invalid glob",
		"grants:\n- {repositories: []}":                         "3: repositories is an empty list",
		"grants:\n- filters: {a: {command: [a], secret: 'no'}}": "3: secret is invalid",
		"grants:\n- {env: [TOKEN=hunter2]}":                     "3: a variable or namespace",
		"grants:\n- {exec: 'true'}":                             "3: exec is invalid",
		"grants:\n- {urls: https://a.example}":                  "3: urls is invalid",
		"grants:\n- {urls: [a.example]}":                        "3: an entry of urls is invalid",
		"grants:\n- {urls: ['https://*.example']}":              "remove the *",
		"grants:\n- {urls: ['https://u:hunter2@a.example']}":    "remove the user",
		"grants:\n- {urls: ['https://a.example/a/..']}":         "remove the . or ..",
		"grants:\n- datasources: {a: {}}":                       "3: a has no url",
		"grants:\n- datasources: {a: {url: 'vault:///x'}}":      "3: a datasource's url is invalid",
		"grants:\n- credentials: [{url: https://a.example}]":    "3: a credential is neither",
		"grants:\n- credentials: [{token: hunter2}]":            `3: unknown key "token"`,
		"grants:\n- filters: {a: {command: a b}}":               "3: command is invalid",
		"limits: {time: 30}":                                    "2: time is invalid",
		"limits: {memory: 1GB}":                                 "2: memory is invalid",
		"limits: {memory: 1024}":                                "2: limits.memory is too small",
		"limits: {depth: 0}":                                    "2: depth is invalid",
		"---\ngrants: []":                                       "1: the policy is not one YAML document",
		"keyFile: *hunter2":                                     "2: invalid YAML",
	} {
		_, err := Parse("policy.yaml", "version: 1\n"+text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngave: %v\nwant: %s", text, err, want)
		}
	}
	for _, text := range []string{"", "grants: []", "version: 2"} {
		if _, err := Parse("policy.yaml", text); err == nil || !strings.Contains(err.Error(), "version") {
			t.Errorf("%q gave: %v", text, err)
		}
	}
}

// Workers get their policy as JSON, so whatever is accepted must survive that.
func FuzzParse(f *testing.F) {
	f.Add(versionOne)
	f.Add("version: 1\ngrants: [&a {env: [A]}, *a]")
	f.Fuzz(func(t *testing.T, text string) {
		policy, err := Parse("policy.yaml", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "policy.yaml:") || !strings.Contains(err.Error(), "\n  fix: ") {
				t.Errorf("the error lacks its place or fix: %v", err)
			}
			return
		}
		var copied *Policy
		encoded, err := json.Marshal(policy)
		if err == nil {
			err = json.Unmarshal(encoded, &copied)
		}
		if err != nil || !reflect.DeepEqual(policy, copied) {
			t.Errorf("%+v came back as %+v, %v", policy, copied, err)
		}
	})
}
