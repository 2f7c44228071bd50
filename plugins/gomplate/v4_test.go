package gomplate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

// evaluate returns the text that a template of one line gives.
func evaluate(t *testing.T, text string, files map[string]string) (string, error) {
	t.Helper()
	app := rendertest.App{
		Files: map[string]string{
			"a.yaml":      "apiVersion: v1\nkind: A\ntext: |-\n  >" + text + "\n",
			"data/d.yaml": "hosts: [a, b, c]\nsite: {port: 80}\n",
			"data/t.toml": "list = [1, 2, 3]\n[[rows]]\nn = 1\n",
			"data/c.csv":  "b,a\n",
			"data/v.yaml": "db: {port: 5432}\n",
		},
		Request: render.Request{Env: map[string]string{"PARAM_FILE": "data/v.yaml", "LOOM_GOMPLATE_DATASOURCES": "d=data/d.yaml,t=data/t.toml,c=data/c.csv"}},
		Environ: []string{"OPERATORS=" + canary},
	}
	app.Options.Policy = policy.Default()
	app.Options.Policy.Limits.Output = 1 << 20
	maps.Copy(app.Files, files)
	result, err := app.Render(t, New())
	if err != nil {
		return "", err
	}
	return strings.TrimPrefix(yamlval.Get[string](result.Objects[0].Data, "text"), ">"), nil
}

func wantTexts(t *testing.T, files, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got, err := evaluate(t, text, files); got != want || err != nil {
			t.Errorf("%s\ngave: %s, %v\nwant: %s", text, got, err, want)
		}
	}
}

func wantErrors(t *testing.T, files, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got, err := evaluate(t, text, files); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), canary) {
			t.Errorf("%s\ngave: %s, %v\nwant: %s", text, got, err, want)
		}
	}
}

// e2e compares many more calls with the real gomplate 4.
func TestFunctionsOfV4(t *testing.T) {
	wantTexts(t, nil, map[string]string{
		`{{ jq ".hosts[1]" (ds "d") }} {{ jq ".hosts[]" (ds "d") }} {{ jq "empty" 1 }}`:     "b [a b c] []",
		`{{ jq ".db.port + 1" .Values }} {{ printf "%T" .Values.db.port }}`:                 "5433 int",
		`{{ eq (jq "fromjson" "7") 7 }}`:                                                    "true",
		`{{ split "a,b" "," | jq "length" }} {{ jq ".rows[0].n * 2" (ds "t") }}`:            "2 2",
		`{{ file.Stat "data/c.csv" | jq ".Size" }}`:                                         "4",
		`{{ $m := dict "a" 1 }}{{ $_ := set "b" 2 $m }}{{ $_ = unset "a" $m }}{{ $m }}`:     "map[b:2]",
		`{{ ds "d" | coll.Index "hosts" 2 }} {{ coll.GoSlice "abcd" 1 3 }}`:                 "c bc",
		`{{ $l := coll.Slice 1 2 }}{{ append 9 (coll.GoSlice $l 0 1) }} {{ $l }}`:           "[1 9] [1 2]",
		`{{ (semver.Semver "v1.2.3").IncMinor }} {{ semver.CheckConstraint "^2" "1.0.0" }}`: "1.3.0 false",
		`{{ strings.SkipLines 1 "a\nb" }} {{ strings.TrimLeft "0" "010" }}`:                 "b 10",
		`{{ (net.ParseRange "10.0.0.0-10.0.0.3").Prefixes }}`:                               "[10.0.0.0/30]",
		`{{ crypto.Ed25519GenerateKey | crypto.Ed25519DerivePublicKey | len }}`:             "113",
	})
}

func TestFunctionsOfV4KeepToTheGuards(t *testing.T) {
	t.Setenv("OPERATORS", canary)
	wantTexts(t, nil, map[string]string{
		`{{ jq "env" 1 }} {{ jq "$ENV" 1 }}`:                    "map[] map[]",
		`{{ jq ".OPERATORS" .Env | toJSON }}`:                   "null",
		`{{ jq "." coll }} {{ jq "." file }} {{ jq "." tmpl }}`: "map[] map[] map[]",
	})
	wantErrors(t, map[string]string{"data/m.jq": "def f: 1;"}, map[string]string{
		`{{ jq "input" 1 }}`:                                          "a.yaml:4: jq: input(s)/0 is not allowed",
		`{{ jq "import \"data/m\" as m; m::f" 1 }}`:                   "jq: cannot load module",
		`{{ jq "repeat(1)" 1 }}`:                                      "past the output limit",
		`{{ jq "reduce range(60) as $i (1; [., .])" 1 }}`:             "past the output limit",
		`{{ jq "reduce range(300) as $i (1; [.])" 1 }}`:               "past the depth limit",
		`{{ coll.Index "OPERATORS" .Env }}`:                           "OPERATORS",
		`{{ coll.Index "site" "host" (ds "d") }}`:                     "map has no key host",
		`{{ $m := dict }}{{ set "self" $m $m }}`:                      "would hold itself",
		`{{ $m := dict }}{{ set "a" (coll.Slice (dict "b" $m)) $m }}`: "would hold itself",
		`{{ coll.GoSlice "abc" 2 1 }}`:                                "out of range or out of order",
		`{{ coll.GoSlice (coll.Slice 1) 0 2 }}`:                       "out of range or out of order",
		`{{ strings.SkipLines -1 "a" }}`:                              "negative",
	})
}

func TestJQEndsWithItsContext(t *testing.T) {
	var step *render.Step
	_, _ = rendertest.App{}.Render(t, stepCatcher{step: &step})
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	_, err := collFuncs{session: seal(&session{ctx: ctx, step: step})}.JQ("def f: f; f", nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCUEAndNewerFunctionsAreRefusedByName(t *testing.T) {
	for _, name := range slices.AppendSeq([]string{"cue", "toCUE", "data.CUE", "data.ToCUE"}, maps.Keys(newerFunctions)) {
		_, err := evaluate(t, `{{ "x" | `+name+` }}`, nil)
		if !errors.Is(err, fault.ErrRefused) || !strings.Contains(err.Error(), "a.yaml:4: "+name+" is refused") {
			t.Errorf("%s gave: %v", name, err)
		}
	}
	files := map[string]string{"data/x.cue": "a: 1", configFile: "datasources: {x: {url: data/x.cue}}"}
	wantErrors(t, files, map[string]string{`{{ ds "x" }}`: "data/x.cue is refused"})
	wantTexts(t, files, map[string]string{`{{ include "x" }}`: "a: 1"})
}

func TestEachCallOfADatasourceIsAsIfParsedAnew(t *testing.T) {
	wantTexts(t, nil, map[string]string{
		`{{ reverse (ds "d").hosts }} {{ (ds "d").hosts }}`:                                "[c b a] [a b c]",
		`{{ $c := coll }}{{ $c.Reverse (ds "d").hosts }} {{ (ds "d").hosts }}`:             "[c b a] [a b c]",
		`{{ $d := ds "d" }}{{ $_ := reverse $d.hosts }}{{ $d.hosts }}`:                     "[c b a]",
		`{{ $a := ds "d" }}{{ $b := ds "d" }}{{ set "port" 1 $a.site }} {{ $b.site }}`:     "map[port:1] map[port:80]",
		`{{ unset "port" (merge (dict) (ds "d")).site }} {{ (ds "d").site }}`:              "map[] map[port:80]",
		`{{ coll.Set "n" 2 (index (ds "t").rows 0) }} {{ (ds "t").rows }}`:                 "map[n:2] [map[n:1]]",
		`{{ strings.Sort (index (ds "c") 0) }} {{ ds "c" }}`:                               "[a b] [[b a]]",
		`{{ $d := ds "d" }}{{ tpl "{{ reverse .hosts }}" $d }} {{ (ds "d").hosts }}`:       "[c b a] [a b c]",
		`{{ $d := 0 }}{{ len ($d = ds "d") }} {{ reverse $d.hosts }} {{ (ds "d").hosts }}`: "2 [c b a] [a b c]",
		`{{ with ds "d" }}{{ reverse .hosts }}{{ end }} {{ (ds "d").hosts }}`:              "[c b a] [a b c]",
		`{{ $a := append 4 (ds "t").list }}{{ $b := append 5 (ds "t").list }}{{ $a }}`:     "[1 2 3 4]",
	})
	wantTexts(t, map[string]string{
		configFile:    "context: {x: {url: data/d.yaml}}\ntemplates: [flip=data/flip.t]",
		"data/flip.t": "{{ reverse .hosts }}",
	}, map[string]string{`{{ template "flip" (ds "d") }} {{ (ds "d").hosts }} {{ .x.hosts }}`: "[c b a] [a b c] [a b c]"})
}

func TestDatasourcesAreNotCopiedIfNothingCanChangeThem(t *testing.T) {
	wantTexts(t, nil, map[string]string{
		`{{ $d := ds "d" }}{{ eq (printf "%p" $d) (printf "%p" (ds "d")) }}`:                               "true",
		`{{ $_ := reverse (ds "d").hosts }}{{ eq (printf "%p" (ds "d")) (printf "%p" (datasource "d")) }}`: "true",
	})
	wantErrors(t, nil, map[string]string{`{{ ds }}`: "a.yaml:4: ds: wrong number of args for ds"})
}

// Only functions that compute are called, each with every shape of argument that fits it.
func TestMutatorsAreAllListed(t *testing.T) {
	functions := ourFunctions(t)
	arguments := func() []any {
		return []any{"b", []any{"b", "a", "b", []any{2}}, []string{"b", "a"}, [][]string{{"b", "a"}, {"2", "1"}},
			map[string]any{"b": map[string]any{"x": 1}}, map[string]any{"b": map[string]any{"y": 2}}}
	}
	count := len(arguments())
	var found []string
	for _, name := range namesIn(computing, fromV4) {
		function := reflect.ValueOf(functions[name])
		space, method, isMethod := strings.Cut(name, ".")
		if isMethod {
			function, name = reflect.ValueOf(original[any](functions, space)).MethodByName(method), method
		}
		if space == "crypto" || space == "random" && name != "Item" { // slow, and they take only text and numbers
			continue
		}
		for pick := range count * count * count {
			for length := 1; length <= 3; length++ {
				given := arguments()
				args := []reflect.Value{reflect.ValueOf(given[pick%count]), reflect.ValueOf(given[pick/count%count]), reflect.ValueOf(given[pick/count/count])}
				func() {
					defer func() { _ = recover() }() // most shapes do not fit
					function.Call(args[:length])
				}()
				if !reflect.DeepEqual(given, arguments()) {
					found = append(found, name)
				}
			}
		}
	}
	found = append(found, "tpl", "Inline")
	slices.Sort(found)
	if found = slices.Compact(found); !slices.Equal(found, slices.Sorted(slices.Values(mutators))) {
		t.Errorf("these change an argument: %v", found)
	}
}

func TestDataKeepsItsBytes(t *testing.T) {
	const body = "\ufeffa\r\nb\r\n"
	want := fmt.Sprintf("%x", body)
	wantTexts(t, map[string]string{"data/raw.txt": body, configFile: "datasources: {raw: {url: data/raw.txt}}"}, map[string]string{
		`{{ file.Read "data/raw.txt" | printf "%x" }}`: want,
		`{{ include "raw" | printf "%x" }}`:            want,
		`{{ ds "raw" | printf "%x" }}`:                 want,
	})
}
