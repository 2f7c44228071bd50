package sopskeys

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/getsops/sops/v3/gcpkms"
	"github.com/getsops/sops/v3/keyservice"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"golang.org/x/oauth2/google/externalaccount"
	"google.golang.org/api/option"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

const (
	gcpCredentialsVariable = "GOOGLE_APPLICATION_CREDENTIALS"
	gcpScope               = "https://www.googleapis.com/auth/cloud-platform"
)

// gcpCredentials is the file that gcpCredentialsVariable names, with the fields of workload identity federation.
type gcpCredentials struct {
	data             []byte
	Type             google.CredentialsType           `json:"type"`
	Audience         string                           `json:"audience"`
	SubjectTokenType string                           `json:"subject_token_type"`
	TokenURL         string                           `json:"token_url"`
	ImpersonationURL string                           `json:"service_account_impersonation_url"`
	Source           externalaccount.CredentialSource `json:"credential_source"`
}

// readGCPCredentials returns the zero value if gcpCredentialsVariable is not set.
func readGCPCredentials() (credentials gcpCredentials, err error) {
	file := os.Getenv(gcpCredentialsVariable)
	if file == "" {
		return credentials, nil
	}
	if credentials.data, err = os.ReadFile(file); err == nil && json.Unmarshal(credentials.data, &credentials) != nil {
		err = fmt.Errorf("%s is not a JSON credentials file", file)
	}
	return credentials, err
}

func (c *Client) loadGCPKey(key policy.SOPSKey) (decryptFunc, error) {
	tokenSource, err := c.loadGCPTokenSource()
	if err != nil {
		return nil, err
	}
	httpClient := *c.httpClient
	httpClient.Transport = &oauth2.Transport{Source: tokenSource, Base: c.httpClient.Transport}
	return func(ctx context.Context, _ *keyservice.Key, ciphertext []byte) ([]byte, error) {
		masterKey := &gcpkms.MasterKey{ResourceID: key.GCPKMS, EncryptedKey: string(ciphertext)}
		gcpkms.NewTokenSource(tokenSource).ApplyToMasterKey(masterKey) // or SOPS looks for credentials itself
		gcpkms.UseRESTClient{}.ApplyToMasterKey(masterKey)
		gcpkms.ClientOptions{option.WithHTTPClient(&httpClient)}.ApplyToMasterKey(masterKey)
		return masterKey.DecryptContext(ctx)
	}, nil
}

func (c *Client) loadGCPTokenSource() (oauth2.TokenSource, error) {
	if token := os.Getenv(gcpkms.SopsGoogleCredentialsOAuthTokenEnv); token != "" {
		c.tokens = append(c.tokens, token)
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), nil
	}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, c.httpClient)
	credentials, err := readGCPCredentials()
	switch {
	case err != nil:
		return nil, err
	case credentials.data == nil:
		return google.ComputeTokenSource("", gcpScope), nil // GKE's Workload Identity
	case credentials.Source.File != "":
		token, err := c.readToken(credentials.Source.File)
		if err != nil {
			return nil, err
		}
		return externalaccount.NewTokenSource(ctx, externalaccount.Config{Audience: credentials.Audience, SubjectTokenType: credentials.SubjectTokenType,
			TokenURL: credentials.TokenURL, ServiceAccountImpersonationURL: credentials.ImpersonationURL,
			Scopes: []string{gcpScope}, SubjectTokenSupplier: staticToken(token)})
	case credentials.Source.Executable != nil:
		return nil, fmt.Errorf("the credential_source in %s is an executable, and none is run", gcpCredentialsVariable)
	}
	found, err := google.CredentialsFromJSONWithType(ctx, credentials.data, credentials.Type, gcpScope)
	if err != nil {
		return nil, err
	}
	return found.TokenSource, nil
}

func (t staticToken) SubjectToken(context.Context, externalaccount.SupplierOptions) (string, error) {
	return string(t), nil
}
