package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

// machine is a repository with one chart, a temp folder, and a helm that is a given script.
type machine struct{ repo, temp, bin string }

const machineRepo = "--repo=https://git.example.com/a=."

func newMachine(t *testing.T, helm string) machine {
	t.Helper()
	requirePrograms(t, "sh", "sleep", "setsid", "git")
	m := machine{t.TempDir(), t.TempDir(), t.TempDir()}
	rendertest.Write(t, m.repo, map[string]string{
		"chart/Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0}",
		"plain/a.yaml":     "{apiVersion: v1, kind: A}",
		"hasty.yaml":       "{version: 1, limits: {time: 1s}}",
		"app.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, " +
			"spec: {destination: {}, source: {repoURL: https://git.example.com/a, path: chart}}}",
	})
	if err := os.WriteFile(filepath.Join(m.bin, "helm"), []byte("#!/bin/sh\n[ \"$1\" != version ] || exec echo v4.0.0\n"+helm), 0o700); err != nil {
		t.Fatal(err)
	}
	runGit(t, m.repo, "init", "--quiet")
	runGit(t, m.repo, "commit", "--quiet", "--allow-empty", "--message=Start")
	t.Cleanup(func() {
		for _, pid := range m.programs() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return m
}

func (m machine) command(args string) *exec.Cmd {
	cmd := exec.Command("argocd-loom", append(strings.Fields(args), "--helm-binary", filepath.Join(m.bin, "helm"))...)
	cmd.Dir, cmd.Env = m.repo, append(os.Environ(), "TMPDIR="+m.temp)
	return cmd
}

// programs returns the processes that run in a scratch folder.
func (m machine) programs() (pids []int) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, m.temp+"/") {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (m machine) leftovers() []string {
	names, _ := filepath.Glob(filepath.Join(m.temp, "*"))
	return names
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

// endlessHelm also leaves an orphan in a session of its own, as a daemon would.
const endlessHelm = "(setsid sleep 600 >/dev/null 2>&1 &)\nsleep 600 &\nexec sleep 600\n"

func TestNothingOutlivesASignal(t *testing.T) {
	for _, args := range []string{"render chart", "render app.yaml " + machineRepo, "paths app.yaml " + machineRepo, "diff --base HEAD " + machineRepo} {
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
			t.Run(fmt.Sprint(strings.Fields(args)[:2], signal), func(t *testing.T) {
				t.Parallel()
				m := newMachine(t, endlessHelm)
				cmd := m.command(args)
				var stdout bytes.Buffer
				cmd.Stdout = &stdout
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				eventually(t, "helm started its programs", func() bool { return len(m.programs()) >= 3 })
				_ = cmd.Process.Signal(signal) // to it alone, as Argo CD and CI runners do
				if err := cmd.Wait(); err == nil || stdout.Len() > 0 {
					t.Errorf("got %v and the output %q", err, &stdout)
				}
				eventually(t, "all programs ended", func() bool { return len(m.programs()) == 0 })
				if signal == syscall.SIGKILL {
					eventually(t, "a later run removed the folders", func() bool {
						return m.command("render plain").Run() == nil && len(m.leftovers()) == 0
					})
				} else if left := m.leftovers(); len(left) > 0 {
					t.Errorf("left behind: %v", left)
				}
			})
		}
	}
}

func TestAProgramsEndIsNamedAndLeavesNothing(t *testing.T) {
	const daemon = "(setsid sleep 600 >/dev/null 2>&1 &)\n"
	for name, c := range map[string]struct{ helm, flags, want string }{
		"success":   {daemon + "echo '{apiVersion: v1, kind: Done}'", "", "kind: Done"},
		"killed":    {daemon + "kill -KILL $$", "", "helm was killed (signal: killed)\n  fix: if the container ran out of memory"},
		"too slow":  {endlessHelm, "--policy hasty.yaml", "the render passed the time limit of 1s"},
		"disk full": {"echo 'Error: write chart: no space left on device' >&2; exit 1", "", "helm failed, since the temp folder cannot be written: no space left"},
	} {
		for _, args := range []string{"render chart ", "render app.yaml " + machineRepo + " "} {
			t.Run(name+" "+strings.Fields(args)[1], func(t *testing.T) {
				t.Parallel()
				m := newMachine(t, c.helm)
				out, _ := m.command(args + c.flags).CombinedOutput()
				if !strings.Contains(string(out), c.want) {
					t.Errorf("got %q, want %q", out, c.want)
				}
				if programs, folders := m.programs(), m.leftovers(); len(programs)+len(folders) > 0 {
					t.Errorf("left behind: %v and %v", programs, folders)
				}
			})
		}
	}
}

func TestAFullTempFolderIsNamed(t *testing.T) {
	requirePrograms(t, "unshare", "mount")
	m := newMachine(t, "exit 1")
	if out, err := exec.Command("unshare", "--map-root-user", "--mount", "true").CombinedOutput(); err != nil && os.Getenv("CI") == "" {
		t.Skipf("there are no user namespaces: %s", out)
	}
	noise := make([]byte, 1<<20)
	_, _ = rand.Read(noise)
	rendertest.Write(t, m.repo, map[string]string{"chart/large": string(noise)})
	// diff checks out only the files of the base that differ, so chart/large changes after the commit.
	const script = `git add . && git -c user.name=a -c user.email=a@example.com commit --quiet --allow-empty -m b && echo >>chart/large && mount -t tmpfs -o size=256k none "$TMPDIR" && exec "$@"`
	for _, args := range []string{"render chart", "diff --base HEAD " + machineRepo} {
		loom := m.command(args)
		cmd := exec.Command("unshare", slices.Concat([]string{"--map-root-user", "--mount", "sh", "-c", script, "sh"}, loom.Args)...)
		cmd.Dir, cmd.Env = loom.Dir, loom.Env
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "no space left on device\n  fix: make room") {
			t.Errorf("%s: got %v and %q", args, err, out)
		}
	}
}
