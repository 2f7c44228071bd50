package helmchart

import (
	"cmp"
	"errors"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// AppendOutput places each object at the template that Helm names above it.
// Lines of the output would mislead, so they are left out.
func AppendOutput(step *render.Step, objects []render.Object, output string) ([]render.Object, error) {
	found, err := DecodeOutput(output, step.Sources.Limits())
	if err != nil {
		return nil, err
	}
	return append(objects, found...), nil
}

// DecodeOutput is AppendOutput for a caller that is no step.
func DecodeOutput(output string, limits render.Limits) (objects []render.Object, _ error) {
	for part := range strings.SplitSeq("\n"+strings.TrimSuffix(output, "\n"), "\n---\n# Source: ") {
		source, text, _ := strings.Cut(part, "\n")
		at := fault.Position{File: cmp.Or(source, "the output of helm")}
		documents, err := yamlval.DecodeShared(text+"\n", limits)
		for i := 0; err == nil && i < len(documents); i++ {
			objects, err = render.AppendObject(objects, yamlval.Clone(documents[i].Value), at)
		}
		if problem, ok := errors.AsType[*fault.Error](err); ok {
			problem.At = at
			if errors.Is(err, yamlval.ErrNotAnObject) {
				problem.Fix = "make the template print whole objects; argocd-loom render --show-text prints its text"
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}
