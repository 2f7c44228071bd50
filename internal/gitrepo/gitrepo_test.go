package gitrepo

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type fixture struct {
	*Repo
	t *testing.T
}

func newFixture(t *testing.T, files map[string]string) fixture {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("git is not on PATH")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	f := fixture{&Repo{Root: t.TempDir()}, t}
	f.git("init", "--initial-branch=main")
	f.Repo = must(Open(t.Context(), f.Root))
	f.commit(files)
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f fixture) git(args ...string) string {
	f.t.Helper()
	return must(f.line(f.t.Context(), append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"}, args...)...))
}

func (f fixture) write(files map[string]string) {
	f.t.Helper()
	for name, text := range files {
		file := filepath.Join(f.Root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			f.t.Fatal(err)
		}
	}
}

func (f fixture) commit(files map[string]string) string {
	f.t.Helper()
	f.write(files)
	f.git("add", "--all")
	f.git("commit", "--message=change")
	return f.git("rev-parse", "HEAD")
}

func (f fixture) holds(dir string, files map[string]string) {
	f.t.Helper()
	for name, want := range files {
		if got := string(must(os.ReadFile(filepath.Join(dir, name)))); got != want {
			f.t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestRefs(t *testing.T) {
	f, ctx := newFixture(t, map[string]string{"a": "1"}), t.Context()
	first := f.git("rev-parse", "HEAD")
	f.git("tag", "--annotate", "--message=one", "v1")
	f.git("remote", "add", "origin", "short:fleet")
	f.git("config", "url.https://example.com/.insteadOf", "short:")
	f.git("update-ref", "refs/remotes/origin/release/1", first)
	f.git("switch", "--create", "topic")
	second := f.commit(map[string]string{"a": "2"})

	for ref, want := range map[string][2]string{"v1": {first, ""}, "main": {first, "main"}, "origin/release/1": {first, "release/1"}, "HEAD~1": {first, ""}, "HEAD": {second, "topic"}} {
		if got := [2]string{must(f.Resolve(ctx, ref)), f.Branch(ctx, ref)}; got != want {
			t.Errorf("%s is %v, want %v", ref, got, want)
		}
	}
	for _, ref := range []string{"", "nowhere", "--all", "-h", "^main", "main..topic", "main:a", strings.Repeat("1", 40)} {
		if commit, err := f.Resolve(ctx, ref); !errors.Is(err, ErrUnknownRef) {
			t.Errorf("%q resolves to %q, %v", ref, commit, err)
		}
	}
	if got := f.URLs(ctx); !slices.Equal(got, []string{"https://example.com/fleet", "short:fleet"}) {
		t.Errorf("URLs are %q", got)
	}
	if current, fallback, shared := f.CurrentBranch(ctx), f.DefaultBranch(ctx), f.MergeBase(ctx, first, second); current != "topic" || fallback != "main" || shared != first {
		t.Errorf("current %q, default %q, merge base %q", current, fallback, shared)
	}
	f.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/1")
	if got := f.DefaultBranch(ctx); got != "release/1" {
		t.Errorf("the default branch is %q", got)
	}
}

func TestExtractAndChangedLeaveTheCheckoutAlone(t *testing.T) {
	base := map[string]string{".gitattributes": "kept export-ignore\nstamp export-subst\n", ".gitignore": "out/\n*.log\n",
		"kept": "1", "stamp": "$Format:%H$", "dir/é b": "1", "gone": "1", "staged": "1", "committed": "1"}
	f, ctx := newFixture(t, base), t.Context()
	commit := f.git("rev-parse", "HEAD")
	f.commit(map[string]string{"committed": "2"})
	f.write(map[string]string{"staged": "2", "dir/é b": "22", "new/deep/file": "1", "out/a/b": "1", "new/x.log": "1"})
	f.git("add", "staged")
	f.git("mv", "gone", "moved")
	if err := os.Chtimes(filepath.Join(f.Root, "kept"), time.Time{}, time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	index := string(must(os.ReadFile(filepath.Join(f.Root, ".git/index"))))

	dir := filepath.Join(t.TempDir(), "base")
	if err := f.Extract(ctx, commit, dir); err != nil {
		t.Fatal(err)
	}
	f.holds(dir, base)
	if got := must(f.Compare(ctx, commit)).Changed; !slices.Equal(got, []string{"committed", "dir/é b", "gone", "moved", "new/deep/file", "staged"}) {
		t.Errorf("changed: %q", got)
	}
	if got := slices.Sorted(maps.Keys(must(IgnoredIn(ctx, f.Root)))); !slices.Equal(got, []string{"new/x.log", "out"}) {
		t.Errorf("ignored: %q", got)
	}
	f.holds(f.Root, map[string]string{".git/index": index, "dir/é b": "22"})
}

func TestSubmodule(t *testing.T) {
	library := newFixture(t, map[string]string{"a": "1", "b": "1"})
	f := newFixture(t, map[string]string{"top": "1"})
	f.git("submodule", "add", library.Root, "lib")
	commit := f.commit(nil)
	fixture{f.submodule("lib"), t}.commit(map[string]string{"a": "2"})

	dir := t.TempDir()
	if err := f.Extract(t.Context(), commit, dir); err != nil {
		t.Fatal(err)
	}
	f.holds(dir, map[string]string{"lib/a": "1", "lib/b": "1"})
	if got := must(f.Compare(t.Context(), commit)).Changed; !slices.Equal(got, []string{"lib", "lib/a"}) {
		t.Errorf("changed: %q", got)
	}
}
