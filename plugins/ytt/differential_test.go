package ytt

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

var seedCount = flag.Int("seeds", 40, "the number of random cases to compare with ytt")

// reportTemplate prints the data values, and their Starlark types and key order.
const reportTemplate = `#@ load("@ytt:data", "data")
#@ load("@ytt:struct", "struct")
#@ def describe(value):
#@   if type(value) == "dict":
#@     return [[key, describe(value[key])] for key in value]
#@   elif type(value) == "list":
#@     return [describe(item) for item in value]
#@   end
#@   return type(value) + " " + repr(value)
#@ end
apiVersion: example.com/v1
kind: Report
metadata: {name: report}
values: #@ data.values
types: #@ describe(struct.decode(data.values))
`

var (
	// ambiguousStrings are strings only where a string is declared.
	ambiguousStrings = []string{"", "3", "-7", "true", "null", "1.5", "[a, b]", "{a: 1}", `"quoted"`, "'single'", "007", " 3 ", "1e3", "0x1F", "1.10", "no", "~", "- item"}
	// plainStrings are strings wherever any type is allowed.
	plainStrings = []string{"web", "v1.2.3", "a: b", "a #b", "#@ fail(1)", "(@= 1 @)", "line 1\nline: #@ 2\n", "tab\there", " padded ", `back\slash`, `it's "so"`,
		"$HOME ${X}", "{{ .x }}", "[unclosed", "héllo ☃", "*star", "&and", "!bang", "a=b,c=d", "---", "<<", "a\r\nb"}
	// unquotedStrings resemble other types, and are written without quotes in block YAML.
	unquotedStrings   = []string{"2027-01-08", "2027-01-08T10:00:00Z", "12:30", "1.2.3", "0x", "1e", "1e999", "1_a", "0x1p4", "-inf", "NaN", "nULL", "=", "+", "25%", "500m"}
	canonicalIntegers = []string{"0", "1", "-7", "8080", "1000000", "9007199254740993", "9223372036854775807", "-9223372036854775808"}
	otherIntegers     = []string{"+3", "1_000", "0x1F", "0o17", "0b101", "18446744073709551615"}
	canonicalFloats   = []string{"0.5", "-2.25", "1234567.125", "0.000001"}
	otherFloats       = []string{"1.0", "1.10", "1e3", "1.5e-7", ".5", "1e21", "2."}
	otherBooleans     = []string{"yes", "No", "on", "OFF", "True", "y"}
	keyNames          = []string{"alpha", "beta", "gamma", "maxSurge", "node_pool", "x-ray", "TTL", "zeta"}
	scalarKinds       = []kind{stringKind, intKind, floatKind, boolKind}
)

// field is a random data value declaration.
type field struct {
	name     string
	kind     kind
	nullable bool
	isAny    bool // any=True
	fields   []field
	item     *field
}

// literal is a random value.
type literal struct {
	kind kind
	// text is a string's content, or another scalar as written.
	text  string
	keys  []string
	items []literal
}

var nullLiteral = literal{kind: anyKind, text: "null"}

// flow returns the value as flow YAML, which is JSON if its numbers are.
func (l literal) flow() string {
	var parts []string
	for index, item := range l.items {
		if l.kind == mapKind {
			parts = append(parts, strconv.Quote(l.keys[index])+": "+item.flow())
		} else {
			parts = append(parts, item.flow())
		}
	}
	switch l.kind {
	case mapKind:
		return "{" + strings.Join(parts, ", ") + "}"
	case listKind:
		return "[" + strings.Join(parts, ", ") + "]"
	case stringKind:
		quoted, _ := json.Marshal(l.text)
		return string(quoted)
	}
	return l.text
}

// block returns a map as block YAML.
func (l literal) block(indent string) (text string) {
	for index, item := range l.items {
		switch {
		case item.kind == mapKind && len(item.items) > 0:
			text += indent + l.keys[index] + ":\n" + item.block(indent+"  ")
		case item.kind == stringKind && slices.Contains(unquotedStrings, item.text):
			text += indent + l.keys[index] + ": " + item.text + "\n"
		case item.kind == stringKind && strings.HasSuffix(item.text, "\n"):
			text += indent + l.keys[index] + ": |" + strings.ReplaceAll("\n"+strings.TrimSuffix(item.text, "\n"), "\n", "\n  "+indent) + "\n"
		default:
			text += indent + l.keys[index] + ": " + item.flow() + "\n"
		}
	}
	return text
}

// envText returns the value as a user writes it in env.
func (l literal) envText() string {
	if l.kind == stringKind {
		return l.text
	}
	return l.flow()
}

// caseGenerator builds one Application, and the ytt flags that give the same values.
type caseGenerator struct {
	*rand.Rand
	hasSchema bool
	root      field
	files     map[string]string
	request   render.Request
	arguments []string
}

func pick[T any](g *caseGenerator, lists ...[]T) T {
	all := slices.Concat(lists...)
	return all[g.IntN(len(all))]
}

func (g *caseGenerator) generateField(name string, depth int) field {
	f := field{name: name, kind: pick(g, scalarKinds)}
	if depth == 0 || depth < 3 && g.IntN(4) == 0 {
		f.kind = mapKind
		for _, index := range g.Perm(len(keyNames))[:max(1, 6-3*depth)] {
			f.fields = append(f.fields, g.generateField(keyNames[index], depth+1))
		}
	} else if g.IntN(6) == 0 {
		f.kind, f.item = listKind, &field{kind: pick(g, scalarKinds)}
	}
	if g.hasSchema && depth > 0 {
		if f.isAny = g.IntN(5) == 0; f.isAny {
			f.fields = nil
		}
		f.nullable = !f.isAny && g.IntN(5) == 0
	}
	return f
}

func (g *caseGenerator) formatDeclarations(fields []field, indent string) (text string) {
	defaults := map[kind]string{stringKind: `"default"`, intKind: "1", floatKind: "1.5", boolKind: "false", mapKind: "{}"}
	for _, f := range fields {
		if f.isAny {
			text += indent + "#@schema/type any=True\n"
		} else if f.nullable {
			text += indent + "#@schema/nullable\n"
		}
		switch {
		case len(f.fields) > 0:
			text += indent + f.name + ":\n" + g.formatDeclarations(f.fields, indent+"  ")
		case f.kind == listKind:
			text += indent + f.name + ": [" + defaults[f.item.kind] + "]\n"
		default:
			text += indent + f.name + ": " + defaults[f.kind] + "\n"
		}
	}
	return text
}

// generateScalar returns a scalar in any spelling, or only in one that shows its type.
func (g *caseGenerator) generateScalar(of kind, isUnambiguous bool) literal {
	spellings := map[kind][2][]string{
		stringKind: {slices.Concat(plainStrings, unquotedStrings), ambiguousStrings}, intKind: {canonicalIntegers, otherIntegers},
		floatKind: {canonicalFloats, slices.Concat(otherFloats, canonicalIntegers)}, boolKind: {{"true", "false"}, otherBooleans},
	}[of]
	if isUnambiguous {
		spellings[1] = nil
	}
	return literal{kind: of, text: pick(g, spellings[0], spellings[1])}
}

// generateAny returns a value of a random type. asText limits a scalar to spellings that show their type.
func (g *caseGenerator) generateAny(depth int, asText bool) literal {
	switch choice := g.IntN(8); {
	case choice == 0:
		return nullLiteral
	case choice <= 2 && depth < 2:
		value := literal{kind: pick(g, []kind{listKind, mapKind})}
		for _, index := range g.Perm(len(keyNames))[:g.IntN(3)] {
			value.keys, value.items = append(value.keys, keyNames[index]), append(value.items, g.generateAny(depth+1, false))
		}
		return value
	}
	return g.generateScalar(pick(g, scalarKinds), asText)
}

// generateValue returns a value that f allows.
func (g *caseGenerator) generateValue(f field, asText bool) literal {
	switch {
	case f.isAny && f.kind == mapKind:
		return literal{kind: mapKind, keys: []string{pick(g, keyNames)}, items: []literal{g.generateAny(1, false)}}
	case f.isAny:
		return g.generateAny(0, asText)
	case (f.nullable || !g.hasSchema && f.name != "") && g.IntN(5) == 0 && (!asText || f.kind != stringKind):
		return nullLiteral
	case f.kind == mapKind:
		value := literal{kind: mapKind}
		for _, index := range g.Perm(len(f.fields))[:1+g.IntN(len(f.fields))] {
			value.keys, value.items = append(value.keys, f.fields[index].name), append(value.items, g.generateValue(f.fields[index], false))
		}
		return value
	case f.kind == listKind:
		value := literal{kind: listKind}
		for range g.IntN(3) {
			value.items = append(value.items, g.generateValue(*f.item, asText))
		}
		return value
	case !g.hasSchema && f.kind == intKind && f.name != "" && g.IntN(4) == 0:
		return literal{kind: stringKind, text: "25%"}
	}
	return g.generateScalar(f.kind, false)
}

// addFlag gives ytt one value. It uses one flag for all types, since ytt orders its flags by kind.
func (g *caseGenerator) addFlag(keys []string, value literal) {
	g.arguments = append(g.arguments, "--data-value-yaml", strings.Join(keys, ".")+"="+value.flow())
}

// generateTextValue picks a value at or below top. It returns the name and text for argocd-loom.
func (g *caseGenerator) generateTextValue(top field, addFlag func([]string, literal)) (name, text string) {
	target, keys := top, []string{top.name}
	for len(target.fields) > 0 && g.IntN(4) > 0 {
		target = pick(g, target.fields)
		keys = append(keys, target.name)
	}
	spelled := slices.Clone(keys)
	if g.IntN(4) == 0 {
		spelled[0] = strings.ToUpper(spelled[0])
	}
	value := g.generateValue(target, true)
	if target.kind == mapKind && (target.isAny || !g.hasSchema) && g.IntN(2) == 0 {
		keys, spelled = append(keys, "added"), append(spelled, "added")
		if value = g.generateAny(0, true); !g.hasSchema {
			value = g.generateScalar(pick(g, []kind{stringKind, intKind, boolKind}), true)
		}
	}
	addFlag(keys, value)
	return strings.Join(spelled, pick(g, []string{envSeparator, flagSeparator})), value.envText()
}

// pickTopFields returns up to count distinct top-level fields.
func (g *caseGenerator) pickTopFields(count int) (fields []field) {
	for _, index := range g.Perm(len(g.root.fields))[:g.IntN(count+1)] {
		fields = append(fields, g.root.fields[index])
	}
	return fields
}

func (g *caseGenerator) addConfigValues() {
	values := g.generateValue(g.root, false)
	g.files["app/loom.yaml"] = "version: 1\nvalues:\n" + values.block("  ")
	g.files["config.yaml"] = values.block("")
	g.arguments = append(g.arguments, "--data-values-file", "config.yaml")
}

func (g *caseGenerator) addValueFiles() {
	var names []string
	for index := range g.IntN(3) {
		values, name := g.generateValue(g.root, false), fmt.Sprint("values-", index)
		if !g.hasSchema {
			values.keys, values.items = append(values.keys, name, "extra"+name), append(values.items, g.generateAny(0, false), g.generateAny(0, false))
		}
		switch g.IntN(4) {
		case 0:
			name += ".json"
			g.files[name] = values.flow() + "\n"
		case 1:
			g.files[name+"/a/z.yml"], g.files[name+"/a-b.yaml"] = g.generateValue(g.root, false).block(""), values.block("")
		default:
			name += ".yaml"
			g.files[name] = values.block("") + "---\n" + g.generateValue(g.root, false).block("")
		}
		names, g.arguments = append(names, "../"+name), append(g.arguments, "--data-values-file", name)
	}
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	for _, top := range g.pickTopFields(2) {
		name, text := g.generateTextValue(top, g.addFlag)
		g.files["values.env"] += name + `="` + escaper.Replace(text) + "\"\n"
	}
	if g.files["values.env"] != "" {
		names = append(names, "../values.env")
	}
	g.request.Env["PARAM_FILE"] = strings.Join(names, ",")
}

func (g *caseGenerator) addParameters() {
	entries := map[string]string{}
	for _, top := range g.pickTopFields(4) {
		parameter := render.Parameter{Name: top.name}
		switch {
		case top.kind == listKind && !top.isAny && g.IntN(3) > 0:
			value := literal{kind: listKind, items: []literal{g.generateValue(*top.item, true), g.generateValue(*top.item, true)}}
			parameter.Array = []string{value.items[0].envText(), value.items[1].envText()}
			g.addFlag([]string{top.name}, value)
		case top.kind == mapKind && top.isAny && g.IntN(2) == 0:
			value := g.generateScalar(stringKind, false)
			parameter.Map = map[string]string{"label": value.text}
			g.addFlag([]string{top.name, "label"}, value)
		case len(top.fields) > 0 && len(top.fields[0].fields) == 0 && top.fields[0].kind != mapKind && !top.fields[0].isAny && g.IntN(2) == 0:
			value := g.generateValue(top.fields[0], true)
			parameter.Map = map[string]string{top.fields[0].name: value.envText()}
			g.addFlag([]string{top.name, top.fields[0].name}, value)
		case g.IntN(2) == 0:
			name, text := g.generateTextValue(top, g.addFlag)
			entries[name] = text
			continue
		default:
			name, text := g.generateTextValue(top, g.addFlag)
			parameter = render.Parameter{Name: name, String: &text}
		}
		g.request.Parameters = append(g.request.Parameters, parameter)
	}
	g.request.Parameters = append(g.request.Parameters, render.Parameter{Name: "values", Map: entries})
}

func generateCase(seed uint64) *caseGenerator {
	g := &caseGenerator{Rand: rand.New(rand.NewPCG(seed, 0)), hasSchema: seed%2 == 0, request: render.Request{Env: map[string]string{}}}
	g.root = g.generateField("", 0)
	header := "#@data/values\n---\n"
	if g.hasSchema {
		header = "#@data/values-schema\n---\n"
	}
	g.files = map[string]string{"app/report.yml": reportTemplate, "app/declarations.yml": header + g.formatDeclarations(g.root.fields, "")}
	if g.IntN(2) == 0 {
		g.addConfigValues()
	}
	g.addValueFiles()
	for _, top := range g.pickTopFields(4) {
		name, text := g.generateTextValue(top, g.addFlag)
		g.request.Env[name] = text
	}
	g.addParameters()
	return g
}

// requireProgram skips the test if program is not installed, except in CI.
func requireProgram(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
		t.Skip(program + " is not installed")
	}
}

// runYtt runs the ytt command on files, and returns its documents as Argo CD reads them.
func runYtt(t *testing.T, files map[string]string, arguments ...string) ([]any, error) {
	t.Helper()
	requireProgram(t, "ytt")
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "ytt", arguments...)
	command.Dir, command.Stderr = t.TempDir(), &stderr
	rendertest.Write(t, command.Dir, files)
	output, err := command.Output()
	if _, hasRun := errors.AsType[*exec.ExitError](err); hasRun {
		return nil, fmt.Errorf("%w: %s", err, &stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	documents, err := yamlval.Decode(string(output), yamlval.DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	var values []any
	for _, document := range documents {
		values = append(values, document.Value)
	}
	return values, nil
}

func renderDocuments(t *testing.T, app rendertest.App) (documents []any, err error) {
	t.Helper()
	result, err := app.Render(t, New())
	if err != nil {
		return nil, err
	}
	for _, object := range result.Objects {
		documents = append(documents, object.Data)
	}
	return documents, nil
}

func TestEngine_Render_RandomValues(t *testing.T) {
	requireProgram(t, "ytt")
	comparedCount, rejectedCount := 0, 0
	for seed := range uint64(*seedCount) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := generateCase(seed)
			arguments := append([]string{"-f", "app/report.yml", "-f", "app/declarations.yml"}, g.arguments...)
			expected, expectedErr := runYtt(t, g.files, arguments...)
			actual, err := renderDocuments(t, rendertest.App{Files: g.files, Dir: "app", Request: g.request})
			if comparedCount++; expectedErr != nil {
				rejectedCount++
				t.Log(expectedErr)
			}
			if (err == nil) != (expectedErr == nil) || !reflect.DeepEqual(actual, expected) {
				delete(g.files, "app/report.yml")
				request, _ := json.Marshal(g.request)
				t.Errorf("files: %v\nrequest: %s\nytt %q\nactual:   %v, %v\nexpected: %v, %v", g.files, request, arguments, actual, err, expected, expectedErr)
			}
		})
	}
	t.Logf("compared %d cases, of which ytt rejected %d", comparedCount, rejectedCount)
	if comparedCount >= 20 && rejectedCount > comparedCount/4 {
		t.Errorf("ytt rejected %d of %d cases, so too few objects were compared", rejectedCount, comparedCount)
	}
}
