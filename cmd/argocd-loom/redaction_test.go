package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/derive"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// secretKind is one way in which a render learns a secret.
type secretKind struct {
	secret     string
	config     string // the top of loom.yaml
	firstStep  string
	files, env map[string]string
	parameters []render.Parameter
}

func secretKinds(t *testing.T, key derive.Key) map[string]secretKind {
	const text = "canary-51c9"
	generated, err := key.Derive("", "shop", "PASSWORD", "[a-z0-9]{16}")
	if err != nil {
		t.Fatal(err)
	}
	const readFirst = "  - gomplate: {files: [first.yaml]}\n"
	type files = map[string]string
	return map[string]secretKind{
		"env":              {secret: text, env: files{"TOKEN": text}},
		"parameter":        {secret: text, parameters: []render.Parameter{{Name: "db", Map: files{"password": text}}}},
		"loom.yaml":        {secret: text, config: "values: {token: " + text + "}"},
		"dotenv file":      {secret: text, config: "param-file: a.env", files: files{"a.env": "TOKEN=" + text}},
		"nested number":    {secret: "482913", config: "param-file: v.yaml", files: files{"v.yaml": "db: {pin: 482913}"}},
		"granted variable": {secret: "granted-51c9"},
		"generated":        {secret: generated, firstStep: readFirst, files: files{"first.yaml": `{{ $_ := loom.Secret "PASSWORD" "[a-z0-9]{16}" }}`}},
		"datasource":       {secret: "482913", firstStep: readFirst, files: files{"first.yaml": `{{ defineDatasource "d" "d.json" }}{{ $_ := ds "d" }}`, "d.json": `{"pin": 482913}`}},
		"Secret": {secret: text, firstStep: "  - yaml: {files: [first.yaml]}\n",
			files: files{"first.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: " + text + "}}"}},
	}
}

// engineFailure is a step that fails, and would quote what stands for SECRET in it.
type engineFailure struct {
	step  string
	files map[string]string
	needs string
}

func engineFailures(server string) map[string]engineFailure {
	type files = map[string]string
	chart := func(template string) files {
		return files{"chart/Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0}", "chart/templates/a.yaml": template}
	}
	return map[string]engineFailure{
		"gomplate fail":    {step: "gomplate: {files: [a.yaml]}", files: files{"a.yaml": `{{ fail "bad SECRET" }}`}},
		"gomplate base64":  {step: "gomplate: {files: [a.yaml]}", files: files{"a.yaml": `{{ fail (base64.Encode "SECRET") }}`}},
		"gomplate file":    {step: "gomplate: {files: [a.yaml]}", files: files{"a.yaml": `{{ file.Read "data/SECRET.txt" }}`}},
		"gomplate URL":     {step: "gomplate: {files: [a.yaml]}", files: files{"a.yaml": `{{ include "` + server + `/granted/SECRET/a" }}`}},
		"gomplate refusal": {step: "gomplate: {files: [a.yaml]}", files: files{"a.yaml": `{{ include "` + server + `/other/SECRET" }}`}},
		"ytt fail":         {step: "ytt: {files: [a.yaml]}", files: files{"a.yaml": `#@ fail("bad SECRET")`}},
		"ytt load":         {step: "ytt: {files: [a.yaml]}", files: files{"a.yaml": `#@ load("SECRET.star", "a")`}},
		"openshift file":   {step: `openshift: {files: ["${NONE:-SECRET}.yaml"]}`},
		"envsubst message": {step: "envsubst: {files: [a.yaml]}", files: files{"a.yaml": "kind: ${NONE:?bad SECRET}"}},
		"yaml file":        {step: `yaml: {files: ["${NONE:-SECRET}.yaml"]}`},
		"apps file":        {step: `apps: {list: "SECRET.yaml"}`},
		"helm fail":        {step: "helm: {chart: chart, release-name: a}", files: chart(`{{ fail "bad SECRET" }}`)},
		"helm URL":         {step: `helm: {chart: "` + server + `/granted/SECRET.tgz"}`},
		"kustomize file":   {step: "kustomize: {}", files: files{"kustomization.yaml": "resources: [SECRET.yaml]"}},
		"kustomize patch":  {step: "kustomize: {}", files: files{"kustomization.yaml": `patches: [{patch: '{apiVersion: v1, kind: A, metadata: {name: "SECRET"}}'}]`}},
		"filter stderr":    {step: "yaml: {files: [a.yaml]}\n  - filter: {name: loud}", files: files{"a.yaml": "{apiVersion: v1, kind: A}"}, needs: "sh"},
		"cdk8s stderr": {step: "cdk8s: {}", needs: "npm",
			files: files{"cdk8s.yaml": "{language: javascript, app: node a.js}", "package.json": "{}", "package-lock.json": `{"lockfileVersion": 3}`, "a.js": `console.error("bad SECRET"); process.exit(1)`}},
	}
}

func TestNoEngineQuotesASecret(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	key := derive.RandomKey()
	for failureName, failure := range engineFailures(server.URL) {
		for kindName, kind := range secretKinds(t, key) {
			t.Run(failureName+"/"+kindName, func(t *testing.T) {
				if failure.needs != "" {
					requirePrograms(t, failure.needs)
				}
				rules, err := policy.Parse("policy.yaml", fmt.Sprintf(`{version: 1, grants: [{urls: ["%s/granted"], env: [GRANTED], exec: true,
					filters: {loud: {command: [sh, -c, "echo bad %s >&2; exit 1"]}}}]}`, server.URL, kind.secret))
				if err != nil {
					t.Fatal(err)
				}
				files := map[string]string{"loom.yaml": "version: 1\n" + kind.config + "\nsteps:\n" + kind.firstStep + "  - " + failure.step}
				maps.Copy(files, failure.files)
				maps.Copy(files, kind.files)
				for name, text := range files {
					files[name] = strings.ReplaceAll(text, "SECRET", kind.secret)
				}
				_, err = rendertest.App{
					Files:   files,
					Request: render.Request{Build: map[string]string{"ARGOCD_APP_NAME": "shop"}, Env: kind.env, Parameters: kind.parameters},
					Options: sandbox.Options{Policy: rules, ThrowAwayKey: key},
					Environ: []string{"GRANTED=granted-51c9", "PATH=" + os.Getenv("PATH")},
				}.Render(t, newRenderer().Engines...)
				if err == nil || strings.Contains(err.Error(), kind.secret) || !strings.Contains(err.Error(), fault.Hidden) {
					t.Errorf("got %v; want %s in place of %s", err, fault.Hidden, kind.secret)
				}
			})
		}
	}
}
