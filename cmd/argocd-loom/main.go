// Command argocd-loom renders templates as an Argo CD Config Management Plugin,
// and shows on a laptop or in CI what Argo CD will deploy.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/fetch"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	_ "github.com/argocd-loom/argocd-loom/internal/worker/headstart" // for its init
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// exitError ends a command with a code of its own. A nil err prints nothing.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }
func (e *exitError) Unwrap() error { return e.err }

func usageError(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Errorf(format, args...)}
}

// warn escapes its text, which may be a repository's.
func warn(text string) { fmt.Fprintln(os.Stderr, "warning:", fault.Printable(text)) }

const rootHelp = `Render gomplate, ytt and OpenShift templates for Argo CD, and chain them with Helm, Kustomize and
other tools. On your machine or in CI, see what Argo CD will deploy before you push.

Exit codes, unless a command lists its own:
  0  Success.
  1  The command failed. The reason is on stderr, and a failed render prints no objects.
  2  A flag or an argument is wrong.`

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:              "argocd-loom",
		Long:             rootHelp,
		SilenceErrors:    true,
		SilenceUsage:     true,
		TraverseChildren: true, // so no flag precedes the command, which the supervisor looks for
		Args:             cobra.NoArgs,
		RunE:             func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	addGroup(root, "For your machine and CI:",
		newRenderCommand(),
		newDiffCommand(),
		newCheckCommand(),
		newInitCommand(),
		newPathsCommand(),
		newStatusCommand(),
		newPostRenderCommand(),
	)
	addGroup(root, "For whoever runs Argo CD:",
		newInstallCommand(),
		newPolicyCommand(),
	)
	addGroup(root, "Run in the sidecar:",
		newServeCommand(),
		newGenerateCommand(),
		newParametersCommand(),
		newDiscoverCommand(),
	)
	root.AddCommand(newVersionCommand(), newWorkerCommand())
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 110 "))
	return root
}

// addGroup adds commands under one heading of the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

func main() {
	started := false
	root := newRootCommand()
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		started = true
		return fetch.IsolateHostCertificates()
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return
	}
	code := exitFailure
	if exit, ok := errors.AsType[*exitError](err); ok {
		code, err = exit.code, exit.err
	} else if errors.Is(err, gitrepo.ErrOutsideRoot) {
		code = exitUsage
	} else if !started {
		code, err = exitUsage, fmt.Errorf("%w\n  fix: see %s --help", err, cmd.CommandPath())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "argocd-loom:", fault.Printable(err.Error()))
	}
	os.Exit(code)
}
