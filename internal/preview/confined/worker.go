// Package confined is the half of a preview that runs in workers: all that
// parses or renders a repository's content. Package preview is the other half.
package confined

import (
	"context"
	"errors"

	"github.com/argocd-loom/argocd-loom/internal/check/inspect"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/internal/worker"
	"github.com/argocd-loom/argocd-loom/render"
)

// Serve answers the jobs of a preview.Session, as this program's `worker` command.
func Serve(ctx context.Context, renderer *render.Renderer) error {
	return worker.Serve(ctx, func(ctx context.Context, host *sandbox.Host, config *preview.WorkerConfig, work *preview.Job, answer *preview.Reply) error {
		return (&handler{renderer, host, config}).do(ctx, work, answer)
	})
}

type handler struct {
	renderer *render.Renderer
	host     *sandbox.Host
	config   *preview.WorkerConfig
}

func (w *handler) do(ctx context.Context, work *preview.Job, answer *preview.Reply) (err error) {
	switch work.Task {
	case preview.Parse:
		return w.parse(work.Files[0], &answer.Result)
	case preview.Search:
		for _, from := range work.Files {
			answer.Result.Children = append(answer.Result.Children, w.search(from)...)
		}
	case preview.ListIncludes:
		for _, from := range work.Files {
			answer.Kustomizations = append(answer.Kustomizations, w.kustomizationIn(from))
		}
	case preview.ListClusters:
		answer.Clusters, err = w.clustersIn(work.Files)
	case preview.Describe:
		answer.Result.Inventory, err = w.describe(work.Files[0])
	case preview.Inspect:
		answer.Inspection, err = inspect.Do(w.host, work.Inspection)
	case preview.Render, preview.Survey, preview.Glance:
		err = (&rendering{handler: w, job: work, reply: answer, result: &answer.Result}).do(ctx)
	}
	return err
}

func (w *handler) decode(from preview.File) ([]yamlval.Document, error) {
	return yamlval.DecodeFile(from.Name, yamlval.Text(from.Data), w.host.Limits())
}

// objectsIn reads a file that holds nothing but objects.
func (w *handler) objectsIn(from preview.File) ([]render.Object, error) {
	documents, err := w.decode(from)
	var objects []render.Object
	for i := 0; err == nil && i < len(documents); i++ {
		objects, err = render.AppendObject(objects, documents[i].Value, fault.Position{File: from.Name, Line: documents[i].Line})
		if problem, ok := errors.AsType[*fault.Error](err); ok {
			problem.Fix = "give every document an apiVersion and a kind"
		}
	}
	return objects, err
}

// dataIn reads files that hold nothing but objects.
func (w *handler) dataIn(files []preview.File) (all []map[string]any, err error) {
	for _, from := range files {
		objects, err := w.objectsIn(from)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			all = append(all, object.Data)
		}
	}
	return all, nil
}
