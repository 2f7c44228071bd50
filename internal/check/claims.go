package check

import (
	"path"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/format/layout"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// checkClaims reports each object that several Applications deploy, once for each of them.
// Argo CD does not track hooks, and a folder's destination is made up.
func (f *fleet) checkClaims() {
	isClaim := func(s *subject) bool {
		return !s.isOwn && !s.IsUnnamed && !s.isExcluded && s.Role == wire.Resource && s.app.Application.Kind != preview.KindFolder
	}
	claims := f.byIdentity(isClaim)
	for s := range f.checkedSubjects() {
		if all := claims[s.identity()]; len(all) > 1 && isClaim(s) {
			f.checkClaim(s, all)
		}
	}
}

func (f *fleet) checkClaim(s *subject, all []*subject) {
	const mostNamed, mostCompared = 3, 1000
	own, isDoubtful := s.app.Application, false
	var rivals []string
	for _, claim := range all[:min(len(all), mostCompared)] {
		switch other := claim.app.Application; {
		case other.Kind == own.Kind && other.Name == own.Name && (other.Namespace == own.Namespace || other.Namespace == "" || own.Namespace == ""):
		case !f.HasInstances && mayBeApart(own, other):
			isDoubtful = true
		case len(rivals) <= mostNamed && !slices.Contains(rivals, other.String()):
			rivals = append(rivals, other.String())
		}
	}
	if rivals == nil {
		if isDoubtful {
			f.doubtful++
		}
		return
	}
	if len(rivals) > mostNamed {
		rivals[mostNamed] = "others"
	}
	f.report(s, kubeapi.Problem{Rule: ruleSharedObject, Message: "it is also deployed by " + layout.AndMore(rivals, len(rivals)),
		Fix: "keep it in one of them, or give it another name or namespace in each"})
}

// mayBeApart reports whether two Applications look like those of separate Argo CDs, each
// with a root of its own. Only the configuration can tell.
func mayBeApart(a, b *preview.Application) bool {
	rootA, rootB := a.Root(), b.Root()
	switch {
	case rootA == rootB:
		return false
	case rootA.IsGuess() || rootB.IsGuess():
		return true
	case rootA == a && a.Kind != preview.KindSet || rootB == b && b.Kind != preview.KindSet:
		return false
	}
	// One Argo CD often has many ApplicationSets, but seldom several apps of apps.
	return rootA.Kind != preview.KindSet && rootB.Kind != preview.KindSet || path.Dir(rootA.At.File) != path.Dir(rootB.At.File)
}
