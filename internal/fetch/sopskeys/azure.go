package sopskeys

import (
	"context"
	"os"
	"regexp"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azpolicy "github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azkeys"
	"github.com/getsops/sops/v3/azkv"
	"github.com/getsops/sops/v3/keyservice"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

const (
	azureTokenVariable       = "AZURE_FEDERATED_TOKEN_FILE"
	azureCertificateVariable = "AZURE_CLIENT_CERTIFICATE_PATH"
)

func matchesAzureKey(key policy.SOPSKey, inFile *keyservice.AzureKeyVaultKey) bool {
	vaultURL, name, version := key.ParseAzureKeyVault()
	if inFile == nil || inFile.GetVaultUrl() != vaultURL || inFile.GetName() != name {
		return false
	}
	if version != "" {
		return inFile.GetVersion() == version
	}
	// The file's version becomes a segment of the request's path.
	return regexp.MustCompile(`^[A-Za-z0-9]+$`).MatchString(inFile.GetVersion())
}

func (c *Client) loadAzureKey(key policy.SOPSKey) (decryptFunc, error) {
	options := azcore.ClientOptions{Transport: c.httpClient, Retry: azpolicy.RetryOptions{MaxRetries: maxRetryCount, RetryDelay: retryDelay}}
	credential, err := c.loadAzureCredential(options)
	if err != nil {
		return nil, err
	}
	vaultURL, name, _ := key.ParseAzureKeyVault()
	return func(ctx context.Context, inFile *keyservice.Key, ciphertext []byte) ([]byte, error) {
		masterKey := &azkv.MasterKey{VaultURL: vaultURL, Name: name, Version: inFile.GetAzureKeyvaultKey().GetVersion(), EncryptedKey: string(ciphertext)}
		azkv.NewTokenCredential(credential).ApplyToMasterKey(masterKey)
		azkv.NewClientOptions(&azkeys.ClientOptions{ClientOptions: options}).ApplyToMasterKey(masterKey)
		return masterKey.DecryptContext(ctx)
	}, nil
}

// loadAzureCredential does not use DefaultAzureCredential, which reads the token file late, and runs az and PowerShell.
func (c *Client) loadAzureCredential(options azcore.ClientOptions) (azcore.TokenCredential, error) {
	clientID := os.Getenv("AZURE_CLIENT_ID")
	if file := os.Getenv(azureTokenVariable); file != "" {
		token, err := c.readToken(file)
		if err != nil {
			return nil, err
		}
		return azidentity.NewClientAssertionCredential(os.Getenv("AZURE_TENANT_ID"), clientID,
			func(context.Context) (string, error) { return token, nil }, &azidentity.ClientAssertionCredentialOptions{ClientOptions: options})
	}
	if os.Getenv("AZURE_CLIENT_SECRET") != "" || os.Getenv(azureCertificateVariable) != "" {
		return azidentity.NewEnvironmentCredential(&azidentity.EnvironmentCredentialOptions{ClientOptions: options})
	}
	managed := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
	if clientID != "" {
		managed.ID = azidentity.ClientID(clientID)
	}
	return azidentity.NewManagedIdentityCredential(managed)
}
