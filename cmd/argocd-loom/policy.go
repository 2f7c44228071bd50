package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

func newPolicyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "policy", Short: "Work with the operator's policy", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(&cobra.Command{
		Use:   "check FILE",
		Short: "Check a policy file for mistakes",
		Long: `Check a policy file, and the steps of each of its plugins, for mistakes.
Run it before you install the file: in the sidecar, an invalid policy fails every render.`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			rules, err := policy.Load(args[0])
			if err != nil {
				return err
			}
			if err := rules.Plugins.Check(newRenderer()); err != nil {
				return err
			}
			_, err = fmt.Println(args[0], "is valid")
			return err
		},
	})
	return cmd
}
