package ytt

import (
	"github.com/k14s/starlark-go/starlark"
	"github.com/k14s/starlark-go/starlarkstruct"
)

// declareLoomModule gives templates loom.secret(name, expression). It is
// predeclared, because ytt keeps @ytt: to itself and has no other way to load
// Go code. The universe is process-wide, like the rest of ytt's state.
func (s *session) declareLoomModule() {
	starlark.Universe["loom"] = &starlarkstruct.Module{Name: "loom", Members: starlark.StringDict{"secret": starlark.NewBuiltin("loom.secret", s.secret)}}
}

func (s *session) secret(_ *starlark.Thread, builtin *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name, expression string
	if err := starlark.UnpackArgs(builtin.Name(), args, kwargs, "name", &name, "expression", &expression); err != nil {
		return nil, err
	}
	if s.onlyDeclares {
		return starlark.String(""), nil // a generated default must stay out of Argo CD's UI
	}
	value, err := s.step.Secret(name, expression)
	s.secretErr = err // ytt keeps only an error's text
	return starlark.String(value), err
}
