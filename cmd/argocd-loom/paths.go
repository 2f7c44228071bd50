package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argocd-loom/argocd-loom/internal/derive"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/paths"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/worker"
)

type pathsFlags struct {
	requestFlags
	preview previewFlags
	check   bool
	output  string
}

func newPathsCommand() *cobra.Command {
	var flags pathsFlags
	cmd := &cobra.Command{
		Use:   "paths [PATH]",
		Short: "Print the manifest-generate-paths annotation that each Application should have",
		Long: `Render each Application, and print a manifest-generate-paths annotation that covers every file it read.

PATH is a file of Applications, a folder to search for them, or a folder of templates.
App-of-apps and ApplicationSets are followed to any depth. An Application that only Argo CD
can render gets a warning, and is not checked.

Exit codes:
  0  No annotation misses a file. A wider annotation passes, and so does having none.
  1  With --check: an annotation misses a file or folder that its Application needs.
  2  An Application failed to render, none could be rendered, or a flag is wrong.`,
		Example: `  argocd-loom paths
  argocd-loom paths bootstrap/root.yaml --check`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.output != "text" && flags.output != "json" {
				return usageError("--output takes text or json")
			}
			path := append(args, ".")[0]
			if err := checkFolderFlags(cmd.Flags(), path); err != nil {
				return err
			}
			report, failures, err := flags.report(cmd, path)
			if err == nil {
				err = flags.print(report)
			}
			if err != nil {
				return &exitError{exitUsage, err}
			}
			return flags.verdict(report.Faults(), failures)
		},
	}
	flags.register(cmd.Flags())
	flags.preview.register(cmd.Flags())
	cmd.Flags().BoolVar(&flags.check, "check", false, "fail, rather than warn, if an annotation misses a file that its Application reads")
	cmd.Flags().StringVarP(&flags.output, "output", "o", "text", "the `format`: text or json")
	return cmd
}

func (f *pathsFlags) report(cmd *cobra.Command, path string) (report paths.Report, failures []string, err error) {
	// An interrupt must reach the code that removes the temporary files.
	ctx, stop := worker.Interruptible(cmd.Context())
	defer stop()
	at, scope, config, err := f.preview.locate(path, &f.requestFlags)
	if err != nil {
		return report, nil, err
	}
	// Neither changes which files are read.
	config.Options.ThrowAwayKey, config.Options.SkipFilters = derive.RandomKey(), true
	session, err := preview.Open(ctx, config)
	if err != nil {
		return report, nil, err
	}
	defer session.Close()
	roots, err := f.roots(ctx, session, scope, path, at, folderFlag(cmd.Flags()) != "")
	if err != nil {
		return report, nil, err
	}
	return paths.Survey(ctx, session.Side(at.Root), roots, warn)
}

// roots takes a folder for templates if it has no Applications, or if a flag says so.
func (f *pathsFlags) roots(ctx context.Context, session *preview.Session, scope preview.Scope, path string, at gitrepo.Folder, isTemplates bool) ([]*preview.Application, error) {
	side := session.Side(at.Root)
	switch {
	case preview.IsFile(path):
		apps, _, err := session.Read(ctx, path)
		if err != nil {
			return nil, err
		}
		return side.Adopt(ctx, scope, apps)
	case !isTemplates:
		ignored, err := gitrepo.IgnoredIn(ctx, at.Root)
		if err != nil {
			return nil, err
		}
		scope.Skip = func(name string) bool { return ignored[name] }
		roots, err := side.Roots(ctx, scope)
		if len(roots.Unmatched) > 0 {
			return nil, preview.UnmatchedError(roots.Unmatched[0])
		}
		isOthers := func(app *preview.Application) bool {
			return !app.MayBeTemplate && (!app.IsGuess() || app.Sources[0].Path != at.Dir)
		}
		if err != nil || slices.ContainsFunc(roots.Applications, isOthers) {
			return roots.Applications, err
		}
	}
	return f.standIn(at)
}

func (f *pathsFlags) print(report paths.Report) error {
	switch {
	case f.output == "json":
		return report.WriteJSON(os.Stdout)
	case len(report.Applications) == 0:
		return nil
	}
	return report.WriteTable(os.Stdout)
}

func (f *pathsFlags) verdict(faults, failures []string) error {
	if !f.check {
		for _, problem := range faults {
			warn(problem)
		}
		faults = nil
	}
	problems := errors.New(strings.Join(append(faults, failures...), "\n"))
	switch {
	case len(failures) > 0:
		return &exitError{exitUsage, problems}
	case len(faults) > 0:
		return problems
	}
	return nil
}
