package helmfile

import "github.com/argocd-loom/argocd-loom/render"

var (
	fileSetting = render.Setting{Name: "file",
		Doc: "The helmfile, or a folder of them. Default: helmfile.yaml, helmfile.yaml.gotmpl or helmfile.d."}
	includeSetting = render.Setting{Name: "include", Kind: render.List,
		Doc: "Files and folders outside the helmfile's folder that it needs. Those that a ../ path in it names are found without this."}
	environmentSetting = render.Setting{Name: "environment",
		Doc: "The environment. Default: default."}
	// As a List, "tier=web,zone=eu" in env would become two selectors, and select more.
	selectorsSetting = render.Setting{Name: "selectors", Kind: render.YAML,
		Doc: "A selector such as tier=web,zone=eu, or a YAML list of them. Each must match a release."}
	includeNeedsSetting = switchSetting("include-needs", "Add the releases that the selected ones need, at every depth.")

	stateValuesFilesSetting = render.Setting{Name: "state-values-files", Kind: render.List,
		Doc: "Files of state values. The later wins."}
	stateValuesSetting = render.Setting{Name: "state-values", Kind: render.YAML,
		Doc: "State values as a YAML map. They win over files."}
	stateValuesSetSetting = render.Setting{Name: "state-values-set", Kind: render.Map,
		Doc: "State values by path, such as image.tag. true, false, null and whole numbers are typed. They win over state-values."}

	namespaceSetting = render.Setting{Name: "namespace",
		Doc: "The namespace of every release, as with helmfile --namespace. Default: each release's own, or else the destination's."}
	kubeVersionSetting = render.Setting{Name: "kube-version",
		Doc: "The Kubernetes version that the charts see, or the word helmfile to leave it to kubeVersion there. Default: the cluster's."}
	apiVersionsSetting = render.Setting{Name: "api-versions", Kind: render.List,
		Doc: "The APIs that the charts see besides Helm's built-in ones and the helmfile's. Default: the cluster's."}

	skipCRDsSetting             = switchSetting("skip-crds", "Leave out the charts' crds folders.")
	skipHooksSetting            = switchSetting("skip-hooks", "Leave out Helm hooks.")
	skipTestsSetting            = switchSetting("skip-tests", "Leave out Helm test hooks.")
	skipDepsSetting             = switchSetting("skip-deps", "Do not add repositories or build the dependencies of local charts.")
	skipSchemaValidationSetting = switchSetting("skip-schema-validation", "Do not check the values against values.schema.json.")
)

func switchSetting(name, doc string) render.Setting {
	return render.Setting{Name: name, Kind: render.Bool, Default: "false", Doc: doc}
}

func settings() []render.Setting {
	return []render.Setting{
		fileSetting, includeSetting, environmentSetting, selectorsSetting, includeNeedsSetting,
		stateValuesFilesSetting, stateValuesSetting, stateValuesSetSetting,
		namespaceSetting, kubeVersionSetting, apiVersionsSetting,
		skipCRDsSetting, skipHooksSetting, skipTestsSetting, skipDepsSetting, skipSchemaValidationSetting,
	}
}
