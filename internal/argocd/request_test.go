package argocd

import (
	"strings"
	"testing"
)

func TestIsFromHydrator(t *testing.T) {
	for name, test := range map[string]struct {
		environ  string
		expected bool
	}{
		"controller":              {"ARGOCD_APP_REVISION=abc ARGOCD_APP_PROJECT_NAME=web KUBE_VERSION=1.34.0 KUBE_API_VERSIONS=v1", false},
		"hydrator":                {"ARGOCD_APP_REVISION=abc ARGOCD_APP_PROJECT_NAME=web KUBE_VERSION= KUBE_API_VERSIONS=", true},
		"controller of Argo CD 2": {"ARGOCD_APP_REVISION=abc KUBE_VERSION=1.34.0 KUBE_API_VERSIONS=v1", false},
		"hydrator of Argo CD 2":   {"ARGOCD_APP_REVISION=abc", true},
		"operator in a terminal":  {"ARGOCD_APP_NAME=shop ARGOCD_APP_PROJECT_NAME=web", false},
	} {
		t.Run(name, func(t *testing.T) {
			req, err := FromEnviron(strings.Fields(test.environ))
			if err != nil {
				t.Fatal(err)
			}
			if actual := IsFromHydrator(req); actual != test.expected {
				t.Errorf("got %v, expected %v", actual, test.expected)
			}
		})
	}
}
