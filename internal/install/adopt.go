package install

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

const tokenPath = "/var/run/secrets/kubernetes.io/serviceaccount"

// ownMounts are the volumes that loom.template mounts, by path.
var ownMounts = map[string]string{
	"/var/run/argocd":                            "var-files",
	"/home/argocd/cmp-server/plugins":            "plugins",
	"/home/argocd/cmp-server/config/plugin.yaml": "loom-plugins",
	"/tmp":                         "loom-tmp",
	"/etc/argocd-loom/policy":      "loom-policy",
	"/etc/argocd-loom/key":         "loom-key",
	"/etc/argocd-loom/credentials": "loom-credentials",
	"/app/config/tls":              "tls-certs",
	tokenPath:                      "loom-no-token",
}

// adoptWrittenSidecars turns sidecars of ours that are written out in full, as
// earlier releases had them, into settings. It loses nothing that was changed in them.
func (m *merger) adoptWrittenSidecars(theirs, overrides map[string]any) error {
	const path = "repoServer.extraContainers"
	loom := m.mapAt("loom")
	var kept []any
	var adopted map[string]any
	for _, container := range m.listAt(path) {
		if !slices.ContainsFunc(yamlval.Get[[]any](container, "volumeMounts"), func(mount any) bool { return nameOf(mount) == "loom-plugins" }) {
			kept = append(kept, container)
			continue
		}
		plugin, settings, unknown := settingsOf(container.(map[string]any))
		if unknown != "" {
			return m.refuse(path, "has the sidecar "+nameOf(container)+", whose "+unknown+" the settings under loom cannot express",
				"undo that change, or go on using these values as they are, with a new image")
		}
		if adopted != nil && !reflect.DeepEqual(settings, adopted) {
			return m.refuse(path, "has the sidecar "+nameOf(container)+", which differs from argocd-loom's others in more than its name",
				"make them alike, since the settings under loom apply to all")
		}
		adopted = settings
		if names, _ := loom["names"].([]any); plugin == discoverPlugin {
			loom["discover"] = true
		} else if plugin != mainPlugin && !slices.Contains(names, any(plugin)) {
			loom["names"] = append(names, plugin)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(adopted)) {
		isSet := theirs[name] != nil && !reflect.DeepEqual(theirs[name], yamlval.Get[any](m.ours, "loom", name))
		if isSet && overrides[name] == nil && !reflect.DeepEqual(theirs[name], adopted[name]) {
			return m.refuse("loom."+name, "differs from what the sidecar in "+path+" has", "make them alike, or remove one")
		}
		loom[name] = adopted[name]
	}
	m.mapAt("repoServer")["extraContainers"] = kept
	return nil
}

// settingsOf returns the settings that give the same container, or the part for which there is none.
func settingsOf(container map[string]any) (plugin string, settings map[string]any, unknown string) {
	settings = map[string]any{"resources": map[string]any{}, "securityContext": map[string]any{}}
	add := func(setting string, item any) {
		settings[setting] = append(yamlval.Get[[]any](settings, setting), item)
	}
	for _, field := range slices.Sorted(maps.Keys(container)) {
		switch value := container[field]; field {
		case "name":
		case "command":
			if !reflect.DeepEqual(value, []any{"/var/run/argocd/argocd-cmp-server"}) {
				return "", nil, field
			}
		case "image":
			if image, _ := value.(string); !strings.Contains(image, ".Values.loom.image") {
				settings[field] = value
			}
		case "imagePullPolicy", "envFrom", "resources", "securityContext":
			settings[field] = value
		case "env":
			for _, variable := range yamlval.Get[[]any](value) {
				if nameOf(variable) == "PLUGIN_NAME" {
					plugin = yamlval.Get[string](variable, "value")
				} else {
					add(field, variable)
				}
			}
		case "volumeMounts":
			for _, mount := range yamlval.Get[[]any](value) {
				switch path, volume := yamlval.Get[string](mount, "mountPath"), nameOf(mount); {
				case ownMounts[path] == "":
					add(field, mount)
				case path == tokenPath && volume == "loom-token":
					settings["clusterTemplates"] = true
				case path == tokenPath && strings.Contains(volume, ".Values.loom.clusterTemplates"):
				case volume != ownMounts[path]:
					return "", nil, "mount at " + path
				}
			}
		default:
			return "", nil, field
		}
	}
	if plugin == "" {
		return "", nil, "lack of PLUGIN_NAME"
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		// The chart ran these as a template, and would not run the setting.
		if strings.Contains(string(yamlval.Encode(settings[name])), "{{") {
			return "", nil, "template in " + name
		}
	}
	return plugin, settings, ""
}
