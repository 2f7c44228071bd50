package builtin

import (
	"context"

	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/engine/helmchart"
	"github.com/argocd-loom/argocd-loom/render"
)

// ReadInputs reads the local files that Render would, in a dry run. It returns
// the objects that had to be made for that, which are those of Jsonnet. It goes
// on after a mistake where it can, and leaves reporting it to Render.
func (s *Source) ReadInputs(ctx context.Context, as Type) (objects []render.Object) {
	run := dryrun.From(ctx)
	run.LeftOut = true
	switch as {
	case Helm:
		s.ReadValueFiles(ctx)
		_, _ = helmchart.Template(ctx, s.Sources, helmchart.Options{})
	case Kustomize:
		_, run.Err = s.kustomize(ctx)
	default:
		s.onlyReads = true
		objects, run.Err = s.directory()
	}
	return objects
}

// ReadValueFiles reads the files that the source gives to Helm, but for URLs.
// Even a remote chart has them, if another source lends them.
func (s *Source) ReadValueFiles(ctx context.Context) {
	var given helmOptions
	if s.options(Helm, &given) != nil {
		return
	}
	var paths []helmPath
	for _, written := range given.ValueFiles {
		if at, _ := s.locate(written); at.files != nil {
			found, _ := s.valuePaths(ctx, helmOptions{ValueFiles: []string{written}}, helmchart.Options{})
			paths = append(paths, found...)
		}
	}
	for _, parameter := range given.FileParameters {
		at, _ := s.locate(parameter.Path)
		paths = append(paths, at)
	}
	for _, at := range paths {
		if at.files != nil {
			_, _ = at.files.ReadFile(at.name)
		}
	}
}
