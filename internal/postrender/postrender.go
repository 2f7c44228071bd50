// Package postrender passes Helm's output through a folder's steps.
package postrender

import (
	"context"
	"fmt"
	"io"

	"github.com/argocd-loom/argocd-loom/internal/engine/helmchart"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// Transform renders a folder with the objects on stdin before its first step.
func Transform(ctx context.Context, renderer *render.Renderer, req *render.Request, sources render.Sources, stdin io.Reader) (*render.Result, error) {
	limit := sources.Limits().Input
	data, err := io.ReadAll(io.LimitReader(stdin, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, &fault.Error{Fault: fmt.Sprintf("stdin passes the input limit of %d bytes", limit), Fix: "pass a --policy that raises limits.input", Kind: fault.Limit}
	}
	objects, err := (&render.Step{Sources: sources}).Decode("stdin", yamlval.Text(data))
	if err != nil {
		return nil, err
	}
	filenames := helmchart.TakeFilenames(objects)
	result, err := renderer.Transform(ctx, req, sources, objects)
	if err != nil || len(filenames) == 0 {
		return result, err
	}
	filenames.Restore(result.Objects)
	result.YAML = render.Encode(result.Objects)
	return result, nil
}

// StandIn replaces the helm engine, since Helm has run already. A helm step
// could be the same chart or another, so only the user can say to skip it.
func StandIn(helm render.Engine, skip bool) render.Engine {
	return &renderedHelm{Engine: helm, skip: skip}
}

type renderedHelm struct {
	render.Engine
	skip, skipped bool
}

func (h *renderedHelm) Render(_ context.Context, step *render.Step, prior []render.Object) ([]render.Object, error) {
	switch {
	case !h.skip:
		return nil, &fault.Error{Fault: "this folder renders a chart, but post-render gets the chart's objects on stdin",
			Fix: "name a folder with only the later steps, or pass --skip-helm to use stdin in place of the helm step"}
	case h.skipped:
		return nil, &fault.Error{Fault: "stdin can replace only one helm step", Fix: "name a folder with only the later steps"}
	}
	h.skipped = true
	step.Skip("the chart", "stdin replaces it")
	return prior, nil
}

// Signs implements render.Detector, so that a chart's folder is still detected as a chart.
func (h *renderedHelm) Signs() render.Signs {
	if detector, ok := h.Engine.(render.Detector); ok {
		return detector.Signs()
	}
	return render.Signs{}
}
