package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
)

func TestMain(m *testing.M) {
	// The command has no cache folder unless a test gives it one.
	userCacheDir = func() (string, error) {
		if dir := os.Getenv("TEST_CACHE_HOME"); dir != "" {
			return dir, nil
		}
		return "", os.ErrNotExist
	}
	testscript.Main(m, scriptPrograms)
}

// scriptPrograms are on the PATH of each script.
var scriptPrograms = map[string]func(){"argocd-loom": main}

// TestScripts runs the command as users do. Besides testscript's own
// commands, a script can use those in scriptCommands, and [needs:PROGRAM]
// as a condition: false where the program is missing, but a failure in CI.
// [needs:landlock] is the same for the kernel's Landlock.
func TestScripts(t *testing.T) {
	examples, err := gitrepo.RealPath("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		UpdateScripts:       os.Getenv("UPDATE") != "",
		Cmds:                scriptCommands,
		Condition:           needsProgram,
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			return nil
		},
	})
}
