package fetch

import (
	"net/url"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// grounds are the grants and logins that a download took, at each URL on its
// way: redirects, token services and the hosts in an index too. The cache gives
// the download only to a render that has them all. The URLs have no user or query.
type grounds struct {
	Grants []usedGrant
	Logins []usedLogin
}

type usedGrant struct {
	URL   string
	IsLed bool
	Route policy.Route
}

// usedLogin has an empty Fingerprint where there was none.
type usedLogin struct{ URL, Fingerprint string }

func (g grounds) with(more grounds) grounds {
	merged := grounds{slices.Clone(g.Grants), slices.Clone(g.Logins)}
	for _, grant := range more.Grants {
		merged.Grants = appendOnce(merged.Grants, grant)
	}
	for _, login := range more.Logins {
		merged.Logins = appendOnce(merged.Logins, login)
	}
	return merged
}

// checkSource is the check for every URL on the way to a chart.
func (s *Session) checkSource(u *url.URL, isLed bool) (policy.Route, error) {
	route, err := s.access.CheckSource(u, isLed)
	if err == nil {
		s.grounds.Grants = appendOnce(s.grounds.Grants, usedGrant{policy.Printable(u), isLed, route})
	}
	return route, err
}

// credentialFor finds the login for every URL on the way to a chart.
func (s *Session) credentialFor(u *url.URL) *credential {
	found := s.client.credentialFor(u)
	if s.client.cache.IsWritable() {
		s.grounds.Logins = appendOnce(s.grounds.Logins, usedLogin{policy.Printable(u), found.fingerprint()})
	}
	return found
}

func (c *Client) has(needed grounds) bool {
	for _, used := range needed.Grants {
		u, err := url.Parse(used.URL)
		if err != nil {
			return false
		}
		// What was granted by name may have come from a private address.
		if route, err := c.access.CheckSource(u, used.IsLed); err != nil || route == policy.AsPublic && used.Route != policy.AsPublic {
			return false
		}
	}
	for _, used := range needed.Logins {
		if u, err := url.Parse(used.URL); err != nil || c.credentialFor(u).fingerprint() != used.Fingerprint {
			return false
		}
	}
	return true
}
