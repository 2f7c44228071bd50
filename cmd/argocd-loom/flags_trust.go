package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/argocd-loom/argocd-loom/internal/fetch/helmlogins"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// trustFlags say what a command on a laptop or in CI may reach. Such commands
// run on pull requests, so they take no policy and no project from a repository.
type trustFlags struct {
	policy      string
	project     string
	allowURLs   []string
	allowPublic bool
	helmLogins  bool
	helmBinary  string
	keyFile     string
	root        string
	cacheDir    string
	noCache     bool
	// decrypts is set by registerAgeKeys. A command without that flag never decrypts.
	decrypts    bool
	ageKeyFiles []string
	// plugins are the policy's, once options has read it.
	plugins policy.Plugins
	// logins are read once, since a keychain may ask its user.
	logins *helmlogins.Found
}

func (f *trustFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.policy, "policy", "", "the operator's policy `file` (default: nothing outside the repository is reachable)")
	flags.StringVar(&f.project, "project", "", "use the grants and generated secrets of this Argo CD `project`; an Application's own spec.project grants nothing")
	flags.StringArrayVar(&f.allowURLs, "allow-url", nil, "allow downloads from URLs that start with this `prefix` (repeatable)")
	flags.BoolVar(&f.allowPublic, "allow-public", false, "allow charts and Kustomize remote bases, but not clones, from any public https host")
	flags.BoolVar(&f.helmLogins, "helm-logins", false, "use your logins from helm repo add and helm registry login, for the URLs that --allow-url or the policy lists; the policy's credentials win")
	flags.StringVar(&f.helmBinary, "helm-binary", "", "render charts with the Helm at this `path`, such as Helm 3 for Argo CD before 3.5, or with \"embedded\" (default: the policy's helmBinary, else the embedded Helm 4)")
	flags.StringVar(&f.keyFile, "key-file", "", "the `file` with the key for generated secrets")
	flags.StringVar(&f.cacheDir, "cache-dir", "", "a `folder` outside the repository that keeps charts and clones between runs (default: argocd-loom in your user cache folder)")
	flags.BoolVar(&f.noCache, "no-cache", false, "download every chart and clone again, and keep none")
	flags.StringVar(&f.root, "root", "", "the repository's root `folder` (default: the git work tree, else the working directory)")
}

func (f *trustFlags) registerAgeKeys(flags *pflag.FlagSet) {
	f.decrypts = true
	flags.StringArrayVar(&f.ageKeyFiles, "age-key-file", nil, "a `file` with age keys that decrypt SOPS files (repeatable)")
}

func (f *trustFlags) options() (options sandbox.Options, err error) {
	options = sandbox.Options{Policy: policy.Default(), Project: f.project}
	if f.policy != "" {
		if options.Policy, err = policy.Load(f.policy); err != nil {
			return options, err
		}
	}
	f.plugins = options.Policy.Plugins
	if f.helmBinary != "" {
		if options.Policy.HelmBinary, err = resolveHelmBinary(f.helmBinary); err != nil {
			return options, usageError("--helm-binary: %w\n  fix: give the path of a Helm executable, or %s", err, policy.EmbeddedHelm)
		}
	}
	var allowed policy.Grant
	for _, text := range f.allowURLs {
		prefix, err := policy.ParsePrefix(text)
		if err != nil {
			return options, usageError("--allow-url is invalid\n  fix: %w", err)
		}
		allowed.URLs = append(allowed.URLs, prefix)
	}
	if f.allowPublic {
		allowed.PublicHosts = policy.AllPublicHosts
	}
	for _, file := range f.ageKeyFiles {
		if err := sandbox.CheckAgeKeyFile(file); err != nil {
			return options, usageError("--age-key-file: %w", err)
		}
	}
	if allowed.AgeKeyFiles = f.ageKeyFiles; !f.decrypts {
		options.Decryption = sandbox.NeverDecrypt
	}
	options.Policy.Grants = append(options.Policy.Grants, allowed)
	if f.keyFile != "" {
		if _, err := sandbox.ReadKey(f.keyFile); err != nil {
			return options, usageError("--key-file: %w", err)
		}
		options.Policy.KeyFile = f.keyFile
	}
	if f.helmLogins {
		if options.Logins, err = f.readLogins(options.Policy.For(options.Requester).URLs); err != nil {
			return options, err
		}
	}
	options.CacheIsDefault = f.cacheDir == ""
	options.CacheDir, err = f.cacheFolder()
	return options, err
}

// resolveHelmBinary returns the value of --helm-binary as the policy's helmBinary takes it.
func resolveHelmBinary(name string) (string, error) {
	if name == policy.EmbeddedHelm {
		return name, nil
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func (f *trustFlags) readLogins(granted []policy.Prefix) (_ []policy.Login, err error) {
	if f.logins == nil {
		if f.logins, err = helmlogins.Read(context.Background(), granted); err != nil {
			return nil, fmt.Errorf("--helm-logins: %w", err)
		}
		for _, warning := range f.logins.Warnings {
			warn("--helm-logins: " + warning)
		}
	}
	return f.logins.Logins, nil
}

// userCacheDir is a variable so that tests can keep out of the user's own.
var userCacheDir = os.UserCacheDir

// cacheFolder returns "" for no cache.
func (f *trustFlags) cacheFolder() (string, error) {
	switch {
	case f.noCache && f.cacheDir != "":
		return "", usageError("--no-cache and --cache-dir contradict each other\n  fix: keep one")
	case f.noCache:
		return "", nil
	case f.cacheDir != "":
		return makeCacheFolder(f.cacheDir)
	}
	if home, err := userCacheDir(); err == nil {
		return filepath.Abs(filepath.Join(home, "argocd-loom"))
	}
	return "", nil // a container's user may have no home
}

func makeCacheFolder(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", usageError("--cache-dir: %w\n  fix: name a folder that you can write to", err)
	}
	return filepath.Abs(dir)
}
