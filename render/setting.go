package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Kind is the type of a setting.
type Kind int

// The kinds, and how each is written in plugin.env.
const (
	Text Kind = iota
	Bool      // true or false
	List      // a,b
	Map       // a=1,b=2
	YAML      // any YAML
)

// Setting declares something an Application's author can set. Its env name,
// parameter, JSON Schema and reference row all come from this.
type Setting struct {
	// Name is its key in a step, in kebab case. As a parameter or at the top of
	// loom.yaml, the engine's name and a hyphen come first, unless it is Shared.
	Name   string
	Shared bool
	// Env replaces the usual name, which is LOOM_ and the parameter's name.
	Env     string
	Kind    Kind
	Doc     string
	Choices []string
	Default string // of a Text or Bool
	// Literal turns off the expansion of ${X} in it.
	Literal bool
}

// FilesSetting is declared by each engine that calls [Step.Files].
func FilesSetting() Setting {
	return Setting{Name: "files", Shared: true, Kind: List,
		Doc: "Files, folders or ** globs to read, from anywhere in the repository. Each must match something. Default: the Application's folder."}
}

// ExcludeSetting is declared along with [FilesSetting].
func ExcludeSetting() Setting {
	return Setting{Name: "exclude", Shared: true, Kind: List,
		Doc: "Files, folders or ** globs to leave out."}
}

// The settings of a whole Application.
var (
	engineSetting = Setting{Name: "engine", Shared: true,
		Doc: "The engine to run. Default: detected from the folder."}
	paramFileSetting = Setting{Name: "param-file", Shared: true, Env: "PARAM_FILE", Kind: List,
		Doc: "Files of values for the templates: YAML, JSON, or KEY=VALUE lines. A directory stands for its YAML files at every depth, sorted by path. The later wins. For a Helm chart use helm-values instead."}
	valuesSetting = Setting{Name: "values", Shared: true, Kind: Map,
		Doc: "Values for the templates. They win over value files."}
	ignoreUnknownSetting = Setting{Name: "ignore-unknown-values", Shared: true, Kind: Bool, Default: "false",
		Doc: "Allow values that no template declares, env names that look like typos, and other plugins' variables such as HELM_VALUES. All are errors by default."}
	skipValidationSetting = Setting{Name: "skip-validation", Shared: true, Choices: []string{"openshift", "all", "none"}, Default: "openshift",
		Doc: "Which objects get the sync option Validate=false, unless they set Validate themselves. openshift means those from an OpenShift template or in a *.openshift.io group."}
	allowEmptySetting = Setting{Name: "allow-empty", Shared: true, Kind: Bool, Default: "false",
		Doc: "Allow a render with no objects. It is an error by default, since Argo CD would delete the live ones."}
	keepEncryptedSetting = Setting{Name: "keep-encrypted", Shared: true, Kind: List,
		Doc: "Kinds, files or ** globs that are deployed with their SOPS encryption, for something in the cluster to decrypt. SopsSecret always is."}
	secretIDSetting = Setting{Name: "secret-id", Shared: true,
		Doc: "The name from which generated secrets are derived. Set it to keep them when you rename the Application, or change it to rotate them. Default: the Application's name."}
	pipelineSetting = Setting{Name: "pipeline", Shared: true,
		Doc: "The text of a loom.yaml, to use in place of the folder's."}
)

// Option is a setting under the names it has outside a step.
type Option struct {
	Setting
	// Engines take it. There are none for a setting of the whole Application.
	Engines []string
	// Parameter is also its key at the top of loom.yaml.
	Parameter string
	// Variable is its name in plugin.env. Values have none: they are the other names.
	Variable string
}

// Options returns every setting: the Application's, then each engine's.
func (r *Renderer) Options() []Option {
	engine := engineSetting
	engine.Choices = r.engineNames()
	var options []Option
	for _, setting := range []Setting{engine, paramFileSetting, valuesSetting, ignoreUnknownSetting,
		skipValidationSetting, allowEmptySetting, allowRandomSetting, keepEncryptedSetting, secretIDSetting, pipelineSetting} {
		options = append(options, optionOf("", setting))
	}
	for _, e := range r.Engines {
		info := e.Info()
		for _, setting := range info.Settings {
			option := optionOf(info.Name, setting)
			at := slices.IndexFunc(options, func(o Option) bool { return o.Parameter == option.Parameter })
			if at < 0 {
				at, options = len(options), append(options, option)
			}
			options[at].Engines = append(options[at].Engines, info.Name)
		}
	}
	return options
}

func optionOf(engine string, setting Setting) Option {
	option := Option{Setting: setting, Parameter: setting.Name}
	if !setting.Shared {
		option.Parameter = engine + "-" + setting.Name
	}
	if option.Parameter != valuesSetting.Name {
		option.Variable = cmp.Or(setting.Env, "LOOM_"+variableName(option.Parameter))
	}
	return option
}

// given is a setting's value: text for Text and Bool, and otherwise the field of its kind.
type given struct {
	at      Position
	text    string
	list    []string
	entries map[string]string
	data    any
	// inConfig marks one from the top of loom.yaml, which yields to a step's own.
	inConfig bool
}

// fromText reads the form used in plugin.env and in string parameters.
func (s Setting) fromText(text string, at Position, limits Limits) (given, error) {
	value := given{at: at}
	switch s.Kind {
	case List:
		value.list = splitList(text)
	case Map:
		value.entries = map[string]string{}
		for _, pair := range splitList(text) {
			key, entry, ok := strings.Cut(pair, "=")
			if !ok {
				return value, s.wrongKind(at)
			}
			value.entries[key] = entry
		}
	case YAML:
		docs, err := yamlval.Decode(text, limits)
		if err != nil {
			return value, At(at, err)
		}
		for _, doc := range docs {
			value.data = yamlval.Merge(value.data, doc.Value)
		}
	case Bool:
		on, ok := yamlval.Resolve(strings.TrimSpace(text)).(bool)
		if !ok {
			return value, s.wrongKind(at)
		}
		value.text = fmt.Sprint(on)
	case Text:
		if len(s.Choices) > 0 && !slices.Contains(s.Choices, text) {
			return value, &Error{At: at, Fault: s.Name + " has an unknown value", Fix: fault.Suggest(text, s.Choices)}
		}
		value.text = text
	}
	return value, nil
}

// splitList splits text at commas. As in helm --set, \, is a literal comma.
// Between braces, which hold a glob's alternatives or a Helm list, both stay as written.
func splitList(text string) []string {
	list := []string{}
	var item strings.Builder
	endItem := func() {
		if trimmed := strings.TrimSpace(item.String()); trimmed != "" {
			list = append(list, trimmed)
		}
		item.Reset()
	}
	braceDepth, lastCloser := 0, strings.LastIndexByte(text, '}')
	for i := 0; i < len(text); i++ {
		inBraces := braceDepth > 0 && i <= lastCloser
		switch char := text[i]; {
		case char == '\\' && i+1 < len(text):
			if i++; text[i] != ',' || inBraces {
				item.WriteByte(char)
			}
		case char == ',' && !inBraces:
			endItem()
			continue
		case char == ',':
			item.WriteByte(char)
			i = len(text) - len(strings.TrimLeft(text[i+1:], " \t\n")) - 1
			continue
		case char == '{':
			braceDepth++
		case char == '}':
			braceDepth = max(0, braceDepth-1)
		}
		item.WriteByte(text[i])
	}
	endItem()
	return list
}

func (s Setting) fromParameter(param Parameter, at Position, limits Limits) (given, error) {
	switch {
	case param.Array != nil && s.Kind == List:
		return given{at: at, list: param.Array}, nil
	case param.Map != nil && s.Kind == Map:
		return given{at: at, entries: param.Map}, nil
	case param.String != nil:
		return s.fromText(*param.String, at, limits)
	}
	return given{}, s.wrongKind(at)
}

// fromNode keeps each scalar as it is written, so that 1.10 is not 1.1.
func (s Setting) fromNode(node *yaml.Node, file string, limits Limits) (given, error) {
	at := Position{File: file, Line: node.Line}
	value := given{at: at}
	scalars := make([]string, len(node.Content))
	flat := true
	for i, child := range node.Content {
		child = yamlval.Target(child)
		scalars[i], flat = child.Value, flat && child.Kind == yaml.ScalarNode
	}
	switch {
	case s.Kind == YAML && node.Kind != yaml.ScalarNode:
		var err error
		value.data, err = yamlval.FromNode(node, limits)
		return value, At(at, err)
	case s.Kind == List && node.Kind == yaml.ScalarNode:
		value.list = []string{node.Value}
	case s.Kind == List && node.Kind == yaml.SequenceNode && flat:
		value.list = scalars
	case s.Kind == Map && node.Kind == yaml.MappingNode && flat:
		value.entries = map[string]string{}
		for pair := range slices.Chunk(scalars, 2) {
			value.entries[pair[0]] = pair[1]
		}
	case s.Kind != Map && node.Kind == yaml.ScalarNode:
		return s.fromText(node.Value, at, limits)
	default:
		return value, s.wrongKind(at)
	}
	return value, nil
}

func (s Setting) wrongKind(at Position) error {
	wanted := [...]string{Text: "one string", Bool: "true or false", List: "a list of strings",
		Map: "a map of strings (a=1,b=2 in env)", YAML: "a string of YAML"}[s.Kind]
	return &Error{At: at, Fault: s.Name + " has the wrong type", Fix: "give " + wanted}
}
