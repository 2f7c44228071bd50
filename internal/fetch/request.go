package fetch

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// request is one GET.
type request struct {
	name      string // for messages
	url       *url.URL
	header    http.Header
	check     checker
	authorize authorizer     // default: the credential of selectCredential
	budget    *policy.Budget // default: the render's
	skipBody  bool
	// indexURL is the chart repository index that is url or lists it, or nil.
	indexURL *url.URL
}

// reply is the last response to a request. Only a 200 has a body.
type reply struct {
	*http.Response
	body []byte
}

// send follows redirects and retries transient failures, within limits.fetchTime.
func (s *Session) send(ctx context.Context, req request) (reply, error) {
	ctx, cancel := s.withFetchTime(ctx)
	defer cancel()
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, req.url.String(), nil)
	if err != nil {
		return reply{}, s.fetchError(ctx, req.name, err)
	}
	for name, values := range req.header {
		get.Header[http.CanonicalHeaderKey(name)] = values
	}
	if req.authorize == nil {
		req.authorize = func(u *url.URL, _ bool) (string, error) { return s.selectCredential(u, req.indexURL).authorization() }
	}
	response, err := newRetryingClient(ctx, guard{s, req}).Do(get)
	if err != nil {
		return reply{}, s.fetchError(ctx, req.name, err)
	}
	defer func() { _ = response.Body.Close() }()
	return reply{response, response.Body.(bufferedBody).data}, nil
}

// newRetryingClient returns a client with Helm's retry policy. ctx must have a deadline.
func newRetryingClient(ctx context.Context, transport http.RoundTripper) *http.Client {
	deadline, _ := ctx.Deadline()
	return &http.Client{Transport: &retry.Transport{Base: transport, Policy: func() retry.Policy { return retryPolicy{deadline} }}}
}

// retryPolicy skips a retry that would start after deadline, so that the error
// names the server's failure and not the timeout.
type retryPolicy struct{ deadline time.Time }

func (p retryPolicy) Retry(attempt int, response *http.Response, err error) (time.Duration, error) {
	delay, err := retry.DefaultPolicy.Retry(attempt, response, err)
	if delay > time.Until(p.deadline) {
		delay = -1
	}
	return delay, err
}

// bufferedBody is a response body that is complete and within limits.input.
type bufferedBody struct {
	io.ReadCloser
	data []byte
}
