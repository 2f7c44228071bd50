// Package apps is the engine that turns a list of clusters and a folder of
// shared Application manifests into one Application for each pair.
package apps

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

var (
	listSetting = render.Setting{Name: "list", Default: "clusters.yaml",
		Doc: "The file that lists the clusters and their applications."}
	manifestsSetting = render.Setting{Name: "manifests", Kind: render.List,
		Doc: "Files, folders or globs with the shared Application manifests. Default: the folder applications."}
	nameSetting = render.Setting{Name: "name", Default: "${APP}-${CLUSTER}", Literal: true,
		Doc: "The name of each Application."}
	generatePathsSetting = render.Setting{Name: "generate-paths", Kind: render.List, Literal: true,
		Doc: "Paths to add to each Application's manifest-generate-paths annotation, such as . and /charts/${APP}."}
)

type engine struct{}

// New returns the engine.
func New() render.Engine { return engine{} }

func (engine) Info() render.Info {
	return render.Info{
		Name:     "apps",
		Doc:      "Adds an Application for each application of each cluster in a list.",
		Settings: []render.Setting{listSetting, manifestsSetting, nameSetting, generatePathsSetting},
	}
}

func (engine) Render(_ context.Context, step *render.Step, objects []render.Object) ([]render.Object, error) {
	list, err := readList(step)
	if err != nil {
		return nil, err
	}
	manifests, err := readManifests(step)
	if err != nil {
		return nil, err
	}
	b := newBuilder(step, list)
	made, unused := map[[2]string]fault.Position{}, maps.Clone(manifests)
	var size int64
	for _, cluster := range list.clusters {
		for _, app := range cluster.apps {
			shared, ok := manifests[app.name]
			if !ok {
				return nil, &fault.Error{At: app.at, Fault: fmt.Sprintf("no shared manifest has the name %q", app.name),
					Fix: fault.Suggest(app.name, slices.Collect(maps.Keys(manifests)))}
			}
			delete(unused, app.name)
			object, err := b.build(cluster, app, shared)
			if err != nil {
				return nil, fault.At(app.at, err)
			}
			id := [2]string{object.Namespace(), object.Name()}
			if first, taken := made[id]; taken {
				return nil, &fault.Error{At: app.at, Fault: fmt.Sprintf("this Application has the same name as the one at %s", first),
					Fix: "list an application once for each cluster, and keep ${APP} and ${CLUSTER} in the name"}
			}
			made[id] = app.at
			// Clusters times applications can be far more than the files that list them.
			if size += int64(len(yamlval.Encode(object.Data))); size > step.Sources.Limits().Output {
				return nil, step.Sources.Limits().OutputError()
			}
			objects = append(objects, object)
		}
	}
	if err := b.checkUnusedValues(); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		step.Skip(unused[name].at.String(), "no cluster lists "+name)
	}
	return objects, nil
}
