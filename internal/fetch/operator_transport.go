package fetch

import (
	"net/http"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// OperatorTransport returns a transport that trusts the same CAs as downloads, but checks no
// grant. Use it only for addresses that the operator configured, never for one from a repository.
func (c *Client) OperatorTransport() http.RoundTripper { return operatorTransport{c} }

type operatorTransport struct{ client *Client }

func (t operatorTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	transport, err := t.client.transportFor(req.URL, policy.ByName)
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(req)
}
