package sandbox_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

func TestLandlockKeepsProgramsFromTheCache(t *testing.T) {
	if version, _ := landlocksys.LandlockGetABIVersion(); version < 1 {
		t.Skip("this kernel has no Landlock")
	}
	for name, want := range map[string]string{"false": "process reads, process writes", "true": "process reads"} {
		t.Run(name, func(t *testing.T) {
			if dir := os.Getenv(restrictedFolder); dir != "" {
				if got := cacheAccess(t, dir, name); got != want {
					t.Errorf("with exec: %s, allowed: %s\nwant: %s", name, got, want)
				}
				return
			}
			dir := t.TempDir()
			rendertest.Write(t, dir, map[string]string{"repo/own": "", "scratch/own": "", "cache/charts-v1/entry": ""})
			child := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), restrictedFolder+"="+dir)
			if out, err := child.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

func cacheAccess(t *testing.T, dir, grantsExec string) string {
	options := sandbox.Options{Policy: parsePolicy(t, "grants: [{urls: [http://127.0.0.1], exec: %s}]", grantsExec), CacheDir: dir + "/cache"}
	host := sandbox.NewHost(options, os.Environ(), dir+"/scratch")
	if err := host.Restrict(dir + "/repo"); err != nil {
		t.Fatal(err)
	}
	sources, err := host.Open(dir+"/repo", ".", &render.Request{})
	if err != nil {
		t.Fatal(err)
	}
	run := func(program string, args ...string) error {
		_, err := sources.Run(t.Context(), render.Command{Program: program, Args: args})
		return err
	}
	if err := run("sh", "-c", `mkdir sub && cp "$0" copy && ln copy sub/link >/dev/null`, dir+"/repo/own"); err != nil {
		t.Errorf("a program cannot use the repository and its scratch folder: %v", err)
	}
	var allowed []string
	try := func(what string, err error) {
		if err == nil {
			allowed = append(allowed, what)
		}
	}
	entry := dir + "/cache/charts-v1/entry"
	try("program reads", run("cat", entry))
	try("program lists", run("ls", filepath.Dir(entry)))
	try("program writes", run("cp", dir+"/repo/own", entry+"-new"))
	try("program removes", run("rm", entry))
	_, err = os.ReadFile(entry)
	try("process reads", err)
	try("process writes", os.WriteFile(entry, nil, 0o600))
	return strings.Join(allowed, ", ")
}

func TestCacheStaysOutOfTheRepository(t *testing.T) {
	dir := t.TempDir()
	rendertest.Write(t, dir, map[string]string{"repo/sub/file": "", "repo-cache/file": ""})
	if err := os.Symlink("repo/sub", dir+"/link"); err != nil {
		t.Skip(err)
	}
	for _, inside := range []string{"repo", "repo/not/made/yet", "link/cache"} {
		options := sandbox.Options{CacheDir: filepath.Join(dir, inside)}
		wantError(t, options.KeepCacheOutOf(dir+"/repo"), fault.ErrRefused, "is inside the repository")
		options.CacheIsDefault = true
		if err := options.KeepCacheOutOf(dir + "/repo"); err != nil || options.CacheDir != "" {
			t.Errorf("%s as the default: got %q, %v", inside, options.CacheDir, err)
		}
	}
	for _, outside := range []string{dir, dir + "/repo-cache"} {
		options := sandbox.Options{CacheDir: outside}
		if err := options.KeepCacheOutOf(dir + "/repo"); err != nil || options.CacheDir != outside {
			t.Errorf("%s: got %q, %v", outside, options.CacheDir, err)
		}
	}
}
