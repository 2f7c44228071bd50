package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// fetchTimeout is why a context ends at limits.fetchTime.
type fetchTimeout struct{ limit policy.Duration }

func (t fetchTimeout) Error() string { return fmt.Sprintf("timed out at the limit of %s", t.limit) }

func (s *Session) withFetchTime(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := s.access.Policy.Limits.FetchTime
	return context.WithTimeoutCause(ctx, time.Duration(limit), fetchTimeout{limit})
}

// errUnavailable is the kind of a network error, and of a status that says the server is down or overloaded.
var errUnavailable = errors.New("server unavailable")

// fetchError words a failure without the URL as requested, which can hold
// credentials. It returns nil for nil.
func (s *Session) fetchError(ctx context.Context, name string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return s.interruption(name, context.Cause(ctx))
	}
	if problem, ok := errors.AsType[*fault.Error](err); ok {
		return problem
	}
	problem := &fault.Error{Fix: "check the address, and the proxy variables"}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
		_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
		switch failedURL, parseErr := url.Parse(wrapper.URL); {
		case isUntrusted && parseErr == nil && s.access.InSidecar:
			problem.Fix = "ask the operator to list the CA under " + failedURL.Hostname() + " in argocd-tls-certs-cm, or to set caFile in the policy"
		case isUntrusted:
			problem.Fix = "set SSL_CERT_FILE to the CA's certificate, or set caFile in a --policy"
		case errors.Is(err, io.ErrUnexpectedEOF):
			problem.Fix, problem.Kind = checkServer, errUnavailable
		default:
			problem.Kind = errUnavailable
		}
	}
	problem.Fault = fmt.Sprintf("%s cannot be fetched: %v", name, err)
	return problem
}

// interruption says which limit ended a fetch: its own, or the render's.
func (s *Session) interruption(name string, cause error) error {
	if timeout, ok := errors.AsType[fetchTimeout](cause); ok {
		return &fault.Error{Fault: fmt.Sprintf("fetching %s %v", name, timeout), Fix: s.formatTimeoutFix("fetchTime"), Kind: fault.Limit}
	}
	problem := fault.From(cause)
	problem.Fault = "while fetching " + name + ", " + problem.Fault
	if errors.Is(cause, fault.Limit) || errors.Is(cause, context.DeadlineExceeded) {
		problem.Fix, problem.Kind = s.formatTimeoutFix("time"), fault.Limit
	}
	return problem
}

// formatTimeoutFix says how to raise limitKey, a key under limits in the policy.
func (s *Session) formatTimeoutFix(limitKey string) string {
	if s.access.InSidecar {
		return "check the server, or ask the operator to raise limits." + limitKey + " in the policy"
	}
	return fmt.Sprintf("check the server, or raise limits.%s in a file that you pass with --policy, such as `{version: 1, limits: {%[1]s: 10m}}`", limitKey)
}

const checkServer = "check the server, then try again"

func isDenial(code int) bool { return code == http.StatusUnauthorized || code == http.StatusForbidden }

// statusError words an answer other than 200. Sent may be nil.
func (s *Session) statusError(name string, code int, sent *credential) *fault.Error {
	problem := &fault.Error{Fault: fmt.Sprintf("%s answered %d %s", name, code, http.StatusText(code)), Fix: checkServer}
	switch {
	case code == http.StatusNotFound:
		problem.Fix, problem.Kind = "correct the URL", fs.ErrNotExist
	case code >= http.StatusInternalServerError, code == http.StatusTooManyRequests, code == http.StatusRequestTimeout:
		problem.Kind = errUnavailable
	case isDenial(code) && sent == nil && len(s.client.helmLogins) > 0:
		problem.Fix = "none of Helm's logins applies to this URL; add one with helm repo add or helm registry login, or pass a --policy that has `credentials` for it"
	case isDenial(code) && sent == nil:
		problem.Fix = "ask the operator for `credentials` for this prefix in the policy"
		if !s.access.InSidecar {
			problem.Fix = "pass a --policy that has `credentials` for this prefix, or for a chart, --helm-logins and --allow-url"
		}
	case isDenial(code) && sent.isHelms:
		problem.Fix = fmt.Sprintf("check the URL, or renew Helm's login for %s with helm repo add or helm registry login", sent.URL)
	case isDenial(code):
		problem.Fix = fmt.Sprintf("check the URL, or ask the operator whether the policy's credentials for %s are valid and may read it", sent.URL)
		if sent.Username == "" {
			problem.Fix += "; some hosts take a token only as the passwordFile of a username"
		}
	}
	return problem
}
