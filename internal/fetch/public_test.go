package fetch_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// internet is hosts under example.com. All are public but inner, local and, in part, mixed.
//
// Each serves the same: a chart repository, /to/HOST/PATH as a redirect, /listing/HOST
// as a repository whose archive is on HOST, the registry team/db, and the git repository /bases.
type internet struct {
	caFile string
	// realm and password are those of the registry's token service.
	realm, password atomic.Value
	// logins has a key for each host that got an Authorization header.
	logins sync.Map
	// privateRequests counts those that came to an address that is not public.
	privateRequests atomic.Int32
}

func startInternet(t *testing.T) *internet {
	serveNames(t, func(name string) []string {
		switch name {
		case "inner.example.com":
			return []string{privateAddress}
		case "local.example.com":
			return []string{"127.0.0.1"}
		case "mixed.example.com":
			return []string{"127.0.0.1", privateAddress, publicAddress}
		case "six.example.com":
			return []string{publicAddressV6}
		}
		return []string{publicAddress}
	})
	n, store, git := &internet{}, newStore("1.0.0"), gitBackend(t)
	n.realm.Store("https://auth.example.com/token")
	n.password.Store("")
	n.caFile = serveHosts(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if at, _, _ := net.SplitHostPort(fmt.Sprint(r.Context().Value(http.LocalAddrContextKey))); at != publicAddress && at != publicAddressV6 {
			n.privateRequests.Add(1)
		}
		if r.Header.Get("Authorization") != "" {
			n.logins.Store(r.Host, true)
		}
		switch first, rest, _ := strings.Cut(r.URL.RequestURI()[1:], "/"); {
		case first == "to":
			http.Redirect(w, r, "https://"+rest, http.StatusFound)
		case first == "to-plain":
			http.Redirect(w, r, "http://"+rest, http.StatusFound)
		case first == "listing":
			fmt.Fprint(w, indexOf("https://"+strings.TrimSuffix(rest, "index.yaml")+"db.tgz", ""))
		case first == "oci-listing":
			fmt.Fprint(w, indexOf("oci://registry.example.com/team/db:1.0.0", ""))
		case first == "bases":
			git.ServeHTTP(w, r)
		case r.URL.Path == "/token":
			issueToken(n.password.Load().(string))(w, r)
		case first == "v2" && strings.Contains(rest, "/blobs/") && r.Host != "blobs.example.com":
			http.Redirect(w, r, "https://blobs.example.com"+r.URL.Path, http.StatusTemporaryRedirect)
		case r.Host == "blobs.example.com":
			store.ServeHTTP(w, r)
		case first == "v2":
			behind(n.realm.Load().(string), store)(w, r)
		default:
			repository("", sendChart)(w, r)
		}
	}))
	return n
}

func (n *internet) under(t *testing.T, grant string, args ...any) *sandbox.Sources {
	t.Helper()
	return withGit(t, "caFile: %q\ngrants: [{%s}]", n.caFile, fmt.Sprintf(grant, args...))
}

func inRepo(url string) render.ChartRef { return render.ChartRef{Repo: url, Chart: "db"} }

func TestPublicHostsOpenChartsAndBases(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	n := startInternet(t)
	const urls = "urls: [https://granted.example.com, 'oci://granted.example.com']"
	unset, follow, all := n.under(t, urls), n.under(t, urls+", publicHosts: follow"), n.under(t, "publicHosts: all")
	for _, led := range []render.ChartRef{
		inRepo("https://granted.example.com/to/a.example.com"),
		inRepo("https://granted.example.com/listing/a.example.com/to/b.example.com"),
		inRepo("https://granted.example.com/oci-listing"),
		inRepo("oci://granted.example.com/team"),
		{Chart: "https://granted.example.com/to/a.example.com/db.tgz"},
	} {
		wantNoChart(t, unset, led, fault.NotGranted, "`publicHosts: follow`")
		wantChart(t, follow, led, chartOf("1.0.0"))
		wantChart(t, all, led, chartOf("1.0.0"))
	}
	// Follow has fetched some of these by now, and must not hand them out.
	for _, direct := range []render.ChartRef{
		inRepo("https://a.example.com"), inRepo("oci://registry.example.com/team"), {Chart: "https://a.example.com/to/b.example.com/db.tgz"},
	} {
		wantNoChart(t, follow, direct, fault.NotGranted, "`publicHosts: all`")
		wantChart(t, all, direct, chartOf("1.0.0"))
	}

	const moved = "https://granted.example.com/to/git.example.com/bases"
	wantNoBase(t, unset, moved, fault.NotGranted, "`publicHosts: follow`")
	wantBase(t, follow, moved)
	wantNoBase(t, follow, "https://git.example.com/bases", fault.NotGranted, "`publicHosts: all`")
	wantBase(t, all, "https://Git.Example.com/bases")

	for _, sources := range []*sandbox.Sources{follow, all} {
		for _, url := range []string{"https://a.example.com/index.yaml", "https://granted.example.com/to/a.example.com/index.yaml"} {
			wantRefused(t, sources, url, "not under a granted prefix")
		}
		_, _, err := sources.Clone(t.Context(), moved, "", "", t.TempDir(), t.TempDir())
		wantError(t, err, fault.NotGranted, "not under a granted prefix")
	}
	_, err := n.under(t, "publicHosts: all, datasources: {a: {url: https://a.example.com/to/}}").Datasource(t.Context(), "a", "b.example.com/index.yaml")
	wantError(t, err, fault.NotGranted, "after a redirect")

	upload := rendertest.App{Options: sandbox.Options{Policy: all.Policy, InSidecar: true, Untrusted: true}}.Open(t)
	wantNoChart(t, upload, inRepo("https://a.example.com"), fault.NotGranted, "no public hosts")
}

func TestPublicHostsAreDialledOnlyAtPublicAddresses(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	n := startInternet(t)
	sources := n.under(t, "publicHosts: all, urls: [https://inner.example.com/granted]")
	// This leaves a connection open, which the rest must not use.
	wantChart(t, sources, inRepo("https://inner.example.com/granted"), chartOf("1.0.0"))
	if n.privateRequests.Swap(0) == 0 {
		t.Fatal("the server does not see private requests")
	}
	const words = "not at a public address"
	for _, host := range []string{"inner.example.com", "local.example.com", "localhost", "127.0.0.1", privateAddress, "[::ffff:" + privateAddress + "]"} {
		for _, repo := range []string{"https://" + host, "oci://" + host + "/team", "https://a.example.com/to/" + host, "https://a.example.com/listing/" + host} {
			wantNoChart(t, sources, inRepo(repo), fault.NotGranted, words)
		}
		n.realm.Store("https://" + host + "/token")
		wantNoChart(t, sources, inRepo("oci://a.example.com/team"), fault.NotGranted, words)
		wantNoBase(t, sources, "https://"+host+"/bases", fault.NotGranted, words)
		wantNoBase(t, sources, "https://a.example.com/to/"+host+"/bases", fault.NotGranted, words)
	}
	for _, start := range []string{"http://a.example.com", "https://a.example.com/to-plain/a.example.com"} {
		wantNoChart(t, sources, inRepo(start), fault.NotGranted, "must be https")
		wantNoBase(t, sources, start+"/bases", fault.NotGranted, "must be https")
	}
	wantNoBase(t, sources, "https://git.example.com./bases", fault.NotGranted, "not a plain DNS name")
	wantChart(t, sources, inRepo("https://mixed.example.com"), chartOf("1.0.0"))
	wantBase(t, sources, "https://mixed.example.com/bases")
	if count := n.privateRequests.Load(); count > 0 {
		t.Errorf("%d requests reached a private address", count)
	}
}

func TestPublicHostWithIPv6(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	run(t, "ip", "address", "add", publicAddressV6, "dev", "lo", "nodad")
	sources := startInternet(t).under(t, "publicHosts: all")
	wantChart(t, sources, inRepo("https://six.example.com"), chartOf("1.0.0"))
	wantBase(t, sources, "https://six.example.com/bases")
}

func TestPublicHostsGetOnlyTheirOwnCredentials(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	n, password := startInternet(t), operatorFile(t, canary)
	wantLogins := func(want ...string) {
		t.Helper()
		var got []string
		for host := range n.logins.Range {
			got = append(got, host.(string))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%q got credentials or a token, want %q", got, want)
		}
		n.logins.Clear()
	}
	const login = "credentials: [{url: %q, username: ci, passwordFile: %q}]"
	sources := n.under(t, "publicHosts: follow, urls: [%[1]q], "+strings.Replace(login, "%q", "%[1]q", 1), "https://granted.example.com", password)
	wantChart(t, sources, inRepo("https://granted.example.com/listing/a.example.com"), chartOf("1.0.0"))
	wantBase(t, sources, "https://granted.example.com/to/git.example.com/bases")
	wantLogins("granted.example.com")

	n.password.Store(canary)
	wantChart(t, n.under(t, "publicHosts: all, "+login, "oci://registry.example.com", password), inRepo("oci://registry.example.com/team"), chartOf("1.0.0"))
	wantLogins("auth.example.com", "registry.example.com")

	// A stranger's registry that names our token service would be handed our token.
	sources = n.under(t, "publicHosts: all, urls: [https://auth.example.com], "+login, "https://auth.example.com", password)
	wantNoChart(t, sources, inRepo("oci://stranger.example.com/team"), nil, "answered 401")
	wantLogins()
}

func TestPublicHostsBehindAProxy(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	var tunnels atomic.Int32
	proxy := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		tunnels.Add(1)
		server, err := net.Dial("tcp", publicAddress+":443")
		client, _, hijackErr := http.NewResponseController(w).Hijack()
		if err != nil || hijackErr != nil {
			t.Error(err, hijackErr)
			return
		}
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.Copy(client, server)
	})
	t.Setenv("HTTPS_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "direct.example.com,inner.example.com")
	n := startInternet(t)

	sources := n.under(t, "publicHosts: all")
	wantNoChart(t, sources, inRepo("https://a.example.com"), fault.NotGranted, "`proxyDecides: true`")
	wantNoBase(t, sources, "https://a.example.com/bases", fault.NotGranted, "`proxyDecides: true`")
	wantChart(t, sources, inRepo("https://direct.example.com"), chartOf("1.0.0"))
	wantBase(t, sources, "https://direct.example.com/bases")

	sources = n.under(t, "publicHosts: all, proxyDecides: true")
	wantNoChart(t, sources, inRepo("https://inner.example.com"), fault.NotGranted, "not at a public address")
	wantNoBase(t, sources, "https://inner.example.com/bases", fault.NotGranted, "not at a public address")
	if tunnels.Load() > 0 {
		t.Error("the proxy was used before it was to decide")
	}
	wantChart(t, sources, inRepo("https://a.example.com"), chartOf("1.0.0"))
	wantBase(t, sources, "https://a.example.com/bases")
	if tunnels.Load() == 0 {
		t.Error("the proxy was not used")
	}
	wantBase(t, n.under(t, "urls: [https://a.example.com]"), "https://a.example.com/bases")
}
