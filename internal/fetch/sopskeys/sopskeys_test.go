package sopskeys

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/getsops/sops/v3/keyservice"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// These tests open no socket. The script sops_key_services tests each protocol.

const vaultToken = "hvs.canary"

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func newVaultKey(address, enginePath, name string) *keyservice.Key {
	return &keyservice.Key{KeyType: &keyservice.Key_VaultKey{VaultKey: &keyservice.VaultKey{VaultAddress: address, EnginePath: enginePath, KeyName: name}}}
}

func newAzureKey(vaultURL, name, version string) *keyservice.Key {
	return &keyservice.Key{KeyType: &keyservice.Key_AzureKeyvaultKey{AzureKeyvaultKey: &keyservice.AzureKeyVaultKey{VaultUrl: vaultURL, Name: name, Version: version}}}
}

func TestGrantedKey_MatchesMasterKey(t *testing.T) {
	const address = "https://keys.invalid"
	vault := policy.SOPSKey{Vault: address + "/v1/team/transit/keys/shop"}
	anyVersion, oneVersion := policy.SOPSKey{AzureKeyVault: address + "/keys/shop"}, policy.SOPSKey{AzureKeyVault: address + "/keys/shop/1"}
	for name, test := range map[string]struct {
		granted  policy.SOPSKey
		inFile   *keyservice.Key
		expected bool
	}{
		"Vault":                    {vault, newVaultKey(address, "team/transit", "shop"), true},
		"another address":          {vault, newVaultKey(address+".example", "team/transit", "shop"), false},
		"another name":             {vault, newVaultKey(address, "team/transit", "shop2"), false},
		"dot segments":             {vault, newVaultKey(address, "team/transit", "shop/../bank"), false},
		"another kind":             {vault, newAzureKey(address, "shop", "1"), false},
		"any Azure version":        {anyVersion, newAzureKey(address, "shop", "2"), true},
		"a path as Azure version":  {anyVersion, newAzureKey(address, "shop", "../bank/1"), false},
		"another Azure vault":      {anyVersion, newAzureKey("https://other.invalid", "shop", "1"), false},
		"the listed Azure version": {oneVersion, newAzureKey(address, "shop", "1"), true},
		"another Azure version":    {oneVersion, newAzureKey(address, "shop", "2"), false},
	} {
		t.Run(name, func(t *testing.T) {
			if actual := (&grantedKey{SOPSKey: test.granted}).matchesMasterKey(test.inFile); actual != test.expected {
				t.Errorf("got %t", actual)
			}
		})
	}
}

func openVaultSession(t *testing.T, token string, limits policy.Limits, transport roundTripFunc) *Session {
	t.Helper()
	tokenFile := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(tokenFile, []byte(token), 0o600); err != nil {
		t.Fatal(err)
	}
	return NewClient([]policy.SOPSKey{
		{Vault: "https://a.invalid/v1/transit/keys/shop", TokenFile: tokenFile},
		{Vault: "https://b.invalid/v1/transit/keys/shop", TokenFile: tokenFile},
	}, limits, transport).Open()
}

func TestSession_Decrypt_VaultResponses(t *testing.T) {
	for name, test := range map[string]struct {
		token, body          string
		status               int
		expectedRequestCount int32
		expectedErr          string
	}{
		"success":          {"\ufeff" + vaultToken + "\r\n", `{"data": {"plaintext": "a2V5"}}`, http.StatusOK, 1, ""},
		"sealed":           {vaultToken, `{"errors": ["Vault is sealed"]}`, http.StatusServiceUnavailable, 3, "sealed"},
		"echoed token":     {vaultToken, `{"errors": ["invalid ` + vaultToken + `"]}`, http.StatusForbidden, 1, "invalid [hidden]"},
		"redirect":         {vaultToken, "", http.StatusTemporaryRedirect, 1, "Temporary Redirect"},
		"no plaintext":     {vaultToken, "<html>", http.StatusOK, 1, "no plaintext"},
		"empty token file": {"\n", "", http.StatusOK, 0, "is empty"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var requestCount atomic.Int32
				session := openVaultSession(t, test.token, policy.Default().Limits, func(req *http.Request) (*http.Response, error) {
					requestCount.Add(1)
					if req.URL.String() != "https://a.invalid/v1/transit/decrypt/shop" || req.Header.Get("X-Vault-Token") != vaultToken {
						t.Errorf("unexpected request to %s with %v", req.URL, req.Header)
					}
					return &http.Response{StatusCode: test.status, Status: http.StatusText(test.status),
						Header: http.Header{"Location": {"https://other.invalid/"}}, Body: io.NopCloser(strings.NewReader(test.body))}, nil
				})
				if _, err := session.Decrypt(newVaultKey("https://other.invalid", "transit", "shop"), nil); !errors.Is(err, sops.ErrKeyMismatch) {
					t.Errorf("for a key that is not granted: %v", err)
				}
				dataKey, err := session.Decrypt(newVaultKey("https://a.invalid", "transit", "shop"), nil)
				if test.expectedErr == "" && string(dataKey) != "key" ||
					test.expectedErr != "" && (!errors.Is(err, fault.ErrRefused) || !strings.Contains(err.Error(), test.expectedErr)) {
					t.Errorf("got %q, %v", dataKey, err)
				}
				if requestCount.Load() != test.expectedRequestCount {
					t.Errorf("got %d requests", requestCount.Load())
				}
			})
		})
	}
}

func TestSession_Decrypt_TimesOutBeforeTheRender(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits := policy.Limits{Time: policy.Duration(8 * time.Second), FetchTime: policy.Duration(10 * time.Second)}
		session := openVaultSession(t, vaultToken, limits, func(req *http.Request) (*http.Response, error) {
			<-req.Context().Done()
			return nil, req.Context().Err()
		})
		start := time.Now()
		// A repeated address adds no wait.
		for _, address := range []string{"https://a.invalid", "https://a.invalid", "https://b.invalid"} {
			if _, err := session.Decrypt(newVaultKey(address, "transit", "shop"), nil); !errors.Is(err, fault.Limit) || !strings.Contains(err.Error(), address) {
				t.Error(err)
			}
		}
		if elapsed := time.Since(start); elapsed != 6*time.Second {
			t.Errorf("waited %s, expected half and then a quarter of limits.time", elapsed)
		}
	})
}
