package gomplate

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

func TestFileFuncs_Stat(t *testing.T) {
	root := t.TempDir()
	rendertest.Write(t, root, map[string]string{"plain.txt": "", "script.sh": ""})
	if err := os.Chmod(filepath.Join(root, "script.sh"), 0o700); err != nil {
		t.Fatal(err)
	}
	sources, err := sandbox.NewHost(sandbox.Options{Policy: policy.Default()}, nil, t.TempDir()).Open(root, "", &render.Request{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sources.Close() })
	for name, expected := range map[string]os.FileMode{"plain.txt": 0o644, "script.sh": 0o755} {
		if info, err := (fileFuncs{seal(&render.Step{Sources: sources})}).Stat(name); info.Mode != expected || err != nil {
			t.Errorf("%s has mode %o, %v; expected %o", name, info.Mode, err, expected)
		}
	}
}
