package policy

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Requester identifies whom a render is for, and so selects its grants. Only
// Argo CD or a command-line flag may set its fields, never a repository.
type Requester struct {
	// Project is the Argo CD project. It is empty before Argo CD 3.0.
	Project string
	// RepoURL is that of the Application's source. It is set only in the sidecar.
	RepoURL string
	// InSidecar is true if the result goes to Argo CD, and false for a user's own command.
	InSidecar bool
	// Untrusted is true for uploaded files, which anyone who can read the Application may send.
	Untrusted bool
}

// MatchGrants returns the indexes in p.Grants of the grants that apply to the requester.
func (p *Policy) MatchGrants(requester Requester) []int {
	var indexes []int
	for i, grant := range p.Grants {
		// Outside the sidecar, the user who passes the policy also chooses the repository.
		if grant.matchesProject(requester.Project) && (!requester.InSidecar || grant.matchesRepository(requester.RepoURL)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (g Grant) matchesProject(project string) bool {
	return g.Projects == nil || project != "" && slices.ContainsFunc(g.Projects, func(pattern string) bool {
		return matchGlob(pattern, project)
	})
}

func (g Grant) matchesRepository(repoURL string) bool {
	return g.Repositories == nil || repoURL != "" && !mayClimb(repoURL) && slices.ContainsFunc(g.Repositories, func(pattern string) bool {
		return matchGlob(normalizeRepoURL(pattern), normalizeRepoURL(repoURL))
	})
}

// normalizeRepoURL removes the differences that Argo CD ignores when it compares a repoURL with sourceRepos.
func normalizeRepoURL(repoURL string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(repoURL), "/"), ".git")
}

// matchGlob matches name against a pattern that Grant.Check has validated. Only ** crosses a slash.
func matchGlob(pattern, name string) bool { return doublestar.MatchUnvalidated(pattern, name) }
