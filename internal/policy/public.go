package policy

import (
	"errors"
	"net/url"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// PublicHosts says which hosts a chart or a remote base may come from, besides the granted prefixes.
type PublicHosts string

// The values of publicHosts.
const (
	// FollowPublicHosts opens those that a granted source leads to.
	FollowPublicHosts PublicHosts = "follow"
	// AllPublicHosts opens any.
	AllPublicHosts PublicHosts = "all"
)

// Route says why a URL may be fetched.
type Route int

// The routes.
const (
	// ByName is under a granted prefix, at whatever address.
	ByName Route = iota
	// AsPublic holds only if the address that is dialled is a public one.
	AsPublic
)

// CheckSource is CheckURL for a chart or a remote base, which publicHosts may
// open too. IsLed says that a source named u, and not the repository's author.
func (a *Access) CheckSource(u *url.URL, isLed bool) (Route, error) {
	err := a.CheckURL(u)
	refusal, _ := errors.AsType[*fault.Error](err)
	if !errors.Is(err, fault.NotGranted) || a.Untrusted {
		return ByName, err
	}
	switch granted := a.Grant.PublicHosts; {
	case granted == AllPublicHosts, granted == FollowPublicHosts && isLed:
		if u.Scheme == "https" || u.Scheme == "oci" {
			return AsPublic, nil
		}
		return ByName, a.RefuseURL(u, ", and a public host must be https")
	case !a.InSidecar:
		refusal.Fix += "; --allow-public opens every public https host to charts and remote bases"
	case isLed:
		refusal.Fix += "; `publicHosts: follow` there opens every public https host that a granted source leads to"
	default:
		refusal.Fix += "; `publicHosts: all` there opens every public https host to charts and remote bases"
	}
	return ByName, refusal
}
