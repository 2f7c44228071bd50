package e2e

import (
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

func TestCIFailsOnANewFinding(t *testing.T) {
	p := newPullRequest(t, nil)
	p.origin.Commit(t, stack.Files{
		"web/map.yaml":      "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {text: 1}}",
		".argocd-loom.yaml": "{version: 1, silence: [wrong-type]}",
	})
	p.wantComment(t, p.onGitHub(t), 0, "+  text: 1")
	p.context = map[string]string{"inputs.check": "true"}
	p.wantComment(t, p.onGitHub(t), 2, "[wrong-type]")
}
