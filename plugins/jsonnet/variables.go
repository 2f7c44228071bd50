package jsonnet

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/engine/jsonnet"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/render"
)

// usage says, for each value that Jsonnet has taken, how it did.
type usage map[string]string

func (u usage) verdict(key []string) explain.Verdict {
	how, isUsed := u[key[0]]
	switch {
	case !isUsed:
		return explain.Verdict{Text: "not used: no std.extVar or parameter took it"}
	case len(key) > 1:
		return explain.Verdict{Level: explain.Passed, Text: how + ", with all of " + key[0]}
	}
	return explain.Verdict{Level: explain.Used, Text: how}
}

// bindVariables offers std.extVar all that a template's environment has, and then the settings.
func bindVariables(step *render.Step, evaluator *jsonnet.Evaluator, used usage) error {
	for name := range step.Variables() {
		evaluator.SetLazyVariable(name, func() string { return used.take(step, name, "read by std.extVar") })
	}
	variables, err := variablesOf(step, extStrSetting, extCodeSetting)
	for _, variable := range variables {
		evaluator.SetVariable(variable)
	}
	return err
}

// take claims a variable, and returns its JSON. A value from YAML keeps its type.
func (u usage) take(step *render.Step, name, how string) string {
	text := step.Variables()[name]
	value, isValue := step.Value(strings.TrimPrefix(name, "ARGOCD_ENV_"))
	if isValue && value.Text == text {
		u[value.Name] = how
		return jsonOf(value.Data)
	}
	return jsonOf(text)
}

func jsonOf(value any) string {
	encoded, _ := json.Marshal(value) // YAML values always encode
	return string(encoded)
}

func variablesOf(step *render.Step, texts, codes render.Setting) ([]jsonnet.Variable, error) {
	var variables []jsonnet.Variable
	for _, setting := range []render.Setting{texts, codes} {
		entries, isCode := step.Map(setting), setting.Name == codes.Name
		step.Hide(entries)
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if _, isAlsoText := step.Map(texts)[name]; isCode && isAlsoText {
				return nil, &fault.Error{At: step.Where(codes), Fault: name + " is in both " + texts.Name + " and " + codes.Name, Fix: "remove one"}
			}
			variables = append(variables, jsonnet.Variable{Name: name, Value: entries[name], Code: isCode})
		}
	}
	return variables, nil
}

// givenArguments returns the settings' top-level arguments. Jsonnet would
// ignore them if no file is a function.
func givenArguments(step *render.Step, evaluator *jsonnet.Evaluator, entries []string) ([]jsonnet.Variable, error) {
	arguments, err := variablesOf(step, tlaStrSetting, tlaCodeSetting)
	if len(arguments) == 0 {
		return nil, err
	}
	for _, file := range entries {
		if isFunction, err := evaluator.IsFunction(file); isFunction || err != nil {
			return arguments, err
		}
	}
	setting := tlaStrSetting
	if arguments[0].Code {
		setting = tlaCodeSetting
	}
	return nil, &fault.Error{At: step.Where(setting), Fault: "no file is a function, so nothing takes the argument " + arguments[0].Name,
		Fix: "start the file with `function(" + arguments[0].Name + ")`; std.extVar reads ext-str and ext-code"}
}

// argumentsFor gives each parameter of a file the value of its name, unless a setting gives one.
func argumentsFor(step *render.Step, evaluator *jsonnet.Evaluator, file string, given []jsonnet.Variable, used usage) ([]jsonnet.Variable, error) {
	parameters, err := evaluator.Parameters(file)
	arguments := slices.Clone(given)
	for _, name := range parameters {
		isGiven := slices.ContainsFunc(given, func(argument jsonnet.Variable) bool { return argument.Name == name })
		if !isGiven {
			step.Claim(name) // even if unset, so that a misspelt env name does not leave it at its default
		}
		if _, exists := step.Variables()[name]; exists && !isGiven {
			arguments = append(arguments, jsonnet.Variable{Name: name, Value: used.take(step, name, "passed to the function in "+file), Code: true})
		}
	}
	return arguments, err
}
