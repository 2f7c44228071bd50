package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/internal/sidecar"
	"github.com/argocd-loom/argocd-loom/internal/sidecar/confined"
	"github.com/argocd-loom/argocd-loom/internal/worker"
)

func newGenerateCommand() *cobra.Command {
	return newCallCommand(sidecar.Generate, "Print the objects of the Application in the working directory", func(reply *sidecar.Reply) error {
		_, err := os.Stdout.Write(reply.YAML)
		return err
	})
}

func newParametersCommand() *cobra.Command {
	return newCallCommand(sidecar.Parameters, "List the settings and the Application's own parameters, for Argo CD's web UI", func(reply *sidecar.Reply) error {
		return json.NewEncoder(os.Stdout).Encode(reply.Announcements)
	})
}

func newDiscoverCommand() *cobra.Command {
	return newCallCommand(sidecar.Discover, "Print a line if only argocd-loom can render the working directory", func(reply *sidecar.Reply) (err error) {
		if reply.Claim != "" {
			_, err = fmt.Println(reply.Claim)
		}
		return err
	})
}

// callFlags are those of the commands that argocd-cmp-server runs. Every tenant
// sees the command line in errors, so nothing here may be secret.
type callFlags struct {
	choice choiceFlags
	policy sidecar.PolicyFile
}

func newCallCommand(call sidecar.Call, short string, printReply func(*sidecar.Reply) error) *cobra.Command {
	var flags callFlags
	cmd := &cobra.Command{Use: string(call), Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		job, err := flags.job()
		if err != nil {
			return err
		}
		var reply sidecar.Reply
		err = worker.Once(cmd.Context(), job, func(ctx context.Context, sources *sandbox.Sources) error {
			return confined.Answer(ctx, newRenderer(), call, job.Request, sources, &reply)
		})
		if err != nil {
			return argocd.AppendCommit(err, job.Request)
		}
		if job.Unpacked && !sandbox.IsLandlockAvailable() {
			warn(sandbox.LandlockStatus()) // argocd-cmp-server logs stderr
		}
		for _, warning := range reply.Warnings {
			warn(warning)
		}
		return printReply(&reply)
	}}
	flags.choice.register(cmd.Flags(), "the engine for Applications that name none")
	registerPolicyFile(cmd.Flags(), &flags.policy)
	return cmd
}

func registerPolicyFile(flags *pflag.FlagSet, file *sidecar.PolicyFile) {
	flags.StringVar(&file.Path, "policy", "", "the operator's policy `file`")
	flags.BoolVar(&file.Optional, "policy-optional", false, "grant nothing, rather than fail, while the policy file is missing")
}

// job returns the request in the environment and the working directory.
func (f *callFlags) job() (job worker.Job, err error) {
	rules, err := f.policy.Load()
	if err != nil {
		return job, err
	}
	req, err := argocd.FromEnviron(os.Environ())
	if err != nil {
		return job, err
	}
	if err := f.choice.apply(req, rules.Plugins); err != nil {
		return job, err
	}
	dir, err := gitrepo.RealPath(".")
	if err != nil {
		return job, err
	}
	root, unpacked := argocd.SidecarRoot(dir)
	if !unpacked {
		root = ""
	}
	at, err := gitrepo.Locate(dir, root)
	return worker.Job{Options: sidecar.Options(rules, req), Folder: at, Request: req, Unpacked: unpacked}, err
}
