package confined

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/render"
)

// parse is the worker's half of Session.Read.
func (w *handler) parse(from preview.File, result *preview.Result) error {
	objects, err := w.objectsIn(from)
	result.Children = applicationsAmong(objects, "")
	result.Count = len(objects) - len(result.Children)
	return err
}

// clustersIn returns the names and addresses in files of cluster Secrets.
func (w *handler) clustersIn(files []preview.File) (clusters []preview.Cluster, err error) {
	secrets, err := w.dataIn(files)
	for _, secret := range secrets {
		field := func(key string) string {
			decoded, _ := base64.StdEncoding.DecodeString(yamlval.Get[string](secret, "data", key))
			return cmp.Or(yamlval.Get[string](secret, "stringData", key), string(decoded))
		}
		if yamlval.Get[string](secret, "metadata", "labels", argocd.SecretTypeLabel) == "cluster" && field("server") != "" {
			clusters = append(clusters, preview.Cluster{Name: field("name"), Server: field("server")})
		}
	}
	return clusters, err
}

func applicationsAmong(objects []render.Object, namespace string) (apps []*preview.Application) {
	for _, object := range objects {
		if app := applicationOf(object, namespace); app != nil {
			apps = append(apps, app)
		}
	}
	return apps
}

// applicationOf returns nil for an object of any other kind. Namespace is where
// Argo CD puts an object that names none.
func applicationOf(object render.Object, namespace string) *preview.Application {
	kind := object.Kind()
	if kind != preview.KindApplication && kind != preview.KindSet || !strings.HasPrefix(object.APIVersion(), preview.Group) {
		return nil
	}
	text := yamlval.Get[string]
	destination := yamlval.Get[map[string]any](object.Data, "spec", "destination")
	app := &preview.Application{
		Kind:        kind,
		Name:        cmp.Or(object.Name(), text(object.Data, "metadata", "generateName")),
		Namespace:   cmp.Or(object.Namespace(), namespace),
		Destination: preview.Destination{Server: text(destination, "server"), Name: text(destination, "name"), Namespace: text(destination, "namespace")},
		Manifest:    bytes.Clone(yamlval.Encode(object.Data)),
		At:          object.At,
	}
	for _, source := range sourcesOf(object.Data) {
		app.Sources = append(app.Sources, preview.SourceOf(source))
	}
	return app
}

// sourcesOf follows Argo CD, which ignores spec.source beside spec.sources.
func sourcesOf(application map[string]any) []map[string]any {
	// What the hydrator will commit is what it renders from here.
	if dry := yamlval.Get[map[string]any](application, "spec", "sourceHydrator", "drySource"); dry != nil {
		return []map[string]any{dry}
	}
	var sources []map[string]any
	for _, source := range yamlval.Get[[]any](application, "spec", "sources") {
		sources = append(sources, yamlval.Get[map[string]any](source))
	}
	if source := yamlval.Get[map[string]any](application, "spec", "source"); sources == nil && source != nil {
		return []map[string]any{source}
	}
	return sources
}
