package sopskeys

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/getsops/sops/v3/keyservice"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

const maxVaultResponseBytes = 1 << 20

// loadVaultKey does not use Vault's client, which would take an address, a token and
// a namespace from the VAULT_* variables that the sidecar may have for a filter.
func (c *Client) loadVaultKey(key policy.SOPSKey) (decryptFunc, error) {
	token, err := c.readToken(key.TokenFile)
	if err != nil {
		return nil, err
	}
	address, enginePath, name := key.ParseVault()
	client := &retryablehttp.Client{HTTPClient: c.httpClient, RetryMax: maxRetryCount, RetryWaitMin: retryDelay, RetryWaitMax: 2 * retryDelay,
		CheckRetry: retryablehttp.DefaultRetryPolicy, Backoff: retryablehttp.DefaultBackoff, ErrorHandler: retryablehttp.PassthroughErrorHandler}
	return func(ctx context.Context, _ *keyservice.Key, ciphertext []byte) ([]byte, error) {
		body, _ := json.Marshal(map[string]string{"ciphertext": string(ciphertext)}) // strings always encode
		request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, address+"/v1/"+enginePath+"/decrypt/"+name, body)
		if err != nil {
			return nil, err
		}
		request.Header.Set("X-Vault-Token", token)
		request.Header.Set("X-Vault-Request", "true") // Vault Proxy can require it
		response, err := client.Do(request)
		if err != nil {
			return nil, err
		}
		defer func() { _ = response.Body.Close() }()
		var reply struct {
			Data   struct{ Plaintext []byte }
			Errors []string
		}
		err = json.NewDecoder(io.LimitReader(response.Body, maxVaultResponseBytes)).Decode(&reply)
		if err != nil || response.StatusCode != http.StatusOK || len(reply.Data.Plaintext) == 0 {
			return nil, fmt.Errorf("HTTP %s: %s", response.Status, cmp.Or(strings.Join(reply.Errors, "; "), "the response has no plaintext"))
		}
		return reply.Data.Plaintext, nil
	}, nil
}
