package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-loom/argocd-loom/internal/check"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/layout"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
	"github.com/argocd-loom/argocd-loom/internal/worker"
)

// reportFlags are those that diff and check share.
type reportFlags struct {
	requestFlags
	preview previewFlags

	apps, skip, clusters []string
	selector             string
	crds, silences       []string
	output, colour       string
	markdownSize         int
}

// register takes the verb for what the command does with an Application.
func (f *reportFlags) register(flags *pflag.FlagSet, verb string) {
	flags.StringArrayVar(&f.apps, "app", nil, verb+" only Applications whose NAME or NAMESPACE/NAME matches a `glob`, and those below them (repeatable)")
	flags.StringArrayVar(&f.skip, "skip-app", nil, "leave out Applications whose name matches a `glob`, and those below them (repeatable)")
	flags.StringArrayVar(&f.clusters, "cluster", nil, verb+" only Applications whose destination's name or address matches a `glob`; the local cluster is in-cluster (repeatable)")
	flags.StringVarP(&f.selector, "selector", "l", "", verb+" only Applications whose labels match a `selector`")
	flags.StringArrayVar(&f.crds, "crds", nil, "a file or folder at `path` with CRDs and AppProjects that every cluster has and no Application deploys (repeatable)")
	flags.StringArrayVar(&f.silences, "silence", nil, "count findings and leave them out, as `RULE[:KIND[/[NAMESPACE/]NAME]]`; each part is a glob (repeatable)")
	flags.StringVarP(&f.output, "output", "o", "text", "`format`: text, markdown (for a pull request comment), json (nothing is cut) or sarif (for code scanning)")
	flags.StringVar(&f.colour, "color", "auto", "`when` to colour text: auto, always or never; auto honours NO_COLOR")
	flags.IntVar(&f.markdownSize, "max-length", layout.CommentLength, "cut the longest parts to keep Markdown under this many `characters`")
	f.requestFlags.register(flags)
	f.preview.register(flags)
	flags.Lookup("key-file").Usage = "a key `file`; checked but not used, since generated values come from a throw-away key"
}

func (f *reportFlags) parse() (selection preview.Selection, options check.Options, err error) {
	if f.markdownSize < layout.ShortestMarkdown {
		return selection, options, fmt.Errorf("--max-length is under %d", layout.ShortestMarkdown)
	}
	err = cmp.Or(
		checkChoice("--output", []string{"text", "markdown", "json", "sarif"}, f.output),
		checkChoice("--color", []string{"auto", "always", "never"}, f.colour),
		parseEach("--app", f.apps, preview.ParseGlob, &selection.Names),
		parseEach("--skip-app", f.skip, preview.ParseGlob, &selection.Skip),
		parseEach("--cluster", f.clusters, preview.ParseGlob, &selection.Clusters),
		parseEach("--crds", f.crds, gitrepo.RealPath, &options.CRDs),
		parseEach("--silence", f.silences, check.ParseSilence, &options.Silences),
	)
	if err == nil && f.selector != "" {
		if selection.Labels, err = labels.Parse(f.selector); err != nil {
			err = fmt.Errorf("--selector: %w", err)
		}
	}
	return selection, options, err
}

// runReport shows progress while work makes a report.
func runReport[Report any](cmd *cobra.Command, f *reportFlags, path string, work func(context.Context, preview.Request) (*Report, error)) (*Report, error) {
	// An interrupt must reach the code that removes temporary files.
	ctx, stop := worker.Interruptible(cmd.Context())
	defer stop()
	progress := newProgress(os.Stderr)
	defer progress.clear()
	report, err := work(ctx, preview.Request{
		Target: path, Root: f.trust.root, FolderOnly: folderFlag(cmd.Flags()) != "",
		ConfigFile: f.preview.configFile, Instances: f.preview.instances, Stage: progress.stage,
		Config: func(root string, file *repoconfig.File) (preview.Config, error) {
			return f.preview.config(root, file, &f.requestFlags)
		},
		StandIn: f.request,
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return report, err
}

func (f *reportFlags) hasColour() bool {
	return f.colour == "always" || f.colour == "auto" && isSmartTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""
}

func checkChoice(flag string, choices []string, given ...string) error {
	for _, value := range given {
		if !slices.Contains(choices, value) {
			return fmt.Errorf("%s cannot be %q\n  fix: %s", flag, value, fault.Suggest(value, choices))
		}
	}
	return nil
}

func parseEach[T any](flag string, texts []string, parse func(string) (T, error), into *[]T) error {
	for _, text := range texts {
		value, err := parse(text)
		if err != nil {
			return fmt.Errorf("%s %q: %w", flag, text, err)
		}
		*into = append(*into, value)
	}
	return nil
}

func isSmartTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
