package builtin

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/engine/kustomization"
	"github.com/argocd-loom/argocd-loom/internal/fetch"
	"github.com/argocd-loom/argocd-loom/render"
)

func (s *Source) kustomize(ctx context.Context) ([]render.Object, error) {
	options := kustomization.Options{Request: s.Request, ArgoCD: &s.Release, Checkout: s.checkout, Hide: s.redactor.Hide, Warn: s.Sources.Warn}
	if err := s.options(Kustomize, &options.Edits); err != nil {
		return nil, err
	}
	return kustomization.Objects(ctx, s.Sources, options)
}

// checkout serves a remote base that names the source's own repository and
// revision. A fetch would miss the change that is being previewed.
func (s *Source) checkout(repository *url.URL, ref string) render.Files {
	own := fetch.ParseRepoURL(s.text("repoURL"))
	if !strings.EqualFold(own.Hostname(), repository.Hostname()) || repositoryName(own) != repositoryName(repository) {
		return nil
	}
	name := revisionName(ref)
	if name != revisionName(s.text("targetRevision")) && !slices.Contains(s.Revisions, name) {
		return nil
	}
	return s.Root
}

func repositoryName(u *url.URL) string {
	return strings.TrimSuffix(strings.ToLower(strings.Trim(u.Path, "/")), ".git")
}

func revisionName(revision string) string {
	return cmp.Or(strings.TrimPrefix(revision, "refs/heads/"), "HEAD")
}
