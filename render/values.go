package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/format/paramfile"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Origin is where a value was given. Each wins over those before it.
type Origin int

// The origins.
const (
	FromConfig    Origin = iota // values in loom.yaml
	FromFile                    // a PARAM_FILE
	FromEnv                     // plugin.env
	FromParameter               // plugin.parameters
)

// Value is something given to the templates.
type Value struct {
	Name string
	// Text is a scalar as written, so that 1.10 stays 1.10, and JSON for a map or list.
	Text string
	// Data is the YAML value if Typed, and otherwise Text.
	Data  any
	Typed bool
	// Node is set for a value from YAML. It keeps the order of keys, and their lines.
	Node   *yaml.Node
	Origin Origin
	At     Position
	// InValues marks an entry of the parameter named values, as against a parameter of its own.
	InValues bool
}

func textValue(name, text string, origin Origin, at Position) Value {
	return Value{Name: name, Text: text, Data: text, Origin: origin, At: at}
}

func typedValue(name string, data any, origin Origin, at Position) Value {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(data) // YAML values always encode
	return Value{Name: name, Text: strings.TrimSuffix(text.String(), "\n"), Data: data, Typed: true, Origin: origin, At: at}
}

// respell gives a scalar the text that it has in its file.
func (v *Value) respell(written string) {
	switch data := v.Data.(type) {
	case nil:
		v.Text = ""
	case string:
		v.Text = data
	case bool, int64, float64:
		v.Text = cmp.Or(written, v.Text)
	}
}

func parameterValue(param Parameter, at Position) Value {
	switch {
	case param.String != nil:
		return textValue(param.Name, *param.String, FromParameter, at)
	case param.Map != nil:
		entries := map[string]any{}
		for key, entry := range param.Map {
			entries[key] = entry
		}
		return typedValue(param.Name, entries, FromParameter, at)
	case param.Array != nil:
		items := []any{}
		for _, item := range param.Array {
			items = append(items, item)
		}
		return typedValue(param.Name, items, FromParameter, at)
	}
	return textValue(param.Name, "", FromParameter, at)
}

// nodeValues reads a YAML map of values, in the order written.
func nodeValues(root *yaml.Node, file string, origin Origin, limits Limits) ([]Value, error) {
	if root.Tag == "!!null" {
		return nil, nil
	}
	if root.Kind != yaml.MappingNode {
		return nil, &Error{At: Position{File: file, Line: root.Line}, Fault: "the values are not a map", Fix: "write `name: value` lines"}
	}
	if _, err := yamlval.FromNode(root, limits); err != nil {
		return nil, At(Position{File: file}, err)
	}
	written := map[string]yamlval.Entry{}
	for _, entry := range yamlval.Entries(root) {
		written[entry.Key.Value] = entry // a name is as written: N and ON are not booleans here
	}
	var values []Value
	for _, name := range sortedKeys(written) {
		keyNode, node := written[name].Key, yamlval.Target(written[name].Value)
		data, _ := yamlval.FromNode(node, limits) // checked above
		value := typedValue(name, data, origin, Position{File: file, Line: keyNode.Line})
		value.Node = node
		value.respell(node.Value)
		values = append(values, value)
	}
	slices.SortStableFunc(values, func(a, b Value) int {
		return cmp.Or(a.At.Line-b.At.Line, written[a.Name].Key.Column-written[b.Name].Key.Column)
	})
	return values, nil
}

func (r *run) readValues() error {
	r.values = r.config.defaults
	given := r.config.settings[paramFileSetting.Name]
	r.spareFileNames(given.list)
	var names []string
	for _, entry := range given.list {
		expanded, err := r.expandValuePath(entry)
		if err != nil {
			return At(given.at, err)
		}
		names = append(names, expanded...)
	}
	for _, name := range names {
		data, err := r.sources.ReadFile(name)
		if err != nil {
			return At(given.at, r.explainRef(name, err))
		}
		values, err := r.readValueFile(name, data)
		if err != nil {
			return err
		}
		if r.sources.opener.Opens(name, data) {
			r.secretTexts = append(r.secretTexts, string(data)) // for its unencrypted values
		}
		r.values = append(r.values, values...)
		r.paramFiles = append(r.paramFiles, path.Clean(name))
	}
	r.values = slices.Concat(r.values, r.config.fromEnv, r.config.fromParameters)

	r.byName = map[string]Value{}
	for _, value := range r.values {
		r.redactor.Hide(value.Text)
		r.redactor.Hide(value.Data)
		if _, isMap := value.Data.(map[string]any); isMap {
			value = typedValue(value.Name, yamlval.Merge(r.byName[value.Name].Data, value.Data), value.Origin, value.At)
		}
		r.byName[value.Name] = value
	}
	return nil
}

func parseValueFile(name, text string, limits Limits) ([]Value, error) {
	// oc never looked at the extension, so a params.yaml may hold KEY=VALUE.
	if !IsManifestName(name) || paramfile.Looks(text) {
		entries, err := paramfile.Parse(text)
		return entryValues(name, entries), At(Position{File: name}, err)
	}
	return yamlValues(name, text, limits)
}

func entryValues(file string, entries []paramfile.Entry) (values []Value) {
	for _, entry := range entries {
		values = append(values, textValue(entry.Name, entry.Value, FromFile, Position{File: file, Line: entry.Line}))
	}
	return values
}

func yamlValues(name, text string, limits Limits) ([]Value, error) {
	var values []Value
	roots, err := yamlval.Parse(text)
	if err != nil {
		return jsonValues(name, text, limits)
	}
	for _, root := range roots {
		more, err := nodeValues(root, name, FromFile, limits)
		if err != nil {
			return nil, err
		}
		values = append(values, more...)
	}
	return values, nil
}

// jsonValues reads the JSON that is not YAML, such as an escaped emoji.
func jsonValues(name, text string, limits Limits) ([]Value, error) {
	docs, err := yamlval.Decode(text, limits)
	var values []Value
	for _, doc := range docs {
		written := doc.Spellings()
		entries, _ := doc.Value.(map[string]any)
		for _, key := range sortedKeys(entries) {
			value := typedValue(key, entries[key], FromFile, Position{File: name, Line: doc.Line})
			value.respell(written[key])
			values = append(values, value)
		}
	}
	return values, At(Position{File: name}, err)
}

// Values returns every value in rising precedence. A name can come more than
// once. Do not change them.
func (s *Step) Values() []Value {
	s.noteHanded()
	return s.run.values
}

func (s *Step) noteHanded() {
	if !s.isHanded {
		s.isHanded, s.run.handed[s.engine.Info().Name] = true, true
	}
}

// Value returns the value that wins for a name, with maps merged, and claims it.
func (s *Step) Value(name string) (Value, bool) {
	s.noteHanded()
	s.run.noteLookup(name)
	value, ok := s.run.byName[name]
	return value, ok
}

// valueAdviser is an engine that does not take the Application's values as they are.
type valueAdviser interface {
	// HowToPass says what to write for a value to reach the engine, or "".
	HowToPass(value Value, inPipeline bool) string
}

// howToPass advises on a value that nothing uses, if that is because no step takes values.
func (r *run) howToPass(value Value) string {
	how := ""
	for _, planned := range r.config.plan {
		if adviser, ok := planned.engine.(valueAdviser); ok && how == "" {
			how = adviser.HowToPass(value, len(r.config.steps) > 0)
		}
	}
	if how == "" && len(r.handed)+len(r.claimed) == 0 && len(r.config.plan) > 0 {
		return fmt.Sprintf("remove it, or write ${%s} in a step's setting, or in a manifest that an envsubst step reads", value.Name)
	}
	return how
}

// Variables returns the environment that templates see: Argo CD's variables,
// the granted ones, and each value X as both ARGOCD_ENV_X and X. A bare name
// hides none of the others. Do not change the map.
func (s *Step) Variables() map[string]string {
	s.noteHanded()
	return s.run.allVariables()
}

func (r *run) allVariables() map[string]string {
	if r.variables == nil {
		r.variables = map[string]string{}
		for name, value := range r.byName {
			r.variables[name] = value.Text
		}
		maps.Copy(r.variables, r.sources.Environ())
		maps.Copy(r.variables, r.request.variables())
		for name, value := range r.byName {
			r.variables[envPrefix+name] = value.Text
		}
	}
	return r.variables
}

// Getenv looks a name up in Variables and claims it. A name that the process
// has but has not granted is an error, not an empty string that could switch
// objects off.
func (s *Step) Getenv(name string) (value string, found bool, err error) {
	s.run.noteLookup(strings.TrimPrefix(name, envPrefix))
	if value, found = s.run.allVariables()[name]; !found {
		return "", false, s.Sources.CheckEnv(name)
	}
	s.run.usage.noteVariable(name)
	return value, true, nil
}
