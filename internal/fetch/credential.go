package fetch

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// credential is a policy.Credential with its file read.
type credential struct {
	policy.Credential
	secret  string // the token, or the password of Username
	err     error
	digest  func() string
	isHelms bool
}

func newCredential(declared policy.Credential, secret string, err error) credential {
	return credential{Credential: declared, secret: secret, err: err, digest: sync.OnceValue(func() string {
		// It is written to the cache, so guessing the password from it must be slow.
		const rounds = 50_000
		digest, err := pbkdf2.Key(sha256.New, secret, []byte("argocd-loom chart cache "+declared.Username), rounds, sha256.Size)
		if err != nil {
			return rand.Text() // matches no entry
		}
		return hex.EncodeToString(digest)
	})}
}

// fingerprint tells logins apart. It is empty for nil.
func (c *credential) fingerprint() string {
	if c == nil {
		return ""
	}
	return c.digest()
}

// authorization returns it as the value of an Authorization header, which is empty for nil.
func (c *credential) authorization() (string, error) {
	switch {
	case c == nil:
		return "", nil
	case c.Username == "":
		return "Bearer " + c.secret, c.err
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(c.Username+":"+c.secret)), c.err
}

// asPassword returns a bearer token as the password that git hosts take it for.
// The user name is the one that GitHub asks for.
func (c *credential) asPassword() *credential {
	if c == nil || c.Username != "" {
		return c
	}
	basic := *c
	basic.Username = "x-access-token"
	return &basic
}

func loadCredential(declared policy.Credential) credential {
	data, err := os.ReadFile(declared.TokenFile + declared.PasswordFile) // the policy allows only one
	if err != nil {
		err = &fault.Error{Fault: fmt.Sprintf("the credentials for %s cannot be read: %v", declared.URL, err),
			Fix: "ask the operator to mount the file that the policy names", Kind: fault.ErrRefused}
	}
	return newCredential(declared, strings.TrimSpace(yamlval.Text(data)), err)
}

// credentialFor returns the policy's credential for u, else Helm's if u is granted by name, else nil.
func (c *Client) credentialFor(u *url.URL) *credential {
	if declared := deepest(c.credentials, u); declared != nil {
		return declared
	}
	if login := deepest(c.helmLogins, u); login != nil && c.access.CheckURL(u) == nil {
		return login
	}
	return nil
}

// selectCredential returns the credential for u, or nil. indexURL, which may be
// nil, is the chart repository index that led to u. As in Helm, a repository's login
// also goes to archives and redirects on its host, if they are granted by name. A
// credential from the policy never leaves its prefix.
func (s *Session) selectCredential(u, indexURL *url.URL) *credential {
	if own := s.credentialFor(u); own != nil || indexURL == nil {
		return own
	}
	login := s.credentialFor(indexURL)
	if login != nil && login.isHelms && u.Scheme == indexURL.Scheme && u.Host == indexURL.Host && s.access.CheckURL(u) == nil {
		return login
	}
	return nil
}

// deepest returns the credential with the deepest prefix that covers u, or nil.
func deepest(credentials []credential, u *url.URL) *credential {
	var best *credential
	for i, candidate := range credentials {
		if candidate.URL.Covers(u) && (best == nil || candidate.URL.Depth() >= best.URL.Depth()) {
			best = &credentials[i]
		}
	}
	return best
}
