package stack

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Sidecar describes one argocd-cmp-server; but see [Serving].
type Sidecar struct {
	// Plugin is the text of its plugin.yaml.
	Plugin string
	// Env holds NAME=VALUE entries, which win over the stack's own.
	Env []string
	// Path lists folders to search before the checkout's argocd-loom and PATH.
	Path []string
	// WorkDir is its ARGOCD_CMP_WORKDIR. The default is a new folder.
	WorkDir string
	// Server is a program to run in place of argocd-cmp-server, with the same flags and variables.
	Server string
}

// Plugin returns a plugin.yaml that generates with command, as in
// Plugin("loom", "argocd-loom", "generate", "--policy", file).
func Plugin(name string, command ...string) string {
	list, _ := json.Marshal(command) // strings always encode
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: %q
spec:
  generate:
    command: %s
`, name, list)
}

// StartSidecar adds a sidecar to the repo-server and returns its process id.
// The checkout's argocd-loom is on its PATH.
func (r *RepoServer) StartSidecar(t TB, sidecar Sidecar) (pid int) {
	t.Helper()
	var plugin struct {
		Metadata struct{ Name string }
		Spec     struct {
			Version  string
			Generate struct{ Command []string }
			Discover any
		}
	}
	check(t, yaml.Unmarshal([]byte(sidecar.Plugin), &plugin))
	name := plugin.Metadata.Name
	if plugin.Spec.Version != "" {
		name += "-" + plugin.Spec.Version
	}
	if command := plugin.Spec.Generate.Command; Serving() && command[0] == "argocd-loom" {
		return r.serveInPlaceOf(t, sidecar, name, command[2:], plugin.Spec.Discover != nil).pid
	}
	if sidecar.WorkDir == "" {
		sidecar.WorkDir = TempDir(t)
	}
	s := startServer(t, "sidecar "+name, cmp.Or(sidecar.Server, "argocd"),
		[]string{"--config-dir-path", Dir(t, Files{"plugin.yaml": sidecar.Plugin}), "--loglevel", "warn"},
		append([]string{
			"ARGOCD_BINARY_NAME=argocd-cmp-server",
			"ARGOCD_PLUGINSOCKFILEPATH=" + r.sockets,
			"ARGOCD_CMP_WORKDIR=" + sidecar.WorkDir,
			pathWith(slices.Concat(sidecar.Path, []string{filepath.Dir(Loom(t))})...),
		}, sidecar.Env...))
	s.await(t, listening("unix", filepath.Join(r.sockets, name+".sock")))
	r.sidecars = append(r.sidecars, s)
	return s.pid
}

// ShippedPlugin returns the checkout's plugin.yaml under another name, with
// flags added to its commands. A --policy among them wins over the shipped one.
func ShippedPlugin(t TB, name string, flags ...string) string {
	t.Helper()
	var plugin map[string]any
	check(t, yaml.Unmarshal([]byte(Read(t, Root(t, "plugin.yaml"))), &plugin))
	check(t, unstructured.SetNestedField(plugin, name, "metadata", "name"))
	for _, path := range [][]string{{"spec", "generate", "command"}, {"spec", "parameters", "dynamic", "command"}} {
		command, _, err := unstructured.NestedStringSlice(plugin, path...)
		check(t, err)
		check(t, unstructured.SetNestedStringSlice(plugin, append(command, flags...), path...))
	}
	text, err := yaml.Marshal(plugin)
	check(t, err)
	return string(text)
}

// Policy writes a policy that has a key of its own and the further top-level
// YAML in rest, and returns its path.
func Policy(t TB, rest string) string {
	t.Helper()
	if ArgoCDBefore("3.5") && !strings.Contains(rest, "helmBinary:") {
		rest = "helmBinary: " + HelmBinary(t) + "\n" + rest
	}
	dir := TempDir(t)
	Write(t, dir, Files{
		"key":         rand.Text() + rand.Text(),
		"policy.yaml": fmt.Sprintf("version: 1\nkeyFile: %q\n%s", filepath.Join(dir, "key"), rest),
	})
	return filepath.Join(dir, "policy.yaml")
}
