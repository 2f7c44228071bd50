// Package sopskeys decrypts SOPS data keys with the master keys that a project's
// sopsKeys grant, in Vault, AWS KMS, Google Cloud KMS or Azure Key Vault.
//
// A file's metadata only selects one of these keys. The address, the role and
// the credentials come from the policy and the process's environment.
package sopskeys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/getsops/sops/v3/keyservice"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/layout"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// Every service is tried up to three times, as downloads are.
const (
	maxRetryCount = 2
	retryDelay    = 200 * time.Millisecond
)

// decryptFunc decrypts a data key. masterKey has passed matchesMasterKey.
type decryptFunc func(ctx context.Context, masterKey *keyservice.Key, ciphertext []byte) ([]byte, error)

// grantedKey is an entry of sopsKeys, with its credentials loaded.
type grantedKey struct {
	policy.SOPSKey
	decrypt decryptFunc
	// loadErr says why decrypt is not usable.
	loadErr error
}

// Client is what the renders of one process share.
type Client struct {
	keys       []*grantedKey
	limits     policy.Limits
	httpClient *http.Client
	// tokens were read from files, and are redacted from errors.
	tokens []string
}

// NewClient reads every credential file now, since the process is about to lose
// access to them. It contacts no server. An invalid credential fails only the files that need it.
func NewClient(keys []policy.SOPSKey, limits policy.Limits, transport http.RoundTripper) *Client {
	c := &Client{limits: limits, httpClient: &http.Client{
		Transport: transport,
		Timeout:   time.Duration(limits.FetchTime),
		// A redirect would carry a token to an address that the policy does not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, key := range keys {
		granted := &grantedKey{SOPSKey: key}
		switch {
		case key.AWSKMS != "":
			granted.decrypt, granted.loadErr = c.loadAWSKey(key)
		case key.GCPKMS != "":
			granted.decrypt, granted.loadErr = c.loadGCPKey(key)
		case key.AzureKeyVault != "":
			granted.decrypt, granted.loadErr = c.loadAzureKey(key)
		default:
			granted.decrypt, granted.loadErr = c.loadVaultKey(key)
		}
		c.keys = append(c.keys, granted)
	}
	return c
}

// ListCredentialFiles returns the files that NewClient reads for keys. Some names may be empty.
func ListCredentialFiles(keys []policy.SOPSKey) (names []string) {
	for _, key := range keys {
		switch {
		case key.AWSKMS != "":
			names = append(names, os.Getenv(awsWebIdentityTokenVariable), os.Getenv(awsContainerTokenVariable))
		case key.GCPKMS != "":
			credentials, _ := readGCPCredentials() // NewClient reports the error
			names = append(names, os.Getenv(gcpCredentialsVariable), credentials.Source.File)
		case key.AzureKeyVault != "":
			names = append(names, os.Getenv(azureTokenVariable), os.Getenv(azureCertificateVariable))
		default:
			names = append(names, key.TokenFile)
		}
	}
	return names
}

func (c *Client) readToken(file string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(yamlval.Text(data))
	if token == "" {
		return "", fmt.Errorf("the token file %s is empty", file)
	}
	c.tokens = append(c.tokens, token)
	return token, nil
}

// matchesMasterKey compares the fields of a file's master key with the policy's, exactly.
func (k *grantedKey) matchesMasterKey(masterKey *keyservice.Key) bool {
	switch {
	case k.AWSKMS != "":
		return masterKey.GetKmsKey().GetArn() == k.AWSKMS
	case k.GCPKMS != "":
		return masterKey.GetGcpKmsKey().GetResourceId() == k.GCPKMS
	case k.AzureKeyVault != "":
		return matchesAzureKey(k.SOPSKey, masterKey.GetAzureKeyvaultKey())
	}
	address, enginePath, name := k.ParseVault()
	inFile := masterKey.GetVaultKey()
	return inFile != nil && inFile.GetVaultAddress() == address && inFile.GetEnginePath() == enginePath && inFile.GetKeyName() == name
}

// Session is the key service calls of one render. It is not safe for concurrent use.
type Session struct {
	client   *Client
	deadline time.Time
	// outages holds the error of each key whose service did not respond, so that the render waits for it only once.
	outages map[*grantedKey]error
}

// Open starts the session of a render that starts now.
func (c *Client) Open() *Session {
	return &Session{client: c, deadline: time.Now().Add(time.Duration(c.limits.Time)), outages: map[*grantedKey]error{}}
}

// Decrypt implements [sops.Keys].Remote.
func (s *Session) Decrypt(masterKey *keyservice.Key, ciphertext []byte) ([]byte, error) {
	var firstErr error
	for _, key := range s.client.keys {
		if !key.matchesMasterKey(masterKey) {
			continue
		}
		dataKey, err := s.decryptWithKey(key, masterKey, ciphertext)
		if err == nil {
			return dataKey, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, cmp.Or(firstErr, sops.ErrKeyMismatch)
}

func (s *Session) decryptWithKey(key *grantedKey, masterKey *keyservice.Key, ciphertext []byte) ([]byte, error) {
	if key.loadErr != nil {
		return nil, &fault.Error{Kind: fault.ErrRefused,
			Fault: "cannot load the credentials for the SOPS key " + key.Name() + ": " + s.client.formatCause(key.loadErr),
			Fix:   "ask the operator to correct the key's tokenFile, or the cloud credentials in the environment"}
	}
	if err := s.outages[key]; err != nil {
		return nil, err
	}
	// Half of the remaining time leaves some for the file's next master key, and for reporting the error.
	timeout := min(time.Duration(s.client.limits.FetchTime), time.Until(s.deadline)/2)
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	dataKey, err := callUntilDone(ctx, func() ([]byte, error) { return key.decrypt(ctx, masterKey, ciphertext) })
	if err == nil {
		return dataKey, nil
	}
	if ctx.Err() != nil {
		s.outages[key] = &fault.Error{Kind: fault.Limit,
			Fault: fmt.Sprintf("the key service did not decrypt the data key with %s within %s", key.Name(), timeout.Round(100*time.Millisecond)),
			Fix:   "check that the key service is up and reachable, or ask the operator to raise limits.fetchTime and limits.time in the policy"}
		return nil, s.outages[key]
	}
	problem := &fault.Error{Kind: fault.ErrRefused,
		Fault: "the key service did not decrypt the data key with " + key.Name() + ": " + s.client.formatCause(err),
		Fix:   "check that the key service is up and reachable, and that the credentials may decrypt with this key"}
	if _, isNetworkErr := errors.AsType[net.Error](err); isNetworkErr {
		s.outages[key] = problem
	}
	return nil, problem
}

// callUntilDone returns when ctx ends even if call does not, since an oauth2.TokenSource takes no context.
func callUntilDone(ctx context.Context, call func() ([]byte, error)) ([]byte, error) {
	type result struct {
		dataKey []byte
		err     error
	}
	results := make(chan result, 1)
	go func() {
		dataKey, err := call()
		results <- result{dataKey, err}
	}()
	select {
	case r := <-results:
		return r.dataKey, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// formatCause returns err as one short line, without any token that a server echoed.
func (c *Client) formatCause(err error) string {
	const maxLength = 800
	text := err.Error()
	for _, token := range c.tokens {
		text = strings.ReplaceAll(text, token, "[hidden]")
	}
	return fault.PrintableLine(layout.Shorten(strings.Join(strings.Fields(text), " "), maxLength))
}
