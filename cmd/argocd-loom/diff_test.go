package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	// diff CODE ARG... and check CODE ARG... run that command of argocd-loom, which must exit with CODE.
	for _, command := range []string{"diff", "check"} {
		scriptCommands[command] = func(ts *testscript.TestScript, _ bool, args []string) {
			code, err := 0, ts.Exec("argocd-loom", append([]string{command}, args[1:]...)...)
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				code, err = exit.ExitCode(), nil
			}
			if ts.Check(err); strconv.Itoa(code) != args[0] {
				ts.Fatalf("exit code %d, want %s", code, args[0])
			}
		}
	}
	// commit commits the current folder. The first time, it makes it a clone of $REPO on main.
	scriptCommands["commit"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		if _, err := os.Stat(ts.MkAbs(".git")); err != nil {
			ts.Check(ts.Exec("git", "init", "--quiet", "--initial-branch=main"))
			ts.Check(ts.Exec("git", "remote", "add", "origin", ts.Getenv("REPO")))
		}
		ts.Check(ts.Exec("git", "add", "--all"))
		ts.Check(ts.Exec("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message=Change"))
	}
	// edit FILE OLD NEW replaces each OLD, of which there must be one.
	scriptCommands["edit"] = func(ts *testscript.TestScript, _ bool, args []string) {
		text := ts.ReadFile(args[0])
		if !strings.Contains(text, args[1]) {
			ts.Fatalf("%s has no %q", args[0], args[1])
		}
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
	}
	// copydir FROM TO copies a folder.
	scriptCommands["copydir"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
	}
}

func TestProgressCountsOnOneLineAndClearsIt(t *testing.T) {
	var screen bytes.Buffer
	p := &progress{terminal: &screen}
	count := p.stage("Rendering")
	count()
	count()
	p.clear()
	if got, want := screen.String(), "\r\x1b[KRendering: 2\r\x1b[K"; !strings.HasSuffix(got, want) || strings.Contains(got, "\n") {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}
