package preview

import (
	"path"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fetch"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

func printable(repoURL string) string { return policy.Printable(fetch.ParseRepoURL(repoURL)) }

// repoKey is the same for every spelling of a repository's URL: with any
// scheme, user, port or case, and with or without .git.
func repoKey(repoURL string) string {
	repoURL = strings.ToLower(strings.TrimSpace(repoURL))
	if first, _, _ := strings.Cut(repoURL, "/"); strings.Contains(first, "@") && !strings.Contains(first, ":") {
		repoURL = "ssh://" + repoURL // git@host/org/repo, which Argo CD takes too
	}
	u := fetch.ParseRepoURL(repoURL)
	host, name := u.Hostname(), strings.TrimSuffix(path.Clean("/"+u.Path), ".git")
	// Some hosts have another name or path for ssh than for https.
	for _, prefix := range []string{"www.", "ssh.", "altssh."} {
		host = strings.TrimPrefix(host, prefix)
	}
	switch {
	case host == "dev.azure.com" && u.Scheme == "ssh":
		name = strings.TrimPrefix(name, "/v3")
	case host == "dev.azure.com":
		name = strings.Replace(name, "/_git/", "/", 1)
	case strings.HasPrefix(name, "/scm/") && strings.Count(name, "/") == 3: // Bitbucket Data Center
		name = strings.TrimPrefix(name, "/scm")
	}
	return host + strings.TrimSuffix(name, "/")
}
