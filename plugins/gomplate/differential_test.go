package gomplate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hairyhenderson/gomplate/v3/data"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

var seedCount = flag.Int("seeds", 2, "how many seeds TestEngine_RenderMatchesGomplate runs")

var (
	sampleStrings = []string{
		"", " ", " padded ", "text", "yes", "no", "true", "null", "~", "007", "1.10", "1e3", "12:30", "2026-01-02", "a: b", "a #b", "#", "- x",
		"it's", `say "hi"`, `back\slash`, `C:\`, "two\nlines", "line\n", "tab\there", "{{ x }}", "$HOME", "a,b", "k=v", "[1]", "{}", "*a", "é ü", "日本語", "😀",
	}
	// samplePlainScalars has no timestamp, since .Values keeps one as text.
	samplePlainScalars = strings.Fields(`0 -0 1 -1 +7 4 80 443 0755 0o17 0x1F 0b101 08 1_000 2147483648 9007199254740993 9223372036854775807
		-9223372036854775808 9223372036854775808 18446744073709551616 0.0 1.0 1.10 -2.5 .5 5. 1e3 1E-7 1000000.0 1e21 1.2.3 12:30
		true True FALSE false yes No on OFF y n null Null ~ word`)
	sampleJSONScalars = strings.Fields(`0 -1 4 80 443 9007199254740993 9223372036854775808 0.0 1.0 1.10 -2.5 1e3 1000000.0 true false null`)
	sampleNames       = strings.Fields(`alpha beta PORT db_host y n on x1`)
	sampleYAMLKeys    = append(strings.Fields(`80 0x10 1.50 true off a-b a.b "a:b" Values`), sampleNames...)
	// sampleDotenvValues are those that gomplate's release parses without loss. FIRST is defined.
	sampleDotenvValues = []string{
		"", "plain", " padded ", "two words", "b # comment", "b # one # two", " # comment", "k=v", "http://host:80/", "it's", `a"b`, `back\slash`,
		`""`, `''`, `"a # b"`, `'a#b'`, `"a" # comment`, `"say \"hi\""`, `"C:\\"`, `"a\nb\r"`, `'a\nb'`, `"{"a": 1}"`, `"a" and b`, `'$NOT'`,
		"$FIRST", "${FIRST}/x", `"${FIRST} $FIRST"`, `\$FIRST`, `"\${FIRST}"`, "${lower}", "$(command)", "5$", "007", "日本語",
	}
)

type valueGenerator struct{ *rand.Rand }

func (g valueGenerator) pick(choices []string) string { return choices[g.IntN(len(choices))] }

// pickKeys returns between 1 and 5 distinct elements of choices.
func (g valueGenerator) pickKeys(choices []string) (keys []string) {
	for _, index := range g.Perm(len(choices))[:1+g.IntN(5)] {
		keys = append(keys, choices[index])
	}
	return keys
}

func (g valueGenerator) generateStrings() map[string]string {
	entries := map[string]string{}
	for _, name := range g.pickKeys(sampleNames) {
		entries[name] = g.pick(sampleStrings)
	}
	return entries
}

// generateMap returns a map in flow style, whose keys are among keys.
func (g valueGenerator) generateMap(keys []string, depth int, isJSON bool) string {
	var entries []string
	for _, key := range g.pickKeys(keys) {
		if isJSON {
			key = encodeJSON(key)
		}
		entries = append(entries, key+": "+g.generateValue(depth, isJSON))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func (g valueGenerator) generateValue(depth int, isJSON bool) string {
	switch choice := g.IntN(10); {
	case choice < 2 && depth > 0:
		return g.generateMap(sampleYAMLKeys, depth-1, isJSON)
	case choice < 4 && depth > 0:
		items := make([]string, g.IntN(5))
		for i := range items {
			items[i] = g.generateValue(depth-1, isJSON)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case choice < 6:
		return encodeJSON(g.pick(sampleStrings))
	case choice < 7:
		return strconv.Itoa(g.IntN(40) - 10)
	case isJSON:
		return g.pick(sampleJSONScalars)
	}
	return g.pick(samplePlainScalars)
}

// generateYAML returns a map of values that ends in a merge key.
func (g valueGenerator) generateYAML() string {
	return fmt.Sprintf("%s, base: &base %s, derived: {alpha: %s, <<: *base}}", strings.TrimSuffix(g.generateMap(sampleNames, 3, false), "}"),
		g.generateMap(sampleNames, 1, false), g.generateValue(1, false))
}

func encodeJSON(value any) string {
	encoded, _ := json.Marshal(value) // strings, and maps and lists of them, always encode
	return string(encoded)
}

// differentialCase gives the same values to the engine and to gomplate.
type differentialCase struct {
	files   map[string]string
	request render.Request
	// root and gomplateRoot are the expressions for the map of values. Each defaults to .Values.
	root, gomplateRoot string
	// values is a YAML map with the types that root has. Unless gomplateRoot is set, it is gomplate's .Values.
	values      string
	gomplateEnv []string
}

func newValueFileCase(name, text string) differentialCase {
	return differentialCase{files: map[string]string{name: text}, request: render.Request{Env: map[string]string{"PARAM_FILE": name}}, values: text}
}

// newConfigCase declares the file name in section, which is datasources or context.
func newConfigCase(section, root, name, text, values string) differentialCase {
	files := map[string]string{name: text, configFile: section + ": {source: {url: " + name + "}}"}
	return differentialCase{files: files, root: root, gomplateRoot: root, values: values}
}

func newParameterCase(values string, parameters ...render.Parameter) differentialCase {
	return differentialCase{request: render.Request{Parameters: parameters}, values: values}
}

// newVariableCase reads each variable with the expression that format gives for its name.
func newVariableCase(variables map[string]string, format string) differentialCase {
	c := differentialCase{request: render.Request{Env: variables}, values: encodeJSON(variables), root: "dict"}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		c.root += fmt.Sprintf(" %q ", name) + fmt.Sprintf(format, name)
		c.gomplateEnv = append(c.gomplateEnv, name+"="+variables[name], envPrefix+name+"="+variables[name])
	}
	c.gomplateRoot = c.root
	return c
}

// generateCases returns a case for each way of giving values, by name.
func (g valueGenerator) generateCases() map[string]differentialCase {
	yamlText, jsonText, texts := g.generateYAML(), g.generateMap(sampleNames, 3, true), g.generateStrings()
	var stringParameters []render.Parameter
	valueFile := ""
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		stringParameters = append(stringParameters, render.Parameter{Name: name, String: new(texts[name])})
		valueFile += name + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(texts[name]) + "\"\n"
	}
	list := []string{g.pick(sampleStrings), g.pick(sampleStrings)}

	dotenv, dotenvShape := "# comment\n\nFIRST=one\n", map[string]string{}
	for _, name := range g.pickKeys(append([]string{"a-b", "a.b", "clé"}, sampleNames...)) {
		dotenv += g.pick([]string{"", "export ", "  "}) + name + g.pick([]string{"=", " = ", ": "}) + g.pick(sampleDotenvValues) + g.pick([]string{"\n", "\r\n"})
		dotenvShape[name] = ""
	}
	dotenvFile := newValueFileCase("data/values.env", valueFile)
	dotenvFile.values = encodeJSON(texts)

	twoFiles := newValueFileCase("data/first.yaml", g.generateYAML())
	twoFiles.files["data/second.yaml"], twoFiles.values = yamlText, yamlText
	twoFiles.request.Env["PARAM_FILE"] += ",data/second.yaml"
	twoFiles.gomplateRoot = `merge (file.Read "data/second.yaml" | yaml) (file.Read "data/first.yaml" | yaml)`

	return map[string]differentialCase{
		"YAML file":      newValueFileCase("data/values.yaml", yamlText),
		"JSON file":      newValueFileCase("data/values.json", jsonText),
		"dotenv file":    dotenvFile,
		"two YAML files": twoFiles,
		"loom.yaml":      {files: map[string]string{"loom.yaml": "version: 1\nvalues: " + yamlText}, values: yamlText},

		"env as .Values": {request: render.Request{Env: texts}, values: encodeJSON(texts)},
		"env as .Env":    newVariableCase(texts, ".Env.%s"),
		"env as getenv":  newVariableCase(texts, `(getenv "ARGOCD_ENV_%s" "fallback")`),

		"values parameter":  newParameterCase(encodeJSON(texts), render.Parameter{Name: "values", Map: texts}),
		"string parameters": newParameterCase(encodeJSON(texts), stringParameters...),
		"map and array parameters": newParameterCase(encodeJSON(map[string]any{"entries": texts, "items": list}),
			render.Parameter{Name: "entries", Map: texts}, render.Parameter{Name: "items", Array: list}),

		"YAML datasource":   newConfigCase("datasources", `ds "source"`, "data/source.yaml", yamlText, yamlText),
		"JSON datasource":   newConfigCase("datasources", `ds "source"`, "data/source.json", jsonText, jsonText),
		"dotenv datasource": newConfigCase("datasources", `ds "source"`, "data/source.env", dotenv, encodeJSON(dotenvShape)),
		"root context":      newConfigCase("context", "$", "data/source.yaml", yamlText, "{source: "+yamlText+"}"),
	}
}

// listExpressions returns expressions that pass value, and each value in it,
// through functions that are sensitive to Go types. operand evaluates to value.
func listExpressions(operand string, value any) (expressions []string) {
	formats := []string{`printf "%T" @`, "toJSON @", "toYAML @", "kind @", `isKind "number" @`, `default "fallback" @`, "not @", "math.IsInt @", "math.IsFloat @"}
	switch value := value.(type) {
	case map[string]any:
		formats = append(formats, "keys @", "values @", "len @", `has @ "alpha"`, `merge (dict "alpha" 1) @`, `coll.Omit "beta" @`)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			expressions = append(expressions, listExpressions(fmt.Sprintf("(index %s %q)", operand, key), value[key])...)
		}
	case []any:
		formats = append(formats, "append 443 @ | append 1.0 | append 4 | uniq", `join @ ","`, "flatten @", "len @")
		if !slices.Contains(value, nil) && !slices.ContainsFunc(value, isCollection) {
			formats = append(formats, "prepend 5 @ | sort")
		}
		for index, item := range value {
			expressions = append(expressions, listExpressions(fmt.Sprintf("(index %s %d)", operand, index), item)...)
		}
	case int:
		formats = append(formats, "eq @ 4", "lt @ 100", `printf "%03d" @`, "quote @", "conv.ToInt @", "div @ 4", "rem @ 7", "math.Max @ 3", "conv.Atoi @")
		if -100 < value && value < 100 {
			formats = append(formats, `strings.Trunc @ "abcdefghij"`, `indent @ "line"`, "add @ 1", "mul @ 2.5", "sub 1 @", "pow @ 3", "seq @", "math.Abs @")
		}
	case float64:
		formats = append(formats, "lt @ 1.5", `printf "%.2f" @`, "quote @", "add @ 1", "mul @ 2", "math.Round @", "conv.ToFloat64 @", `dict "a" @ | toTOML`)
	case bool:
		formats = append(formats, "eq @ true", `ternary "a" "b" @`, "conv.ToBool @", "bool @", "conv.ToInt @", "quote @")
	case string:
		formats = append(formats, `eq @ "yes"`, "len @", "quote @", "squote @", "shellQuote @", "toUpper @", "indent 2 @", `split @ ","`, "crypto.SHA1 @")
	}
	for _, format := range formats {
		expressions = append(expressions, strings.ReplaceAll(format, "@", operand))
	}
	return expressions
}

// buildTemplate returns a template of one object, whose list results has the value of each expression.
func buildTemplate(root string, expressions []string) string {
	text := "{{ $v := " + cmp.Or(root, ".Values") + " }}\napiVersion: example.com/v1\nkind: Sample\nresults:\n"
	for _, expression := range expressions {
		text += "- {{ " + expression + ` | printf "%[1]T %[1]v" | printf "%+q" }}` + "\n"
	}
	return text
}

// runGomplate returns the object that the real gomplate renders from expressions.
func (c differentialCase) runGomplate(t *testing.T, expressions []string) any {
	t.Helper()
	command := exec.CommandContext(t.Context(), "gomplate")
	command.Dir, command.Env = t.TempDir(), append([]string{"TZ=UTC"}, c.gomplateEnv...)
	rendertest.Write(t, command.Dir, c.files)
	if c.gomplateRoot == "" {
		rendertest.Write(t, command.Dir, map[string]string{"context.yaml": c.values})
		command.Args = append(command.Args, "--context=Values=context.yaml")
	}
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(buildTemplate(c.gomplateRoot, expressions)), &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("gomplate: %v\n%s", err, &stderr)
	}
	documents, err := yamlval.Decode(string(stdout), yamlval.DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	return documents[0].Value
}

func (c differentialCase) compare(t *testing.T) {
	t.Logf("files: %q\nrequest: %s", c.files, encodeJSON(c.request))
	values, err := data.YAML(c.values)
	if err != nil {
		t.Fatal(err)
	}
	expressions := listExpressions("$v", values)
	if c.root == "$" { // gomplate's root context has a private type, which some functions refuse
		expressions = []string{"toJSON $v", "toYAML $v", "keys $v", "values $v", "len $v", "kind $v", "print $v", `merge (dict "a" 1) $v`, `jsonpath ".*" $v`}
		c.request.Env = map[string]string{"TOKEN": canary}
		c.gomplateEnv = []string{"TOKEN=" + canary}
	}
	expected := yamlval.Get[[]any](c.runGomplate(t, expressions), "results")

	app := rendertest.App{Files: map[string]string{"template.yaml": buildTemplate(c.root, expressions)}, Request: c.request}
	maps.Copy(app.Files, c.files)
	result, err := app.Render(t, New())
	if err != nil {
		t.Fatal(err)
	}
	actual := yamlval.Get[[]any](result.Objects[0].Data, "results")
	if len(actual) != len(expressions) || len(expected) != len(expressions) {
		t.Fatalf("%d expressions gave %d results, and %d in gomplate", len(expressions), len(actual), len(expected))
	}
	for i, expression := range expressions {
		if actual[i] != expected[i] {
			t.Fatalf("%s\nactual:   %q\nexpected: %q", expression, actual[i], expected[i])
		}
	}
}

func TestEngine_RenderMatchesGomplate(t *testing.T) {
	if _, err := exec.LookPath("gomplate"); err != nil && os.Getenv("CI") == "" {
		t.Skip("gomplate is not on PATH")
	}
	for seed := range uint64(*seedCount) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			cases := valueGenerator{rand.New(rand.NewPCG(seed, 0))}.generateCases()
			for _, name := range slices.Sorted(maps.Keys(cases)) {
				t.Run(name, cases[name].compare)
			}
		})
	}
}
