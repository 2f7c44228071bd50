package helmchart

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Building says what becomes of dependencies that are not in charts/. A preview
// must fail where Argo CD does, even if the chart could be rendered.
type Building int

const (
	// Lenient fetches them, at versions that suit both Chart.yaml and the lock.
	Lenient Building = iota
	// AsArgoCD also fails where `helm dependency build` and `helm template` would.
	AsArgoCD
	// AsKustomize fails, since Kustomize builds no dependencies.
	AsKustomize
)

// checkBuildable fails where Argo CD could not build c's dependencies, or only it could.
func (c *chart) checkBuildable() error {
	for i, declared := range c.Dependencies {
		if strings.HasPrefix(declared.Repository, "@") || strings.HasPrefix(declared.Repository, "alias:") {
			return &fault.Error{At: c.dependencyPlace(i), Fault: "only Argo CD knows which repository " + declared.Repository + " is",
				Fix: "write its https:// or oci:// URL", Kind: fault.Unsupported}
		}
	}
	lockFile := c.firstOf("requirements.lock", "Chart.lock")
	helmChart, err := c.loadFiles("Chart.yaml", "requirements.yaml", lockFile)
	if err != nil || helmChart.Lock == nil {
		return err
	}
	declared, lock := helmChart.Metadata, helmChart.Lock
	isFromHelm2 := declared.APIVersion != "v2" && lock.Digest == digestOf(map[string]any{"dependencies": declared.Dependencies})
	if isFromHelm2 || lock.Digest == digestOf([]any{declared.Dependencies, lock.Dependencies}) {
		return nil
	}
	return &fault.Error{At: fault.Position{File: c.place(lockFile)},
		Fault: "its digest is not that of the chart's dependencies, so Argo CD cannot build them", Fix: "run helm dependency update, and commit " + lockFile}
}

func digestOf(value any) string {
	data, _ := json.Marshal(value) // it was decoded from JSON
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}

// checkNotIgnored fails if .helmignore hides the archive that Argo CD would build for a dependency.
func (c *chart) checkNotIgnored(built *chart) error {
	archive := fmt.Sprintf("charts/%s-%s.tgz", built.Name, built.Version)
	hasFolder := slices.ContainsFunc(c.subcharts, func(vendored *chart) bool { return vendored.Name == built.Name && path.Ext(vendored.entry) != ".tgz" })
	if hasFolder || !c.ignored.ignores("charts", true) && !c.ignored.ignores(archive, false) {
		return nil
	}
	return &fault.Error{At: fault.Position{File: c.place(".helmignore")},
		Fault: "it hides " + archive + ", so Argo CD would not find the dependency that it builds", Fix: "narrow the pattern: /*.tgz matches only at the chart's top"}
}
