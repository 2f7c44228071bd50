package stack

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Program returns the path of a program on PATH. A missing one skips the
// test, or fails it when CI is set.
func Program(t TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		unavailable(t, "%s is not on PATH; `.ci/run install` installs it", name)
	}
	return path
}

func unavailable(t TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Root returns the absolute path of the checkout, or of a file in it.
func Root(t TB, elem ...string) string {
	t.Helper()
	root, err := checkout()
	check(t, err)
	return filepath.Join(append([]string{root}, elem...)...)
}

var checkout = sync.OnceValues(func() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "e2e", "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the working directory is not in a checkout of argocd-loom")
})

// Loom returns the path of argocd-loom, built from the checkout once per run.
func Loom(t TB) string {
	t.Helper()
	path, err := buildLoom()
	check(t, err)
	return path
}

var buildLoom = sync.OnceValues(func() (string, error) {
	root, err := checkout()
	if err != nil {
		return "", err
	}
	// A stable path lets go skip the link when nothing changed.
	path := filepath.Join(root, "e2e", ".bin", "argocd-loom")
	return path, BuildCommand("./cmd/argocd-loom", path)
})

// BuildCommand compiles a main package of the checkout's main module to outputPath.
func BuildCommand(packagePath, outputPath string) error {
	root, err := checkout()
	if err != nil {
		return err
	}
	build := exec.Command("go", "build", "-C", root, "-ldflags=-s -w", "-o", outputPath, packagePath)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", packagePath, err, out)
	}
	return nil
}

// Cmd says how to run a program. The zero value runs it in the current folder.
type Cmd struct {
	Dir string
	// Env holds NAME=VALUE entries. Besides them, a program gets only the
	// caller's PATH and an empty HOME.
	Env   []string
	Stdin string
}

// Result is what a finished program left.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs a program to its end, whatever its exit code. The name
// "argocd-loom" means the checkout's; others are looked up as by [Program].
func (c Cmd) Run(t TB, name string, args ...string) Result {
	t.Helper()
	return c.Start(t, name, args...)()
}

// Start is Run in the background. The returned function waits for the result.
func (c Cmd) Start(t TB, name string, args ...string) (wait func() Result) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := command(t, name, args, c.Env)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, strings.NewReader(c.Stdin), &stdout, &stderr
	check(t, cmd.Start())
	finish := sync.OnceValue(cmd.Wait)
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = finish()
	})
	return func() Result {
		t.Helper()
		var exit *exec.ExitError
		if err := finish(); err != nil && !errors.As(err, &exit) {
			t.Fatalf("%s: %v", name, err)
		}
		return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

// Output runs a program that must succeed, and returns its stdout.
func (c Cmd) Output(t TB, name string, args ...string) string {
	t.Helper()
	res := c.Run(t, name, args...)
	if res.ExitCode != 0 {
		t.Fatalf("%s %s: exit code %d\n%s", name, strings.Join(args, " "), res.ExitCode, res.Stderr)
	}
	return res.Stdout
}

func command(t TB, name string, args, env []string) *exec.Cmd {
	t.Helper()
	var path string
	if name == "argocd-loom" {
		path = Loom(t)
	} else {
		path = Program(t, name)
	}
	cmd := exec.Command(path, args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + TempDir(t)}, env...)
	cmd.SysProcAttr = childAttr()
	return cmd
}

// pathWith returns a PATH entry that searches dirs first.
func pathWith(dirs ...string) string {
	return "PATH=" + strings.Join(append(dirs[:len(dirs):len(dirs)], os.Getenv("PATH")), string(os.PathListSeparator))
}

// Alias returns a folder for PATH in which name runs program, as in
// Alias(t, "helm", "helm3").
func Alias(t TB, name, program string) string {
	t.Helper()
	dir := TempDir(t)
	check(t, os.Symlink(Program(t, program), filepath.Join(dir, name)))
	return dir
}
