package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/internal/worker"
	"github.com/argocd-loom/argocd-loom/render"
)

// folderFlags are those of a command that renders one folder.
type folderFlags struct {
	requestFlags
	explain    bool
	showValues bool
	showText   bool
}

func (f *folderFlags) register(flags *pflag.FlagSet) {
	f.requestFlags.register(flags)
	f.trust.registerAgeKeys(flags)
	flags.BoolVar(&f.explain, "explain", false, "print to stderr which engines ran, where each value came from and what used it, chart versions and skipped files; shows no values")
	flags.BoolVar(&f.showValues, "show-values", false, "print a folder's merged values to stderr, secrets included")
	flags.BoolVar(&f.showText, "show-text", false, "print the raw output of a folder's gomplate, Helm or envsubst templates to stderr, even if it is not valid YAML; secrets included")
}

// render runs work on the folder, confined, and prints its result.
func (f *folderFlags) render(ctx context.Context, dir string, work func(context.Context, *render.Request, render.Sources) (*render.Result, error)) error {
	options, err := f.trust.options()
	if err != nil {
		return err
	}
	at, err := gitrepo.Locate(dir, f.trust.root)
	if err != nil {
		return err
	}
	req, err := f.request(at)
	if err != nil {
		return err
	}
	ctx, trace := explain.Start(ctx, explain.Options{Explain: f.explain, Values: f.showValues, Text: f.showText})
	var result *render.Result
	err = worker.Once(ctx, worker.Job{Options: options, Folder: at, Request: req}, func(ctx context.Context, sources *sandbox.Sources) (err error) {
		result, err = work(ctx, req, sources)
		return err
	})
	printTrace(trace) // also after a failure, which is when it is needed most
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		warn(warning)
	}
	_, err = os.Stdout.Write(result.YAML)
	return err
}

// printTrace writes to stderr, since stdout holds all objects or nothing.
func printTrace(trace *explain.Trace) {
	for _, line := range trace.TakeLines() {
		fmt.Fprintln(os.Stderr, line)
	}
	for _, section := range trace.Shown() {
		fmt.Fprintf(os.Stderr, "==> %s <==\n", fault.PrintableLine(section.Title))
		if section.Body != "" {
			fmt.Fprintln(os.Stderr, fault.Printable(strings.TrimSuffix(section.Body, "\n")))
		}
	}
}
