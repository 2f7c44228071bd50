package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/argocd-loom/argocd-loom/internal/derive"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
	"github.com/argocd-loom/argocd-loom/internal/setup"
	"github.com/argocd-loom/argocd-loom/internal/worker"
)

func newInitCommand() *cobra.Command {
	var trust trustFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a first " + repoconfig.Name + " for this repository",
		Long: `Find the Applications that were applied by hand (the roots), and write them to ` + repoconfig.Name + `.
It also prints what you need to add yourself. An existing file is never replaced.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// An interrupt must reach the code that removes the temporary files.
			ctx, stop := worker.Interruptible(cmd.Context())
			defer stop()
			at, err := gitrepo.Locate(cmp.Or(trust.root, "."), trust.root)
			if err != nil {
				return err
			}
			if _, err := repoconfig.Read(at.Root); !errors.Is(err, fs.ErrNotExist) {
				return cmp.Or(err, error(setup.ErrExists))
			}
			draft, err := draftConfig(ctx, at.Root, &trust)
			if err != nil {
				return err
			}
			if err := draft.Write(at.Root); err != nil {
				return err
			}
			_, err = fmt.Print(draft.Summary(), "\n\n", draft.Doubts())
			return err
		},
	}
	trust.register(cmd.Flags())
	return cmd
}

func draftConfig(ctx context.Context, root string, trust *trustFlags) (*setup.Draft, error) {
	options, err := trust.options()
	if err != nil {
		return nil, err
	}
	// Neither changes which Applications there are.
	options.ThrowAwayKey, options.SkipFilters = derive.RandomKey(), true
	ignored, err := gitrepo.IgnoredIn(ctx, root)
	if err != nil {
		return nil, err
	}
	session, err := preview.Open(ctx, preview.Config{Root: root, Options: options})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return setup.Find(ctx, session.Side(root), func(name string) bool { return ignored[name] })
}
