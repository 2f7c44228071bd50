package helm

import (
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// Signs implements render.Detector.
func (engine) Signs() render.Signs {
	return render.Signs{Rank: 10, Markers: []string{"Chart.yaml"}, Step: "{chart: %[1]s}", Missed: missed, Foreign: foreignVariables()}
}

func missed(folder render.Folder) error {
	for _, parameter := range []string{"helm-chart", "helm-repo"} {
		if at, ok := folder.Given(parameter); ok && folder.Engine != "helm" {
			return &fault.Error{At: at, Fault: "this names a chart, but the folder was detected as " + folder.Engine,
				Fix: "set LOOM_ENGINE=helm for only the chart, or write both steps in a loom.yaml"}
		}
	}
	return nil
}

// foreignVariables are those of argocd-lovely-plugin, and of the shell recipes
// that argocd-vault-plugin and others give for Helm.
func foreignVariables() map[string]string {
	const (
		flags     = "use the typed settings, such as LOOM_HELM_VALUES, LOOM_HELM_SET, LOOM_HELM_RELEASE_NAME and LOOM_HELM_SKIP_CRDS"
		files     = "list the value files in LOOM_HELM_VALUES, with commas"
		inline    = "put the YAML in LOOM_HELM_INLINE_VALUES"
		name      = "set LOOM_HELM_RELEASE_NAME"
		namespace = "set LOOM_HELM_NAMESPACE"
	)
	return map[string]string{
		"HELM_*":                flags,
		"HELM_VALUES":           inline + ", or " + files,
		"HELM_VALUE*":           files,
		"VALUES_FILE*":          files,
		"VALUE_FILE*":           files,
		"HELM_RELEASE*":         name,
		"RELEASE_NAME":          name,
		"HELM_NAMESPACE":        namespace,
		"HELM_CHART*":           "name the chart with LOOM_HELM_CHART, LOOM_HELM_REPO and LOOM_HELM_VERSION",
		"HELM_REPO*":            "set LOOM_HELM_REPO; the operator's policy holds logins",
		"HELM_CACHE_HOME":       "",
		"HELM_CONFIG_HOME":      "",
		"HELM_DATA_HOME":        "",
		"HELM_DEBUG":            "",
		"HELM_EXPERIMENTAL_OCI": "",

		"LOVELY_HELM_*":               flags,
		"LOVELY_HELM_VALUES":          files,
		"LOVELY_HELM_MERGE":           inline,
		"LOVELY_HELM_PATCH":           "put the patched values in LOOM_HELM_INLINE_VALUES",
		"LOVELY_HELM_NAME":            name,
		"LOVELY_HELM_NAMESPACE":       namespace,
		"LOVELY_HELM_CRDS":            "CRDs are included unless LOOM_HELM_SKIP_CRDS=true",
		"LOVELY_HELM_PATH":            "ask the operator to set helmBinary in the policy",
		"LOVELY_HELM_REPO_ADD_PARAMS": "ask the operator for credentials or a caFile in the policy",
	}
}
