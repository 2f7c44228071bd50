package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/argocd-loom/argocd-loom/internal/postrender"
	"github.com/argocd-loom/argocd-loom/plugins/helm"
	"github.com/argocd-loom/argocd-loom/render"
)

type postRenderFlags struct {
	folderFlags
	skipHelm bool
}

func newPostRenderCommand() *cobra.Command {
	var flags postRenderFlags
	cmd := &cobra.Command{
		Use:   "post-render [FOLDER]",
		Short: "Pass the objects on stdin through a folder's steps, as a Helm post-renderer",
		Long: `Pass the objects on stdin through a folder's steps, so that plain Helm gets the same overlays as Argo CD.

Helm 3 gives a post-renderer CRDs but no hooks, and Helm 4 hooks but no CRDs. Helm 4 also
drops a post-renderer's error message: to see it, pipe helm template into this command.`,
		Example: `  # Helm 4 needs a plugin, from argocd-loom's checkout. Helm 3 warns about it if they share a plugin folder.
  helm plugin install ./helm-plugin
  helm template shop ./chart --post-renderer loom --post-renderer-args patches
  # Helm 3
  helm template shop ./chart --post-renderer argocd-loom --post-renderer-args post-render --post-renderer-args patches`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if term.IsTerminal(int(os.Stdin.Fd())) {
				return usageError("post-render reads objects from stdin\n  fix: pipe them in, or give it to helm --post-renderer")
			}
			return flags.render(cmd.Context(), append(args, ".")[0], flags.transformStdin)
		},
	}
	flags.register(cmd.Flags())
	cmd.Flags().BoolVar(&flags.skipHelm, "skip-helm", false, "use stdin in place of the folder's helm step, so that one loom.yaml serves Argo CD and Helm")
	return cmd
}

func (f *postRenderFlags) transformStdin(ctx context.Context, req *render.Request, sources render.Sources) (*render.Result, error) {
	renderer := newRenderer()
	renderer.Engines[slices.Index(renderer.Engines, helm.New())] = postrender.StandIn(helm.New(), f.skipHelm)
	return postrender.Transform(ctx, renderer, req, sources, os.Stdin)
}
