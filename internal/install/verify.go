package install

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/argocd/cmp"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// testTemplate gives the right name only if an engine ran.
const testTemplate = `apiVersion: v1
kind: ConfigMap
metadata:
  name: #@ "works".upper()
`

// Verify has the sidecar behind socketDir render a test Application, and checks
// that each further plugin name answers. It returns a report of what it found.
func Verify(ctx context.Context, socketDir string, names []string) (string, error) {
	served, err := servedNames(socketDir)
	if err != nil {
		return "", &fault.Error{Fault: "the plugins' folder cannot be read: " + err.Error(),
			Fix: "run this in the sidecar, with kubectl exec deploy/argocd-repo-server -c loom"}
	}
	for _, name := range append([]string{mainPlugin}, names...) {
		if !slices.Contains(served, name) {
			return "", &fault.Error{Fault: fmt.Sprintf("no sidecar serves the plugin %s; this pod has %v", name, served),
				Fix: "add the name as docs/install.md describes, or look for an error in the sidecar's log"}
		}
	}

	// Argo CD gives a render this long.
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	environ := map[string]string{"ARGOCD_APP_NAME": "argocd-loom-verify", "ARGOCD_APP_NAMESPACE": "default"}
	manifests, err := cmp.Generate(ctx, socketOf(socketDir, mainPlugin), map[string]string{"test.yaml": testTemplate}, environ)
	if err != nil {
		return "", fmt.Errorf("the plugin %s failed to render a test Application: %w", mainPlugin, err)
	}
	docs, _ := yamlval.Decode(strings.Join(manifests, "\n---\n"), yamlval.DefaultLimits)
	if len(docs) != 1 || yamlval.Get[string](docs[0].Value, "metadata", "name") != "WORKS" {
		return "", &fault.Error{Fault: "the plugin " + mainPlugin + " rendered a test Application wrongly",
			Fix: "make sure that it runs argocd-loom generate or serve, with no --engine or --as-plugin"}
	}
	// No one Application suits every engine, but this call too needs the name's plugin and the policy.
	for _, name := range names {
		if err := cmp.AskForParameters(ctx, socketOf(socketDir, name)); err != nil {
			return "", fmt.Errorf("the plugin %s failed to answer: %w", name, err)
		}
	}
	return fmt.Sprintf("The plugin %s rendered a test Application.\nPlugin names in this pod: %s\n%s.\n",
		mainPlugin, strings.Join(served, ", "), sandbox.LandlockStatus()), nil
}

func socketOf(dir, name string) string { return filepath.Join(dir, name+".sock") }

// servedNames leaves out a socket whose sidecar has ended.
func servedNames(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if conn, err := net.Dial("unix", filepath.Join(dir, entry.Name())); err == nil {
			_ = conn.Close()
			names = append(names, strings.TrimSuffix(entry.Name(), ".sock"))
		}
	}
	slices.Sort(names)
	return names, err
}
