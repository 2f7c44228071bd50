package sandbox_test

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

func TestHost_SOPSKeyFiles(t *testing.T) {
	root := t.TempDir()
	for variable, name := range map[string]string{
		"AWS_WEB_IDENTITY_TOKEN_FILE": "aws-token", "AZURE_FEDERATED_TOKEN_FILE": "azure-token", "GOOGLE_APPLICATION_CREDENTIALS": "gcp.json",
	} {
		t.Setenv(variable, filepath.Join(root, name))
	}
	files := map[string]string{"key.asc": canary, "vault-token": canary, "aws-token": canary, "azure-token": canary, "gcp-token": canary,
		"gcp.json": `{"credential_source": {"file": ` + strconv.Quote(filepath.Join(root, "gcp-token")) + `}}`}
	rendertest.Write(t, root, files)
	options := sandbox.Options{Decryption: sandbox.NeverDecrypt, Policy: parsePolicy(t, `grants:
- pgpKeyFiles: ['%s/key.asc']
  sopsKeys:
  - {vault: 'https://vault.invalid/v1/transit/keys/k', tokenFile: '%[1]s/vault-token'}
  - {awsKms: 'arn:aws:kms:r:1:key/k'}
  - {gcpKms: projects/p/locations/l/keyRings/r/cryptoKeys/k}
  - {azureKeyVault: 'https://azure.invalid/keys/k'}`, root)}
	for name, content := range files {
		t.Run(name+" is hidden from templates", func(t *testing.T) {
			tree, err := sandbox.NewHost(options, nil, t.TempDir()).OpenTree(root, ".")
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = tree.Close() }()
			_, err = tree.ReadFile(name)
			wantError(t, err, fault.ErrRefused, "operator's key")
		})
		t.Run(name+" is in the snapshot", func(t *testing.T) {
			before := options.Snapshot()
			if !before.Equal(options.Snapshot()) {
				t.Error("the snapshot changed by itself")
			}
			rendertest.Write(t, root, map[string]string{name: content + "\n"})
			if before.Equal(options.Snapshot()) {
				t.Error("the snapshot ignores a change")
			}
		})
	}
}
