package policy

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

const secretGrants = `version: 1
grants:
  - projects: ["team-*"]
    secretRevisions: [main, "v1.*", "de*", "release/*", 0123456789abcdef0123456789abcdef01234567]
  - projects: [shop]
    repositories: ["https://git.example.com/shop/*", "https://git.example.com/group/**"]
    secretRevisions: ["release-*"]
  - projects: [shop]
    repositories: [https://charts.example.com]
    secretRevisions: ["*"]
  - projects: [hydrated]
    allowHydratedSecrets: true
`

func TestPolicy_MatchGrants(t *testing.T) {
	rules := mustParse(t, secretGrants+"  - projects: ['*']\n  - env: [REGION]\n")
	for name, test := range map[string]struct {
		requester Requester
		expected  []int
	}{
		"project glob":         {Requester{Project: "team-a", InSidecar: true}, []int{0, 4, 5}},
		"no project":           {Requester{InSidecar: true}, []int{5}},
		"repository glob":      {Requester{Project: "shop", RepoURL: "https://Git.example.com/shop/web.git", InSidecar: true}, []int{1, 4, 5}},
		"nested repository":    {Requester{Project: "shop", RepoURL: "https://git.example.com/shop/a/b", InSidecar: true}, []int{4, 5}},
		"double star":          {Requester{Project: "shop", RepoURL: "https://git.example.com/group/a/b", InSidecar: true}, []int{1, 4, 5}},
		"dot segments":         {Requester{Project: "shop", RepoURL: "https://git.example.com/group/%2e%2e/other", InSidecar: true}, []int{4, 5}},
		"trailing slash":       {Requester{Project: "shop", RepoURL: "https://charts.example.com/", InSidecar: true}, []int{2, 4, 5}},
		"no repository":        {Requester{Project: "shop", InSidecar: true}, []int{4, 5}},
		"outside of a sidecar": {Requester{Project: "shop"}, []int{1, 2, 4, 5}},
	} {
		t.Run(name, func(t *testing.T) {
			if actual := rules.MatchGrants(test.requester); !slices.Equal(actual, test.expected) {
				t.Errorf("got grants %v, expected %v", actual, test.expected)
			}
		})
	}
}

func TestAccess_CheckSecretUse(t *testing.T) {
	const gitRepo, chartRepo = "https://git.example.com/shop/web", "https://charts.example.com"
	for name, test := range map[string]struct {
		project, repoURL string
		request          SecretRequest
		isAllowed        bool
	}{
		"empty revision":             {"other", gitRepo, SecretRequest{}, true},
		"HEAD":                       {"other", gitRepo, SecretRequest{TargetRevision: "HEAD"}, true},
		"main is no default":         {"other", gitRepo, SecretRequest{TargetRevision: "main"}, false},
		"no project":                 {"", gitRepo, SecretRequest{TargetRevision: "main"}, false},
		"listed branch":              {"team-a", gitRepo, SecretRequest{TargetRevision: "main"}, true},
		"listed branch as a prefix":  {"team-a", gitRepo, SecretRequest{TargetRevision: "main-2"}, false},
		"glob":                       {"team-a", gitRepo, SecretRequest{TargetRevision: "v1.2.3"}, true},
		"glob across a slash":        {"team-a", gitRepo, SecretRequest{TargetRevision: "release/a/b"}, false},
		"range that matches a glob":  {"team-a", gitRepo, SecretRequest{TargetRevision: "v1.0 || >9"}, false},
		"commit that matches a glob": {"team-a", gitRepo, SecretRequest{TargetRevision: "deadbeef"}, false},
		"listed commit":              {"team-a", gitRepo, SecretRequest{TargetRevision: "0123456789abcdef0123456789abcdef01234567"}, true},
		"listed repository":          {"shop", gitRepo, SecretRequest{TargetRevision: "release-7"}, true},
		"other repository":           {"shop", "https://git.example.com/fork/web", SecretRequest{TargetRevision: "release-7"}, false},
		"chart version range":        {"shop", chartRepo, SecretRequest{TargetRevision: "^2.0"}, true},
		"hydrator":                   {"team-a", gitRepo, SecretRequest{FromHydrator: true}, false},
		"allowed hydrator":           {"hydrated", gitRepo, SecretRequest{FromHydrator: true}, true},
		"hydrator on a branch":       {"hydrated", gitRepo, SecretRequest{TargetRevision: "main", FromHydrator: true}, false},
		"both refusals":              {"other", gitRepo, SecretRequest{TargetRevision: `a", b: c`, FromHydrator: true}, false},
	} {
		t.Run(name, func(t *testing.T) {
			checkUnder := func(policyText string) error {
				requester := Requester{Project: test.project, RepoURL: test.repoURL, InSidecar: true}
				return mustParse(t, policyText).Access(requester).CheckSecretUse("cannot generate PASSWORD", test.request)
			}
			err := checkUnder(secretGrants)
			if test.isAllowed {
				if err != nil {
					t.Fatal(err)
				}
				return
			}
			if !errors.Is(err, fault.NotGranted) || !strings.Contains(err.Error(), "PASSWORD") {
				t.Fatalf("got %v, expected a NotGranted error that names PASSWORD", err)
			}
			_, suggestedGrant, _ := strings.Cut(fault.From(err).Fix, "policy: ")
			if err := checkUnder(secretGrants + "  " + suggestedGrant); err != nil {
				t.Errorf("the suggested grant %s does not suffice: %v", suggestedGrant, err)
			}
		})
	}
}
