package argocd

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// PluginEngines maps the plugin names that ship ready to their preset engines.
var PluginEngines = map[string]string{"loom": "", "gomplate": "gomplate", "carvel-ytt": "ytt", "oc-template": "openshift"}

// Plugin is spec.source.plugin.
type Plugin struct {
	Name       string             `json:"name,omitempty"`
	Env        []EnvEntry         `json:"env,omitempty"`
	Parameters []render.Parameter `json:"parameters,omitempty"`
}

// EnvEntry is an entry of spec.source.plugin.env.
type EnvEntry struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// PluginOf reads the plugin of an Application's source.
func PluginOf(source map[string]any) (Plugin, error) {
	var plugin Plugin
	err := yamlval.Into(source["plugin"], &plugin)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = &fault.Error{Fault: "plugin." + mistyped.Field + " has the wrong type", Fix: "quote numbers and booleans: env and parameters hold strings"}
	}
	return plugin, err
}

// Request returns what the sidecar would be asked, given the operator's named
// plugins. As in Argo CD, $X in an env value is one of the build variables or
// nothing, and $$ is $.
func (p Plugin) Request(build map[string]string, named map[string]*render.Plugin) *render.Request {
	req := &render.Request{Build: build, Env: map[string]string{}, Parameters: p.Parameters, Engine: PluginEngines[p.Name], Plugin: named[p.Name]}
	for _, entry := range p.Env {
		req.Env[entry.Name] = Expand(entry.Value, build)
	}
	return req
}

// Expand substitutes build variables as Argo CD does in a source's options.
func Expand(text string, build map[string]string) string {
	return os.Expand(text, func(name string) string {
		if name == "$" {
			return "$"
		}
		return build[name]
	})
}

// Override lays a folder's .argocd-source.yaml, and then the one for this
// Application, over a source. Each is a JSON merge patch, so a list replaces
// the source's. It returns a new source and the names of the files it applied.
func Override(source map[string]any, files render.Files, appName string) (map[string]any, []string, error) {
	patched := source
	var applied []string
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + appName + ".yaml"} {
		data, err := files.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		docs, err := yamlval.Decode(yamlval.Text(data), yamlval.DefaultLimits)
		if err != nil {
			return nil, nil, fault.At(fault.Position{File: name}, err)
		}
		if len(docs) == 0 {
			continue
		}
		patch, ok := docs[0].Value.(map[string]any)
		if !ok {
			return nil, nil, &fault.Error{At: fault.Position{File: name, Line: docs[0].Line}, Fault: "this is not a map", Fix: "write it like an Application's spec.source"}
		}
		for _, fixed := range []string{"repoURL", "path", "chart", "targetRevision"} {
			delete(patch, fixed)
		}
		patched, applied = mergePatch(patched, patch), append(applied, name)
	}
	return patched, applied, nil
}

func mergePatch(target, patch map[string]any) map[string]any {
	merged := make(map[string]any, len(target))
	maps.Copy(merged, target)
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(merged, key)
		case map[string]any:
			merged[key] = mergePatch(yamlval.Get[map[string]any](merged, key), value)
		default:
			merged[key] = value
		}
	}
	return merged
}

// OverrideRequest is Override for a request that stands in for an Application.
// It warns when the files replace something that the request had.
func OverrideRequest(req *render.Request, files render.Files, named map[string]*render.Plugin) (_ *render.Request, warnings []string, err error) {
	source, applied, err := Override(nil, files, req.AppName())
	if err != nil || len(applied) == 0 {
		return req, nil, err
	}
	file := applied[len(applied)-1]
	plugin, err := PluginOf(source)
	if err != nil {
		return nil, nil, fault.At(fault.Position{File: file}, err)
	}
	patched := plugin.Request(req.Build, named)
	if plugin.Name == "" {
		patched.Engine, patched.Plugin = req.Engine, req.Plugin
	}
	if plugin.Env == nil {
		patched.Env = req.Env
	} else if len(req.Env) > 0 {
		warnings = append(warnings, file+": its plugin.env replaces every --env, as it would in Argo CD")
	}
	if plugin.Parameters == nil {
		patched.Parameters = req.Parameters
	} else if len(req.Parameters) > 0 {
		warnings = append(warnings, file+": its plugin.parameters replace every --parameter, as they would in Argo CD")
	}
	return patched, warnings, nil
}
