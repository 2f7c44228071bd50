package policy

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
)

// Prefix is the start of a set of URLs. It is compared by scheme, host, port
// and whole path segments.
type Prefix struct {
	text, scheme, host, port string
	segments                 []string
}

var defaultPorts = map[string]string{"https": "443", "http": "80", "oci": "443", "ssh": "22"}

// ParsePrefix reads a prefix. Its error says how to fix the text, and does not quote it.
func ParsePrefix(text string) (Prefix, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || defaultPorts[u.Scheme] == "":
		return Prefix{}, errors.New("write a URL that starts with https://, http://, oci:// or ssh:// and a host")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return Prefix{}, errors.New("remove the user, query or fragment: a prefix has none")
	case strings.Contains(text, "*"):
		return Prefix{}, errors.New("remove the *: a prefix already covers every path below it, and hosts are matched whole")
	}
	prefix, ok := PrefixOf(u)
	if !ok {
		return Prefix{}, errors.New("remove the . or .. from the path")
	}
	return prefix, nil
}

// PrefixOf returns the prefix of u and everything below it. It fails for a
// path that a server might resolve to somewhere else.
func PrefixOf(u *url.URL) (Prefix, bool) {
	prefix := Prefix{
		text:   Printable(u),
		scheme: u.Scheme,
		host:   strings.ToLower(u.Hostname()),
		port:   cmp.Or(u.Port(), defaultPorts[u.Scheme]),
	}
	if u.Opaque != "" || mayClimb(u.Path) {
		return prefix, false
	}
	if path := strings.TrimPrefix(strings.TrimSuffix(u.EscapedPath(), "/"), "/"); path != "" {
		for segment := range strings.SplitSeq(path, "/") {
			segment, _ = url.PathUnescape(segment) // EscapedPath is valid
			prefix.segments = append(prefix.segments, segment)
		}
	}
	return prefix, true
}

// mayClimb looks for dot segments in every spelling that some server or proxy
// honours: encoded, encoded again, after a backslash, or before a semicolon.
func mayClimb(path string) bool {
	const decodings = 3
	decoder := strings.NewReplacer("%25", "%", "%2e", ".", "%2f", "/", "%5c", "/", "%3b", ";", `\`, "/")
	path = strings.ToLower(path)
	for range decodings {
		path = decoder.Replace(path)
	}
	for segment := range strings.SplitSeq(path, "/") {
		segment, _, _ = strings.Cut(segment, ";")
		if segment = strings.Trim(segment, " \t\x00"); segment == "." || segment == ".." {
			return true
		}
	}
	return false
}

// Covers reports whether u lies at or under the prefix.
func (p Prefix) Covers(u *url.URL) bool {
	other, ok := PrefixOf(u)
	return ok && p.host != "" && p.scheme == other.scheme && p.host == other.host && p.port == other.port &&
		len(other.segments) >= len(p.segments) && slices.Equal(p.segments, other.segments[:len(p.segments)])
}

// Overlaps reports whether one of two prefixes covers the other.
func (p Prefix) Overlaps(other Prefix) bool { return p.Covers(other.URL()) || other.Covers(p.URL()) }

// URL returns the shortest URL that the prefix covers.
func (p Prefix) URL() *url.URL {
	u, _ := url.Parse(p.text) // it was printed from one
	return u
}

// Depth counts the path's segments. Of two prefixes that cover a URL, the deeper fits better.
func (p Prefix) Depth() int { return len(p.segments) }

func (p Prefix) String() string { return p.text }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Prefix) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePrefix(string(text))
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (p Prefix) MarshalText() ([]byte, error) { return []byte(p.text), nil }

// Printable returns u without the parts that can hold credentials.
func Printable(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}
