package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// The main module tests the protocol against a real Vault. This test is about the sidecar's workers.
func TestSOPSTokenFileRotation(t *testing.T) {
	transit := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body map[string]string
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil || r.Header.Get("X-Vault-Token") != "current" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": map[string]string{"ciphertext": body["plaintext"], "plaintext": body["ciphertext"]}})
	}))
	defer transit.Close()
	keyURL := transit.URL + "/v1/transit/keys/shop"
	encrypt := stack.Cmd{Stdin: "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}", Env: []string{"VAULT_TOKEN=current"}}
	repo := stack.NewRepo(t, stack.Files{"app/secret.yaml": encrypt.Output(t, "sops", "encrypt", "--hc-vault-transit", keyURL, "--filename-override", "secret.yaml")})
	credentials := stack.Dir(t, stack.Files{"token": "expired"})
	policy := stack.Policy(t, fmt.Sprintf("grants:\n- {secretRevisions: [main], sopsKeys: [{vault: %q, tokenFile: %q}]}\n", keyURL, credentials+"/token"))
	server := stack.StartRepoServer(t, stack.Config{Sidecars: []stack.Sidecar{{Plugin: stack.ShippedPlugin(t, "loom", "--policy", policy)}}})
	app := stack.App{Project: "shop", Source: repo.PluginSource("app", "loom", nil)}

	if _, err := server.Generate(app); err == nil || !strings.Contains(err.Error(), keyURL) || !strings.Contains(err.Error(), "403") {
		t.Errorf("with an expired token: %v", err)
	}
	stack.Write(t, credentials, stack.Files{"token": "current"})
	stack.Equal(t, stack.Parse(t, encrypt.Stdin), server.MustGenerate(t, app))
}
