package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

const (
	ruleInvalidApplication = "invalid-application"
	ruleMissingNamespace   = "missing-namespace"
	ruleSharedObject       = "shared-object"
	ruleTooLarge           = "too-large"
)

// Rules lists every rule: the API server's, and then Argo CD's.
func Rules() []kubeapi.Rule {
	return append(kubeapi.Rules(), []kubeapi.Rule{
		{ID: wire.ProjectSource, Description: "The AppProject does not allow a source's repository."},
		{ID: wire.ProjectDestination, Description: "The AppProject does not allow the destination, or an object's namespace."},
		{ID: wire.ProjectKind, Description: "The AppProject does not allow an object's kind."},
		{ID: wire.ProjectNamespace, Description: "The AppProject takes no Applications from this namespace."},
		{ID: ruleInvalidApplication, Description: "An Application's destination has both a name and a server, or neither, or its chart has no version."},
		{ID: ruleMissingNamespace, Description: "Neither the object nor its Application's destination names a namespace."},
		{ID: ruleSharedObject, Description: "Two Applications deploy the same object to one cluster, and would fight over it."},
		{ID: ruleTooLarge, Description: "An object is too large for client-side apply, which copies it into an annotation."},
	}...)
}

// Silence names findings that the user has accepted.
type Silence struct{ rule, kind, namespace, name preview.Glob }

// ParseSilence reads RULE[:KIND[/[NAMESPACE/]NAME]], in which each part is a glob.
func ParseSilence(text string) (Silence, error) {
	rule, object, hasObject := strings.Cut(text, ":")
	parts := strings.Split(object, "/")
	switch {
	case !hasObject:
		parts = []string{"*", "*", "*"}
	case len(parts) == 1:
		parts = []string{parts[0], "*", "*"}
	case len(parts) == 2:
		parts = []string{parts[0], "*", parts[1]}
	}
	if len(parts) != 3 || slices.Contains(parts, "") || strings.ContainsAny(text, " \t") {
		return Silence{}, errors.New("this is not a rule and an object\n  fix: write RULE, RULE:KIND, RULE:KIND/NAME or RULE:KIND/NAMESPACE/NAME, with no spaces")
	}
	var globs [4]preview.Glob
	for i, part := range append([]string{rule}, parts...) {
		var err error
		if globs[i], err = preview.ParseGlob(part); err != nil {
			return Silence{}, err
		}
	}
	var ids []string
	for _, known := range Rules() {
		ids = append(ids, known.ID)
	}
	if !slices.ContainsFunc(ids, globs[0].Matches) {
		return Silence{}, fmt.Errorf("there is no rule %q\n  fix: %s", rule, fault.Suggest(rule, ids))
	}
	return Silence{globs[0], globs[1], globs[2], globs[3]}, nil
}

func (s Silence) covers(f *Finding) bool {
	return s.rule.Matches(f.Rule) && s.kind.Matches(f.Object.Kind) && s.namespace.Matches(f.Object.Namespace) && s.name.Matches(f.Object.Name)
}
