package kubeapi

import (
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

func thingCRD(spec string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.com},
  spec: {group: example.com, scope: Cluster, names: {kind: Thing, plural: things}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: ` + spec + `}}}}]}}`
}

func thing(spec string) string {
	return "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, spec: " + spec + "}"
}

// newThingCluster returns a cluster whose Things have this schema for their spec.
func newThingCluster(t *testing.T, kubeVersion, schema string) *Cluster {
	t.Helper()
	return newCluster(t, Options{KubeVersion: kubeVersion, CRDs: encodeAll(t, parse(t, thingCRD(schema))...)})
}

// assertProblems requires one problem for each entry of expected: its rule and path, then terms of its text after "|".
func assertProblems(t *testing.T, problems []Problem, expected ...string) {
	t.Helper()
	if len(problems) != len(expected) {
		t.Fatalf("expected %q, got:\n%s", expected, describe(problems, true))
	}
	for index, problem := range problems {
		location, terms, _ := strings.Cut(expected[index], "|")
		text := problem.Message + "; " + problem.Fix
		if problem.Rule+" "+problem.Path.String() != location || !strings.Contains(text, terms) || strings.Contains(text, secretValue) {
			t.Errorf("expected %q without the secret, got %s", expected[index], describe(problems[index:index+1], true))
		}
	}
}

const secretValue = "s3cr3t"

func TestCluster_ValidateDefinition(t *testing.T) {
	const at = "invalid-crd spec.versions[0].schema.openAPIV3Schema.properties.spec."
	for name, testCase := range map[string]struct {
		kubeVersion, schema, expected string
		// isUnusable says that the CRD's resources count as unchecked.
		isUnusable bool
	}{
		"no type":            {"", "{}", at + "type|must not be empty", true},
		"unknown type":       {"", "{type: text}", at + "type|array", true},
		"no items":           {"", "{type: array}", at + "items|must be specified", true},
		"list of items":      {"", "{type: array, items: [{}]}", at + "items|not an array", true},
		"look-ahead":         {"", "{type: string, pattern: '(?=a)'}", at + "pattern|regular expression", true},
		"reference":          {"", "{type: object, $ref: '#/a'}", strings.TrimSuffix(at, ".") + `["$ref"]|not supported`, true},
		"mistyped keyword":   {"", "{type: array, items: {type: string, maxLength: a}}", "wrong-type" + strings.TrimPrefix(at, InvalidCRD) + "items.maxLength", true},
		"key with dots":      {"", "{type: object, properties: {a.b: {}}}", at + `properties["a.b"].type`, true},
		"null property":      {"", "{type: object, properties: {a: null}}", "", false},
		"invalid default":    {"", "{type: string, format: date, default: " + secretValue + "}", at + "default|own schema", false},
		"syntax error":       {"", "{type: string, x-kubernetes-validations: [{rule: self +}]}", at + "x-kubernetes-validations[0].rule|Syntax error", true},
		"stable type name":   {"", "{type: object, x-kubernetes-validations: [{rule: self > 1}]}", at + "x-kubernetes-validations[0].rule|'(self, int)'", false},
		"estimated cost":     {"", `{type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(a, a.contains('some text'))"}]}`, "cost", false},
		"bounded cost":       {"", `{type: array, maxItems: 9, items: {type: string, maxLength: 9}, x-kubernetes-validations: [{rule: "self.all(a, a.contains('some text'))"}]}`, "", false},
		"function too new":   {"1.33", "{type: string, x-kubernetes-validations: [{rule: isSemver(self)}]}", at + "x-kubernetes-validations[0].rule|isSemver", false},
		"function available": {"1.34", "{type: string, x-kubernetes-validations: [{rule: isSemver(self)}]}", "", false},
		"future function":    {"1.99", "{type: string, x-kubernetes-validations: [{rule: isTeleport(self)}]}", "", true},
		"before CEL":         {"1.24", "{type: string, x-kubernetes-validations: [{rule: self +}]}", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			c := newThingCluster(t, testCase.kubeVersion, testCase.schema)
			switch problems, _ := c.Validate(parse(t, thingCRD(testCase.schema))[0]); testCase.expected {
			case "":
				assertProblems(t, problems)
			case "cost":
				assertProblems(t, problems, "invalid-crd spec.versions[0].schema.openAPIV3Schema|cost total", at+"x-kubernetes-validations[0].rule|maxItems")
			default:
				assertProblems(t, problems, testCase.expected)
			}
			if _, checked := c.Validate(parse(t, thing("a"))[0]); checked == testCase.isUnusable {
				t.Errorf("its resource is checked: %t", checked)
			}
		})
	}
}

func TestCluster_ValidateCustomResource(t *testing.T) {
	withRule := func(schemaType, rule string) string {
		return "{type: " + schemaType + ", x-kubernetes-validations: [" + rule + "]}"
	}
	const (
		stringMap = "object, additionalProperties: {type: string}"
		embedded  = "{type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}"
	)
	for name, testCase := range map[string]struct {
		kubeVersion, schema, spec string
		expected                  []string
	}{
		"unknown field":      {"", "{type: object, properties: {colour: {type: string}}}", "{color: a, gone: null}", []string{"unknown-field spec.color|colour"}},
		"map for a string":   {"", "{type: string}", "{a: b}", []string{"wrong-type spec|a string"}},
		"number for a date":  {"", "{type: string, format: date}", "1", []string{"wrong-type spec|a string"}},
		"format":             {"", "{type: string, format: date}", secretValue, []string{"invalid-value spec|format date;"}},
		"base64":             {"", "{type: string, format: byte}", secretValue, []string{"invalid-base64 spec"}},
		"length":             {"", "{type: string, maxLength: 2}", secretValue, []string{"invalid-value spec|at most 2"}},
		"exclusive maximum":  {"", "{type: number, maximum: 1.5, exclusiveMaximum: true}", "2.5", []string{"invalid-value spec|less than 1.5"}},
		"int32 before 1.36":  {"1.35", "{type: integer, format: int32}", "3000000000", nil},
		"int32 from 1.36":    {"1.36", "{type: integer, format: int32}", "3000000000", []string{"invalid-value spec|range"}},
		"null in an enum":    {"", "{type: string, nullable: true, enum: [a]}", "null", nil},
		"keys with dots":     {"", "{type: object, additionalProperties: {type: object, required: [x.y]}}", "{a: {x.y: null}, a.b: {}}", []string{`missing-field spec.a["x.y"]`, `missing-field spec["a.b"]["x.y"]`}},
		"oneOf":              {"", "{type: object, properties: {a: {type: string}, b: {type: string}}, oneOf: [{required: [a]}, {required: [b]}]}", "{}", []string{"invalid-value spec|one of a, b"}},
		"allOf":              {"", "{type: integer, allOf: [{minimum: 2}]}", "1", []string{"invalid-value spec|2 or more"}},
		"set":                {"", "{type: array, x-kubernetes-list-type: set, items: {type: string}}", "[a, " + secretValue + ", " + secretValue + "]", []string{"duplicate-entry spec[2]|spec[1]"}},
		"embedded label":     {"", embedded, "{apiVersion: v1, kind: A, metadata: {labels: {a: " + secretValue + "!}}}", []string{"invalid-label spec.metadata.labels.a"}},
		"embedded namespace": {"", embedded, "{apiVersion: v1, kind: A, metadata: {namespace: A, nme: a}}", []string{"invalid-value spec.metadata.namespace", "unknown-field spec.metadata.nme"}},
		"semver library":     {"", withRule("string", "{rule: isSemver(self)}"), secretValue, []string{"invalid-value spec|isSemver(self)"}},
		"list library":       {"", withRule("array, items: {type: integer}", "{rule: self.isSorted(), message: is unsorted}"), "[2, 1]", []string{"invalid-value spec|is unsorted"}},
		"messageExpression":  {"", withRule("string", `{rule: "self == ''", messageExpression: "'got ' + self", reason: FieldValueDuplicate}`), secretValue, []string{"invalid-value spec|self == ''"}},
		"evaluation error":   {"", withRule(stringMap, `{rule: "self[self.key] == ''", message: needs its key}`), "{key: " + secretValue + "}", []string{"invalid-value spec|needs its key"}},
		"runtime cost": {"", withRule("array, items: {type: string}", `{rule: "self.all(a, self.all(b, a.contains(b)))"}`),
			"[" + strings.Repeat(strings.Repeat("a", 1000)+",", 20) + "]", []string{"invalid-value |cost budget"}},
	} {
		t.Run(name, func(t *testing.T) {
			problems, checked := newThingCluster(t, testCase.kubeVersion, testCase.schema).Validate(parse(t, thing(testCase.spec))[0])
			assertProblems(t, problems, testCase.expected...)
			if !checked {
				t.Error("the resource is not checked")
			}
		})
	}
}

func TestCluster_ValidateUpdate(t *testing.T) {
	const schema = `{type: object, properties: {note: {type: string}, size: {type: integer, maximum: 5},
  name: {type: string, x-kubernetes-validations: [{rule: size(self) > 1, reason: FieldValueForbidden}]},
  zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}}}`
	for name, testCase := range map[string]struct {
		kubeVersion, before, after  string
		expected, expectedRatcheted []string
	}{
		"unchanged invalid value":       {"1.30", "{size: 9}", "{size: 9, note: a}", nil, []string{"invalid-value spec.size"}},
		"unchanged failed rule":         {"", "{name: a}", "{name: a, note: a}", nil, []string{"invalid-value spec.name"}},
		"changed invalid value":         {"1.30", "{size: 9}", "{size: 8}", nil, nil},
		"before ratcheting":             {"1.29", "{size: 9}", "{size: 9, note: a}", nil, nil},
		"transition rule":               {"1.29", "{zone: a}", "{zone: b}", []string{"immutable-field spec.zone"}, nil},
		"rule behind a ratcheted value": {"1.30", "{size: 9, name: ab}", "{size: 9, name: a}", []string{"invalid-value spec.name"}, []string{"invalid-value spec.size"}},
	} {
		t.Run(name, func(t *testing.T) {
			problems, ratcheted := newThingCluster(t, testCase.kubeVersion, schema).ValidateUpdate(parse(t, thing(testCase.before))[0], parse(t, thing(testCase.after))[0])
			assertProblems(t, problems, testCase.expected...)
			assertProblems(t, ratcheted, testCase.expectedRatcheted...)
		})
	}
}

func TestNewCluster_SharesCompiledSchemas(t *testing.T) {
	compile := func(kubeVersion string) *customSchema {
		return newThingCluster(t, kubeVersion, "{type: string}").definitions[groupKind{"example.com", "Thing"}][0].versions["v1"]()
	}
	if first, second, other := compile("1.34"), compile("1.34"), compile("1.35"); first != second || first == other {
		t.Errorf("got %p and %p for one release, and %p for another", first, second, other)
	}
}

func TestRivalCRDs(t *testing.T) {
	c := newCluster(t, Options{CRDs: encodeAll(t, parse(t, thingCRD("{type: string}")+"\n---\n"+thingCRD("{type: integer}"))...)})
	for spec, expectedCount := range map[string]int{"a": 0, "1": 0, "true": 1} {
		if problems, checked := c.Validate(parse(t, thing(spec))[0]); len(problems) != expectedCount || !checked {
			t.Errorf("%s: got %s", spec, describe(problems, checked))
		}
	}
}

func TestDamagedCRDsDoNotPanic(t *testing.T) {
	crds, objects := fixture(t, "crds.yaml"), fixture(t, "objects.yaml")
	for _, crd := range crds {
		for _, value := range []any{"x", int64(-1), []any{nil, int64(0)}, map[string]any{}} {
			replacing(crd, func(any) any { return value }, func() {
				c := newCluster(t, Options{CRDs: encodeAll(t, crd)})
				for _, object := range objects {
					if strings.Contains(object["apiVersion"].(string), ".example.") {
						c.Validate(object)
						c.ValidateUpdate(object, object)
					}
				}
			})
		}
	}
}

// FuzzValidate takes each document as a CRD, as an object, and as an update of the one before.
func FuzzValidate(f *testing.F) {
	f.Add(thingCRD("{type: array, items: {type: string, pattern: a, default: a}}") + "\n---\n" + thing("[b, null]") + "\n---\n" + thing("[]"))
	for _, object := range fixture(f, "objects.yaml") {
		f.Add(strings.Repeat("---\n"+string(yamlval.Encode(object)), 2))
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, _ := yamlval.Decode(text, yamlval.DefaultLimits)
		objects := []map[string]any{nil}
		for _, document := range documents {
			objects = append(objects, yamlval.Get[map[string]any](document.Value))
		}
		c := newCluster(t, Options{CRDs: encodeAll(t, objects...)})
		for i, object := range objects[1:] {
			if first, again := describe(c.Validate(object)), describe(c.Validate(object)); first != again {
				t.Errorf("first %s, then %s", first, again)
			}
			c.ValidateUpdate(objects[i], object)
		}
	})
}

func TestUnreadableDurationIsNoEdit(t *testing.T) {
	crd := thingCRD("{type: object, properties: {a: {type: string, format: duration}}, x-kubernetes-validations: [{rule: self == oldSelf}]}")
	c := newCluster(t, Options{CRDs: encodeAll(t, parse(t, crd)...)})
	for values, expectedCount := range map[[2]string]int{{"3 days", "3 days"}: 0, {"60m", "1h"}: 0, {"1h", "2h"}: 1} {
		if got := findUpdateProblems(c, parse(t, thing("{a: "+values[0]+"}"))[0], parse(t, thing("{a: "+values[1]+"}"))[0]); len(got) != expectedCount {
			t.Errorf("%q: got %v", values, got)
		}
	}
}
