// Package kustomize is the engine that builds a kustomization, or applies one
// to the objects of the steps before it.
package kustomize

import (
	"context"

	"github.com/argocd-loom/argocd-loom/internal/engine/kustomization"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

var (
	pathSetting = render.Setting{Name: "path", Default: ".",
		Doc: "The folder that holds the kustomization."}
	inlineSetting = render.Setting{Name: "inline", Kind: render.YAML,
		Doc: "A kustomization to use in place of the folder's. Its paths start at that folder."}
	templateSetting = render.Setting{Name: "template", Choices: []string{"envsubst", "gomplate", "ytt"},
		Doc: "An engine that the folder's kustomization file, but not those of its bases, goes through first."}
	inputSetting = render.Setting{Name: "input",
		Doc: "The entry of resources that stands for the objects of earlier steps, such as all.yaml. Default: they come before the first entry."}
	patchPreviousSetting = render.Setting{Name: "patch-previous", Kind: render.Bool, Default: "true",
		Doc: "Apply the kustomization to the objects of earlier steps. If false, they stay unchanged."}
)

type engine struct{}

// New returns the engine.
func New() render.Engine { return engine{} }

func (engine) Info() render.Info {
	return render.Info{
		Name:     "kustomize",
		Doc:      "Builds a kustomization, which also applies to the objects of earlier steps.",
		Settings: []render.Setting{pathSetting, inlineSetting, templateSetting, inputSetting, patchPreviousSetting},
	}
}

func (engine) Render(ctx context.Context, step *render.Step, prior []render.Object) ([]render.Object, error) {
	opts := kustomization.Options{
		Path:     step.Text(pathSetting),
		Request:  step.Request,
		Inline:   step.YAML(inlineSetting),
		InlineAt: step.Where(inlineSetting),
		Input:    step.Text(inputSetting),
		Hide:     step.Hide,
		Warn:     func(message string) { step.Warn(step.At, message) },
	}
	if templater := step.Text(templateSetting); templater != "" {
		if opts.Inline != nil {
			return nil, &fault.Error{At: step.Where(templateSetting), Fault: "template cannot be set beside inline",
				Fix: "write ${NAME} in the inline kustomization, or move it to a file"}
		}
		opts.Template = func(file, text string) (string, error) { return step.Template(ctx, templater, file, text) }
	}
	if step.Bool(patchPreviousSetting) {
		opts.Objects, prior = prior, nil
	} else if opts.Input != "" {
		return nil, &fault.Error{At: step.Where(inputSetting), Fault: "input cannot be set when patch-previous is false", Fix: "remove one"}
	}
	objects, err := kustomization.Objects(ctx, step.Sources, opts)
	if err != nil {
		return nil, fault.At(step.Where(pathSetting), err)
	}
	return append(prior, objects...), nil
}
