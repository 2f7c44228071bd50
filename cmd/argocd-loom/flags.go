package main

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/render"
)

// choiceFlags say what a request is for: an engine, or a plugin's name.
type choiceFlags struct {
	engine   string
	asPlugin *string // an empty name is an unknown one
}

func (f *choiceFlags) register(flags *pflag.FlagSet, engineUsage string) {
	flags.StringVar(&f.engine, "engine", "", engineUsage)
	flags.Func("as-plugin", "render as the plugin of this `name`: a built-in one, or one from the policy's plugins", func(name string) error {
		f.asPlugin = &name
		return nil
	})
}

func (f *choiceFlags) apply(req *render.Request, plugins policy.Plugins) error {
	switch {
	case f.asPlugin == nil:
		req.Engine = f.engine
		return nil
	case f.engine != "":
		return usageError("--engine cannot be given beside --as-plugin\n  fix: set the plugin's engine in the policy")
	}
	return plugins.Address(req, *f.asPlugin)
}

// requestFlags are those of every command that renders on a laptop or in CI.
type requestFlags struct {
	trust trustFlags

	// These describe the destination cluster, which no command contacts.
	kubeVersion string
	apiVersions []string

	// These stand in for an Application when there is only its folder.
	appName    string
	namespace  string
	choice     choiceFlags
	env        []string
	parameters []string
}

func (f *requestFlags) register(flags *pflag.FlagSet) {
	f.trust.register(flags)
	flags.StringVar(&f.kubeVersion, "kube-version", "", "the Kubernetes `version` of the destination cluster, such as 1.34")
	flags.StringSliceVar(&f.apiVersions, "api-versions", nil, "the APIs of the destination cluster, as `group/version[/Kind]` (repeatable)")
	flags.StringVar(&f.appName, "app-name", "", "the Application's `name` (default: the folder's name)")
	flags.StringVarP(&f.namespace, "namespace", "n", "default", "the destination `namespace`")
	f.choice.register(flags, "the `engine` to use if neither --env nor loom.yaml names one (default: detected from the files)")
	flags.StringArrayVarP(&f.env, "env", "e", nil, "an entry of plugin.env, as `NAME=VALUE` (repeatable)")
	flags.StringArrayVar(&f.parameters, "parameter", nil, "a string in plugin.parameters, as `NAME=VALUE` (repeatable)")
}

// request returns what Argo CD would ask for this folder, before any .argocd-source.yaml.
func (f *requestFlags) request(at gitrepo.Folder) (*render.Request, error) {
	req := &render.Request{Build: map[string]string{}, Env: map[string]string{}}
	if err := f.choice.apply(req, f.trust.plugins); err != nil {
		return nil, err
	}
	for _, name := range argocd.BuildVariables {
		req.Build[name] = ""
	}
	req.Build["ARGOCD_APP_NAME"] = cmp.Or(f.appName, path.Base(path.Join(filepath.ToSlash(at.Root), at.Dir)))
	req.Build["ARGOCD_APP_NAMESPACE"] = f.namespace
	req.Build["ARGOCD_APP_PROJECT_NAME"] = f.trust.project
	req.Build["ARGOCD_APP_SOURCE_PATH"] = at.Dir
	req.Build["KUBE_VERSION"] = f.kubeVersion
	req.Build["KUBE_API_VERSIONS"] = strings.Join(f.apiVersions, ",")
	for _, entry := range f.env {
		name, value, ok := strings.Cut(entry, "=")
		if !ok || name == "" {
			return nil, usageError("--env takes NAME=VALUE")
		}
		req.Env[name] = value
	}
	for _, entry := range f.parameters {
		name, value, ok := strings.Cut(entry, "=")
		if !ok || name == "" {
			return nil, usageError("--parameter takes NAME=VALUE")
		}
		req.Parameters = append(req.Parameters, render.Parameter{Name: name, String: &value})
	}
	return req, nil
}
