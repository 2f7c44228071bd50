package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// scriptApp is a helmfile that runs a script of its repository, and a chart that prints the result.
var scriptApp = stack.Files{
	"app/helmfile.yaml.gotmpl":      `releases: [{name: web, chart: ./web, values: [{tier: {{ exec "./tier.sh" (list) }} }]}]`,
	"app/tier.sh":                   "#!/bin/sh\nprintf gold\n",
	"app/web/Chart.yaml":            "{apiVersion: v2, name: web, version: 1.0.0}",
	"app/web/templates/output.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {tier: {{ .Values.tier }} }}",
}

// The repo-server's temp directory has the setgid bit, as in a pod with an
// fsGroup. argocd-cmp-server 3.6.7 fails on that if plugin.yaml has preserveFileMode.
func TestSidecar_RunsRepositoryScript(t *testing.T) {
	t.Parallel()
	tempDirectory := stack.TempDir(t)
	if err := os.Chmod(tempDirectory, 0o775|fs.ModeSetgid); err != nil {
		t.Fatal(err)
	}
	server := stack.StartRepoServer(t, stack.Config{Env: []string{"TMPDIR=" + tempDirectory}, Sidecars: []stack.Sidecar{
		{Plugin: stack.ShippedPlugin(t, "loom", "--policy", stack.Policy(t, "grants: [{exec: true}]"))},
	}})
	objects := server.MustGenerate(t, stack.App{Source: stack.NewRepo(t, scriptApp).PluginSource("app", "loom", nil)})
	if actual := objects.Field(t, "ConfigMap", "web", "data", "tier"); actual != "gold" {
		t.Errorf("tier is %v, expected the script's output", actual)
	}
}

func TestServe_RecoversFromDeletedFiles(t *testing.T) {
	t.Parallel()
	server := startServed(t, "", stack.Files{"app/a.yaml": outputting(`{{ "x" }}`)})
	// Each pattern starts at ARGOCD_CMP_WORKDIR.
	for _, pattern := range []string{"*/projects/*/*", "*/projects", "*/.owner", "*", "."} {
		server.wantValue(t, "x", "shop", "app")
		matches, _ := filepath.Glob(filepath.Join(server.WorkDir, pattern))
		if len(matches) == 0 {
			t.Fatalf("%s matches nothing", pattern)
		}
		for _, match := range matches {
			// The server may create its directory again in the meantime, which fails the removal of the parent.
			_ = os.RemoveAll(match)
		}
		server.wantValue(t, "x", "shop", "app")
		if server.lastRender(t).ReusedTree {
			t.Errorf("after the deletion of %s, the cached repository was used", pattern)
		}
		server.wantValue(t, "x", "shop", "app")
		if last := server.lastRender(t); !last.ReusedTree || !last.ReusedWorker {
			t.Errorf("after the deletion of %s, nothing is cached: %+v", pattern, last)
		}
	}
}

func TestServe_FailsRenderWhoseFilesWereDeleted(t *testing.T) {
	t.Parallel()
	server := startGated(t, 1)
	result := server.send(t.Context(), t, "shop", "running")
	<-server.arrived
	if err := os.RemoveAll(server.WorkDir); err != nil {
		t.Log(err) // the server has created its directory again
	}
	close(server.open)
	if err := <-result; !strings.Contains(fmt.Sprint(err), "work directory was deleted") {
		t.Errorf("got %v, expected the render to fail", err)
	}
	server.wantValue(t, "x", "shop", "quick")
}
