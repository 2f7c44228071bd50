package diff

import (
	"slices"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// Each side finds its own roots. The code here makes the two agree where a
// difference would come from the search, and not from the change.

// withGuessesOf adds the other side's guesses that this side has the file for,
// but passed over. A kustomization stays a root when it loses its last Application.
func (t *tree) withGuessesOf(candidates []*preview.Application, own, other []*preview.Result) []*preview.Application {
	roots := preview.PlacesOf(preview.RootsOf(own))
	material := sync.OnceValue(func() preview.Material { return preview.MaterialOf(own) }) // seldom needed
	candidates = slices.Clone(candidates)
	for _, r := range other {
		if guess := r.Application; guess.IsGuess() && len(r.Children) > 0 &&
			!roots[guess.Place()] && material().Reader(guess) == nil && t.stat(guess.At.File) != nil {
			certain := *guess
			certain.Found = false
			candidates = append(candidates, &certain)
		}
	}
	return candidates
}

// withoutOrphans drops the candidates that are material on the other side. Such a
// file was taken out of its parent, or is not yet in it, and nothing deploys it.
func withoutOrphans(candidates []*preview.Application, own, other []*preview.Result) []*preview.Application {
	material := preview.MaterialOf(other)
	roots, otherRoots := preview.PlacesOf(preview.RootsOf(own)), preview.PlacesOf(preview.RootsOf(other))
	return slices.DeleteFunc(slices.Clone(candidates), func(app *preview.Application) bool {
		reader := material.Reader(app)
		if reader == nil || !roots[app.Place()] || otherRoots[app.Place()] {
			return false
		}
		// If the root came or went as well, app may well be applied by hand on this side.
		return roots[reader.Root().Place()] || app.IsGuess() && !reader.Root().IsGuess()
	})
}

// doubtTemplates takes a file for broken, and not for a template, if it held Applications in the base.
func doubtTemplates(head, base []*preview.Application) {
	whole := map[string]bool{}
	for _, app := range base {
		whole[app.At.File] = whole[app.At.File] || app.Fault == ""
	}
	for _, app := range head {
		app.MayBeTemplate = app.MayBeTemplate && !whole[app.At.File]
	}
}

// alignInstances gives the base's roots their instances' new names, so that a
// renamed instance does not show as all its Applications removed and added.
func alignInstances(base, head []*preview.Application) []*preview.Application {
	inBase, inHead := map[string]bool{}, map[string]bool{}
	for _, app := range base {
		inBase[app.Instance] = true
	}
	newNames := map[string][]string{} // by a root's ID and manifest
	for _, app := range head {
		if inHead[app.Instance] = true; !inBase[app.Instance] {
			key := app.ID() + string(app.Manifest)
			newNames[key] = append(newNames[key], app.Instance)
		}
	}
	renamed := map[string]string{}
	for _, app := range base {
		if names := newNames[app.ID()+string(app.Manifest)]; !inHead[app.Instance] && len(names) == 1 {
			renamed[app.Instance] = names[0]
		}
	}
	aligned := slices.Clone(base)
	for i, app := range base {
		if name, ok := renamed[app.Instance]; ok {
			aligned[i] = app.In(name)
		}
	}
	return aligned
}
