package kustomization

import (
	"context"
	"errors"

	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// In a dry run, a build follows every local reference and stops before
// Kustomize. No error ends it, since later references may be inputs too.

var errRemote = errors.New("a dry run fetches nothing")

// skipsRemote notes that a dry run skips a remote reference.
func skipsRemote(ctx context.Context) bool {
	run := dryrun.From(ctx)
	if run != nil {
		run.Unseen = true
	}
	return run != nil
}

// readNamedFiles takes each text in the configuration of a plugin that we do
// not run for the name of a file that it may read.
func readNamedFiles(ctx context.Context, f *folder, configs []render.Object) {
	if dryrun.From(ctx) == nil {
		return
	}
	for _, config := range configs {
		if config.APIVersion() != "builtin" && !isKsops(config) {
			yamlval.EachString(config.Data, func(text string) { _, _ = f.sources.ReadFile(f.locate(text)) })
		}
	}
}
