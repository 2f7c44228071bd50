package main

import (
	"slices"

	"github.com/spf13/cobra"

	previewworker "github.com/argocd-loom/argocd-loom/internal/preview/confined"
	"github.com/argocd-loom/argocd-loom/internal/sidecar"
	sidecarworker "github.com/argocd-loom/argocd-loom/internal/sidecar/confined"
	"github.com/argocd-loom/argocd-loom/internal/worker/watch"
)

func newWorkerCommand() *cobra.Command {
	return &cobra.Command{Use: watch.PoolCommand, Hidden: true, Args: cobra.MaximumNArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		if slices.Contains(args, sidecar.WorkerArgument) {
			return sidecarworker.Serve(cmd.Context(), newRenderer())
		}
		return previewworker.Serve(cmd.Context(), newRenderer())
	}}
}
