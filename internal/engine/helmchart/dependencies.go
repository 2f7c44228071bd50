package helmchart

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// addDependencies does what Argo CD does: nothing if charts/ has a chart of
// each name, and otherwise `helm dependency build`, which replaces the archives
// there and does not look at the dependencies of dependencies.
func (l *loader) addDependencies(ctx context.Context, c *chart, how Building) error {
	isMissing := func(declared dependency) bool {
		return !slices.ContainsFunc(c.subcharts, func(subchart *chart) bool { return subchart.Name == declared.Name })
	}
	switch missing := slices.IndexFunc(c.Dependencies, isMissing); {
	case missing < 0:
		return nil
	case how == AsKustomize:
		return &fault.Error{At: c.dependencyPlace(missing), Fault: "the dependency " + c.Dependencies[missing].Name + " is not in charts/, and Kustomize builds none",
			Fix: "run helm dependency build, and commit charts/"}
	case how == AsArgoCD:
		if err := c.checkBuildable(); err != nil {
			return err
		}
	}
	dependencies, err := c.lockedDependencies()
	if err != nil {
		return err
	}
	var built []*chart
	for i, declared := range dependencies {
		if declared.Repository == "" && !isMissing(declared) {
			continue
		}
		subchart, err := l.loadDependency(ctx, c, declared)
		if err == nil && how == AsArgoCD {
			err = c.checkNotIgnored(subchart)
		}
		if err != nil {
			return fault.At(c.dependencyPlace(i), err)
		}
		// Aliases share a chart.
		if !slices.ContainsFunc(built, subchart.hasSameNameAndVersion) {
			built = append(built, subchart)
		}
	}
	c.subcharts = append(slices.DeleteFunc(c.subcharts, func(vendored *chart) bool {
		at := slices.IndexFunc(dependencies, func(declared dependency) bool { return declared.Name == vendored.Name })
		if at < 0 {
			return path.Ext(vendored.entry) == ".tgz"
		}
		return dependencies[at].Repository != ""
	}), built...)
	return nil
}

func (l *loader) loadDependency(ctx context.Context, parent *chart, declared dependency) (subchart *chart, err error) {
	folder, isLocal := strings.CutPrefix(declared.Repository, "file://")
	switch {
	case declared.Repository == "", isLocal && !parent.isFolder:
		return nil, &fault.Error{Fault: "the dependency " + declared.Name + " is not in charts/", Fix: "put it there, or give the URL of its repository"}
	case isLocal && path.IsAbs(folder):
		subchart, err = l.loadLocal(folder) // Sources words the refusal
	case isLocal:
		subchart, err = l.loadLocal(parent.place(folder))
	case !strings.Contains(declared.Repository, "://"):
		return nil, &fault.Error{Fault: "the repository of the dependency " + declared.Name + " is not a URL",
			Fix: "write its https:// or oci:// URL: names from helm repo add are not known here"}
	case strings.HasPrefix(declared.Version, "sha256:"):
		return nil, &fault.Error{Fault: "the version of the dependency " + declared.Name + " is a digest, which Helm does not take there",
			Fix: "write its version, or commit its .tgz to charts/"}
	default:
		subchart, err = l.loadRemote(ctx, l.sources.Chart, render.ChartRef{Repo: declared.Repository, Chart: declared.Name, Version: declared.Version})
	}
	if err != nil {
		return nil, err
	}
	// Helm would render such a chart without its alias and its condition.
	if subchart.Name != declared.Name || isLocal && !satisfies(subchart.Version, declared.Version) {
		return nil, &fault.Error{
			Fault: fmt.Sprintf("%s is %s %s, not %s %s", subchart.origin, subchart.Name, subchart.Version, declared.Name, declared.Version),
			Fix:   "correct the dependency, then run helm dependency update",
		}
	}
	return subchart, nil
}

// lockedDependencies returns the declared dependencies, at their locked versions if there is a lock.
func (c *chart) lockedDependencies() ([]dependency, error) {
	lockFile := c.firstOf("requirements.lock", "Chart.lock")
	helmChart, err := c.loadFiles("Chart.yaml", lockFile)
	if err != nil || helmChart.Lock == nil {
		return c.Dependencies, err
	}
	lock := helmChart.Lock
	dependencies := slices.Clone(c.Dependencies)
	for i, declared := range dependencies {
		at := slices.IndexFunc(lock.Dependencies, func(locked *chartv2.Dependency) bool {
			return locked != nil && locked.Name == declared.Name && locked.Repository == declared.Repository && satisfies(locked.Version, declared.Version)
		})
		if at < 0 {
			return nil, &fault.Error{At: c.dependencyPlace(i), Fault: fmt.Sprintf("%s is out of date: it has no match for the dependency %s", lockFile, declared.Name),
				Fix: "run helm dependency update, and commit " + lockFile}
		}
		dependencies[i].Version = lock.Dependencies[at].Version
		lock.Dependencies = slices.Delete(lock.Dependencies, at, at+1)
	}
	return dependencies, nil
}

func satisfies(version, constraint string) bool {
	if constraint == "" || version == constraint {
		return true
	}
	parsed, err := semver.NewVersion(version)
	allowed, constraintErr := semver.NewConstraint(constraint)
	return err == nil && constraintErr == nil && allowed.Check(parsed)
}

// firstOf returns the file of an apiVersion v1 chart if the chart has it, and otherwise today's.
func (c *chart) firstOf(old, current string) string {
	if _, ok := c.files[old]; ok {
		return old
	}
	return current
}

func (c *chart) dependencyPlace(index int) fault.Position {
	file := c.firstOf("requirements.yaml", "Chart.yaml")
	at := fault.Position{File: c.place(file)}
	if docs, _ := yamlval.Decode(yamlval.Text(c.files[file]), yamlval.DefaultLimits); len(docs) > 0 {
		at.Line = docs[0].LineOf("dependencies", index)
	}
	return at
}
