package helmfile

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/argocd-loom/argocd-loom/internal/engine/helmchart"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// globalFlags are those of every command. Paths are absolute, so that none is taken for a URL or for stdin.
func globalFlags(step *render.Step, entry, dir string) ([]string, error) {
	valueFiles, err := stateValueFiles(step, dir)
	return slices.Concat(
		// Files that run side by side would print their objects in any order.
		[]string{"--no-color", "--quiet", "--sequential-helmfiles"},
		helmchart.Flags("file", filepath.Join(dir, entry)),
		helmchart.Flags("environment", step.Text(environmentSetting)),
		helmchart.Flags("namespace", step.Text(namespaceSetting)),
		helmchart.Flags("state-values-file", valueFiles...),
	), err
}

func selectorsOf(step *render.Step) ([]string, error) {
	given := step.YAML(selectorsSetting)
	items, isList := given.([]any)
	if !isList && given != nil {
		items = []any{given}
	}
	var selectors []string
	for _, item := range items {
		selector, _ := item.(string)
		if !strings.Contains(selector, "=") {
			return nil, &fault.Error{At: step.Where(selectorsSetting), Fault: "a selector is not of the form label=value",
				Fix: "write tier=web,zone!=eu for the releases that match both, or [tier=web, tier=db] for those that match either"}
		}
		selectors = append(selectors, selector)
	}
	return selectors, nil
}

func templateFlags(step *render.Step, files *gathered) ([]string, error) {
	cluster := helmchart.Defaults(step.Request)
	kubeVersion, err := kubeVersionOf(step, files, cluster.KubeVersion)
	if err != nil {
		return nil, err
	}
	apiVersions, err := apiVersionsFlag(step)
	if err != nil {
		return nil, err
	}
	switches := helmchart.Switches(map[string]bool{
		"include-crds":             !step.Bool(skipCRDsSetting),
		"no-hooks":                 step.Bool(skipHooksSetting),
		"skip-tests":               step.Bool(skipTestsSetting),
		"skip-deps":                step.Bool(skipDepsSetting),
		"skip-schema-validation":   step.Bool(skipSchemaValidationSetting),
		"include-transitive-needs": step.Bool(includeNeedsSetting),
	})
	return slices.Concat(helmchart.Flags("kube-version", kubeVersion), helmchart.Flags("args", apiVersions...), switches), nil
}

// kubeVersionOf returns the value of --kube-version, which overrides every kubeVersion in the helmfiles.
func kubeVersionOf(step *render.Step, files *gathered, cluster string) (string, error) {
	wanted := cluster
	if step.IsSet(kubeVersionSetting) {
		wanted = step.Text(kubeVersionSetting)
	} else if at, isPinned := files.findKey("kubeVersion"); isPinned {
		if files.allReleasesHave("kubeVersion") {
			return "", nil
		}
		return "", &fault.Error{At: at, Fault: "helmfile cannot give this kubeVersion to some releases and the cluster's to the others",
			Fix: `set kube-version to helmfile for the helmfile's own, or to ${KUBE_VERSION} for the cluster's everywhere`}
	}
	if wanted == "helmfile" {
		return "", nil
	}
	plain, err := helmchart.PlainKubeVersion(wanted)
	return plain, fault.At(step.Where(kubeVersionSetting), err)
}

// apiVersionsFlag returns Helm's flag, since helmfile has none.
func apiVersionsFlag(step *render.Step) ([]string, error) {
	list := strings.Join(listAPIVersions(step), ",")
	// Helmfile splits --args at spaces.
	if strings.ContainsFunc(list, unicode.IsSpace) {
		return nil, &fault.Error{At: step.Where(apiVersionsSetting), Fault: "an API version holds a space", Fix: "write each like monitoring.coreos.com/v1"}
	}
	return helmchart.Flags("api-versions", list), nil
}

func listAPIVersions(step *render.Step) []string {
	if step.IsSet(apiVersionsSetting) {
		return step.List(apiVersionsSetting)
	}
	return helmchart.Defaults(step.Request).APIVersions
}

// addAPIVersions appends a document with apiVersions to each helmfile in the
// copy, because helmfile does not pass --args to a chart that it rewrites. A
// helmfile's or a release's own apiVersions win.
func (p *program) addAPIVersions() error {
	versions := listAPIVersions(p.step)
	_, isRewritten := p.files.findKey("jsonPatches", "strategicMergePatches", "transformers", "forceNamespace", "dependencies")
	hasOwn := slices.ContainsFunc(p.files.documents, func(d *document) bool { return d.isState() && d.hasTopKey("apiVersions") })
	if !isRewritten || hasOwn || len(versions) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(versions) // strings always encode
	for _, d := range p.files.documents {
		if !d.isState() || !d.hasTopKey("releases", "bases") {
			continue
		}
		if err := p.replace(d.name, []byte(d.text+"\n---\napiVersions: "+string(encoded)+"\n")); err != nil {
			return err
		}
	}
	return nil
}
