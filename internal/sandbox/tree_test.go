package sandbox_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// openRepository opens the folder app of a repository that has a neighbour.
// Only the files that a render may read hold "inside".
func openRepository(t testing.TB, limit policy.Size) (tree *sandbox.Tree, parent string) {
	t.Helper()
	parent = t.TempDir()
	rendertest.Write(t, parent, map[string]string{
		"repo/app/own": "inside", "repo/base/shared": "inside",
		"repo/.git/config": canary, "repo/base/.git/config": canary, "repo/key": canary, "neighbour/secret": canary,
	})
	for link, target := range map[string]string{
		"to-base": "../base", "to-shared": "to-base/shared", "to-self": ".", "loop": "loop",
		"to-git": "../.git", "to-key": "../key", "to-neighbour": "../../neighbour", "to-absolute": filepath.Join(parent, "neighbour/secret"),
	} {
		if err := os.Symlink(target, filepath.Join(parent, "repo/app", link)); err != nil {
			t.Fatal(err)
		}
	}
	rules := policy.Default()
	rules.KeyFile, rules.Limits.Input = filepath.Join(parent, "repo/key"), limit
	tree, err := sandbox.NewHost(sandbox.Options{Policy: rules}, nil, t.TempDir()).OpenTree(filepath.Join(parent, "repo"), "app")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tree.Close() })
	return tree, parent
}

func TestReadsStayInTheRepository(t *testing.T) {
	tree, parent := openRepository(t, 1<<20)
	for _, name := range []string{"own", "./own", "../base/shared", "to-base/shared", "to-shared", "to-base/../app/own", "to-self/own"} {
		if data, err := tree.ReadFile(name); err != nil || string(data) != "inside" {
			t.Errorf("%s gave %q, %v", name, data, err)
		}
	}
	for words, names := range map[string][]string{
		"outside the repository": {
			"../../neighbour/secret", "../../neighbour/absent", "../../repo/app/own", "absent/../../../neighbour/secret",
			"to-neighbour/secret", "to-neighbour/absent", "to-absolute", filepath.Join(parent, "repo/app/own"),
		},
		"which templates cannot read": {"../.git/config", "../.GIT/config", "../.git/absent", "to-git/config", "to-base/.git/config"},
		"limit of 40 symlinks":        {"loop"},
	} {
		for _, name := range names {
			_, err := tree.ReadFile(name)
			wantError(t, err, render.ErrRefused, words)
			_, err = tree.Stat(name)
			wantError(t, err, render.ErrRefused, words)
			_, err = tree.ReadDir(name)
			wantError(t, err, render.ErrRefused, words)
		}
	}
	for _, name := range []string{"../key", "to-key"} {
		_, err := tree.ReadFile(name)
		wantError(t, err, render.ErrRefused, "the operator's key")
	}
	_, err := tree.ReadFile("absent")
	wantError(t, err, fs.ErrNotExist, "absent does not exist")
}

func TestListings(t *testing.T) {
	tree, _ := openRepository(t, 1<<20)
	if entries, err := tree.ReadDir("to-base"); err != nil || fmt.Sprint(entries) != "[{shared false}]" {
		t.Errorf("got %v, %v; want shared, without .git", entries, err)
	}
	if _, err := tree.ReadDir("to-self"); err != nil {
		t.Error(err)
	}
	_, err := tree.ReadDir("to-self/to-self")
	wantError(t, err, render.ErrRefused, "the symlink app/to-self leads to a folder that holds it")
}

func TestInputLimitCountsEachFileOnce(t *testing.T) {
	tree, _ := openRepository(t, policy.Size(len("inside")+1))
	for range 2 {
		if _, err := tree.ReadFile("own"); err != nil {
			t.Fatal(err)
		}
	}
	_, err := tree.ReadFile("../base/shared")
	wantError(t, err, render.ErrRefused, "limits.input")
}

func FuzzReadFile(f *testing.F) {
	for _, seed := range []string{"own", "to-base/../.git/config", "to-self/to-neighbour/../repo/key", "to-git/../../neighbour/secret", "..//.git/./config"} {
		f.Add(seed)
	}
	tree, _ := openRepository(f, 1<<20)
	f.Fuzz(func(t *testing.T, name string) {
		if data, _ := tree.ReadFile(name); strings.Contains(string(data), canary) {
			t.Errorf("%q reaches a private file", name)
		}
	})
}

func TestAbsoluteLinksAsArgoCD2UnpacksThem(t *testing.T) {
	parent := t.TempDir()
	root := filepath.Join(parent, "repo")
	rendertest.Write(t, parent, map[string]string{"repo/app/own": "", "repo/shared/a": "shared", "repo/.git/config": canary, "repo-b/a": canary})
	for link, target := range map[string]string{"inside": "/shared", "beside": "-b", "climbs": "/../repo-b", "git": "/.git"} {
		if err := os.Symlink(root+target, filepath.Join(root, "app", link)); err != nil {
			t.Fatal(err)
		}
	}
	for _, inSidecar := range []bool{true, false} {
		tree, err := sandbox.NewHost(sandbox.Options{Policy: policy.Default(), InSidecar: inSidecar}, nil, t.TempDir()).OpenTree(root, "app")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = tree.Close() })
		if data, err := tree.ReadFile("inside/a"); (string(data) == "shared") != inSidecar {
			t.Errorf("in a sidecar: %t; got %q, %v", inSidecar, data, err)
		}
		for _, name := range []string{"beside/a", "climbs/a", "git/config"} {
			_, err := tree.ReadFile(name)
			wantError(t, err, render.ErrRefused, name)
		}
	}
}

func TestTree_ReadFile_DanglingSymlink(t *testing.T) {
	tree, parent := openRepository(t, 1<<20)
	if err := os.Symlink("../build/output", filepath.Join(parent, "repo/app/dangling")); err != nil {
		t.Fatal(err)
	}
	for name, isDangling := range map[string]bool{"dangling": true, "dangling/file": true, "to-base/absent": false} {
		_, err := tree.ReadFile(name)
		if !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "symlink app/") != isDangling {
			t.Errorf("%s: got %v; expected fs.ErrNotExist, naming a symlink: %t", name, err, isDangling)
		}
	}
}
