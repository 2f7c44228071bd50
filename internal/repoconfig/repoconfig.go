// Package repoconfig reads .argocd-loom.yaml, in which a repository tells
// previews what only its Argo CDs know. A pull request's author may write it, so
// it grants nothing, and its paths stay in the repository.
//
// The tags on its types give the file's keys, its checks and its JSON Schema.
package repoconfig

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// Name is the file's name, at the repository's root.
const Name = ".argocd-loom.yaml"

// File is the whole file. The zero value is a repository that has none.
type File struct {
	Version   int            `yaml:"version" required:"true" doc:"The format's version: 1."`
	ArgoCD    argocd.Release `yaml:"argocd" doc:"The Argo CD release to behave as, such as \"3.2\". Default: the newest that argocd-loom knows."`
	Aliases   []string       `yaml:"aliases" doc:"Other URLs of this repository, besides its git remotes. Scheme, user, port, case and .git are ignored."`
	Plugins   policy.Plugins `yaml:"plugins" doc:"Stand-ins: how to preview the Applications of other plugins, by plugin name. Each is a loom.yaml without its version, such as {engine: ytt}."`
	Skip      []Text         `yaml:"skip" doc:"Applications that diff and check leave out, as with --skip-app. --app wins over it."`
	Ignore    []Text         `yaml:"ignore" doc:"Fields that diff leaves out, as with --ignore."`
	Silence   []Text         `yaml:"silence" doc:"Findings that check leaves out and counts, as with --silence: RULE, RULE:KIND, RULE:KIND/NAME or RULE:KIND/NAMESPACE/NAME."`
	CRDs      []Text         `yaml:"crds" doc:"For check: files or folders with the CRDs and AppProjects that every cluster has and no Application deploys. Each is a glob from the repository's root."`
	Instances []Instance     `yaml:"instances" doc:"One entry for each Argo CD that deploys from this repository."`
}

// Instance is one Argo CD.
type Instance struct {
	Name       string    `yaml:"name" required:"true" doc:"Its name in reports, and for --instance."`
	Namespace  string    `yaml:"namespace" doc:"Argo CD's own namespace, if some Applications are in another."`
	Roots      []Root    `yaml:"roots" nonempty:"true" doc:"The Applications that were applied by hand. With only one instance, leave this out to have them found. A root that matches nothing is an error."`
	Clusters   []Cluster `yaml:"clusters" doc:"The clusters that it deploys to, for the clusters generator and for Helm."`
	Generators Answers   `yaml:"generators" doc:"Fixed results for the plugin, pullRequest, scmProvider, clusterDecisionResource and oci generators: a list of parameter maps under KIND or KIND/NAME. NAME is the generator's configMapRef, or else the ApplicationSet's name. The generator's values and selector apply; its filters and input do not."`
}

// Root is where an instance's Applications start.
type Root struct {
	At        fault.Position
	File      string `yaml:"file" doc:"Files that hold Applications and ApplicationSets: a glob from the repository's root, in which ** matches any depth."`
	Source    Object `yaml:"source" doc:"An Argo CD source that makes Applications, such as a chart. Its repoURL defaults to this repository."`
	Folders   string `yaml:"folders" doc:"A glob for folders that are one Application each, if the Applications themselves are kept elsewhere. A source beside it adds settings to each."`
	Name      string `yaml:"name" doc:"The Application's name for a source, which is also Helm's release name."`
	Namespace string `yaml:"namespace" doc:"The destination namespace for a source or for folders."`
}

// Cluster is a destination.
type Cluster struct {
	At              fault.Position
	Name            string `yaml:"name" required:"true" doc:"Its name in Argo CD."`
	Server          string `yaml:"server" doc:"Its address in Argo CD."`
	Labels          Labels `yaml:"labels" doc:"The labels of its cluster Secret."`
	Annotations     Labels `yaml:"annotations" doc:"The annotations of its cluster Secret."`
	KubeVersion     string `yaml:"kubeVersion" doc:"Its Kubernetes version, such as \"1.34\"."`
	APIVersionsFile string `yaml:"apiVersionsFile" doc:"A file in the repository with the output of kubectl api-versions."`
	CRDs            []Text `yaml:"crds" doc:"As crds at the top, for this cluster alone."`
}

// Address returns Server. A cluster without one gets an address that is plainly none.
func (c Cluster) Address() string {
	switch {
	case c.Server != "":
		return c.Server
	case c.Name == argocd.LocalCluster:
		return argocd.LocalServer
	}
	return "https://" + c.Name + ".invalid"
}

// Check implements yamlstruct.Checker.
func (f File) Check() (problem, fix string) {
	if f.Version != 1 {
		return "this release reads only version 1 of " + Name, "write `version: 1`, or upgrade argocd-loom"
	}
	if name := repeated(f.Instances, func(i Instance) string { return i.Name }); name != "" {
		return fmt.Sprintf("two instances are named %q", name), "rename one"
	}
	rootless := slices.IndexFunc(f.Instances, func(i Instance) bool { return i.Roots == nil })
	if rootless >= 0 && len(f.Instances) > 1 {
		return fmt.Sprintf("the instance %q has no roots", f.Instances[rootless].Name),
			"add them; argocd-loom finds them only for a lone instance"
	}
	return checkPatterns(f.CRDs)
}

// Check implements yamlstruct.Checker.
func (i Instance) Check() (problem, fix string) {
	if name := repeated(i.Clusters, func(c Cluster) string { return c.Name }); name != "" {
		return fmt.Sprintf("two clusters are named %q", name), "rename one"
	}
	return "", ""
}

// Check implements yamlstruct.Checker.
func (r Root) Check() (problem, fix string) {
	pattern := r.File + r.Folders
	switch {
	case pattern == "" && r.Source == nil:
		return "a root has no file, source or folders", "add one of them"
	case r.File != "" && (r.Folders != "" || r.Source != nil || r.Name != "" || r.Namespace != ""):
		return "a root with a file takes no other key", "start another root with a -"
	case r.Folders != "" && (r.Name != "" || r.Source["path"] != nil || r.Source["repoURL"] != nil):
		return "folders give their Applications a name, a path and a repoURL", "remove those"
	case pattern == "" && r.Source["path"] == nil && r.Source["chart"] == nil:
		return "the source has neither a path nor a chart", "add one"
	case pattern == "":
		return "", ""
	}
	return checkPattern(pattern)
}

func checkPattern(pattern string) (problem, fix string) {
	switch {
	case !isInside(pattern):
		return pattern + " is outside the repository", fromTheRoot
	case !doublestar.ValidatePattern(pattern) || hasManyBraces(pattern):
		return pattern + " is not a valid glob", "close each [ and {, and use at most four {"
	}
	return "", ""
}

// Check implements yamlstruct.Checker.
func (c Cluster) Check() (problem, fix string) {
	if c.APIVersionsFile != "" && !isInside(c.APIVersionsFile) {
		return c.APIVersionsFile + " is outside the repository", fromTheRoot
	}
	return checkPatterns(c.CRDs)
}

func checkPatterns(patterns []Text) (problem, fix string) {
	for _, pattern := range patterns {
		if problem, fix = checkPattern(pattern.Value); problem != "" {
			break
		}
	}
	return problem, fix
}

const fromTheRoot = "write a path from the repository's root, with no / before it"

func isInside(name string) bool { return fs.ValidPath(path.Clean(name)) }

// hasManyBraces guards the match, whose time each pair of braces multiplies.
func hasManyBraces(pattern string) bool { return strings.Count(pattern, "{") > 4 }

// repeated returns a name that two items have, or "".
func repeated[T any](items []T, nameOf func(T) string) string {
	seen := map[string]bool{}
	for _, item := range items {
		if seen[nameOf(item)] {
			return nameOf(item)
		}
		seen[nameOf(item)] = true
	}
	return ""
}

// HasRoots reports whether the file says where Applications start.
func (f File) HasRoots() bool { return len(f.Instances) > 0 && f.Instances[0].Roots != nil }

// IsAbsent reports whether the repository has no file.
func (f File) IsAbsent() bool { return f.Version == 0 }

// Names reports whether a path from the root is this file, or one that it reads.
func (f File) Names(name string) bool {
	for _, instance := range f.Instances {
		if slices.ContainsFunc(instance.Clusters, func(c Cluster) bool { return path.Clean(c.APIVersionsFile) == name || anyCovers(c.CRDs, name) }) {
			return true
		}
	}
	return name == Name || anyCovers(f.CRDs, name)
}

func anyCovers(patterns []Text, name string) bool {
	return slices.ContainsFunc(patterns, func(p Text) bool { return doublestar.MatchUnvalidated(path.Join(p.Value, "**"), name) })
}

// CheckInstances fails for a name that is in none of the files.
func CheckInstances(names []string, files ...*File) error {
	var known []string
	for _, file := range files {
		for _, instance := range file.Instances {
			known = append(known, instance.Name)
		}
	}
	slices.Sort(known)
	for _, name := range names {
		if !slices.Contains(known, name) {
			problem := &fault.Error{Fault: fmt.Sprintf("--instance: %s has no instance %q", Name, name), Fix: "add it under `instances`"}
			if known != nil {
				problem.Fix = fault.Suggest(name, slices.Compact(known))
			}
			return problem
		}
	}
	return nil
}
