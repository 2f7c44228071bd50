package main

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argocd-loom/argocd-loom/internal/engine/kustomization"
)

// version is set by a release's -ldflags.
var version string

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of argocd-loom and its built-in engines",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			build, ok := debug.ReadBuildInfo()
			if !ok {
				build = &debug.BuildInfo{}
			}
			lines := []string{"argocd-loom " + cmp.Or(version, build.Main.Version, "(devel)")}
			engines := map[string]string{
				"github.com/hairyhenderson/gomplate/v3": "gomplate",
				"carvel.dev/ytt":                        "ytt",
				"helm.sh/helm/v4":                       "helm",
				"github.com/google/go-jsonnet":          "jsonnet",
			}
			for _, module := range build.Deps {
				if name, ok := engines[module.Path]; ok {
					lines = append(lines, name+" "+module.Version)
				}
			}
			_, err := fmt.Println(strings.Join(append(lines, "kustomize v"+kustomization.Version, build.GoVersion), "\n"))
			return err
		},
	}
}
