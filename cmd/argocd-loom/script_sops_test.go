package main

import (
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	// age-key NAME has age-keygen write a key to $WORK/NAME.age, and sets $NAME to its recipient.
	scriptCommands["age-key"] = func(ts *testscript.TestScript, _ bool, args []string) {
		keyFile := ts.Getenv("WORK") + "/" + args[0] + ".age"
		ts.Check(ts.Exec("age-keygen", "-o", keyFile))
		ts.Check(ts.Exec("age-keygen", "-y", keyFile))
		ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
	}
	// encrypt RECIPIENTS [--FLAG=VALUE...] FILE... has the real sops encrypt files in place.
	scriptCommands["encrypt"] = func(ts *testscript.TestScript, _ bool, args []string) {
		flags := []string{"encrypt", "--in-place", "--age", args[0]}
		for _, arg := range args[1:] {
			if strings.HasPrefix(arg, "--") {
				flags = append(flags, arg)
			} else {
				ts.Check(ts.Exec("sops", append(flags, arg)...))
			}
		}
	}
}
