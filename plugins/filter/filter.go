// Package filter is the engine that pipes the objects of earlier steps through a command
// that the operator declared, such as argocd-vault-plugin.
package filter

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

var nameSetting = render.Setting{Name: "name", Doc: "One of the filters in the operator's policy."}

type engine struct{}

// New returns the engine.
func New() render.Engine { return engine{} }

func (engine) Info() render.Info {
	return render.Info{
		Name:     "filter",
		Doc:      "Pipes the objects of earlier steps through a command that the operator declared in the policy.",
		Settings: []render.Setting{nameSetting},
	}
}

func (engine) Render(ctx context.Context, step *render.Step, prior []render.Object) ([]render.Object, error) {
	name := step.Text(nameSetting)
	switch {
	case name == "":
		return nil, &fault.Error{Fault: "the step names no filter", Fix: "write it like `- filter: {name: vault}`"}
	case !step.Follows():
		return nil, &fault.Error{Fault: "a filter has nothing to read in the first step", Fix: "put a step before it, such as `- yaml: {}`"}
	}
	input := render.Encode(prior)
	output, err := step.Sources.Filter(ctx, name, input)
	if exit, ok := errors.AsType[*render.ExitError](err); ok {
		return nil, &fault.Error{
			Fault: strings.TrimSuffix(fmt.Sprintf("the filter %s failed with exit code %d: %s", name, exit.Code, exit.Stderr), ": "),
			Fix:   "correct what it reports, or show this to the operator",
		}
	} else if err != nil {
		return nil, err
	}
	if bytes.Equal(output, input) {
		return prior, nil
	}
	at := fault.Position{File: "the output of the filter " + name}
	objects, err := step.Decode(at.File, yamlval.Text(output))
	if problem, ok := errors.AsType[*fault.Error](err); ok && !errors.Is(err, fault.ErrRefused) {
		problem.Fix = "ask the operator to have it print only objects on stdout"
	}
	if err != nil {
		return nil, err
	}
	// A later step's objects would hide this from the check for an empty render.
	if len(objects) == 0 && len(prior) > 0 {
		return nil, &fault.Error{Fault: "the filter " + name + " printed no objects", Fix: "ask the operator to have it read stdin and print to stdout"}
	}
	keepOrigins(prior, objects, at)
	hideAdded(step, prior, objects)
	return objects, nil
}

func keepOrigins(prior, objects []render.Object, otherwise fault.Position) {
	identity := func(o render.Object) [3]string { return [3]string{o.Kind(), o.Namespace(), o.Name()} }
	origins := map[[3]string]fault.Position{}
	for _, object := range prior {
		origins[identity(object)] = object.At
	}
	for i, object := range objects {
		objects[i].At = cmp.Or(origins[identity(object)], otherwise)
	}
}

// hideAdded keeps what a secret store put into objects out of later steps' errors.
func hideAdded(step *render.Step, prior, objects []render.Object) {
	known := map[string]bool{}
	for _, object := range prior {
		yamlval.EachString(object.Data, func(text string) { known[text] = true })
	}
	for _, object := range objects {
		yamlval.EachString(object.Data, func(text string) {
			if !known[text] {
				step.Hide(text)
			}
		})
	}
}
