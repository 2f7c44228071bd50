package main

import (
	"cmp"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/argocd-loom/argocd-loom/internal/sidecar"
	"github.com/argocd-loom/argocd-loom/internal/worker/watch"
)

const defaultSocketDir = "/home/argocd/cmp-server/plugins"

func newServeCommand() *cobra.Command {
	var config sidecar.Config
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run as one sidecar for every plugin name, in place of argocd-cmp-server",
		Long: `Serves the plugins loom, gomplate, carvel-ytt and oc-template, and those in the policy.

The sockets are made in $ARGOCD_PLUGINSOCKFILEPATH (default: ` + defaultSocketDir + `).
Repositories are unpacked in $ARGOCD_CMP_WORKDIR (default: the temp folder).
The log goes to stderr, as JSON. SIGTERM lets the requests finish, for up to 25 seconds.`,
		Example: "  argocd-loom serve --policy /etc/argocd-loom/policy/policy.yaml --listen :8085",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			config.SocketDir, config.WorkDir = cmp.Or(os.Getenv("ARGOCD_PLUGINSOCKFILEPATH"), defaultSocketDir), os.Getenv("ARGOCD_CMP_WORKDIR")
			if config.CacheDir != "" {
				if config.CacheDir, err = makeCacheFolder(config.CacheDir); err != nil {
					return err
				}
			}
			signals := make(chan os.Signal, 1)
			watch.NotifyOfInterrupts(signals)
			return sidecar.Run(config, slog.New(slog.NewJSONHandler(os.Stderr, nil)), signals)
		},
	}
	flags := cmd.Flags()
	registerPolicyFile(flags, &config.Policy)
	flags.BoolVar(&config.Discover, "discover", false, "also offer to render Applications that name no plugin, as "+sidecar.DiscoveryName)
	flags.StringSliceVar(&config.Skip, "skip-plugin", nil, "a plugin `name` to leave to another sidecar (repeatable)")
	flags.StringVar(&config.Listen, "listen", "", "the `host:port` for /healthz, /readyz and /metrics (default: none)")
	flags.StringVar(&config.CacheDir, "cache-dir", "", "a `folder` that keeps charts when the server restarts (default: they are kept while it runs)")
	return cmd
}
