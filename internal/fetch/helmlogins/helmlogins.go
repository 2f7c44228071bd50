// Package helmlogins reads the logins that `helm repo add` and `helm registry
// login` have stored. It runs the user's credential helpers, so it is for a command's
// first process, before any render.
package helmlogins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"slices"

	"gopkg.in/yaml.v3"
	"helm.sh/helm/v4/pkg/helmpath"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// Found is what Helm has for the granted prefixes.
type Found struct {
	Logins []policy.Login
	// Warnings name what Helm would use there, and we do not.
	Warnings []string
}

// Read returns the logins that concern a granted prefix. Its errors leave out
// what the parsers say, since they quote the text that they refuse.
func Read(ctx context.Context, granted []policy.Prefix) (*Found, error) {
	found := &Found{}
	if err := found.addRepositories(granted); err != nil {
		return nil, err
	}
	if err := found.addRegistries(ctx, granted); err != nil {
		return nil, err
	}
	if len(found.Logins) == 0 {
		found.Warnings = append(found.Warnings, "Helm has no login for a granted prefix; name the repository with --allow-url, since --allow-public gets no logins")
	}
	return found, nil
}

// repository is an entry of repositories.yaml.
type repository struct {
	Name, URL, Username, Password string

	CertFile   string `yaml:"certFile"`
	CAFile     string `yaml:"caFile"`
	SkipVerify bool   `yaml:"insecure_skip_tls_verify"`
	PassToAll  bool   `yaml:"pass_credentials_all"`
}

func (f *Found) addRepositories(granted []policy.Prefix) error {
	file := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var config struct{ Repositories []repository }
	if yaml.Unmarshal(data, &config) != nil {
		return &fault.Error{Fault: file + " is not a valid list of repositories", Fix: "correct it; helm repo list shows the mistake"}
	}
	for _, repo := range config.Repositories {
		u, err := url.Parse(repo.URL)
		if err != nil {
			continue // no grant can cover it
		}
		prefix, err := policy.ParsePrefix(policy.Printable(u))
		if err != nil || !slices.ContainsFunc(granted, prefix.Overlaps) {
			continue
		}
		inURL, _ := u.User.Password()
		login := policy.Login{URL: prefix, Username: cmp.Or(repo.Username, u.User.Username()), Password: cmp.Or(repo.Password, inURL)}
		if login.Username != "" {
			f.Logins = append(f.Logins, login)
		}
		if repo.CertFile != "" || repo.CAFile != "" || repo.SkipVerify {
			f.Warnings = append(f.Warnings, "the TLS settings of Helm's repository "+repo.Name+" are not used; to trust a private authority, set caFile in a --policy")
		}
		if repo.PassToAll {
			f.Warnings = append(f.Warnings, fmt.Sprintf("the login of Helm's repository %s goes only to %s, whatever --pass-credentials said", repo.Name, u.Host))
		}
	}
	return nil
}

func (f *Found) addRegistries(ctx context.Context, granted []policy.Prefix) error {
	registries := slices.DeleteFunc(slices.Clone(granted), func(prefix policy.Prefix) bool { return prefix.URL().Scheme != "oci" })
	if len(registries) == 0 {
		return nil
	}
	store, err := openStore()
	if err != nil {
		return err
	}
	byHost := map[string]auth.Credential{} // a keychain may ask its user each time
	for _, prefix := range registries {
		host := prefix.URL().Host
		stored, known := byHost[host]
		if !known {
			if stored, err = store.Get(ctx, credentials.ServerAddressFromRegistry(host)); err != nil {
				return &fault.Error{Fault: "the login for " + host + " cannot be read from Helm's or Docker's configuration, or from its credential helper",
					Fix: "check that the helper is on PATH, and run helm registry login " + host}
			}
			byHost[host] = stored
		}
		switch {
		case stored.Username != "" && stored.Password != "":
			f.Logins = append(f.Logins, policy.Login{URL: prefix, Username: stored.Username, Password: stored.Password})
		case stored != auth.EmptyCredential && !known:
			f.Warnings = append(f.Warnings, "the login for "+host+" is an identity token, which is not used; run helm registry login with a user and a password")
		}
	}
	return nil
}

// openStore looks where Helm does: in its own configuration, and then in Docker's.
func openStore() (credentials.Store, error) {
	file := cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json"))
	options := credentials.StoreOptions{DetectDefaultNativeStore: true}
	own, err := credentials.NewStore(file, options)
	if err != nil {
		return nil, &fault.Error{Fault: file + " cannot be read as a registry configuration", Fix: "remove it, and run helm registry login"}
	}
	docker, err := credentials.NewStoreFromDocker(options)
	if err != nil {
		return own, nil
	}
	return credentials.NewStoreWithFallbacks(own, docker), nil
}
