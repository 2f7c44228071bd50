package render_test

import (
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

func TestRenderer_Render_DetectionSkipsOpaqueFiles(t *testing.T) {
	large := strings.Repeat("{{", 1<<10)
	for name, c := range map[string]struct{ file, text, expected string }{
		"past the input limit": {"dump.sql", large, "plain"},
		"binary":               {"logo.png", "\x00{{", "plain"},
		"small text":           {"extra.txt", "{{", "gomplate"},
		"large template":       {"all.yaml.in", large, "error: "},
	} {
		t.Run(name, func(t *testing.T) {
			app := rendertest.App{Files: files{"a.yaml": named("plain"), c.file: c.text}}
			app.Options.Policy = policy.Default()
			app.Options.Policy.Limits.Input = 1 << 10
			wantOutcome(t, app, c.expected)
		})
	}
}
