package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/internal/worker"
)

type applicationsFlags struct {
	previewFlags
	recursive       bool
	outputDir       string
	skipUnsupported bool
}

func (f *applicationsFlags) register(flags *pflag.FlagSet) {
	f.previewFlags.register(flags)
	flags.BoolVarP(&f.recursive, "recursive", "r", false, "also render the Applications in the output, at any depth")
	flags.StringVar(&f.outputDir, "output-dir", "", "write each object to CLUSTER/APPLICATION/KIND_[NAMESPACE_]NAME.yaml in a new or empty `folder`")
	flags.BoolVar(&f.skipUnsupported, "skip-unsupported", false, "only warn about sources that cannot be rendered here, such as another plugin's, and print the rest")
}

func renderApplications(cmd *cobra.Command, flags *renderFlags, path string) error {
	ctx, own := cmd.Context(), &flags.applications
	if err := checkFolderFlags(cmd.Flags(), path); err != nil {
		return err
	}
	if entries, _ := os.ReadDir(own.outputDir); len(entries) > 0 {
		return usageError("--output-dir %s is not empty, so files of deleted objects could stay in it\n  fix: remove it first", own.outputDir)
	}
	at, scope, config, err := own.locate(path, &flags.requestFlags)
	if err != nil {
		return err
	}
	config.Explain = flags.explain
	if preview.IsFile(path) {
		config.Options.Decryption = sandbox.DecryptIfKeyed
	}
	session, err := preview.Open(ctx, config)
	if err != nil {
		return err
	}
	defer session.Close()
	worker.RemoveAtExit(session.TempDir())
	roots, err := flags.roots(ctx, session, path, at)
	if err != nil {
		return err
	}
	side := session.Side(at.Root)
	if roots, err = side.Adopt(ctx, scope, roots); err != nil {
		return err
	}
	results, err := preview.Succeeded(os.Stderr, side.Walk(ctx, roots, preview.Walk{Recursive: own.recursive}), own.skipUnsupported)
	if err != nil {
		return err
	}
	if own.outputDir != "" {
		return preview.WriteFiles(own.outputDir, results)
	}
	return preview.WriteStream(os.Stdout, results)
}

func (f *renderFlags) roots(ctx context.Context, session *preview.Session, path string, at gitrepo.Folder) ([]*preview.Application, error) {
	if !preview.IsFile(path) {
		return f.standIn(at)
	}
	apps, others, err := session.Read(ctx, path)
	if err == nil && others > 0 {
		warn(fmt.Sprintf("%s: only Applications and ApplicationSets are rendered; other objects left out: %d", apps[0].At.File, others))
	}
	return apps, err
}
