// Package argocd holds Argo CD's side of the plugin contract: what it passes
// in, where it unpacks a repository, and what it expects back.
package argocd

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// BuildVariables are the names of Argo CD's own variables.
var BuildVariables = []string{
	"ARGOCD_APP_NAME", "ARGOCD_APP_NAMESPACE", "ARGOCD_APP_PROJECT_NAME",
	"ARGOCD_APP_REVISION", "ARGOCD_APP_REVISION_SHORT", "ARGOCD_APP_REVISION_SHORT_8",
	"ARGOCD_APP_SOURCE_REPO_URL", "ARGOCD_APP_SOURCE_PATH", "ARGOCD_APP_SOURCE_TARGET_REVISION",
	"KUBE_VERSION", "KUBE_API_VERSIONS",
}

// FromEnviron returns the request in a plugin's environment. It reads
// parameters only from their JSON, since the PARAM_* names are lossy.
func FromEnviron(environ []string) (*render.Request, error) {
	req := &render.Request{Build: map[string]string{}, Env: map[string]string{}}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if own, ok := strings.CutPrefix(name, "ARGOCD_ENV_"); ok {
			req.Env[own] = value
		} else if slices.Contains(BuildVariables, name) {
			req.Build[name] = value
		} else if name == "ARGOCD_APP_PARAMETERS" && value != "" && json.Unmarshal([]byte(value), &req.Parameters) != nil {
			return nil, &fault.Error{At: fault.Position{File: name}, Fault: "this is not a JSON list of parameters",
				Fix: "give each parameter a name, and a string, array or map of strings"}
		}
	}
	return req, nil
}

// Project returns the request's project, which is empty before Argo CD 3.0.
func Project(req *render.Request) string { return req.Build["ARGOCD_APP_PROJECT_NAME"] }

// RepoURL returns the repoURL of the request's source.
func RepoURL(req *render.Request) string { return req.Build["ARGOCD_APP_SOURCE_REPO_URL"] }

// TargetRevision returns the ref that the request names, which is empty for
// HEAD. Anyone who can read the Application can choose it.
func TargetRevision(req *render.Request) string {
	return req.Build["ARGOCD_APP_SOURCE_TARGET_REVISION"]
}

// IsFromHydrator reports whether the source hydrator sent the request. It is the
// only caller that sends an empty KUBE_VERSION and KUBE_API_VERSIONS. Argo CD does
// not document that, so the end-to-end tests assert it for each release.
func IsFromHydrator(req *render.Request) bool {
	version, hasVersion := req.Build["KUBE_VERSION"]
	apiVersions, hasAPIVersions := req.Build["KUBE_API_VERSIONS"]
	// Argo CD 2 names no project, and its argocd-cmp-server drops empty variables.
	isFromArgoCD2 := req.Build["ARGOCD_APP_REVISION"] != "" && Project(req) == ""
	return version == "" && apiVersions == "" && (hasVersion && hasAPIVersions || isFromArgoCD2)
}

// IsStreamed reports whether the files were uploaded, which anyone who can
// read the Application may do.
func IsStreamed(req *render.Request) bool { return req.Build["ARGOCD_APP_REVISION"] == "streamed" }

// SidecarRoot returns the folder that argocd-cmp-server unpacked for the
// request that runs in dir: the first below its work folder. Its siblings hold
// other tenants' repositories, and it may hold a _cmp_server of its own. Dir
// must be absolute and free of symlinks.
func SidecarRoot(dir string) (root string, found bool) {
	work := cmp.Or(os.Getenv("ARGOCD_CMP_WORKDIR"), os.TempDir())
	work, err := filepath.EvalSymlinks(filepath.Join(work, "_cmp_server"))
	if err != nil {
		return "", false
	}
	below, found := strings.CutPrefix(dir, work+string(filepath.Separator))
	first, _, _ := strings.Cut(below, string(filepath.Separator))
	return filepath.Join(work, first), found
}
