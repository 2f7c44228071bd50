package policy

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Access is what one requester may reach, and how to tell it what it may not.
type Access struct {
	Requester
	Policy *Policy
	Grant  Grant
	// Logins are used for a URL that Grant allows but has no credentials for.
	Logins []Login
}

// Login is one that the user's own Helm has. It grants nothing.
type Login struct {
	URL                Prefix
	Username, Password string
}

// Access merges the grants of a requester. An untrusted render gets no
// credentials, SOPS keys, filters, exec or public hosts.
func (p *Policy) Access(requester Requester) *Access {
	access := &Access{Requester: requester, Policy: p, Grant: p.For(requester)}
	if requester.Untrusted {
		access.Grant.Credentials, access.Grant.Filters, access.Grant.Exec = nil, nil, false
		access.Grant.PublicHosts, access.Grant.AgeKeyFiles, access.Grant.PGPKeyFiles, access.Grant.SOPSKeys = "", nil, nil, nil
	}
	return access
}

// Refuse returns the error for a missing grant, with the fix.
func (a *Access) Refuse(what, grant string) *fault.Error {
	fix := "ask the operator to add " + grant + " to a grant in the policy"
	switch {
	case a.Untrusted:
		fix += "; uploaded files never get credentials, filters or exec, and no public hosts"
	case !a.InSidecar:
		fix = "pass a --policy that has " + grant + " in a grant, and --project if the grant names one"
	}
	return &fault.Error{Fault: what, Fix: fix, Kind: fault.NotGranted}
}

// CheckURL refuses a URL that lies under no granted prefix.
func (a *Access) CheckURL(u *url.URL) error {
	if _, plain := PrefixOf(u); !plain {
		return &fault.Error{Fault: Printable(u) + " has no plain path", Fix: "write it without . or .. in any encoding", Kind: fault.ErrRefused}
	}
	if slices.ContainsFunc(a.Grant.URLs, func(prefix Prefix) bool { return prefix.Covers(u) }) {
		return nil
	}
	return a.RefuseURL(u, "")
}

// RefuseURL returns the error for a URL that is not granted, with more appended to its text.
func (a *Access) RefuseURL(u *url.URL, more string) *fault.Error {
	const grant = "its prefix under `urls`"
	refusal := a.Refuse(Printable(u)+" is not under a granted prefix"+more, grant)
	refusal.Kind = &MissingURL{Prefix: prefixToGrant(u)}
	if !a.InSidecar && !a.Untrusted {
		refusal.Fix = "pass --allow-url, or a --policy that has " + grant + " in a grant"
	}
	return refusal
}

// MissingURL is the kind of a refusal that granting a URL would fix. It is a [fault.NotGranted].
type MissingURL struct {
	// Prefix is not redacted.
	Prefix string
}

func (*MissingURL) Error() string { return fault.NotGranted.Error() }
func (*MissingURL) Unwrap() error { return fault.NotGranted }

// prefixToGrant leaves out a file's name, so that a chart's index and its archives share a grant.
func prefixToGrant(u *url.URL) string {
	prefix := Printable(u)
	if slices.Contains([]string{".yaml", ".yml", ".json", ".tgz"}, path.Ext(u.Path)) {
		return prefix[:strings.LastIndexByte(prefix, '/')+1]
	}
	return prefix
}
