package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argocd-loom/argocd-loom/internal/check"
	"github.com/argocd-loom/argocd-loom/internal/diff"
	"github.com/argocd-loom/argocd-loom/internal/format/layout"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// The exit codes of diff, which are those of `argocd app diff`.
const (
	exitDifferent = 1
	exitDiffError = 2
)

type diffFlags struct {
	reportFlags
	comparison diff.Request

	check        bool
	ignore, show []string
	context      int
}

func newDiffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff --base REF [PATH]",
		Short: "Show what the working tree's changes will deploy",
		Long: `Show what the working tree's changes will deploy. It needs git and no cluster, and changes neither.

PATH is a file or a folder of Applications, or one Application's own folder, which takes
--env as render does. Without PATH, diff starts at the roots in .argocd-loom.yaml, or finds them.
Only the Applications that the change can affect are rendered. Uncommitted and untracked files count.
A selection (--app, --cluster, --selector) that matches nothing is an error.

Exit codes:
  0  Nothing is known to differ, apart from what is hidden.
  1  Something differs. That includes a change that repairs a broken Application.
  2  The diff is incomplete: an error, or an affected Application that cannot be rendered. With --check, also a new finding.`,
		Example: `  argocd-loom diff --base origin/main
  argocd-loom diff --base origin/main root-app.yaml --cluster 'prod-*' -o markdown
  argocd-loom diff --base HEAD apps/shop --env PARAM_FILE=prod.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := f.run(cmd, append(args, "")[0])
			switch {
			case err != nil:
				return &exitError{exitDiffError, err}
			case report.Broken() > 0:
				return &exitError{exitDiffError, fmt.Errorf("%d of the Applications cannot be rendered, so the diff is not complete", report.Broken())}
			case report.Check != nil && len(report.Check.Failures) > 0:
				return &exitError{exitDiffError, fmt.Errorf("%d of the Applications cannot be checked", len(report.Check.Failures))}
			case report.Check != nil && len(report.Check.Findings) > 0:
				return &exitError{exitDiffError, fmt.Errorf("the change brings in %s", layout.Count(len(report.Check.Findings), "finding(s)"))}
			case len(report.Applications) > 0 || report.ChangedConfig != "":
				return &exitError{code: exitDifferent}
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.comparison.Base, "base", "", "the branch, tag or commit to compare with, as a git `ref`")
	flags.BoolVar(&f.comparison.ExactBase, "exact-base", false, "compare with the ref itself (default: its merge base with HEAD, so that other people's later commits do not show)")
	flags.BoolVar(&f.comparison.Strict, "strict", false, "render every Application, and fail on any that cannot be rendered, even if the change cannot affect it")
	flags.BoolVar(&f.check, "check", false, "also report what the change would make a sync fail on, as check does, and edits of immutable fields; this renders the other Applications of the affected clusters too")
	flags.StringArrayVar(&f.ignore, "ignore", nil, "a field to leave out, as `[KIND:]FIELD`; FIELD is a JSON pointer, or a jq path that only selects (repeatable)")
	flags.StringSliceVar(&f.show, "show", nil, "`what` to show that is hidden by default: "+
		strings.Join(diff.Showable, ", "))
	flags.IntVarP(&f.context, "context", "U", 3, "unchanged `lines` around each change")
	f.register(flags, "compare")
	flags.Lookup("output").Usage = "`format`: text, markdown (for a pull request comment), json (nothing is folded or cut) or, with --check, sarif (only the findings)"
	for _, name := range checkOnlyFlags {
		flags.Lookup(name).Usage = "with --check: " + flags.Lookup(name).Usage
	}
	return cmd
}

var checkOnlyFlags = []string{"crds", "silence"}

func (f *diffFlags) run(cmd *cobra.Command, path string) (*diff.Report, error) {
	options, err := f.options(cmd.Flags())
	if err != nil {
		return nil, err
	}
	report, err := runReport(cmd, &f.reportFlags, path, func(ctx context.Context, request preview.Request) (*diff.Report, error) {
		f.comparison.Request = request
		return f.comparison.Run(ctx, options)
	})
	if err != nil {
		return nil, err
	}
	folding := diff.FoldingFor(f.show)
	switch f.output {
	case "json":
		return report, report.WriteJSON(os.Stdout)
	case "sarif":
		return report, report.Check.WriteSARIF(os.Stdout, report.Broken() == 0)
	case "markdown":
		return report, report.WriteMarkdown(os.Stdout, folding, f.markdownSize)
	}
	return report, report.WriteText(os.Stdout, folding, f.hasColour())
}

func (f *diffFlags) options(flags *pflag.FlagSet) (options diff.Options, err error) {
	switch {
	case f.comparison.Base == "":
		return options, errors.New("--base is missing\n  fix: name what to compare with, as in --base origin/main or --base HEAD")
	case f.context < 0:
		return options, errors.New("--context is negative")
	case !f.check && (f.output == "sarif" || slices.ContainsFunc(checkOnlyFlags, flags.Changed)):
		return options, errors.New("--crds, --silence and --output sarif are for the check\n  fix: add --check")
	}
	options = diff.Options{Context: f.context}
	options.Show(f.show)
	var checking check.Options
	if options.Selection, checking, err = f.parse(); err != nil {
		return options, err
	}
	if f.check {
		options.Check = &checking
	}
	if err := checkChoice("--show", diff.Showable, f.show...); err != nil {
		return options, err
	}
	err = parseEach("--ignore", f.ignore, diff.ParseRule, &options.Ignore)
	return options, err
}
