package argocd

import (
	"errors"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/render"
)

func TestAppendCommit(t *testing.T) {
	failure := errors.New("a.yaml:3: no value\n  fix: set it")
	sha1, sha256 := strings.Repeat("a1", 20), strings.Repeat("b2", 32)
	for name, c := range map[string]struct{ revision, expectedCommit string }{
		"SHA-1":         {sha1, sha1},
		"SHA-256":       {sha256, sha256},
		"chart version": {"1.2.3", ""},
		"upload":        {"streamed", ""},
		"no revision":   {"", ""},
	} {
		t.Run(name, func(t *testing.T) {
			request := &render.Request{Build: map[string]string{"ARGOCD_APP_REVISION": c.revision}}
			err := AppendCommit(failure, request)
			if text, commit := CutCommit(err.Error()); text != failure.Error() || commit != c.expectedCommit || !errors.Is(err, failure) {
				t.Errorf("got %q and %q, expected the original error and %q", text, commit, c.expectedCommit)
			}
			if err := AppendCommit(nil, request); err != nil {
				t.Errorf("a nil error became %v", err)
			}
		})
	}
}
