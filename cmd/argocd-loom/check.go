package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/argocd-loom/argocd-loom/internal/check"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

const (
	exitFindings   = 1
	exitCheckError = 2
)

func newCheckCommand() *cobra.Command {
	var f reportFlags
	cmd := &cobra.Command{
		Use:   "check [PATH]",
		Short: "Find what would make a sync fail",
		Long: `Render Applications, and find what the API server or Argo CD would refuse. It needs no git and no cluster.

PATH is a file or a folder of Applications, or one Application's own folder, which takes
--env as render does. Without PATH, check starts at the roots in .argocd-loom.yaml, or finds them.
Custom resources are checked by the CRDs that any Application deploys to their cluster, and by those of --crds.
A kind with no schema is counted as unchecked. To see only what a change brings in, run diff --check.

Exit codes:
  0  There are no findings, apart from silenced ones.
  1  There are findings.
  2  The check is incomplete: an error, or an Application that cannot be rendered.`,
		Example: `  argocd-loom check --kube-version 1.34
  argocd-loom check root-app.yaml --crds ci/crds -o sarif
  argocd-loom check apps/shop --silence unknown-field:Deployment/web`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := runCheck(cmd, &f, append(args, "")[0])
			switch {
			case err != nil:
				return &exitError{exitCheckError, err}
			case len(report.Failures) > 0:
				return &exitError{exitCheckError, fmt.Errorf("%d of the Applications cannot be checked", len(report.Failures))}
			case len(report.Findings) > 0:
				return &exitError{code: exitFindings}
			}
			return nil
		},
	}
	f.register(cmd.Flags(), "check")
	return cmd
}

func runCheck(cmd *cobra.Command, f *reportFlags, path string) (*check.Report, error) {
	selection, options, err := f.parse()
	if err != nil {
		return nil, err
	}
	report, err := runReport(cmd, f, path, func(ctx context.Context, request preview.Request) (*check.Report, error) {
		return (&check.Request{Request: request, Selection: selection, Options: options}).Run(ctx)
	})
	if err != nil {
		return nil, err
	}
	switch f.output {
	case "json":
		return report, report.WriteJSON(os.Stdout)
	case "sarif":
		return report, report.WriteSARIF(os.Stdout, true)
	case "markdown":
		return report, report.WriteMarkdown(os.Stdout, f.markdownSize)
	}
	return report, report.WriteText(os.Stdout, f.hasColour())
}
