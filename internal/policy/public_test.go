package policy

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

func TestWidestPublicHostsOfAProjectApplies(t *testing.T) {
	p := mustParse(t, `version: 1
grants:
  - {projects: [first], publicHosts: all}
  - {projects: [first, last, shop], publicHosts: follow}
  - {projects: [last], publicHosts: all}
  - {env: [A]}`)
	for project, want := range map[string]PublicHosts{"first": AllPublicHosts, "last": AllPublicHosts, "shop": FollowPublicHosts, "other": "", "": ""} {
		if got := p.For(Requester{Project: project}).PublicHosts; got != want {
			t.Errorf("%q gets %q, want %q", project, got, want)
		}
	}
	for _, value := range []string{"true", "All", "none"} {
		_, err := Parse("policy.yaml", "version: 1\ngrants:\n- publicHosts: "+value)
		if want := "policy.yaml:3: publicHosts in this grant is invalid"; err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s gave %v", value, err)
		}
	}
}

func TestCheckSource(t *testing.T) {
	const named, public = "by name", "as public"
	for _, c := range []struct {
		hosts                     PublicHosts
		url                       string
		isLed, onLaptop, uploaded bool
		want                      string
	}{
		{url: "https://granted.example/a", want: named},
		{hosts: "all", url: "https://granted.example/a", want: named},
		{hosts: "all", url: "https://other.example/a", want: public},
		{hosts: "all", url: "oci://other.example/a", want: public},
		{hosts: "follow", url: "https://other.example/a", isLed: true, want: public},
		{hosts: "follow", url: "https://other.example/a", want: "`publicHosts: all`"},
		{url: "https://other.example/a", isLed: true, want: "`publicHosts: follow`"},
		{url: "https://other.example/a", onLaptop: true, want: "--allow-public"},
		{hosts: "all", url: "http://other.example/a", want: "must be https"},
		{hosts: "all", url: "ssh://other.example/a", isLed: true, want: "must be https"},
		{hosts: "all", url: "https://other.example/a", uploaded: true, want: "no public hosts"},
		{hosts: "all", url: "https://other.example/%2e%2e/a", want: "no plain path"},
	} {
		p := mustParse(t, "version: 1\ngrants: [{urls: [https://granted.example]}]")
		p.Grants[0].PublicHosts = c.hosts
		access := p.Access(Requester{InSidecar: !c.onLaptop, Untrusted: c.uploaded})
		u, _ := url.Parse(c.url)
		route, err := access.CheckSource(u, c.isLed)
		got := map[Route]string{ByName: named, AsPublic: public}[route]
		if errors.Is(err, fault.ErrRefused) && c.want != named && c.want != public && strings.Contains(err.Error(), c.want) {
			got = c.want
		} else if err != nil {
			got = fmt.Sprint(err)
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
		if c.want != named && access.CheckURL(u) == nil {
			t.Errorf("%+v: it is open to more than charts and bases", c)
		}
	}
}
