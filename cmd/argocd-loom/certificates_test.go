package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

func TestGenerate_HostCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"zone": "north"}`)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for _, variable := range []string{"ARGOCD_TLS_DATA_PATH", "SSL_CERT_DIR"} {
		for listedHost, expected := range map[string]string{"127.0.0.1": "name: north", "git.example.com": "unknown authority"} {
			t.Run(variable+"/"+listedHost, func(t *testing.T) {
				root := t.TempDir()
				rendertest.Write(t, root, map[string]string{
					"tls/" + listedHost: ca,
					"policy.yaml":       fmt.Sprintf("{version: 1, grants: [{datasources: {site: {url: %s/site.json}}}]}", server.URL),
					"app/map.yaml":      "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ (ds \"site\").zone }}\n",
				})
				cmd := exec.Command("argocd-loom", "generate", "--policy", filepath.Join(root, "policy.yaml"))
				cmd.Dir, cmd.Env = filepath.Join(root, "app"), append(os.Environ(), variable+"="+filepath.Join(root, "tls"))
				if output, err := cmd.CombinedOutput(); !strings.Contains(string(output), expected) {
					t.Errorf("got %v and %q, expected %q", err, output, expected)
				}
			})
		}
	}
}
