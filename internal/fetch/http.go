package fetch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/render"
)

// Fetch implements render.Sources.
func (s *Session) Fetch(ctx context.Context, rawURL string, header http.Header) (*render.Response, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return nil, &fault.Error{Fault: "a URL is not a valid https or http one", Fix: "correct it", Kind: fault.ErrRefused}
	}
	u = u.ResolveReference(&url.URL{}) // removes plain dot segments
	if err := s.access.CheckURL(u); err != nil {
		return nil, err
	}
	if u.Fragment == "" && s.access.Policy.RequirePins {
		return nil, &fault.Error{Fault: policy.Printable(u) + " has no pin, and the policy sets requirePins",
			Fix: "end the URL in #sha256= and the output of sha256sum", Kind: fault.NotGranted}
	}
	return s.getOnce(ctx, request{url: u, header: header, check: func(next *url.URL, _ bool) (policy.Route, error) {
		if err := s.access.CheckURL(next); err != nil {
			return policy.ByName, err
		}
		return policy.ByName, s.client.checkHeader(next, header)
	}})
}

// Datasources implements render.Sources.
func (s *Session) Datasources() []string { return slices.Sorted(maps.Keys(s.access.Grant.Datasources)) }

// Datasource implements render.Sources. A datasource grants its own URL and
// what lies under it; a subpath that leads elsewhere needs a grant of its own.
func (s *Session) Datasource(ctx context.Context, name, subpath string) (*render.Response, error) {
	declared, ok := s.access.Grant.Datasources[name]
	if !ok {
		return nil, s.access.Refuse("there is no datasource "+name, "it under `datasources`")
	}
	base, err := url.Parse(declared.URL)
	relative, subpathErr := url.Parse(subpath)
	if err != nil || subpathErr != nil || base.Scheme == "file" && subpath != "" {
		return nil, &fault.Error{Fault: "the datasource " + name + " cannot take this sub-path", Fix: "remove or correct it", Kind: fault.ErrRefused}
	}
	var response *render.Response
	own, _ := policy.PrefixOf(base)
	switch u := base.ResolveReference(relative); {
	case base.Scheme == "file":
		response, err = s.readOperatorFile(name, base)
	case own.Covers(u):
		response, err = s.getOnce(ctx, request{url: u, check: func(next *url.URL, _ bool) (policy.Route, error) {
			if own.Covers(next) {
				return policy.ByName, nil
			}
			return policy.ByName, s.access.CheckURL(next)
		}})
	default:
		u.User = nil // the operator's, meant for the datasource alone
		response, err = s.Fetch(ctx, u.String(), nil)
	}
	if forced := base.Query().Get("type"); err == nil && forced != "" {
		response = &render.Response{Body: response.Body, URL: response.URL, MediaType: strings.ReplaceAll(forced, " ", "+")}
	}
	return response, err
}

func (s *Session) readOperatorFile(name string, u *url.URL) (*render.Response, error) {
	data, err := os.ReadFile(u.Path)
	if err != nil {
		return nil, &fault.Error{Fault: fmt.Sprintf("the datasource %s cannot be read: %v", name, fault.WithoutPath(err)), Fix: "ask the operator to mount its file"}
	}
	return &render.Response{Body: data, URL: policy.Printable(u)}, s.budget.Spend(int64(len(data)), name)
}

// getOnce is get, unless this render has made the same request before.
func (s *Session) getOnce(ctx context.Context, req request) (*render.Response, error) {
	if _, err := req.check(req.url, false); err != nil {
		return nil, err
	}
	key := fmt.Sprint(req.url, req.header)
	if response, ok := s.responses[key]; ok {
		return response, nil
	}
	response, err := s.get(ctx, req)
	if err == nil {
		s.responses[key] = response
	}
	return response, err
}

// pinOf returns the SHA-256 in a URL's fragment, or "" if it has no fragment.
func pinOf(u *url.URL) (string, error) {
	pin, isPin := strings.CutPrefix(u.Fragment, "sha256=")
	if u.Fragment != "" && (!isPin || len(pin) != hex.EncodedLen(sha256.Size)) {
		return "", &fault.Error{Fault: policy.Printable(u) + " has an invalid pin", Fix: "write #sha256= and 64 hex digits", Kind: fault.ErrRefused}
	}
	return pin, nil
}

// get fetches a URL, and holds it to the pin in its fragment.
func (s *Session) get(ctx context.Context, req request) (*render.Response, error) {
	name := policy.Printable(req.url)
	pin, err := pinOf(req.url)
	if err != nil {
		return nil, err
	}
	req.name = name
	reply, err := s.send(ctx, req)
	switch {
	case err != nil:
		return nil, err
	case reply.StatusCode != http.StatusOK:
		return nil, s.statusError(name, reply.StatusCode, s.selectCredential(reply.Request.URL, req.indexURL))
	case pin != "" && !strings.EqualFold(pin, sha256Of(reply.body)):
		return nil, &fault.Error{Fault: fmt.Sprintf("%s does not match its pin: its SHA-256 is %s", name, sha256Of(reply.body)),
			Fix: "review what changed, then update the pin", Kind: fault.ErrRefused}
	}
	mediaType, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	return &render.Response{Body: reply.body, MediaType: mediaType, URL: name}, nil
}

// checkHeader keeps an author's headers away from the operator's credentials.
// Servers take some as an order to use another method or act as another user.
func (c *Client) checkHeader(u *url.URL, header http.Header) error {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if !strings.EqualFold(name, "Accept") && c.credentialFor(u) != nil {
			return &fault.Error{Fault: fmt.Sprintf("the header %s cannot go to %s, which gets the operator's credentials", name, policy.Printable(u)),
				Fix: "remove it; only Accept is allowed there", Kind: fault.ErrRefused}
		}
	}
	return nil
}
