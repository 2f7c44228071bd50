package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlstruct"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// Plugins are the plugin names that the operator adds to those that ship ready.
// Loading checks only their shape, since the policy knows no engine. A render
// checks the one that it runs, and Check all of them.
type Plugins map[string]*render.Plugin

// DecodeNode implements yamlstruct.NodeDecoder.
func (p *Plugins) DecodeNode(d yamlstruct.Decoder, node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return d.Problem(node, "plugins is invalid", "write a map of names, like `templates: {engine: gomplate}`")
	}
	*p = Plugins{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, config := pair[0].Value, yamlval.Target(pair[1])
		_, shipped := argocd.PluginEngines[name]
		switch {
		case len(validation.IsDNS1123Label(name)) > 0:
			return d.Problem(pair[0], "a plugin's name is not a DNS label", "use up to 63 lower-case letters, digits and inner hyphens")
		case shipped:
			return d.Problem(pair[0], "the plugin "+name+" is built in", "choose another name")
		case (*p)[name] != nil:
			return d.Problem(pair[0], name+" is set twice", "keep one")
		case config.Kind != yaml.MappingNode:
			return d.Problem(pair[0], "the plugin "+name+" is not a map", "write it like {engine: gomplate} or {steps: [helm: {}]}; with {} the engine is detected")
		}
		if key, _ := yamlval.Field(config, "version"); key != nil {
			return d.Problem(key, "a plugin has no version of its own", "remove it")
		}
		(*p)[name] = &render.Plugin{Name: name, Config: config, File: d.File}
	}
	return nil
}

// Check returns the first mistake in any plugin's engine, steps or settings.
func (p Plugins) Check(renderer *render.Renderer) error {
	inFileOrder := slices.SortedFunc(maps.Values(p), func(a, b *render.Plugin) int {
		return cmp.Or(a.Config.Line-b.Config.Line, strings.Compare(a.Name, b.Name))
	})
	for _, plugin := range inFileOrder {
		if err := renderer.CheckPlugin(plugin); err != nil {
			return err
		}
	}
	return nil
}

// Address sends a request to a plugin name, built in or the operator's. An
// unknown name is an error: detecting an engine could misread another plugin's Applications.
func (p Plugins) Address(req *render.Request, name string) error {
	engine, shipped := argocd.PluginEngines[name]
	if !shipped && p[name] == nil {
		fix := "add it under `plugins` in the file that --policy names"
		if nearest, edits := fault.Nearest(name, slices.Sorted(maps.Keys(p))); nearest != "" && edits <= 2 {
			fix = "did you mean " + nearest + "? If not, " + fix
		}
		return &fault.Error{Fault: fmt.Sprintf("there is no plugin %q", name), Fix: fix}
	}
	req.Engine, req.Plugin = engine, p[name]
	return nil
}
