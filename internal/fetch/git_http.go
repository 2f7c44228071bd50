package fetch

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
)

const discoveryPath = "/info/refs"

// gitServer is what asking for a repository showed.
type gitServer struct {
	url        *url.URL // after redirects
	credential *credential
	address    netip.AddrPort
	tls        *tls.ConnectionState
}

// connect makes the first request itself, since git would check neither a
// redirect nor an address, and then holds git to the server that answered.
func (s *Session) connect(ctx context.Context, r *remote, u *url.URL, check checker) error {
	server, err := s.discover(ctx, u, check)
	if err != nil {
		return err
	}
	route, err := check(server.url, true)
	if err != nil {
		return err
	}
	r.setOrigin(server.url.Scheme, server.url.String())
	r.configure("http.followRedirects", "false")
	if deadline, ok := ctx.Deadline(); ok {
		// Git's helper would outlive a killed git, and wait on a stalled server for ever.
		r.configure("http.lowSpeedLimit", "1")
		r.configure("http.lowSpeedTime", strconv.Itoa(int(time.Until(deadline).Seconds())+2))
	}
	if authorization, _ := server.credential.authorization(); authorization != "" { // it has just been sent
		r.configure("http.extraHeader", "Authorization: "+authorization)
	}
	if route == policy.ByName {
		maps.Copy(r.env, s.client.proxyVariables())
	} else if err := s.keepPublic(ctx, r, server); err != nil {
		return err
	}
	customCAPaths := s.client.findHostCertificateFile(server.url.Hostname()) + s.access.Policy.CAFile +
		s.client.environ["SSL_CERT_FILE"] + s.client.environ[systemCertificatesVariable]
	if server.tls != nil && customCAPaths != "" {
		return r.trust(server.tls)
	}
	return nil
}

// discover finds where a repository is, and in which form it takes the credentials.
func (s *Session) discover(ctx context.Context, u *url.URL, check checker) (server gitServer, err error) {
	name := policy.Printable(u)
	refs, err := url.Parse(strings.TrimSuffix(u.String(), "/") + discoveryPath + "?service=git-upload-pack")
	if err != nil {
		return server, s.fetchError(ctx, name, err)
	}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		server.address, _ = netip.ParseAddrPort(info.Conn.RemoteAddr().String())
	}})
	ask := func(form func(*credential) *credential) (reply, error) {
		return s.send(ctx, request{name: name, url: refs, check: check, skipBody: true,
			header: http.Header{"Git-Protocol": {"version=2"}}, // which lists no refs
			authorize: func(next *url.URL, _ bool) (string, error) {
				server.credential = form(s.client.credentialFor(next))
				return server.credential.authorization()
			}})
	}
	got, err := ask(func(c *credential) *credential { return c })
	declared := server.credential
	if err == nil && isDenial(got.StatusCode) && declared != nil && declared.Username == "" {
		got, err = ask((*credential).asPassword)
	}
	if err == nil && isDenial(got.StatusCode) && declared != nil {
		// Git offers credentials only when asked, so stale ones never keep it from a public repository.
		if anonymous, err := ask(func(*credential) *credential { return nil }); err == nil && anonymous.StatusCode == http.StatusOK {
			got = anonymous
		}
	}
	if err != nil {
		return server, err
	}
	if got.StatusCode != http.StatusOK {
		return server, s.statusError(name, got.StatusCode, declared.asPassword())
	}
	final := *got.Request.URL
	mediaType, _, _ := mime.ParseMediaType(got.Header.Get("Content-Type"))
	if !strings.HasSuffix(final.Path, discoveryPath) || mediaType != "application/x-git-upload-pack-advertisement" {
		return server, &fault.Error{Fault: name + " is not a git repository, or its server lacks git's smart protocol",
			Fix: "correct the URL; in a remote base, write // between the repository and the folder in it"}
	}
	final.Path, final.RawPath, final.RawQuery, final.Fragment = strings.TrimSuffix(final.Path, discoveryPath), "", "", ""
	server.url, server.tls = &final, got.TLS
	return server, nil
}

// keepPublic leaves git one way to a public host: the proxy that decides, or
// the address that was checked. It gets no proxy variables, which it reads by other rules.
func (s *Session) keepPublic(ctx context.Context, r *remote, server gitServer) error {
	if proxy, _ := proxyFor(server.url); proxy != nil && s.access.Grant.ProxyDecides {
		r.configure("http.proxy", proxy.String())
		return nil
	}
	host := server.url.Hostname()
	_, err := netip.ParseAddr(host)
	switch isAddress := err == nil; {
	case !isPublic(server.address.Addr()):
		return s.access.RefuseURL(server.url, ", and its host is not at a public address")
	case isAddress:
		return nil
	case !isPlainHostName(host):
		return s.access.RefuseURL(server.url, ", and its host is not a plain DNS name")
	}
	version, err := r.git(ctx, "version")
	if err != nil {
		return s.checkOutError(ctx, r.name, err)
	}
	if !canPinAddress(version) {
		refusal := s.access.RefuseURL(server.url, ", and "+version+" cannot be held to a public address")
		refusal.Fix = "install git 2.37 or later, or " + refusal.Fix
		return refusal
	}
	address := strings.TrimSuffix(server.address.String(), ":"+strconv.Itoa(int(server.address.Port()))) // IPv6 keeps its brackets
	r.configure("http.curloptResolve", fmt.Sprintf("%s:%d:%s", host, server.address.Port(), address))
	return nil
}

// isPlainHostName rules out what git would spell another way before it looks
// for the pinned address: Unicode, a final dot, and numbers such as 0x7f.1.
func isPlainHostName(host string) bool {
	return regexp.MustCompile(`^([\w-]+\.)*[A-Za-z][\w-]*$`).MatchString(host)
}

// canPinAddress reads the output of git version. An older git ignores http.curloptResolve without a word.
func canPinAddress(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	return err == nil && (major > 2 || major == 2 && minor >= 37)
}

// trust gives git the authorities that vouched for the server here. It takes
// only one file of them, and some builds ignore SSL_CERT_FILE and SSL_CERT_DIR.
func (r *remote) trust(connection *tls.ConnectionState) error {
	var roots []byte
	for _, chain := range connection.VerifiedChains {
		roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: chain[len(chain)-1].Raw})...)
	}
	file := filepath.Join(r.dir, ".git", "authorities.pem")
	r.configure("http.sslCAInfo", file)
	return tempdir.WriteFile(file, roots, 0o600)
}
