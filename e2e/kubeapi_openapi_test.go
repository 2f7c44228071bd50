package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// testKinds compares the table with discovery, and with the fields of the server's OpenAPI.
func (o *oracle) testKinds(t *testing.T) {
	var document openAPI
	o.get(t, "/openapi/v2", &document)
	var cases []judgeCase
	var namespaced []bool
	for _, definition := range document.Definitions {
		for _, kind := range definition.Kinds {
			apiVersion := strings.TrimPrefix(kind.Group+"/"+kind.Version, "/")
			if resource, served := o.resources[apiVersion][kind.Kind]; served && !strings.Contains(kind.Group, ".example.") {
				object := document.example(definition, nil).(map[string]any)
				object["apiVersion"], object["kind"] = apiVersion, kind.Kind
				cases, namespaced = append(cases, judgeCase{Object: object}), append(namespaced, resource.Namespaced)
			}
		}
	}
	if len(cases) < 50 {
		t.Fatalf("the server has only %d kinds", len(cases))
	}
	for _, version := range []string{o.version, ""} {
		for i, ours := range o.askKnowing(t, version, nil, cases) {
			if !ours.Checked || ours.Namespaced != namespaced[i] || ours.hasRule("unserved-api", "unknown-field", "wrong-type") {
				t.Errorf("%s with every field, on version %q: %+v", cases[i].Object["kind"], version, ours)
			}
		}
	}
}

// testOpenShiftKinds compares the table with the OpenAPI that OpenShift publishes.
func (o *oracle) testOpenShiftKinds(t *testing.T) {
	document := openShiftOpenAPI(t)
	var cases []judgeCase
	for name, definition := range document.Definitions {
		if parts := strings.Split(name, "."); strings.HasPrefix(name, openShiftPrefix) && definition.Properties["metadata"] != nil && len(parts) == 7 {
			object := document.example(definition, nil).(map[string]any)
			object["apiVersion"], object["kind"] = parts[4]+".openshift.io/"+parts[5], parts[6]
			cases = append(cases, judgeCase{Object: object})
		}
	}
	checked := 0
	for i, ours := range o.askKnowing(t, "", nil, cases) {
		if ours.Checked && !ours.hasRule("unserved-api") {
			checked++
		}
		for _, problem := range ours.Problems {
			if problem.Rule == "unknown-field" || problem.Rule == "wrong-type" {
				t.Errorf("%s with every field: %v", cases[i].Object["kind"], problem)
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d kinds are checked", checked)
	}
}

const openShiftPrefix = "com.github.openshift.api."

func openShiftOpenAPI(t *testing.T) (document openAPI) {
	folder, err := exec.Command("go", "list", "-C", stack.Root(t), "-m", "-f", "{{.Dir}}", "github.com/openshift/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	text := stack.Read(t, filepath.Join(strings.TrimSpace(string(folder)), "openapi", "openapi.json"))
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return document
}

var pathStep = regexp.MustCompile(`\[\d+\]|[^.\["\]]+`)

// lacks reports whether one of OpenShift's kinds has the parent of a field, but not the field.
func (d openAPI) lacks(apiVersion, kind, path string) bool {
	s := d.Definitions[openShiftPrefix+strings.Replace(apiVersion, ".openshift.io/", ".", 1)+"."+kind]
	for _, step := range pathStep.FindAllString(path, -1) {
		if s != nil && s.Ref != "" {
			s = d.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")]
		}
		if s == nil {
			return false
		}
		if step[0] == '[' {
			s = s.Items
		} else {
			s = s.Properties[step]
		}
	}
	return s == nil
}

type openAPI struct{ Definitions map[string]*openAPISchema }

type openAPISchema struct {
	Ref                         string `json:"$ref"`
	Type                        string
	Properties                  map[string]*openAPISchema
	Items, AdditionalProperties *openAPISchema
	Kinds                       []struct{ Group, Version, Kind string } `json:"x-kubernetes-group-version-kind"`
}

// example returns a value with every field that a schema has.
func (d openAPI) example(s *openAPISchema, within []string) any {
	switch {
	case s == nil || s.Ref != "" && slices.Contains(within, s.Ref):
		return nil
	case s.Ref != "":
		return d.example(d.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")], append(slices.Clip(within), s.Ref))
	case s.Items != nil:
		return []any{d.example(s.Items, within)}
	case s.AdditionalProperties != nil:
		return map[string]any{"key": d.example(s.AdditionalProperties, within)}
	case s.Type != "object":
		return map[string]any{"string": "1234", "integer": 1, "number": 1.5, "boolean": true}[s.Type]
	}
	fields := map[string]any{}
	for name, property := range s.Properties {
		fields[name] = d.example(property, within)
	}
	return fields
}
