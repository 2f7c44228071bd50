package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
)

// previewFlags say what Argo CD knows and an Application does not.
type previewFlags struct {
	repos      []string
	branches   []string
	clusters   []string
	plugins    []string
	discover   bool
	namespace  string
	configFile string
	instances  []string
}

func (f *previewFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.configFile, "config", "", "a `file` to read in place of the repository's "+repoconfig.Name)
	flags.StringArrayVar(&f.instances, "instance", nil, "use only the instance of this `name` in "+repoconfig.Name+" (repeatable)")
	flags.StringArrayVar(&f.repos, "repo", nil, "read a repository from a folder, as `URL=DIR`; URL=. gives this repository's URL; a DIR that is no checkout serves every revision (repeatable)")
	flags.StringArrayVar(&f.branches, "branch", nil, "read the working tree for sources on this `branch`, as for the current and the default branch; needed if HEAD is detached (repeatable)")
	flags.StringArrayVar(&f.clusters, "clusters", nil, "a `file` of Argo CD's cluster Secrets, for the clusters generator; leave out their config (repeatable)")
	flags.StringArrayVar(&f.plugins, "plugin", nil, "another plugin name that your argocd-loom sidecar serves, as `NAME[=ENGINE]` (repeatable)")
	flags.BoolVar(&f.discover, "discover", false, "act as a sidecar with discovery on, which also renders some sources that name no plugin")
	flags.StringVar(&f.namespace, "argocd-namespace", "", "Argo CD's own `namespace`, if some Applications are in another")
}

// config describes a session on the repository at root, which is absolute and free of symlinks.
func (f *previewFlags) config(root string, file *repoconfig.File, given *requestFlags) (config preview.Config, err error) {
	config = preview.Config{Root: root, Branches: slices.Clone(f.branches), Namespace: f.namespace, Discover: f.discover,
		KubeVersion: given.kubeVersion, APIVersions: given.apiVersions, Repos: map[string]string{}, Plugins: map[string]string{}}
	if config.Options, err = given.trust.options(); err != nil {
		return config, err
	}
	if err := file.Plugins.Check(newRenderer()); err != nil {
		return config, err
	}
	config.StandIns, config.Aliases = file.Plugins, file.Aliases
	for _, entry := range f.repos {
		url, dir, _ := strings.Cut(entry, "=")
		if url == "" || dir == "" {
			return config, usageError("--repo takes URL=DIR")
		}
		if config.Repos[url], err = gitrepo.RealPath(dir); err != nil {
			return config, usageError("--repo: %w", err)
		}
		if dir == "." { // this repository, from whichever of its folders
			config.Repos[url] = root
		}
	}
	for _, file := range f.clusters {
		resolved, err := gitrepo.RealPath(file)
		if err != nil {
			return config, usageError("--clusters: %w", err)
		}
		config.ClusterFiles = append(config.ClusterFiles, resolved)
	}
	var engines []string
	for _, engine := range newRenderer().Engines {
		engines = append(engines, engine.Info().Name)
	}
	for _, entry := range f.plugins {
		name, engine, _ := strings.Cut(entry, "=")
		if name == "" {
			return config, usageError("--plugin takes NAME or NAME=ENGINE")
		}
		if engine != "" && !slices.Contains(engines, engine) {
			return config, usageError("--plugin: there is no engine %q\n  fix: %s", engine, fault.Suggest(engine, engines))
		}
		config.Plugins[name] = engine
	}
	return config, nil
}

// locate finds the repository of a command on the working tree, and reads its configuration.
// Path is as the user gave it.
func (f *previewFlags) locate(path string, given *requestFlags) (at gitrepo.Folder, scope preview.Scope, config preview.Config, err error) {
	if at, err = preview.LocateInput(path, given.trust.root); err != nil {
		return at, scope, config, err
	}
	scope = preview.Scope{Path: at.Dir, Instances: f.instances}
	if preview.IsFile(path) {
		scope.Path = filepath.ToSlash(filepath.Join(at.Dir, filepath.Base(path)))
	}
	if scope.Config, err = repoconfig.Load(f.configFile, at.Root); err != nil {
		return at, scope, config, err
	}
	if err := repoconfig.CheckInstances(f.instances, scope.Config); err != nil {
		return at, scope, config, err
	}
	config, err = f.config(at.Root, scope.Config, given)
	return at, scope, config, err
}

// folderFlag names a given flag that stands in for an Application, or returns "".
func folderFlag(flags *pflag.FlagSet) string {
	for _, name := range []string{"app-name", "namespace", "engine", "as-plugin", "env", "parameter"} {
		if flags.Changed(name) {
			return name
		}
	}
	return ""
}

func checkFolderFlags(flags *pflag.FlagSet, path string) error {
	if name := folderFlag(flags); name != "" && preview.IsFile(path) {
		return usageError("--%s is for a folder of templates, and has no effect on Applications\n  fix: set it in the Application", name)
	}
	return nil
}

// standIn returns the one Application that the flags describe.
func (f *requestFlags) standIn(at gitrepo.Folder) ([]*preview.Application, error) {
	req, err := f.request(at)
	if err != nil {
		return nil, err
	}
	return []*preview.Application{preview.Folder(at.Dir, req)}, nil
}
