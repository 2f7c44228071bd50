package fetch_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

func loginAt(t *testing.T, url, user string) policy.Login {
	t.Helper()
	prefix, err := policy.ParsePrefix(url)
	if err != nil {
		t.Fatal(err)
	}
	return policy.Login{URL: prefix, Username: user, Password: canary}
}

func TestWhichLoginAURLGets(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, _, _ := r.BasicAuth()
		fmt.Fprint(w, user)
	}).URL
	options := sandbox.Options{
		Policy: parsePolicy(t, "grants: [{urls: [%s], credentials: [{url: %[1]s/b, username: policy, passwordFile: %q}]}]", url, operatorFile(t, canary)),
		Logins: []policy.Login{loginAt(t, url+"/a", "first"), loginAt(t, url+"/a", "second"), loginAt(t, url+"/a/deep", "deep"), loginAt(t, url+"/b/deep", "helm")},
	}
	for path, want := range map[string]string{"/a/x": "first", "/a/deep/x": "deep", "/b/deep/x": "policy", "/a-b": ""} {
		response, err := rendertest.App{Options: options}.Open(t).Fetch(t.Context(), url+path, nil)
		wantBody(t, response, err, want)
	}
	options.Untrusted = true
	response, err := rendertest.App{Options: options}.Open(t).Fetch(t.Context(), url+"/a/x", nil)
	wantBody(t, response, err, "")
}

func TestPublicHostsGetNoneOfHelmsLogins(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	n := startInternet(t)
	sources := rendertest.App{Options: sandbox.Options{
		Policy: parsePolicy(t, "caFile: %q\ngrants: [{urls: [https://a.example.com/named], publicHosts: all}]", n.caFile),
		Logins: []policy.Login{loginAt(t, "https://a.example.com", "me"), loginAt(t, "oci://registry.example.com", "me")},
	}}.Open(t)
	wantChart(t, sources, inRepo("https://a.example.com/other"), chartOf("1.0.0"))
	wantChart(t, sources, inRepo("oci://registry.example.com/team"), chartOf("1.0.0")) // its token service refuses any password
	if _, sent := n.logins.Load("a.example.com"); sent {
		t.Error("a prefix that is not granted by name got the login")
	}
	wantChart(t, sources, inRepo("https://a.example.com/named"), chartOf("1.0.0"))
	if _, sent := n.logins.Load("a.example.com"); !sent {
		t.Error("the granted prefix got no login")
	}
}

func TestSession_Chart_LoginForArchiveOutsideRepositoryPath(t *testing.T) {
	requireLogin := func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != canary {
				w.WriteHeader(http.StatusUnauthorized)
			} else {
				next(w, r)
			}
		}
	}
	otherHost := serve(t, requireLogin(sendChart)).URL
	url := serve(t, requireLogin(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/team/index.yaml":
			http.Redirect(w, r, "/moved/index.yaml", http.StatusFound)
		case "/moved/index.yaml":
			fmt.Fprint(w, indexOf("/archives/db.tgz", ""))
		case "/team/external/index.yaml":
			fmt.Fprint(w, indexOf(otherHost+"/db.tgz", ""))
		default:
			sendChart(w, r)
		}
	})).URL
	openWithLogin := func(grantedPath string) *sandbox.Sources {
		rules := parsePolicy(t, "grants: [{urls: [%s, %s]}]", url+grantedPath, otherHost)
		return rendertest.App{Options: sandbox.Options{Policy: rules, Logins: []policy.Login{loginAt(t, url+"/team", "me")}}}.Open(t)
	}
	wantChart(t, openWithLogin("/"), inRepo(url+"/team"), helmPull(t, "db", "--repo", url+"/team", "--username", "me", "--password", canary))
	wantNoChart(t, openWithLogin("/team"), inRepo(url+"/team"), fault.NotGranted, "/moved/")
	wantNoChart(t, openWithLogin("/"), inRepo(url+"/team/external"), nil, "none of Helm's logins")
	wantNoChart(t, openWithLogin("/"), render.ChartRef{Chart: url + "/archives/db.tgz"}, nil, "401")

	withPolicyCredential := under(t, "grants: [{urls: [%s], credentials: [{url: %[1]s/team, username: me, passwordFile: %q}]}]", url, operatorFile(t, canary))
	wantNoChart(t, withPolicyCredential, inRepo(url+"/team"), nil, "401")
}
