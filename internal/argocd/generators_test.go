package argocd

import (
	"strings"
	"testing"
)

func TestCheckGeneratorKey(t *testing.T) {
	for key, want := range map[string]string{
		"plugin": "", "plugin/secrets": "", "pullRequest/previews": "", "oci": "",
		"pullrequest": "did you mean pullRequest?",
		"git":         "not a generator that needs a live service",
		"":            "not a generator that needs a live service",
		"clusters":    "the instance's clusters",
		"plugin/":     "is not a name",
		"plugin/a/b":  "is not a name",
	} {
		if err := CheckGeneratorKey(key); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", key, err, want)
		}
	}
}
