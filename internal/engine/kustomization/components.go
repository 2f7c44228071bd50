package kustomization

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/render"
)

// addComponents does what `kustomize edit add component` does, which expands globs.
func (b *build) addComponents(k *types.Kustomization, f *folder) error {
	for _, written := range b.opts.Edits.Components {
		if b.opts.Edits.IgnoreMissingComponents {
			// Argo CD looks for a glob or a remote one on disk too, and so drops it.
			if missing, err := b.isMissingComponent(f, written); err != nil {
				return err
			} else if missing {
				continue
			}
		}
		components, err := f.expandComponent(written)
		if err != nil {
			return err
		}
		for _, component := range components {
			if !slices.Contains(k.Components, component) {
				k.Components = append(k.Components, component)
			}
		}
	}
	return nil
}

// isMissingComponent looks for the folder or, from Argo CD 3.6, for its kustomization.
func (b *build) isMissingComponent(f *folder, component string) (bool, error) {
	names := konfig.RecognizedKustomizationFileNames()
	if b.isPreview() && b.opts.ArgoCD.Before(3, 6) {
		names = []string{"."}
	}
	for _, name := range names {
		if _, err := f.sources.Stat(f.locate(path.Join(component, name))); !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}
	return true, nil
}

// expandComponent leaves a pattern that matches nothing, to fail as a missing folder.
func (f *folder) expandComponent(pattern string) ([]string, error) {
	if !argocd.IsGlob(pattern) || isRemote(pattern) {
		return []string{pattern}, nil
	}
	// Kustomize's globs are Go's, with no ** and no braces.
	plain := strings.NewReplacer("**", "*", "{", `\{`, "}", `\}`).Replace(pattern)
	matches, err := argocd.Glob(func(dir string) ([]render.Entry, error) { return f.sources.ReadDir(f.locate(dir)) }, plain)
	if isHidden := func(name string) bool { return strings.HasPrefix(path.Base(name), ".") }; !isHidden(pattern) {
		matches = slices.DeleteFunc(matches, isHidden)
	}
	if len(matches) == 0 {
		return []string{pattern}, err
	}
	return matches, err
}
