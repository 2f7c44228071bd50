package install

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

const (
	mainPlugin     = "loom"
	discoverPlugin = "loom-discover"
	exclusionsKey  = "reposerver.plugin.tar.exclusions"
)

// engineOfName has the further names that need no entry in the policy. serve always takes them.
var engineOfName = map[string]string{"gomplate": "gomplate", "carvel-ytt": "ytt", "oc-template": "openshift"}

// merger adds ours to values, in place. Its paths are dotted, and start at the chart's key.
type merger struct {
	files    valuesFiles
	key      []string
	values   map[string]any
	ours     map[string]any
	warnings []string
}

func (m *merger) merge(settings map[string]any) error {
	if err := m.makeRoom(); err != nil {
		return err
	}
	loom, defaults := m.mapAt("loom"), yamlval.Get[map[string]any](m.ours, "loom")
	theirs := maps.Clone(loom)
	for name, value := range defaults {
		// Once merged, a setting is theirs, and what they take out of it stays out.
		if loom[name] == nil {
			loom[name] = value
		} else if theirs["template"] == nil {
			loom[name] = yamlval.Merge(value, loom[name])
		}
	}
	loom["template"] = defaults["template"]
	if err := m.adoptWrittenSidecars(theirs, settings); err != nil {
		return err
	}
	maps.Copy(loom, settings)
	for _, step := range []func() error{m.checkSettings, m.addPlugins, m.addVariables, m.addVolumes, m.addSidecar} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// makeRoom creates the maps that ours go into, and checks the lists.
func (m *merger) makeRoom() error {
	for _, path := range []string{"loom", "configs.params", "configs.cmp.plugins", "repoServer"} {
		parent, keys := m.values, m.keys(path)
		for depth, key := range keys {
			if parent[key] == nil {
				parent[key] = map[string]any{}
			}
			var isMap bool
			if parent, isMap = parent[key].(map[string]any); !isMap {
				return &fault.Error{At: m.files.position(keys[:depth+1]), Fault: strings.Join(keys[:depth+1], ".") + " is not a map", Fix: "write it as a map of values, not as text or a list"}
			}
		}
	}
	for _, name := range []string{"env", "extraContainers", "volumes"} {
		value := m.mapAt("repoServer")[name]
		if _, isList := value.([]any); value != nil && !isList {
			return m.refuse("repoServer."+name, "is not a list", "start each of its entries with `- `")
		}
	}
	return nil
}

// checkSettings refuses here what would otherwise fail later, in Helm.
func (m *merger) checkSettings() error {
	loom, defaults := m.mapAt("loom"), yamlval.Get[map[string]any](m.ours, "loom")
	for _, name := range slices.Sorted(maps.Keys(loom)) {
		example, known := defaults[name]
		if !known {
			return m.refuse("loom."+name, "is not a setting of argocd-loom", "use one of "+strings.Join(slices.Sorted(maps.Keys(defaults)), ", "))
		}
		if reflect.TypeOf(loom[name]) != reflect.TypeOf(example) {
			return m.refuse("loom."+name, "has the wrong type", "write it as helm-chart/argo-cd-values.yaml does")
		}
	}
	for _, name := range m.listAt("loom.names") {
		if text, _ := name.(string); text == "" || strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-.") != "" {
			return m.refuse("loom.names", "has an entry that is not a plugin's name", "use lower-case letters, digits and dashes")
		}
	}
	if loom["image"] == "" {
		return m.refuse("loom.image", "is not set", "pass --image")
	}
	return nil
}

// names returns the plugin names that the settings ask for.
func (m *merger) names() []string {
	names := []string{mainPlugin}
	for _, name := range m.listAt("loom.names") {
		names = append(names, name.(string))
	}
	if m.mapAt("loom")["discover"] == true {
		names = append(names, discoverPlugin)
	}
	return names
}

// takenNames returns those whose sockets the sidecar will make.
func (m *merger) takenNames() []string {
	if !m.serves() {
		return m.names()
	}
	return slices.DeleteFunc(slices.Concat(m.names(), slices.Sorted(maps.Keys(engineOfName))), func(name string) bool {
		return slices.Contains(m.listAt("loom.skipPlugins"), any(name))
	})
}

func (m *merger) fixForTakenName(name string) string {
	const fix = "remove that plugin and its sidecar, as docs/migrating.md describes"
	if slices.Contains(m.names(), name) {
		return fix
	}
	return fix + ", or keep them and list " + name + " in loom.skipPlugins"
}

func (m *merger) serves() bool { return m.mapAt("loom")["serve"] == true }

func (m *merger) addPlugins() error {
	cmp, plugins := m.mapAt("configs.cmp"), m.mapAt("configs.cmp.plugins")
	for _, volume := range m.listAt("repoServer.volumes") {
		if cmp["create"] != true && yamlval.Get[string](volume, "configMap", "name") == "argocd-cmp-cm" && nameOf(volume) != "loom-plugins" {
			return m.refuse("repoServer.volumes", "mounts an argocd-cmp-cm of your own, which the chart would now overwrite",
				"move its plugins to configs.cmp.plugins and set configs.cmp.create, or rename it")
		}
	}
	cmp["create"] = true

	for _, name := range m.takenNames() {
		command := yamlval.Get[[]any](plugins[name], "generate", "command")
		if plugins[name] != nil && (len(command) == 0 || !strings.HasSuffix(fmt.Sprint(command[0]), "argocd-loom")) {
			return m.refuse("configs.cmp.plugins."+name, "is another plugin, and argocd-loom would take its name", m.fixForTakenName(name))
		}
	}
	for _, name := range append(m.names(), discoverPlugin) {
		standard, isBuiltIn := m.standardPlugin(name)
		if plugins[name] == nil {
			plugins[name] = standard
		}
		if !reflect.DeepEqual(plugins[name], standard) && m.serves() {
			m.warn("serve does not read configs.cmp.plugins.%s: what you changed there belongs in the policy", name)
		} else if !isBuiltIn && reflect.DeepEqual(plugins[name], standard) {
			m.warn("the policy must have %s under plugins", name)
		}
	}

	if params := m.mapAt("configs.params"); params[exclusionsKey] == nil {
		params[exclusionsKey] = yamlval.Get[string](m.ours, "configs", "params", exclusionsKey)
		if slices.ContainsFunc(m.listAt("repoServer.extraContainers"), func(container any) bool { return !isOurEntry(container) }) {
			m.warn(`your other plugins will no longer get the .git folder; if one needs it, set %s to "" under configs.params`, exclusionsKey)
		}
	}
	return nil
}

// standardPlugin returns the definition of a name. One that is not built in runs the policy's plugin.
func (m *merger) standardPlugin(name string) (plugin any, isBuiltIn bool) {
	shipped := yamlval.Get[map[string]any](m.ours, "configs", "cmp", "plugins")
	if shipped[name] != nil {
		return shipped[name], true
	}
	flag := "--as-plugin=" + name
	if engineOfName[name] != "" {
		flag = "--engine=" + engineOfName[name]
	}
	plugin = yamlval.Clone(shipped[mainPlugin])
	for _, path := range [][]string{{"generate"}, {"parameters", "dynamic"}} {
		step := yamlval.Get[map[string]any](plugin, path...)
		step["command"] = slices.Insert(step["command"].([]any), 2, any(flag))
	}
	return plugin, engineOfName[name] != ""
}

// addVariables adds the repo-server's variables to those that the values have.
// The chart concatenates global.env and repoServer.env, so a name must be in only one.
func (m *merger) addVariables() error {
	for _, variable := range yamlval.Get[[]any](m.ours, "repoServer", "env") {
		isPresent := false
		for _, path := range []string{"global.env", "repoServer.env"} {
			variables := m.listAt(path)
			for index, existing := range variables {
				if nameOf(existing) != nameOf(variable) {
					continue
				}
				if !reflect.DeepEqual(existing, variable) {
					m.warn("%s in %s is now %q, which argocd-loom requires", nameOf(variable), path, yamlval.Get[string](variable, "value"))
				}
				variables[index], isPresent = variable, true
			}
		}
		if !isPresent {
			m.mapAt("repoServer")["env"] = append(m.listAt("repoServer.env"), variable)
		}
	}
	return nil
}

// addVolumes keeps one of ours that they have changed, such as loom-tmp with a size limit.
func (m *merger) addVolumes() error {
	volumes := m.listAt("repoServer.volumes")
	for _, volume := range yamlval.Get[[]any](m.ours, "repoServer", "volumes") {
		if !slices.ContainsFunc(volumes, func(theirs any) bool { return nameOf(theirs) == nameOf(volume) }) {
			volumes = append(volumes, volume)
		}
	}
	m.mapAt("repoServer")["volumes"] = volumes
	return nil
}

func (m *merger) addSidecar() error {
	const path = "repoServer.extraContainers"
	containers := m.listAt(path)
	for _, container := range containers {
		if slices.Contains(m.takenNames(), nameOf(container)) {
			return m.refuse(path, "has another sidecar called "+nameOf(container)+", and argocd-loom would take that name", m.fixForTakenName(nameOf(container)))
		}
		if fields, _ := container.(map[string]any); isOurEntry(container) && len(fields) > 1 {
			return m.refuse(path, "has more than a name in argocd-loom's entry", "move the rest to the settings under loom")
		}
	}
	ours := yamlval.Get[[]any](m.ours, "repoServer", "extraContainers")[0]
	if at := slices.IndexFunc(containers, isOurEntry); at >= 0 {
		containers[at] = ours
	} else {
		containers = append(containers, ours)
	}
	m.mapAt("repoServer")["extraContainers"] = containers
	return nil
}

func isOurEntry(container any) bool {
	return strings.Contains(nameOf(container), ".Values.loom.template")
}

func nameOf(item any) string { return yamlval.Get[string](item, "name") }

func (m *merger) keys(path string) []string { return slices.Concat(m.key, strings.Split(path, ".")) }

func (m *merger) mapAt(path string) map[string]any {
	return yamlval.Get[map[string]any](m.values, m.keys(path)...)
}

func (m *merger) listAt(path string) []any { return yamlval.Get[[]any](m.values, m.keys(path)...) }

func (m *merger) refuse(path, problem, fix string) error {
	return &fault.Error{At: m.files.position(m.keys(path)), Fault: strings.Join(m.keys(path), ".") + " " + problem, Fix: fix}
}

func (m *merger) warn(format string, args ...any) {
	m.warnings = append(m.warnings, fmt.Sprintf(format, args...))
}
