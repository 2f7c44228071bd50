package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/status"
)

const statusHelp = `Show Applications as Argo CD's API reports them, or wait until a commit is live.
APP is NAME or NAMESPACE/NAME. It only sends GET requests, and follows no redirects.

The token comes from --token-file, ARGOCD_AUTH_TOKEN or the argocd CLI's saved login, in that order.
A saved login brings its path prefix, CA and client certificate; an expired one is not renewed.
HTTPS_PROXY and NO_PROXY apply, and ARGOCD_OPTS does not.

Exit codes:
  0  No Application has failed. With --wait: all are ready.
  1  An Application has failed.
  2  A flag, token file, CA file or saved login is wrong.
  3  --timeout passed. The message says what each Application was waiting for.
  4  The server is unreachable, or is not Argo CD's API. --wait retries until --timeout.
  5  The token is missing, wrong or expired.
  6  An Application is missing or forbidden.`

type statusOptions struct {
	connection                 status.Connection
	tracker                    status.Tracker
	follow                     status.Follow
	namespace, project, output string
	watch                      bool
}

func newStatusCommand() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status APP...",
		Short: "Show Applications' state in Argo CD, or wait until a commit is live",
		Long:  statusHelp,
		Example: `  argocd-loom status shop
  argocd-loom status shop --wait --revision "$(git rev-parse HEAD)" -o json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.complete(cmd, args); err != nil {
				return err
			}
			err := o.run(cmd)
			if kind := status.KindOf(err); kind != 0 {
				return &exitError{int(kind), err}
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.connection.Server, "server", "", "Argo CD's host or `URL`, with any path prefix; write http:// for no TLS (default: ARGOCD_SERVER, then the argocd CLI's login)")
	flags.StringVar(&o.connection.Context, "argocd-context", "", "use this saved login of the argocd CLI, by `name`")
	flags.StringVar(&o.connection.TokenFile, "token-file", "", "read the token from `file`")
	flags.StringVar(&o.connection.CAFile, "ca-file", "", "also trust the certificate authorities in this PEM `file`")
	flags.BoolVar(&o.connection.Insecure, "insecure", false, "do not verify the server's certificate")
	flags.StringVarP(&o.namespace, "app-namespace", "N", "", "the `namespace` of the Applications themselves (default: Argo CD's)")
	flags.StringVar(&o.project, "project", "", "the `name` of the Applications' project; with it, Argo CD tells a missing Application from a forbidden one")
	flags.BoolVarP(&o.tracker.Recursive, "recursive", "r", false, "include the Applications that these deploy, at any depth, but not through ApplicationSets")
	flags.BoolVarP(&o.watch, "watch", "w", false, "print each change until interrupted; as JSON, one whole report on each line")
	flags.BoolVar(&o.follow.Wait, "wait", false, "wait until all are Synced and Healthy, or one has failed; progress goes to stderr, and the last report to stdout")
	flags.StringVar(&o.tracker.Revision, "revision", "", "count an Application as ready or failed only at the commit with this `SHA`; with several sources, one must be at it")
	flags.DurationVar(&o.follow.Timeout, "timeout", 10*time.Minute, "how long to --wait; 0 means no limit")
	flags.DurationVar(&o.follow.Interval, "interval", 2*time.Second, "the pause between requests")
	flags.StringVarP(&o.output, "output", "o", "text", "`format`: text or json")
	return cmd
}

// complete checks the flags and adds what the environment gives.
func (o *statusOptions) complete(cmd *cobra.Command, apps []string) error {
	o.tracker.Revision = strings.ToLower(o.tracker.Revision)
	switch {
	case o.output != "text" && o.output != "json":
		return usageError("unknown output format %q\n  fix: use text or json", o.output)
	// An empty one is a pipeline's unset variable, and must not mean any revision.
	case cmd.Flags().Changed("revision") && !status.IsCommit(o.tracker.Revision):
		return usageError("--revision %q is not a commit's SHA of 7 or more digits\n  fix: a branch or tag can move; pass what git rev-parse HEAD prints", o.tracker.Revision)
	case cmd.Flags().Changed("timeout") && !o.follow.Wait:
		return usageError("--timeout has no effect without --wait\n  fix: add --wait")
	case o.follow.Interval <= 0 || o.follow.Timeout < 0:
		return usageError("--interval must be positive, and --timeout not negative\n  fix: give a duration such as 5s")
	case o.connection.Server != "" && o.connection.Context != "":
		return usageError("--server and --argocd-context both name a server\n  fix: give one of them")
	}
	if !o.follow.Wait {
		o.follow.Timeout = 0
	}
	for _, app := range apps {
		ref := status.Ref{Name: app, Namespace: o.namespace, Project: o.project}
		if namespace, name, qualified := strings.Cut(app, "/"); qualified {
			ref.Namespace, ref.Name = namespace, name
		}
		if strings.Trim(ref.Name, ".") == "" || strings.Contains(ref.Name, "/") {
			return usageError("%q is not an Application's name\n  fix: give NAME or NAMESPACE/NAME", app)
		}
		o.tracker.Apps = append(o.tracker.Apps, ref)
	}
	if o.connection.Context == "" {
		o.connection.Server = cmp.Or(o.connection.Server, os.Getenv("ARGOCD_SERVER"))
	}
	o.connection.Token = os.Getenv("ARGOCD_AUTH_TOKEN")
	home, _ := os.UserHomeDir() // without one there is no saved login
	o.connection.LoginFile = status.LoginFile(home, os.Getenv)
	return nil
}

func (o *statusOptions) run(cmd *cobra.Command) (err error) {
	if o.tracker.Client, err = o.connection.Connect(); err != nil {
		return err
	}
	var (
		report  *status.Report
		problem *fault.Error
	)
	if o.watch || o.follow.Wait {
		o.announceChanges(cmd)
		report, problem = o.tracker.Follow(cmd.Context(), o.follow)
	} else if report, problem = o.tracker.Read(cmd.Context()); problem == nil {
		problem = report.Failure()
	}
	if report != nil && !o.watch {
		err = o.print(cmd.OutOrStdout(), report, report.Applications)
	}
	if problem != nil {
		return problem
	}
	return err
}

// announceChanges sends a watch to stdout, and a wait's progress to stderr so
// that its stdout is one report.
func (o *statusOptions) announceChanges(cmd *cobra.Command) {
	log := func(line string) { fmt.Fprintln(cmd.ErrOrStderr(), time.Now().Format(time.TimeOnly), line) }
	o.follow.Retrying = func(problem *fault.Error) {
		cause := fault.PrintableLine(problem.Fault)
		log(cause + "; trying again")
	}
	logged := map[status.Ref]string{}
	o.follow.Changed = func(report *status.Report, changed []status.Application) {
		if o.watch {
			_ = o.print(cmd.OutOrStdout(), report, changed) // a closed pipe ends the process
			return
		}
		for _, app := range changed {
			if ref := (status.Ref{Name: app.Name, Namespace: app.Namespace}); logged[ref] != app.Summary() {
				logged[ref] = app.Summary()
				log(app.Summary())
			}
		}
	}
}

// print writes the whole report as JSON, or apps as text.
func (o *statusOptions) print(out io.Writer, report *status.Report, apps []status.Application) error {
	if o.output == "json" {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		if !o.watch {
			encoder.SetIndent("", "  ")
		}
		return encoder.Encode(report)
	}
	texts := make([]string, len(apps))
	for i, app := range apps {
		texts[i] = app.Text()
		if o.watch {
			texts[i] = time.Now().Format(time.TimeOnly) + " " + texts[i]
		}
	}
	_, err := io.WriteString(out, strings.Join(texts, "\n"))
	return err
}
