package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

const defaultRevision = "HEAD"

// SecretRequest holds the facts about a sidecar's request that decide whether
// it may use secret material: a decrypted value, a generated value, or the
// output of a filter that does not declare `secret: false`.
type SecretRequest struct {
	// TargetRevision is the ref as the caller named it, not the resolved commit. Empty means HEAD.
	TargetRevision string
	// FromHydrator is true if Argo CD's source hydrator will commit the output to git.
	FromHydrator bool
}

// CheckSecretUse returns a [fault.NotGranted] error, with the grant to add,
// unless the request may use secret material. Operation names the refused use,
// as in "cannot decrypt secret.yaml".
//
// A refused request never gets substitute values: Argo CD caches manifests by
// commit, so a listed revision at the same commit would deploy them.
func (a *Access) CheckSecretUse(operation string, request SecretRequest) error {
	var reasons, conditions, keys []string
	if request.FromHydrator && !a.Grant.AllowHydratedSecrets {
		reasons = append(reasons, "Argo CD's source hydrator would commit the value to git")
		conditions = append(conditions, "plaintext secrets may be in the hydrated branch")
		keys = append(keys, "allowHydratedSecrets: true")
	}
	if revision := cmp.Or(request.TargetRevision, defaultRevision); !a.Grant.listsRevision(revision) {
		reasons = append(reasons, fmt.Sprintf("the revision %q is not HEAD and is not in the policy's secretRevisions", revision))
		conditions = append(conditions, "only reviewed commits can reach that revision")
		keys = append(keys, "secretRevisions: ["+strconv.Quote(revision)+"]")
	}
	if len(reasons) == 0 {
		return nil
	}
	if a.Project != "" {
		keys = slices.Insert(keys, 0, "projects: ["+strconv.Quote(a.Project)+"]")
	}
	return &fault.Error{
		Kind:  fault.NotGranted,
		Fault: operation + ": " + strings.Join(reasons, ", and "),
		Fix: fmt.Sprintf("if %s, ask the operator to add this under `grants` in the policy: - {%s}",
			strings.Join(conditions, " and "), strings.Join(keys, ", ")),
	}
}

// listsRevision reports whether revision is HEAD or matches SecretRevisions.
func (g Grant) listsRevision(revision string) bool {
	return revision == defaultRevision || slices.ContainsFunc(g.SecretRevisions, func(pattern string) bool {
		return pattern == revision || pattern == "*" || isRefName(revision) && matchGlob(pattern, revision)
	})
}

var commitIDPattern = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)

// isRefName is false for a commit ID or a semantic version range. Argo CD can
// resolve those to a commit outside the refs that a glob describes: "v1.0 || >9"
// matches v1.*, and selects the tag 10.0.0.
func isRefName(revision string) bool {
	_, versionErr := semver.NewVersion(revision)
	_, rangeErr := semver.NewConstraint(revision)
	isRange := versionErr != nil && rangeErr == nil
	return !isRange && !commitIDPattern.MatchString(revision)
}
