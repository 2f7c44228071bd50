package envsubst

import (
	"reflect"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

func TestEngine_Render_RefusesUnsetName(t *testing.T) {
	for name, spec := range map[string]string{
		"whole scalar":          "${UNSET}",
		"quoted":                `"${UNSET}"`,
		"without braces":        "$UNSET",
		"block scalar":          "|\n  ${UNSET}",
		"map key":               "{${UNSET}: a}",
		"default of a default":  "${OTHER:-${UNSET}}",
		"default in a script":   "|\n  run ${UNSET:-a}",
		"default in a .sh key":  "{init.sh: 'port=${UNSET:-1}'}",
		"default in a command":  "{command: 'sleep ${UNSET:-1}'}",
		"default after sh -ec":  "[sh, -ec, '${UNSET:-serve}']",
		"default in a one-line": "{args: ['sleep ${UNSET:-1}']}",
	} {
		t.Run(name, func(t *testing.T) {
			_, err := app(spec, "a").Render(t, New())
			problem, line := fault.From(err), 3+strings.Count(spec, "\n")
			if problem == nil || problem.At.Line != line || !strings.Contains(problem.Fault, "UNSET") || !strings.Contains(problem.Fix, "names") {
				t.Errorf("got %v, expected an error on line %d with UNSET and names", err, line)
			}
		})
	}
}

func TestEngine_Render_AcceptsUnsetName(t *testing.T) {
	for name, c := range map[string]struct {
		spec, names string
		expected    any
	}{
		"script variable":         {"|\n  cd ${HOME} $X", "", "cd ${HOME} a\n"},
		"set name with a default": {"|\n  run ${X:-b}", "", "run a\n"},
		"default in a sentence":   {"Hello ${UNSET:-world}", "", "Hello world"},
		"default in a flag":       {"{args: ['--port=${UNSET:-1}']}", "", map[string]any{"args": []any{"--port=1"}}},
		"lower-case bare name":    {"$values", "", "$values"},
		"escaped":                 {"$${UNSET}", "", "${UNSET}"},
		"Terraform escape":        {"$${path.root}/$X", "", "$${path.root}/a"},
		"not in names":            {"|\n  $X ${UNSET:-b}", "X", "a ${UNSET:-b}\n"},
		"in names":                {"|\n  $X ${UNSET:-b}", "X,UNSET", "a b\n"},
	} {
		t.Run(name, func(t *testing.T) {
			application := app(c.spec, "a")
			application.Files["data.yaml"] = "skipped: ${OTHER}"
			application.Request.Env["LOOM_ENVSUBST_NAMES"] = c.names
			if got := specOf(t, application); !reflect.DeepEqual(got, c.expected) {
				t.Errorf("got %#v, expected %#v", got, c.expected)
			}
		})
	}
}
