package render_test

import (
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

func TestRenderer_Render_ValueDirectory(t *testing.T) {
	for name, c := range map[string]struct {
		files               files
		paramFile, expected string
	}{
		"the last path wins":      {files{"v/1.yaml": "X: a", "v/2.YML": "X: b"}, "v", "yttb"},
		"sorted by whole path":    {files{"v/a/z.yaml": "X: nested", "v/a.yaml": "X: top"}, "v/", "yttnested"},
		"other files are ignored": {files{"v/a.yaml": "X: a", "v/b.json": `{"X": "b"}`, "v/.sops.yaml": "creation_rules: []"}, "v", "ytta"},
		"a later entry wins":      {files{"v/z.yaml": "X: a", "b.env": "X=b"}, "v,b.env", "yttb"},
		"only a placeholder":      {files{"v/.gitkeep": "", "v/README.md": "text"}, "v", "ytt"},
		"no YAML file":            {files{"v/a.env": "X=a"}, "v", "error: env PARAM_FILE: the directory v has no .yaml"},
		"an error names the file": {files{"v/a/b.yaml": "- 1"}, "v", "error: v/a/b.yaml:1: "},
	} {
		t.Run(name, func(t *testing.T) {
			wantOutcome(t, rendertest.App{Files: c.files, Request: render.Request{Engine: "ytt", Env: env{"PARAM_FILE": c.paramFile}}}, c.expected)
		})
	}
}
