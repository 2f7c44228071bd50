package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"

	"oras.land/oras-go/v2/registry"
	orasremote "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// ociRepository is a repository of an OCI registry, with the grant and the credential for it.
//
// The grant of oci://host/name opens the repository's own endpoint, and a token
// service on the same host and port. Any other token service, and wherever a
// blob is redirected, needs a grant of its own, or publicHosts.
type ociRepository struct {
	session    *Session
	url        *url.URL // oci://host/name
	endpoint   *url.URL // https://host/v2/name
	route      policy.Route
	credential *credential
}

func (s *Session) openOCIRepository(reference registry.Reference, isListed bool) (*ociRepository, error) {
	u := &url.URL{Scheme: "oci", Host: reference.Registry, Path: "/" + reference.Repository}
	route, err := s.checkSource(u, isListed)
	if err != nil {
		return nil, err
	}
	endpoint := &url.URL{Scheme: "http", Host: reference.Host(), Path: "/v2" + u.Path}
	// Granting http on the very same port is how an operator allows plain HTTP.
	if route == policy.AsPublic || u.Port() == "" || s.access.CheckURL(endpoint) != nil {
		endpoint.Scheme = "https"
	}
	return &ociRepository{session: s, url: u, endpoint: endpoint, route: route,
		credential: cmp.Or(s.credentialFor(u), s.credentialFor(endpoint))}, nil
}

// newRemote returns oras-go's client for one download, which name describes in
// messages. Downloads share no token, so that each cache entry records the token service's grant.
func (r *ociRepository) newRemote(name string, budget *policy.Budget) *orasremote.Repository {
	return &orasremote.Repository{
		Reference: registry.Reference{Registry: r.url.Host, Repository: r.url.Path[1:]},
		PlainHTTP: r.endpoint.Scheme == "http",
		Client:    &registryClient{ociRepository: r, name: name, budget: budget, tokens: auth.NewCache()},
	}
}

// registryClient connects oras-go to the guard. oras-go calls Do for each
// request to the registry, and RoundTrip gets every HTTP request that results:
// the request itself, token requests and redirects.
type registryClient struct {
	*ociRepository
	name   string
	budget *policy.Budget
	tokens auth.Cache

	requestedURL string
	// isTokenRequest and tokenCredential describe the redirect chain in progress.
	isTokenRequest  bool
	tokenCredential *credential
}

// Do returns an error for every status but 200.
func (c *registryClient) Do(req *http.Request) (*http.Response, error) {
	if _, err := c.credential.authorization(); err != nil {
		return nil, err
	}
	ctx, cancel := c.session.withFetchTime(req.Context())
	defer cancel()
	// The guard decides which token services are allowed, and checks their addresses as it dials.
	client := auth.Client{Client: newRetryingClient(ctx, c), Header: asStored(), Cache: c.tokens, BlockedRealmPrefixes: []netip.Prefix{}}
	if c.credential != nil && c.credential.Username != "" {
		client.Credential = auth.StaticCredential(c.endpoint.Host, auth.Credential{Username: c.credential.Username, Password: c.credential.secret})
	}
	c.requestedURL = req.URL.String()
	response, err := client.Do(req.WithContext(ctx))
	if tokenResponse, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return nil, c.newTokenError(tokenResponse)
	}
	switch {
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return nil, c.session.statusError(c.name, http.StatusUnauthorized, c.credential)
	case errors.Is(err, http.ErrSchemeMismatch):
		return nil, &fault.Error{Fault: "the registry of " + c.url.String() + " speaks plain HTTP",
			Fix: "give it TLS, or have http://" + c.url.Host + "/ granted under `urls` too", Kind: fault.ErrRefused}
	case err != nil:
		return nil, c.session.fetchError(ctx, c.name, err)
	case response.StatusCode != http.StatusOK:
		return nil, c.session.statusError(c.name, response.StatusCode, c.credential)
	}
	return response, nil
}

func (c *registryClient) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Response == nil {
		c.isTokenRequest = req.URL.String() != c.requestedURL
	}
	// oras-go scopes its Authorization header to a host, and a grant to a path.
	orasAuthorization := req.Header.Get("Authorization")
	req = req.Clone(req.Context())
	req.Header.Del("Authorization")
	authorize := func(u *url.URL, isRedirect bool) (string, error) {
		switch {
		case c.isTokenRequest:
			c.tokenCredential = c.selectTokenCredential(u, isRedirect)
			return c.tokenCredential.authorization()
		case !isUnder(u, c.endpoint):
			return c.session.credentialFor(u).authorization()
		case orasAuthorization == "" && c.credential != nil && c.credential.Username == "":
			return c.credential.authorization() // a tokenFile may hold the registry's own token
		}
		return orasAuthorization, nil
	}
	response, err := guard{c.session, request{name: c.name, budget: c.budget, check: c.checkURL, authorize: authorize}}.RoundTrip(req)
	if err == nil {
		// oras-go quotes this URL in errors, and the query of a redirect may hold a signature.
		response.Request.URL.User, response.Request.URL.RawQuery = nil, ""
	}
	return response, err
}

func (c *registryClient) checkURL(u *url.URL, isRedirect bool) (policy.Route, error) {
	// Plain HTTP has a grant of its own, which the cache must know of.
	if isUnder(u, c.endpoint) && c.endpoint.Scheme == "https" || c.isTokenRequest && !isRedirect && c.isOnRegistryHost(u) {
		return c.route, nil
	}
	return c.session.checkSource(u, true)
}

func (c *registryClient) selectTokenCredential(u *url.URL, isRedirect bool) *credential {
	if !isRedirect && c.isOnRegistryHost(u) {
		return c.credential
	}
	var found *credential
	// The token is sent to the registry, and anyone can run a public one.
	if c.route == policy.ByName {
		found = c.session.credentialFor(u)
	}
	if found == nil && !isRedirect && u.Scheme == "https" {
		return c.credential
	}
	return found
}

func (c *registryClient) newTokenError(response *errcode.ErrorResponse) error {
	name := fmt.Sprintf("the token service of %s, %s,", c.url, policy.Printable(response.URL))
	problem := c.session.statusError(name, response.StatusCode, c.tokenCredential)
	if isDenial(response.StatusCode) && c.tokenCredential == nil && c.credential != nil {
		problem.Fix = "a registry's credentials go to another host only over https, and follow no redirect; add `credentials` for the token service's URL"
	}
	return problem
}

func (r *ociRepository) isOnRegistryHost(u *url.URL) bool {
	return isUnder(u, &url.URL{Scheme: r.endpoint.Scheme, Host: r.endpoint.Host})
}

func isUnder(u, base *url.URL) bool {
	prefix, ok := policy.PrefixOf(base)
	return ok && prefix.Covers(u)
}
