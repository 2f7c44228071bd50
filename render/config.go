package render

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

const (
	configFile    = "loom.yaml"
	configVersion = "1"
)

// config is what an author set, from all three places.
type config struct {
	renderer *Renderer
	limits   Limits
	options  map[string]Option // by parameter name
	settings map[string]given  // by parameter name
	steps    []plannedStep
	// presetEngine is that of a named plugin. It yields to the author's choice.
	presetEngine given
	// Values come in three layers; value files go between the first two.
	defaults, fromEnv, fromParameters []Value

	// What refuseIgnored needs to know of the render.
	plan       []plannedStep
	detected   *detection // nil if the engine or the steps were named
	ran        bool       // the last step has begun
	claimedAll bool       // an engine takes any value, whether or not it uses it
}

type plannedStep struct {
	engine   Engine
	at       Position
	settings map[string]given // by the setting's own name
}

// configure lays parameters over env, env over loom.yaml, and that over a named plugin.
func (r *Renderer) configure(req *Request, sources Sources) (*config, error) {
	c := r.newConfig(sources.Limits())
	if err := c.readEnv(req.Env); err != nil {
		return nil, err
	}
	if err := c.readParameters(req.Parameters); err != nil {
		return nil, err
	}
	if err := c.readAuthorsConfig(sources); err != nil {
		return nil, err
	}
	if req.Plugin != nil {
		return c, c.addPlugin(req.Plugin)
	}
	return c, nil
}

func (r *Renderer) newConfig(limits Limits) *config {
	c := &config{renderer: r, limits: limits, options: map[string]Option{}, settings: map[string]given{}}
	for _, option := range r.Options() {
		c.options[option.Parameter] = option
	}
	return c
}

func (c *config) readAuthorsConfig(sources Sources) error {
	if pipeline, ok := c.settings[pipelineSetting.Name]; ok {
		return c.readConfig(pipeline.at.File, yamlval.Text([]byte(pipeline.text)))
	}
	data, err := sources.ReadFile(configFile)
	if errors.Is(err, fs.ErrNotExist) {
		return checkNoMisnamedConfig(sources)
	} else if err != nil {
		return err
	}
	return c.readConfig(configFile, yamlval.Text(data))
}

// checkNoMisnamedConfig keeps a loom.yml from being skipped as data, which
// would render the folder without its steps.
func checkNoMisnamedConfig(sources Sources) error {
	entries, err := sources.ReadDir(".")
	for _, entry := range entries {
		if strings.EqualFold(entry.Name, configFile) || strings.EqualFold(entry.Name, "loom.yml") {
			return &Error{At: Position{File: entry.Name}, Fault: "this file is not read under this name", Fix: "rename it to " + configFile}
		}
	}
	return err
}

func (c *config) readEnv(env map[string]string) error {
	byVariable := map[string]Option{}
	for _, option := range c.options {
		if option.Variable != "" {
			byVariable[option.Variable] = option
		}
	}
	for _, name := range sortedKeys(env) {
		at := Position{File: "env " + name}
		option, isSetting := byVariable[name]
		switch {
		case isSetting && env[name] == "":
			// ApplicationSets leave unused entries empty.
		case isSetting:
			value, err := option.fromText(env[name], at, c.limits)
			if err != nil {
				return err
			}
			c.settings[option.Parameter] = value
		default:
			c.fromEnv = append(c.fromEnv, textValue(name, env[name], FromEnv, at))
		}
	}
	return nil
}

func (c *config) readParameters(params []Parameter) error {
	for _, param := range params {
		at := Position{File: "parameter " + param.Name}
		option, isSetting := c.options[param.Name]
		if !isSetting {
			c.fromParameters = append(c.fromParameters, parameterValue(param, at))
			continue
		}
		if len(param.Array) == 0 && len(param.Map) == 0 && (param.String == nil || *param.String == "") {
			continue // Argo CD's UI leaves a cleared field behind
		}
		value, err := option.fromParameter(param, at, c.limits)
		if err != nil {
			return err
		}
		if param.Name != valuesSetting.Name {
			c.settings[param.Name] = value
			continue
		}
		for _, name := range sortedKeys(value.entries) {
			entry := textValue(name, value.entries[name], FromParameter, at)
			entry.InValues = true
			c.fromParameters = append(c.fromParameters, entry)
		}
	}
	return nil
}

func (c *config) readConfig(file, text string) error {
	roots, err := yamlval.Parse(text)
	if err != nil {
		return At(Position{File: file}, err)
	}
	if len(roots) != 1 || roots[0].Kind != yaml.MappingNode {
		return &Error{At: Position{File: file, Line: 1}, Fault: "this is not one YAML map", Fix: "start with `version: 1`, then `steps:`"}
	}
	if _, version := yamlval.Field(roots[0], "version"); version == nil {
		return &Error{At: Position{File: file, Line: roots[0].Line}, Fault: "there is no version", Fix: "add `version: 1`"}
	} else if version.Value != configVersion {
		return &Error{At: Position{File: file, Line: version.Line}, Fault: "this release reads only version 1", Fix: "write `version: 1`, or upgrade argocd-loom"}
	}
	return c.readKeys(roots[0], file, "version")
}

// readKeys reads the settings, values and steps of a loom.yaml, and skips the keys in besides.
func (c *config) readKeys(root *yaml.Node, file string, besides ...string) error {
	keys := slices.Concat(sortedKeys(c.options), besides, []string{"steps"})
	keys = slices.DeleteFunc(keys, func(key string) bool { return key == pipelineSetting.Name })
	return eachField(root, file, keys, func(key string, node *yaml.Node) (err error) {
		switch {
		case slices.Contains(besides, key):
		case key == "steps":
			c.steps, err = c.readSteps(node, file)
		case key == valuesSetting.Name:
			c.defaults, err = nodeValues(node, file, FromConfig, c.limits)
		default:
			value, err := c.options[key].fromNode(node, file, c.limits)
			value.inConfig = true
			if _, overridden := c.settings[key]; !overridden {
				c.settings[key] = value
			}
			return err
		}
		return err
	})
}

const maxSteps = 100

func (c *config) readSteps(list *yaml.Node, file string) ([]plannedStep, error) {
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 || len(list.Content) > maxSteps {
		return nil, &Error{At: Position{File: file, Line: list.Line}, Fault: fmt.Sprintf("steps is not a list of 1 to %d steps", maxSteps), Fix: stepFix}
	}
	var steps []plannedStep
	for _, item := range list.Content {
		step := plannedStep{at: Position{File: file, Line: item.Line}, settings: map[string]given{}}
		if item = yamlval.Target(item); item.Kind != yaml.MappingNode || len(item.Content) != 2 {
			return nil, &Error{At: step.at, Fault: "a step is not a map with one key, the engine's name", Fix: stepFix}
		}
		name, body := item.Content[0].Value, yamlval.Target(item.Content[1])
		if step.engine = c.renderer.engine(name); step.engine == nil {
			return nil, &Error{At: step.at, Fault: fmt.Sprintf("there is no engine %q", name), Fix: fault.Suggest(name, c.renderer.engineNames())}
		}
		if body.Kind != yaml.MappingNode && body.Tag != "!!null" {
			return nil, &Error{At: step.at, Fault: "the settings of " + name + " are not a map", Fix: stepFix}
		}
		declared := map[string]Setting{}
		for _, setting := range step.engine.Info().Settings {
			declared[setting.Name] = setting
		}
		err := eachField(body, file, sortedKeys(declared), func(key string, node *yaml.Node) (err error) {
			step.settings[key], err = declared[key].fromNode(node, file, c.limits)
			return err
		})
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

const stepFix = "write each step like `- ytt: {files: [overlays]}`"

// eachField refuses unknown, repeated and empty keys.
func eachField(node *yaml.Node, file string, known []string, read func(key string, value *yaml.Node) error) error {
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value, at := pair[0].Value, yamlval.Target(pair[1]), Position{File: file, Line: pair[0].Line}
		switch {
		case !slices.Contains(known, key):
			return &Error{At: at, Fault: fmt.Sprintf("unknown key %q", key), Fix: fault.Suggest(key, known)}
		case seen[key]:
			return &Error{At: at, Fault: key + " is set twice", Fix: "keep one"}
		case value.Tag == "!!null":
			return &Error{At: at, Fault: key + " has no value", Fix: "give it one, or remove it"}
		}
		seen[key] = true
		if err := read(key, value); err != nil {
			return err
		}
	}
	return nil
}

// text returns a Text or Bool setting of the whole Application.
func (c *config) text(setting Setting) string {
	if value, ok := c.settings[setting.Name]; ok {
		return value.text
	}
	return setting.Default
}

func sortedKeys[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }
