package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/argocd-loom/argocd-loom/internal/install"
)

func newInstallCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "install", Short: "Add the sidecar to Argo CD's Helm values, and check that it works", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(newInstallValuesCommand(), newInstallVerifyCommand())
	return cmd
}

func newInstallValuesCommand() *cobra.Command {
	var key, image string
	var serve, discover bool
	var names []string
	cmd := &cobra.Command{
		Use:   "values FILE...",
		Short: "Print your values for the argo-cd chart with the sidecar added",
		Long: `Print your values for the argo-cd chart with the sidecar added. Your own sidecars, volumes,
comments and order stay. Name the files in the order in which you pass them to Helm: the result
replaces them all. No file is changed.

To upgrade, run it on the result. Your settings under loom stay, except those that a flag sets.`,
		Example: `  argocd-loom install values values.yaml --image registry.example.com/argocd-loom:1.0 > new-values.yaml`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			list := []any{}
			for _, name := range names {
				list = append(list, name)
			}
			options := install.Options{Key: key, Settings: map[string]any{}}
			for name, value := range map[string]any{"image": image, "serve": serve, "discover": discover, "names": list} {
				if cmd.Flags().Changed(name) {
					options.Settings[name] = value
				}
			}
			merged, err := install.MergeValues(files, options)
			if err != nil {
				return err
			}
			for _, warning := range merged.Warnings {
				warn(warning)
			}
			_, err = fmt.Print(merged.Text)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&image, "image", "", "the sidecar's `image`; required the first time")
	flags.BoolVar(&serve, "serve", false, "run one container for all plugin names, with probes and metrics; --serve=false goes back")
	flags.BoolVar(&discover, "discover", false, "claim Applications that name no plugin")
	flags.StringSliceVar(&names, "names", nil, "plugin `names` besides loom: gomplate, carvel-ytt, oc-template, or those in the policy")
	flags.StringVar(&key, "key", "", "the `path` of the chart's values, such as argo-cd in an umbrella chart, spec.values in a HelmRelease, or . for the top (default: found)")
	return cmd
}

func newInstallVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify [NAME...]",
		Short: "In the sidecar, check that the plugin renders",
		Long: `Run this in the sidecar's container. It sends a test Application to the plugin loom, the way the
repo-server does, and checks the result. It fails if nothing answers or the policy is broken.
Each NAME is another plugin name that must answer.`,
		Example: "  kubectl -n argocd exec deploy/argocd-repo-server -c loom -- argocd-loom install verify gomplate",
		RunE: func(cmd *cobra.Command, names []string) error {
			report, err := install.Verify(cmd.Context(), cmp.Or(os.Getenv("ARGOCD_PLUGINSOCKFILEPATH"), defaultSocketDir), names)
			if err != nil {
				return err
			}
			_, err = fmt.Print(report)
			return err
		},
	}
}
