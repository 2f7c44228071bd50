package ytt

import (
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

type stringMap = map[string]string

const (
	schemaHeader = "#@data/values-schema\n---\n"
	valuesHeader = "#@data/values\n---\n"
	anyType      = "#@schema/type any=True\n"
)

// formatTemplate returns a template whose object holds expression under the key result.
func formatTemplate(expression string) string {
	return "#@ load(\"@ytt:data\", \"data\")\napiVersion: v1\nkind: Report\nresult: #@ " + expression + "\n"
}

// assertResult expects one object, whose key result is expectedJSON.
func assertResult(t *testing.T, app rendertest.App, expectedJSON string) {
	t.Helper()
	documents, err := renderDocuments(t, app)
	if err != nil || len(documents) != 1 {
		t.Fatalf("got %v and the error %v; expected one object", documents, err)
	}
	if actual, _ := json.Marshal(yamlval.Get[any](documents[0], "result")); string(actual) != expectedJSON {
		t.Errorf("got %s; expected %s", actual, expectedJSON)
	}
}

// assertError expects an error at position that contains term.
func assertError(t *testing.T, app rendertest.App, position, term string) {
	t.Helper()
	_, err := app.Render(t, New())
	if problem, ok := errors.AsType[*fault.Error](err); !ok || problem.At.String() != position || !strings.Contains(err.Error(), term) {
		t.Errorf("got the error %v; expected one at %s with %q", err, position, term)
	} else if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error %v contains a value", err)
	}
}

func TestEngine_Render_Values(t *testing.T) {
	const database = "db: {host: local, port: 1}\n"
	for name, test := range map[string]struct {
		declarations, expression string
		files, env               stringMap
		parameters               []render.Parameter
		// expected is the expression's JSON, or a term of the error at errorPosition.
		expected, errorPosition string
	}{
		"any type keeps a spelling that a number would lose": {declarations: schemaHeader + anyType + "a: 1\n" + anyType + "b: x\n" + anyType + "c: null\n",
			env: stringMap{"a": "1.10", "b": "007", "c": "no"}, expected: `{"a":"1.10","b":"007","c":"no"}`},
		"any type takes a quoted number as a string": {declarations: schemaHeader + anyType + "labels: {}\n",
			env: stringMap{"labels__shard": `"2"`}, expected: `{"labels":{"shard":"2"}}`},
		"open map keeps the dots of a key": {declarations: schemaHeader + anyType + "labels: {}\n",
			env: stringMap{"labels__example.com/team": "a", "labels.x.y": "b"}, expected: `{"labels":{"example.com/team":"a","x":{"y":"b"}}}`},
		"open map takes types from a data values file": {declarations: schemaHeader + anyType + "vars: {}\n",
			files: stringMap{"app/more.yml": valuesHeader + "vars:\n  #@overlay/match missing_ok=True\n  DEBUG: \"false\"\n"},
			env:   stringMap{"vars__debug": "true"}, expected: `{"vars":{"DEBUG":"true"}}`},
		"null default takes keys": {declarations: valuesHeader + "extra: null\n", env: stringMap{"extra__size": "2"}, expected: `{"extra":{"size":2}}`},
		"env overrides a key that only a value file has": {files: stringMap{"prod.yml": "size: 1\ntag: 1.28\nid: x\n"},
			env: stringMap{"PARAM_FILE": "../prod.yml", "size": "2", "tag": "1.30", "id": "3"}, expected: `{"id":"3","size":2,"tag":"1.30"}`},
		"nested name wins over its map": {declarations: schemaHeader + database,
			env: stringMap{"DB__PORT": "2", "db": "{host: remote}"}, expected: `{"db":{"host":"remote","port":2}}`},
		"exact letter case wins": {declarations: schemaHeader + "Size: 1\n", env: stringMap{"Size": "2", "size": "3"}, expected: `{"Size":2}`},
		"undeclared name that a template reads": {expression: `[data.values.tag, getattr(data.values, "size", 1), len(dir(data.values))]`,
			env: stringMap{"TAG": "v3", "size": "2", "UNRELATED": "x"}, expected: `["v3",2,2]`},
		"ignored unknown keys": {declarations: schemaHeader + database + "users: [{name: x}]\n",
			env:      stringMap{"db__prot": "2", "users": "[{name: a, age: 1}]", "LOOM_IGNORE_UNKNOWN_VALUES": "true"},
			expected: `{"db":{"host":"local","port":1},"users":[{"name":"a"}]}`},
		"float tag": {expression: "type(data.values.ratio)", files: stringMap{"prod.yml": "ratio: !!float 1\n"}, env: stringMap{"PARAM_FILE": "../prod.yml"}, expected: `"float"`},
		"annotation text in a value file": {files: stringMap{"prod.yml": "a: null\nb: 'c: #@ d'\n"},
			env: stringMap{"PARAM_FILE": "../prod.yml"}, expected: `{"a":null,"b":"c: #@ d"}`},
		"value file with CR line ends": {files: stringMap{"prod.yml": "#@data/values\r---\ra: 1\rb: 2\r"},
			env: stringMap{"PARAM_FILE": "../prod.yml"}, expected: `{"a":1,"b":2}`},
		"redundant annotations in a value file": {files: stringMap{"prod.yml": valuesHeader + "#@overlay/match missing_ok=True\n#@overlay/replace\na: [1] # note\n"},
			env: stringMap{"PARAM_FILE": "../prod.yml"}, expected: `{"a":[1]}`},

		"code in a value file": {files: stringMap{"prod.yml": "a: 1\nb:\n- #@ 1 + 1\n"},
			env: stringMap{"PARAM_FILE": "../prod.yml"}, errorPosition: "../prod.yml:3", expected: "LOOM_FILES"},
		"library reference in a value file": {files: stringMap{"prod.yml": "#@library/ref \"@db\"\n" + valuesHeader + "a: 1\n"},
			env: stringMap{"PARAM_FILE": "../prod.yml"}, errorPosition: "../prod.yml:1", expected: "LOOM_FILES"},
		"map replacement in a value file": {files: stringMap{"prod.yml": "a: 1\n#@overlay/replace\nb: {c: 1}\n"},
			env: stringMap{"PARAM_FILE": "../prod.yml"}, errorPosition: "../prod.yml:2", expected: "LOOM_FILES"},
		"key that the schema lacks":               {declarations: schemaHeader + database, env: stringMap{"DB__REPLICA": "2"}, errorPosition: "env DB__REPLICA", expected: "LOOM_IGNORE_UNKNOWN_VALUES"},
		"key under a name in another letter case": {declarations: schemaHeader + "myDb: {port: 1}\n", env: stringMap{"MYDB__PROT": "2"}, errorPosition: "env MYDB__PROT", expected: "the key port"},
		"typo of a nested name":                   {declarations: schemaHeader + "database: {port: 1}\n", env: stringMap{"databse__port": "2"}, errorPosition: "env databse__port", expected: "database__port"},
		"key under a scalar":                      {declarations: valuesHeader + database, env: stringMap{"db.port.tls": "2"}, errorPosition: "env db.port.tls", expected: "LOOM_IGNORE_UNKNOWN_VALUES"},
		"new key that no template reads": {declarations: valuesHeader + database, expression: "data.values.db.port",
			env: stringMap{"db__prot": "2"}, errorPosition: "env db__prot", expected: "LOOM_IGNORE_UNKNOWN_VALUES"},
		"error hides an entry of a map in env": {declarations: valuesHeader + database, expression: `int(data.values.db.host)`,
			env: stringMap{"db": "{host: hunter2}"}, errorPosition: "report.yml:4", expected: "int"},
		"two names for one value": {declarations: schemaHeader + database, env: stringMap{"db.port": "2", "db__port": "3"}, errorPosition: "env db__port", expected: "db.port"},
		"library value":           {env: stringMap{"@db:port": "2"}, errorPosition: "env @db:port", expected: "with_data_values"},
		"leading zero":            {declarations: schemaHeader + "ratio: 0.5\n", env: stringMap{"ratio": "010"}, errorPosition: "env ratio", expected: "leading zeros"},
		"misspelt boolean":        {declarations: valuesHeader + "debug: true\n", env: stringMap{"debug": "flase"}, errorPosition: "env debug", expected: "true or false"},
		"empty number":            {declarations: valuesHeader + "size: 1\n", env: stringMap{"size": ""}, errorPosition: "env size", expected: "integer"},
		"array parameter item": {declarations: schemaHeader + "ports: [0]\n", parameters: []render.Parameter{{Name: "ports", Array: []string{"80", "http"}}},
			errorPosition: "parameter ports", expected: "ports[1]"},
		"undeclared name under a schema": {declarations: schemaHeader + database, expression: "data.values.tag",
			env: stringMap{"tag": "v3"}, errorPosition: "report.yml:4", expected: "env tag was ignored"},
		"boolean key in a schema": {declarations: schemaHeader + "a: 1\noff: 2\n", errorPosition: "declarations.yml:4", expected: "quotes"},
		"integer key in a value file": {files: stringMap{"prod.yml": "ports:\n  80: web\n"},
			env: stringMap{"PARAM_FILE": "../prod.yml"}, errorPosition: "../prod.yml:2", expected: "quotes"},
		"integer key in env": {declarations: valuesHeader + "ports: {}\n", env: stringMap{"ports": "{80: web}"}, errorPosition: "env ports", expected: "quotes"},
		"boolean key in a library": {errorPosition: "_ytt_lib/db/values.yml:3", expected: "quotes", files: stringMap{
			"app/_ytt_lib/db/values.yml": valuesHeader + "no: 1\n", "app/_ytt_lib/db/db.yml": formatTemplate("1"),
			"app/a.yml": "#@ load(\"@ytt:library\", \"library\")\n#@ library.get(\"db\").eval()\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			if test.expression == "" {
				test.expression = "data.values"
			}
			files := stringMap{"app/declarations.yml": test.declarations, "app/report.yml": formatTemplate(test.expression)}
			maps.Copy(files, test.files)
			app := rendertest.App{Files: files, Dir: "app", Request: render.Request{Env: test.env, Parameters: test.parameters}}
			if test.errorPosition == "" {
				assertResult(t, app, test.expected)
			} else {
				assertError(t, app, test.errorPosition, test.expected)
			}
		})
	}
}
