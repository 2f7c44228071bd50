package helm

import "github.com/argocd-loom/argocd-loom/render"

var (
	chartSetting = render.Setting{Name: "chart", Default: ".",
		Doc: "A chart's folder or .tgz in the repository, its name in repo, or its oci:// or .tgz URL."}
	repoSetting = render.Setting{Name: "repo",
		Doc: "The https:// or oci:// URL of the chart's repository. The operator must grant it."}
	versionSetting = render.Setting{Name: "version",
		Doc: "The version of a remote chart, or a range such as ~1.2. In a registry, a range matches only tags like 1.2.3, and sha256:HEX names a digest. Default: the newest release."}
	sha256Setting = render.Setting{Name: "sha256",
		Doc: "The SHA-256 that the .tgz of a remote chart must have. Without it, a chart that differs from its repository's index only gets a warning."}

	chartValuesSetting = render.Setting{Name: "chart-values", Kind: render.List,
		Doc: "Value files that come with the chart, as paths from its root. They apply before values."}
	valuesSetting = render.Setting{Name: "values", Kind: render.List,
		Doc: "Value files, as paths or globs from the Application's folder, or granted URLs. They may be encrypted with SOPS. The later wins."}
	optionalValuesSetting = render.Setting{Name: "optional-values", Kind: render.List,
		Doc: "Value files or globs that may be missing. They apply after values."}
	templateSetting = render.Setting{Name: "template", Choices: []string{"gomplate", "ytt", "envsubst"},
		Doc: "An engine that each file of values and optional-values goes through first."}
	inlineValuesSetting = render.Setting{Name: "inline-values", Kind: render.YAML,
		Doc: "Values as a YAML map. They win over value files."}
	setSetting = render.Setting{Name: "set", Kind: render.Map,
		Doc: "Values by path, typed as by helm --set. In env, write a comma in a value as \\,. They win over inline-values."}
	setStringSetting = render.Setting{Name: "set-string", Kind: render.Map,
		Doc: "Values by path that are always strings."}
	setFileSetting = render.Setting{Name: "set-file", Kind: render.Map,
		Doc: "Values by path, each the content of a file or granted URL."}

	releaseNameSetting = render.Setting{Name: "release-name",
		Doc: "The release's name. Default: the Application's, without its namespace."}
	namespaceSetting = render.Setting{Name: "namespace",
		Doc: "The release's namespace. Default: the destination's."}
	kubeVersionSetting = render.Setting{Name: "kube-version",
		Doc: "The Kubernetes version that the chart sees. Default: the cluster's."}
	apiVersionsSetting = render.Setting{Name: "api-versions", Kind: render.List,
		Doc: "The APIs that the chart sees besides Helm's built-in ones. Default: the cluster's."}

	skipCRDsSetting             = switchSetting("skip-crds", "Leave out the chart's crds folder.")
	skipHooksSetting            = switchSetting("skip-hooks", "Leave out Helm hooks.")
	skipTestsSetting            = switchSetting("skip-tests", "Leave out Helm test hooks.")
	skipSchemaValidationSetting = switchSetting("skip-schema-validation", "Do not check the values against values.schema.json.")
	isUpgradeSetting            = switchSetting("is-upgrade", "Set .Release.IsUpgrade in place of .Release.IsInstall.")
	showOnlySetting             = render.Setting{Name: "show-only", Kind: render.List,
		Doc: "Keep only the objects of these templates, such as templates/service.yaml."}
)

func switchSetting(name, doc string) render.Setting {
	return render.Setting{Name: name, Kind: render.Bool, Default: "false", Doc: doc}
}

func settings() []render.Setting {
	return []render.Setting{
		chartSetting, repoSetting, versionSetting, sha256Setting,
		chartValuesSetting, valuesSetting, optionalValuesSetting, templateSetting, inlineValuesSetting, setSetting, setStringSetting, setFileSetting,
		releaseNameSetting, namespaceSetting, kubeVersionSetting, apiVersionsSetting,
		skipCRDsSetting, skipHooksSetting, skipTestsSetting, skipSchemaValidationSetting, isUpgradeSetting, showOnlySetting,
	}
}
