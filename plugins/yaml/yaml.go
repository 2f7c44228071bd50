// Package yaml is the engine for plain manifests.
package yaml

import (
	"context"

	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/render"
)

type engine struct{}

// New returns the engine.
func New() render.Engine { return engine{} }

func (engine) Info() render.Info {
	return render.Info{
		Name:     "yaml",
		Doc:      "Adds plain YAML and JSON manifests.",
		Settings: []render.Setting{render.FilesSetting(), render.ExcludeSetting()},
	}
}

func (engine) Render(_ context.Context, step *render.Step, objects []render.Object) ([]render.Object, error) {
	files, err := step.Files(render.Selection{})
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		text, _, err := sops.ReadManifest(step.Sources, file.Name)
		if err != nil {
			return nil, err
		}
		found, err := step.DecodeUnlessData(file.Name, text)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}
