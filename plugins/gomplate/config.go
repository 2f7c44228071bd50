package gomplate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// configFile is what the gomplate command loads from its working directory.
const configFile = ".gomplate.yaml"

type config struct {
	LeftDelim         string              `yaml:"leftDelim"`
	RightDelim        string              `yaml:"rightDelim"`
	MissingKey        string              `yaml:"missingKey"`
	Datasources       map[string]location `yaml:"datasources"`
	Context           map[string]location `yaml:"context"`
	Templates         nestedTemplates     `yaml:"templates"`
	InputDir          string              `yaml:"inputDir"`
	OutputDir         string              `yaml:"outputDir"`
	Excludes          []string            `yaml:"excludes"`
	ExcludeProcessing []string            `yaml:"excludeProcessing"`

	path    string // empty if there is no file
	workDir workDir
	lines   map[string]int // by key
}

// configShapes has each key that is read, and how to write it.
var configShapes = map[string]string{
	"leftDelim":         "quote it",
	"rightDelim":        "quote it",
	"missingKey":        "use one of error, zero, default, invalid",
	"datasources":       "write each as `name: {url: …}`",
	"context":           "write each as `name: {url: …}`",
	"templates":         "write each as `name: {url: …}`, or give a list of name=path",
	"inputDir":          "give one folder",
	"outputDir":         "give one folder",
	"excludes":          "give a list of quoted patterns",
	"excludeProcessing": "give a list of quoted patterns",
}

// idleKeys cannot change an object: no file is written, no command is run, and
// experimental functions are always on.
var idleKeys = []string{"chmod", "suppressEmpty", "execPipe", "pluginTimeout", "experimental"}

type location struct {
	URL    string      `yaml:"url"`
	Header http.Header `yaml:"header"`

	workDir workDir // where a relative path starts
}

func (l *location) UnmarshalYAML(node *yaml.Node) error {
	var fields map[string]yaml.Node
	if err := node.Decode(&fields); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if known := []string{"url", "header"}; !slices.Contains(known, key) {
			return unknownKey(key, lineOfKey(node, key), known)
		}
	}
	type plain location
	return node.Decode((*plain)(l))
}

// nestedTemplates is written as a map, or as a list of alias=path.
type nestedTemplates map[string]location

func (t *nestedTemplates) UnmarshalYAML(node *yaml.Node) error {
	*t = nestedTemplates{}
	if node.Kind == yaml.MappingNode {
		return node.Decode((*map[string]location)(t))
	}
	var entries []string
	err := node.Decode(&entries)
	for _, entry := range entries {
		alias, target, _ := strings.Cut(entry, "=")
		(*t)[alias] = location{URL: cmp.Or(target, alias)}
	}
	return err
}

func readConfig(step *render.Step) (config, error) {
	named := step.Text(configSetting)
	name := cmp.Or(named, configFile)
	c := config{MissingKey: "error"}
	text, err := step.ReadText(name)
	switch {
	case named == "" && errors.Is(err, fs.ErrNotExist):
		return c, nil
	case err != nil:
		return c, fault.At(step.Where(configSetting), err)
	}
	c.workDir = workDirOf(step.Sources, name)
	c.path = name
	if err := c.parse(text); err != nil {
		return c, fault.At(fault.Position{File: name}, err)
	}
	for _, group := range []map[string]location{c.Datasources, c.Context, c.Templates} {
		for alias, at := range group {
			at.workDir = c.workDir
			group[alias] = at
		}
	}
	return c, nil
}

func (c *config) parse(text string) error {
	root, fields, err := configFields(text)
	if err != nil {
		return err
	}
	c.lines = map[string]int{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		c.lines[key] = lineOfKey(root, key)
		if err := c.setKey(key, fields[key]); err != nil {
			return err
		}
	}
	c.MissingKey = cmp.Or(c.MissingKey, "error")
	if !slices.Contains([]string{"error", "zero", "default", "invalid"}, c.MissingKey) {
		return &fault.Error{At: c.at("missingKey"), Fault: "missingKey has an unknown value", Fix: configShapes["missingKey"]}
	}
	if c.OutputDir != "" && c.InputDir == "" {
		return &fault.Error{At: c.at("outputDir"), Fault: "outputDir is refused without inputDir: it is unclear which files are meant",
			Fix: "add inputDir, or remove outputDir", Kind: fault.ErrRefused}
	}
	return nil
}

// setKey decodes one key at a time, so that an error can name it.
func (c *config) setKey(key string, value yaml.Node) error {
	switch key {
	case "plugins", "postExec":
		return &fault.Error{At: c.at(key), Fault: key + " is refused: it would run the repository's commands",
			Fix: "remove it; the operator can declare a filter instead", Kind: fault.ErrRefused}
	case "in", "inputFiles", "outputFiles", "outputMap":
		return &fault.Error{At: c.at(key), Fault: key + " is refused: the objects go to Argo CD, not to files",
			Fix: "remove it, and choose the files with inputDir or LOOM_FILES", Kind: fault.ErrRefused}
	}
	if slices.Contains(idleKeys, key) {
		return nil
	}
	if configShapes[key] == "" {
		return unknownKey(key, c.lines[key], slices.AppendSeq(slices.Clone(idleKeys), maps.Keys(configShapes)))
	}
	entry := yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: key}, &value}}
	err := entry.Decode(c)
	if _, ours := errors.AsType[*fault.Error](err); err == nil || ours {
		return err
	}
	return &fault.Error{At: c.at(key), Fault: key + " has the wrong shape", Fix: configShapes[key]}
}

func (c *config) at(key string) fault.Position {
	return fault.Position{File: c.path, Line: c.lines[key]}
}

// configFields returns a config's keys with merges resolved. Its errors name no file.
func configFields(text string) (root *yaml.Node, fields map[string]yaml.Node, err error) {
	roots, err := yamlval.Parse(text)
	switch {
	case err != nil || len(roots) == 0:
		return nil, nil, err
	case len(roots) > 1:
		return nil, nil, &fault.Error{At: fault.Position{Line: roots[1].Line}, Fault: "gomplate would ignore this second document", Fix: "join the two"}
	case roots[0].Decode(&fields) != nil:
		return nil, nil, &fault.Error{At: fault.Position{Line: roots[0].Line}, Fault: "this is not a map of settings", Fix: "write `key: value`, with each key once"}
	}
	return roots[0], fields, nil
}

func lineOfKey(node *yaml.Node, name string) int {
	key, _ := yamlval.Field(node, name)
	return cmp.Or(key, node).Line
}

func unknownKey(key string, line int, known []string) error {
	fix := "remove it"
	if nearest, edits := fault.Nearest(key, known); edits <= 2 {
		fix = "did you mean " + nearest + "?"
	}
	return &fault.Error{At: fault.Position{Line: line}, Fault: fmt.Sprintf("gomplate has no setting %q", key), Fix: fix}
}
