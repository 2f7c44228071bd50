package inspect

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
)

// A test in e2e compares the rules with Argo CD's. This one is about what cannot be seen.
func TestDoubtRefusesNothing(t *testing.T) {
	const (
		start   = "{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: shop}, spec: "
		narrow  = start + "{destinations: [{server: 'https://east', namespace: shop}], clusterResourceWhitelist: [{group: '*', kind: Wide}], namespaceResourceWhitelist: [{group: '', kind: Pod}]}}"
		wide    = start + "{sourceRepos: ['*']}}"
		labels  = "metadata: {labels: {argocd.argoproj.io/secret-type: repository}}"
		sealed  = "{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, spec: {template: {" + labels + "}, encryptedData: "
		fetched = "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, spec: {target: {template: {" + labels + ", data: {url: '{{ .url }}', project: "
		global  = "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {globalProjects: '[{projectName: unseen, labelSelector: {}}]'}}"
		hidden  = "sopsencrypted0123456789a"
	)
	pod := func(namespace string) wire.Target {
		return wire.Target{GroupKind: wire.GroupKind{Kind: "Pod"}, Namespace: namespace, Scope: wire.Namespaced}
	}
	custom := func(kind string) wire.Target {
		return wire.Target{GroupKind: wire.GroupKind{Group: "example.com", Kind: kind}, Namespace: "shop"}
	}
	for name, c := range map[string]struct {
		settings  []string
		namespace string
		target    wire.Target
		want      string
	}{
		"a plain project":                       {[]string{narrow}, "argocd", pod("lab"), "project-source project-destination"},
		"an encrypted namespace":                {[]string{narrow}, "argocd", pod(hidden), "project-source"},
		"a kind that either scope refuses":      {[]string{narrow}, "argocd", custom("Other"), "project-source project-kind"},
		"a kind that one scope allows":          {[]string{narrow}, "argocd", custom("Wide"), "project-source"},
		"two projects that disagree":            {[]string{narrow, wide}, "argocd", pod("shop"), ""},
		"a project of another Argo CD":          {[]string{narrow}, "other", pod("lab"), ""},
		"a global project that is not here":     {[]string{narrow, global}, "argocd", pod("lab"), ""},
		"a sealed repository of some project":   {[]string{narrow, sealed + "{url: x, project: x}}}"}, "argocd", pod("shop"), ""},
		"a sealed repository of no project":     {[]string{narrow, sealed + "{url: x}}}"}, "argocd", pod("shop"), "project-source"},
		"a fetched repository of this project":  {[]string{narrow, fetched + "shop}}}}}"}, "argocd", pod("shop"), ""},
		"a fetched repository of other project": {[]string{narrow, fetched + "lab}}}}}"}, "argocd", pod("shop"), "project-source"},
	} {
		job := &wire.Admission{Requests: []wire.Request{{Project: "shop", Namespace: "argocd", ClusterName: "east", DestinationNamespace: "shop",
			Repositories: []wire.Repository{{URL: "https://git.example.com/shop", Path: kubeapi.Path{"spec"}}}, Targets: []wire.Target{c.target}}}}
		for _, setting := range c.settings {
			data, err := yaml.YAMLToJSON([]byte(setting))
			if err != nil {
				t.Fatal(err)
			}
			job.Settings = append(job.Settings, wire.Setting{JSON: data, Namespace: c.namespace})
		}
		decision, got := admit(job)[0], ""
		for _, problem := range append(decision.Problems, decision.Refused[0]) {
			got += " " + problem.Rule
		}
		if got = strings.TrimSpace(got); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
