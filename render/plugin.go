package render

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Plugin is what the operator has a plugin name mean. It grants nothing.
type Plugin struct {
	Name string `json:"name"`
	// Config is a loom.yaml without its version: a map, at its lines in File.
	Config *yaml.Node `json:"config"`
	File   string     `json:"file"`
}

// CheckPlugin returns the first mistake in a plugin's engine, steps or settings.
func (r *Renderer) CheckPlugin(plugin *Plugin) error {
	_, err := r.readPlugin(plugin, yamlval.DefaultLimits)
	return err
}

func (r *Renderer) readPlugin(plugin *Plugin, limits Limits) (*config, error) {
	c := r.newConfig(limits)
	if err := c.readKeys(plugin.Config, plugin.File); err != nil {
		return nil, err
	}
	if len(c.steps) > 0 {
		return c, c.checkBesideSteps()
	}
	if engine, ok := c.settings[engineSetting.Name]; ok {
		return c, c.checkSelection(engine.text, "set by "+engine.at.String())
	}
	return c, nil
}

// addPlugin lays a plugin under what the author set. Its engine is a preset,
// which the author may replace. Its steps are not: to leave out a filter would
// deploy the placeholders.
func (c *config) addPlugin(plugin *Plugin) error {
	under, err := c.renderer.readPlugin(plugin, c.limits)
	if err != nil {
		return err
	}
	if len(under.steps) > 0 {
		if at, chosen := c.authorsChoice(); chosen {
			return &Error{At: at, Fault: fmt.Sprintf("the plugin %s has steps of its own, at %s", plugin.Name, under.steps[0].at),
				Fix: "remove this, or set plugin.name to loom and write all the steps in a loom.yaml"}
		}
		c.steps = under.steps
	} else if len(c.steps) > 0 {
		delete(under.settings, FilesSetting().Name) // they were for the engine that the steps replace
	}
	c.presetEngine = under.settings[engineSetting.Name]
	delete(under.settings, engineSetting.Name)
	for name, value := range under.settings {
		own, overridden := c.settings[name]
		switch {
		case !overridden:
			c.settings[name] = value
		case name == ExcludeSetting().Name:
			// Replacing the plugin's list would deploy what it left out.
			own.list = slices.Concat(value.list, own.list)
			c.settings[name] = own
		}
	}
	c.defaults = slices.Concat(under.defaults, c.defaults)
	return nil
}

// authorsChoice returns where the author chose steps, an engine or its files.
func (c *config) authorsChoice() (at Position, chosen bool) {
	if len(c.steps) > 0 {
		return c.steps[0].at, true
	}
	for _, name := range append(c.renderer.choosingSettings(), FilesSetting().Name) {
		if given, ok := c.settings[name]; ok {
			return given.at, true
		}
	}
	return Position{}, false
}
