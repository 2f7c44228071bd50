package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	// serve DIR serves a folder on loopback, and sets $SERVER to its URL.
	"serve": func(ts *testscript.TestScript, _ bool, args []string) {
		server := httptest.NewServer(http.FileServer(http.Dir(ts.MkAbs(args[0]))))
		ts.Defer(server.Close)
		ts.Setenv("SERVER", server.URL)
	},
	// expand FILE... replaces each $X in files with the script's variable.
	"expand": func(ts *testscript.TestScript, _ bool, args []string) {
		for _, file := range args {
			ts.Check(os.WriteFile(ts.MkAbs(file), []byte(os.Expand(ts.ReadFile(file), ts.Getenv)), 0o600))
		}
	},
	// only PROGRAM... leaves no other program on PATH.
	"only": func(ts *testscript.TestScript, _ bool, args []string) {
		dir := filepath.Join(ts.Getenv("WORK"), ".only")
		ts.Check(os.Mkdir(dir, 0o700))
		for _, name := range args {
			program, err := exec.LookPath(name)
			ts.Check(err)
			ts.Check(os.Symlink(program, filepath.Join(dir, name)))
		}
		ts.Setenv("PATH", dir)
	},
	// keep NAME sets a variable to the last command's output.
	"keep": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
	},
	// write FILE TEXT writes TEXT with Go's escapes, for bytes that a script cannot hold.
	"write": func(ts *testscript.TestScript, _ bool, args []string) {
		text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
	},
}

func needsProgram(condition string) (bool, error) {
	program, ok := strings.CutPrefix(condition, "needs:")
	if !ok {
		return false, fmt.Errorf("unknown condition %q", condition)
	}
	var err error
	if program != "landlock" {
		_, err = exec.LookPath(program)
	} else if !sandbox.IsLandlockAvailable() {
		err = errors.New(sandbox.LandlockStatus())
	}
	if err != nil && os.Getenv("CI") != "" {
		return false, err
	}
	return err == nil, nil
}

// requirePrograms is [needs:PROGRAM] for a test that is no script.
func requirePrograms(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if found, err := needsProgram("needs:" + program); err != nil {
			t.Fatal(err)
		} else if !found {
			t.Skip(program + " is not on PATH")
		}
	}
}
