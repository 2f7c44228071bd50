package policy

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Grant opens things outside the repository to some projects.
type Grant struct {
	Projects             []string              `yaml:"projects" nonempty:"true" doc:"The Argo CD projects that get this grant, as names or globs such as team-*. Without this key, all do. Needs Argo CD 3.0."`
	Repositories         []string              `yaml:"repositories" nonempty:"true" doc:"Limit this grant to sources with one of these repoURLs. In a glob, * matches one path segment and ** any number. Case and a final .git are ignored. Only the sidecar checks this key."`
	SecretRevisions      []string              `yaml:"secretRevisions" doc:"The target revisions, besides HEAD, that may use generated values, decrypted values and filters. List only protected branches and tags, as names or globs such as release-*. A commit ID or a version range matches only itself or a lone *."`
	AllowHydratedSecrets bool                  `yaml:"allowHydratedSecrets" doc:"Give generated values, decrypted values and filters to Argo CD's source hydrator, which commits them to git in plaintext."`
	URLs                 []Prefix              `yaml:"urls" doc:"URL prefixes that may be fetched: https, http, oci or ssh. Scheme, host, port and whole path segments must match, also after a redirect, so /team does not cover /team-b."`
	PublicHosts          PublicHosts           `yaml:"publicHosts" doc:"Also allow charts and Kustomize remote bases from public https hosts. follow: the hosts that a granted URL leads to, by a redirect, a chart index or a registry login. all: any host. Of a project's grants, the widest applies."`
	ProxyDecides         bool                  `yaml:"proxyDecides" doc:"Let publicHosts work behind a proxy, which hides the address. The proxy must then refuse private addresses itself."`
	Datasources          map[string]Datasource `yaml:"datasources" doc:"gomplate datasources, by name. Each also grants its URL and what lies under it. Of two with one name, the later wins."`
	Env                  []string              `yaml:"env" doc:"Environment variables of the sidecar that templates may read."`
	TemplateNamespaces   []string              `yaml:"templateNamespaces" doc:"Namespaces whose OpenShift Templates may be read. The sidecar's service account needs get on them."`
	Exec                 bool                  `yaml:"exec" doc:"Let the cdk8s and helmfile engines run the repository's code. This is full trust: that code can reach any address."`
	Credentials          []Credential          `yaml:"credentials" doc:"Logins for granted URLs; they grant no URL themselves. The longest matching prefix wins. A registry's login also goes to its https token service, if that is allowed. None follows a redirect out of its prefix."`
	AgeKeyFiles          []string              `yaml:"ageKeyFiles" doc:"Files with age keys, or each with an SSH private key, that decrypt SOPS files. List several while you rotate a key. A missing or invalid file is skipped, and reported if no other key fits."`
	PGPKeyFiles          []string              `yaml:"pgpKeyFiles" doc:"Files with exported PGP secret keys that decrypt SOPS files. The keys must have no passphrase; gpg is not run. A missing or invalid file is treated as in ageKeyFiles."`
	SOPSKeys             []SOPSKey             `yaml:"sopsKeys" doc:"Keys in Vault or a cloud KMS that decrypt SOPS files. A file must name a key exactly as it is written here. Cloud keys use the sidecar's cloud identity."`
	Filters              map[string]Filter     `yaml:"filters" doc:"Commands that a filter step may run, by name."`
}

// Datasource is a URL that templates know by name.
type Datasource struct {
	URL string `yaml:"url" required:"true" doc:"An https, http or file URL."`
}

// Credential goes to one URL prefix, and never to a template.
type Credential struct {
	URL          Prefix `yaml:"url" required:"true" doc:"The URL prefix that receives this login."`
	TokenFile    string `yaml:"tokenFile" doc:"A file with a bearer token. A git host that refuses it is offered it as the password of x-access-token, and then asked with no login."`
	Username     string `yaml:"username" doc:"The user for basic authentication. For GitHub repositories use x-access-token, with a token as the password."`
	PasswordFile string `yaml:"passwordFile" doc:"A file with that user's password. For ghcr.io use a classic token with read:packages."`
}

// Filter is a command that objects can be piped through.
type Filter struct {
	Command []string `yaml:"command" required:"true" nonempty:"true" doc:"The program and its arguments. No shell runs."`
	Paths   []string `yaml:"paths" doc:"Files and folders that the command may read, besides the system's files and the service account's token."`
	Secret  *bool    `yaml:"secret" doc:"Set this to false if the command adds no secret to its output. It then also runs for the source hydrator and for revisions outside secretRevisions. Default: true."`
}

// IsSecret reports whether the filter's output is secret material.
func (f Filter) IsSecret() bool { return f.Secret == nil || *f.Secret }

// For merges the grants that apply to a requester. Where two name the same
// datasource or filter, the later wins.
func (p *Policy) For(requester Requester) Grant {
	merged := Grant{Datasources: map[string]Datasource{}, Filters: map[string]Filter{}}
	for _, index := range p.MatchGrants(requester) {
		grant := p.Grants[index]
		merged.SecretRevisions = append(merged.SecretRevisions, grant.SecretRevisions...)
		merged.AllowHydratedSecrets = merged.AllowHydratedSecrets || grant.AllowHydratedSecrets
		merged.URLs = append(merged.URLs, grant.URLs...)
		merged.Env = append(merged.Env, grant.Env...)
		merged.TemplateNamespaces = append(merged.TemplateNamespaces, grant.TemplateNamespaces...)
		merged.Credentials = append(merged.Credentials, grant.Credentials...)
		merged.AgeKeyFiles = append(merged.AgeKeyFiles, grant.AgeKeyFiles...)
		merged.PGPKeyFiles = append(merged.PGPKeyFiles, grant.PGPKeyFiles...)
		merged.SOPSKeys = append(merged.SOPSKeys, grant.SOPSKeys...)
		merged.Exec = merged.Exec || grant.Exec
		merged.ProxyDecides = merged.ProxyDecides || grant.ProxyDecides
		if merged.PublicHosts != AllPublicHosts {
			merged.PublicHosts = cmp.Or(grant.PublicHosts, merged.PublicHosts)
		}
		maps.Copy(merged.Datasources, grant.Datasources)
		maps.Copy(merged.Filters, grant.Filters)
	}
	return merged
}

// Check implements yamlstruct.Checker.
func (g Grant) Check() (problem, fix string) {
	for _, name := range slices.Concat(g.Env, g.TemplateNamespaces) {
		if strings.ContainsAny(name, "*?,= ") {
			return "a variable or namespace in this grant is not one exact name", "list each name"
		}
	}
	if slices.ContainsFunc(g.Projects, func(name string) bool { return strings.ContainsAny(name, ",= ") }) {
		return "an entry of projects in this grant is not one name or glob", "list each project as an entry of its own"
	}
	for _, pattern := range slices.Concat(g.Projects, g.Repositories, g.SecretRevisions) {
		if !doublestar.ValidatePattern(pattern) {
			return "projects, repositories or secretRevisions in this grant has an invalid glob", "close each [ and {, or escape it with a backslash"
		}
	}
	if !slices.Contains([]PublicHosts{"", FollowPublicHosts, AllPublicHosts}, g.PublicHosts) {
		return "publicHosts in this grant is invalid", "write follow or all, or remove it"
	}
	return "", ""
}

// Check implements yamlstruct.Checker.
func (d Datasource) Check() (problem, fix string) {
	u, err := url.Parse(d.URL)
	if err == nil && (u.Scheme == "file" && u.Host == "" && u.Path != "" || (u.Scheme == "http" || u.Scheme == "https") && u.Host != "") {
		return "", ""
	}
	return "a datasource's url is invalid", "start it with https://, http:// or file:///"
}

// Check implements yamlstruct.Checker.
func (c Credential) Check() (problem, fix string) {
	basic := c.Username != "" && c.PasswordFile != "" && c.TokenFile == ""
	bearer := c.Username == "" && c.PasswordFile == "" && c.TokenFile != ""
	if !basic && !bearer {
		return "a credential is neither a token nor a user with a password", "give tokenFile, or username and passwordFile"
	}
	return "", ""
}
