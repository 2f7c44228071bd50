package fetch

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// transportKey separates connection pools, so that a connection is reused only
// under the address check and the CAs that it was opened with.
type transportKey struct {
	isPublicOnly        bool
	hostCertificateFile string
}

func (c *Client) getTransport(key transportKey) (*http.Transport, error) {
	c.transportsMutex.Lock()
	defer c.transportsMutex.Unlock()
	if transport, ok := c.transports[key]; ok {
		return transport, nil
	}
	roots, err := c.loadRootCAs(key.hostCertificateFile)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots},
		ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute}
	if key.isPublicOnly {
		transport.DialContext = (&net.Dialer{Control: refuseUnlessPublic}).DialContext
	} else {
		transport.Proxy = http.ProxyFromEnvironment
	}
	c.transports[key] = transport
	return transport, nil
}

// checker says on what grounds a URL may be fetched, or refuses it.
type checker func(u *url.URL, isRedirect bool) (policy.Route, error)

// authorizer returns the Authorization header for a URL. Empty leaves the request's own.
type authorizer func(u *url.URL, isRedirect bool) (string, error)

// guard sits under the HTTP client, so it sees each redirect as a new request:
// checked again, and with only its own credentials. It also reads each body, so
// that every response counts against the budget and a truncated one is retried.
type guard struct {
	session *Session
	request request
}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	response, err := g.roundTrip(req, req.Response != nil)
	if errors.Is(err, errNotPublic) {
		err = g.session.access.RefuseURL(req.URL, ", and its host is not at a public address")
	}
	if problem, ok := errors.AsType[*fault.Error](err); ok && req.Response != nil && req.Context().Err() == nil {
		err = &fault.Error{Fault: "after a redirect, " + problem.Fault, Fix: problem.Fix, Kind: problem.Kind}
	}
	if err != nil {
		return nil, err
	}
	body, err := g.readBody(response)
	if err != nil {
		return nil, err
	}
	response.Body = bufferedBody{io.NopCloser(bytes.NewReader(body)), body}
	return response, nil
}

func (g guard) roundTrip(req *http.Request, isRedirect bool) (*http.Response, error) {
	route, err := g.request.check(req.URL, isRedirect)
	if err != nil {
		return nil, err
	}
	transport, err := g.session.client.transportFor(req.URL, route)
	if err != nil {
		return nil, err
	}
	authorization, err := g.request.authorize(req.URL, isRedirect)
	if err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	req.Header.Del("Referer") // it would carry the query of the URL before
	if authorization != "" {
		req.Header.Set("Authorization", authorization)
	}
	return transport.RoundTrip(req)
}

// readBody reads and closes the body of a 200, and corrects ContentLength. It
// discards any other body, which may quote a credential.
func (g guard) readBody(response *http.Response) ([]byte, error) {
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK || response.Request.Method == http.MethodHead || g.request.skipBody {
		return nil, nil
	}
	budget := cmp.Or(g.request.budget, g.session.budget)
	if response.ContentLength > budget.Unspent() {
		return nil, budget.SpendDownload(response.ContentLength, g.request.name)
	}
	body := bytes.NewBuffer(make([]byte, 0, response.ContentLength+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(response.Body, budget.Unspent()+1)); err != nil {
		return nil, err
	}
	response.ContentLength = int64(body.Len())
	return body.Bytes(), budget.SpendDownload(response.ContentLength, g.request.name)
}

func (c *Client) transportFor(u *url.URL, route policy.Route) (*http.Transport, error) {
	key := transportKey{}
	if u.Scheme == "https" {
		key.hostCertificateFile = c.findHostCertificateFile(u.Hostname())
	}
	if route == policy.ByName {
		return c.getTransport(key)
	}
	switch proxy, err := proxyFor(u); {
	case err != nil:
		return nil, err
	case proxy == nil:
		key.isPublicOnly = true
	case !c.access.Grant.ProxyDecides:
		refusal := c.access.RefuseURL(u, ", and a proxy hides whether its address is public")
		refusal.Fix += "; if the proxy refuses private addresses itself, `proxyDecides: true` in a grant leaves that to it"
		return nil, refusal
	}
	return c.getTransport(key)
}

func proxyFor(u *url.URL) (*url.URL, error) { return http.ProxyFromEnvironment(&http.Request{URL: u}) }
