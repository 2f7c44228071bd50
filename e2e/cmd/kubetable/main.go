// Kubetable writes internal/kubeapi/table.txt: the kinds and fields of
// Kubernetes and OpenShift, read from the source of their Go types.
//
//	go run -C e2e ./cmd/kubetable
//
// Linking those types would slow every start of argocd-loom, and would give
// one release only. internal/kubeapi/table.go describes the format.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// releases are the versions of k8s.io/api, one for each minor release from
// oldestMinor on. Add each new one here.
var releases = []string{
	"v0.25.3", "v0.26.0", "v0.27.3", "v0.28.1", "v0.29.0", "v0.30.0", "v0.31.0",
	"v0.32.0", "v0.33.0", "v0.34.0", "v0.35.0", "v0.36.2", "v0.37.0", "v0.38.0",
}

const (
	oldestMinor = 25
	tableFile   = "internal/kubeapi/table.txt"

	kubernetesAPI = "k8s.io/api"
	openShiftAPI  = "github.com/openshift/api"
	machinery     = "k8s.io/apimachinery"
	crdAPI        = "k8s.io/apiextensions-apiserver"
	aggregatorAPI = "k8s.io/kube-aggregator"
)

func main() {
	root, table, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, tableFile), []byte(table), 0o644); err != nil {
		log.Fatal(err)
	}
}

// generate returns the checkout's folder, and the table's text.
func generate() (root, text string, err error) {
	goMod, err := goCommand(".", "env", "GOMOD")
	if err != nil {
		return "", "", err
	}
	e2e := filepath.Dir(goMod)
	root = filepath.Dir(e2e)

	folders := map[string]string{}
	for module, pinnedIn := range map[string]string{openShiftAPI: root, machinery: e2e, crdAPI: e2e, aggregatorAPI: e2e} {
		if folders[module], err = download(pinnedIn, module); err != nil {
			return "", "", err
		}
	}
	t := newTable()
	var src *source
	for i, version := range releases {
		// Outside any module, so that no go.sum grows. Go's checksum database vouches for it.
		if folders[kubernetesAPI], err = download(os.TempDir(), kubernetesAPI+"@"+version); err != nil {
			return "", "", err
		}
		src = newSource(folders)
		if err := t.addKubernetes(src, oldestMinor+i); err != nil {
			return "", "", err
		}
	}
	if err := t.addOpenShift(src); err != nil {
		return "", "", err
	}
	return root, t.String(), nil
}

// download returns a module's folder.
func download(dir, module string) (string, error) {
	out, err := goCommand(dir, "mod", "download", "-json", module)
	if err != nil {
		return "", err
	}
	var result struct{ Dir string }
	err = json.Unmarshal([]byte(out), &result)
	return result.Dir, err
}

func goCommand(dir string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
