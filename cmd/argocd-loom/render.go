package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/render"
)

type renderFlags struct {
	folderFlags
	applications applicationsFlags
}

func newRenderCommand() *cobra.Command {
	var flags renderFlags
	cmd := &cobra.Command{
		Use:   "render [PATH]",
		Short: "Print the objects that Argo CD would get from a folder, or from a file of Applications",
		Long: `Print the objects that Argo CD would deploy. No cluster is needed. Secrets are printed as they are.

PATH is a folder of templates (default: the current one), a file of Applications and
ApplicationSets, or - to read such a file from stdin. For a folder, --env, --parameter,
--namespace and --app-name take the place of the Application.`,
		Example: `  argocd-loom render apps/shop --env PARAM_FILE=prod.yaml --namespace shop
  argocd-loom render root-app.yaml --recursive`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := append(args, ".")[0]
			if preview.IsFile(path) || flags.applications.recursive || flags.applications.outputDir != "" {
				if flags.showValues || flags.showText {
					return usageError("--show-values and --show-text are for one folder of templates\n  fix: render the Application's folder, with its env as --env")
				}
				return renderApplications(cmd, &flags, path)
			}
			return flags.render(cmd.Context(), path, flags.renderWithOverrides)
		},
	}
	flags.register(cmd.Flags())
	flags.applications.register(cmd.Flags())
	return cmd
}

// renderWithOverrides renders a folder under its .argocd-source.yaml, which
// Argo CD applies before it calls the sidecar.
func (f *renderFlags) renderWithOverrides(ctx context.Context, req *render.Request, sources render.Sources) (*render.Result, error) {
	req, warnings, err := argocd.OverrideRequest(req, sources, f.trust.plugins)
	if err != nil {
		return nil, err
	}
	result, err := newRenderer().Render(ctx, req, sources)
	if err == nil {
		result.Warnings = append(warnings, result.Warnings...)
	}
	return result, err
}
