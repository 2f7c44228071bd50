package filter

import (
	"maps"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// Signs implements render.Detector. A filter is never detected, since it needs
// a name, but its absence can be.
func (engine) Signs() render.Signs {
	const run = "ask the operator to declare the command as a filter, and add `- filter: {name: NAME}` to the steps in a loom.yaml"
	const store = "an Application's variables do not reach a filter: ask the operator to declare one filter for each store, and name that filter in the step"
	return render.Signs{Rank: 200, Missed: missed, Foreign: map[string]string{
		"AVP_*":                 store,
		"VAULT_*":               store,
		"LOVELY_PLUGINS*":       run,
		"LOVELY_PREPROCESSORS*": "no command may edit the files; use a step's template setting, or a later gomplate, envsubst or kustomize step",
	}}
}

// missed keeps argocd-vault-plugin's placeholders from being deployed as the secrets.
func missed(folder render.Folder) error {
	refuse := func(at fault.Position, problem string) *fault.Error {
		return &fault.Error{At: at, Fault: problem + ", but no filter runs",
			Fix: "add a loom.yaml with the operator's filter: {version: 1, steps: [" + folder.Engine + ": {}, filter: {name: NAME}]}; " +
				"or set LOOM_ENGINE=" + folder.Engine + " to go without"}
	}
	if at, ok := folder.Given("filter-name"); ok {
		return refuse(at, "this names a filter")
	}
	for _, name := range slices.Sorted(maps.Keys(folder.Request.Env)) {
		if strings.HasPrefix(name, "AVP_") && folder.Request.Env[name] != "" {
			problem := refuse(fault.Position{File: "env " + name}, "this is argocd-vault-plugin's setting")
			problem.Fix = "remove " + name + ", which cannot reach a filter, and " + problem.Fix
			return problem
		}
	}
	for _, object := range folder.Objects {
		if awaitsVault(object) {
			return refuse(object.At, "this "+object.Kind()+" has placeholders for argocd-vault-plugin")
		}
	}
	return nil
}

func awaitsVault(object render.Object) bool {
	annotations := yamlval.Get[map[string]any](object.Data["metadata"], "annotations")
	// The placeholders in an Application are for its own render.
	if strings.HasPrefix(object.APIVersion(), "argoproj.io/") && strings.HasPrefix(object.Kind(), "Application") ||
		annotations["avp.kubernetes.io/ignore"] == "true" {
		return false
	}
	return annotations["avp.kubernetes.io/path"] != nil || holdsPlaceholder(object.Data)
}

// holdsPlaceholder looks for <path:secret#key>.
func holdsPlaceholder(value any) (found bool) {
	yamlval.EachString(value, func(text string) {
		_, rest, _ := strings.Cut(text, "<path:")
		inside, _, closed := strings.Cut(rest, ">")
		found = found || closed && strings.Contains(inside, "#")
	})
	return found
}
