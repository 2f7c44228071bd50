// Package openshift is the engine for OpenShift templates. It agrees with
// `oc process --local`, except as docs/engines/openshift.md lists.
package openshift

import (
	"cmp"
	"context"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/render"
)

var (
	templateName = render.Setting{Name: "template-name", Shared: true, Env: "TEMPLATE_NAME", Kind: render.List,
		Doc: "OpenShift templates: files, folders, globs, URLs, or templates in the cluster (name or namespace//name)."}
	templateNamespace = render.Setting{Name: "template-namespace", Shared: true, Env: "ARGOCD_APP_NAMESPACE",
		Doc: "Where to look for a cluster template that is named without a namespace. Default: the destination namespace."}
	keepNamespaces = render.Setting{Name: "keep-namespaces", Kind: render.Bool, Default: "false",
		Doc: "Keep a literal metadata.namespace on a template's objects, which oc removes."}
)

type engine struct{}

// New returns the engine.
func New() render.Engine { return engine{} }

func (engine) Info() render.Info {
	return render.Info{
		Name:     "openshift",
		Doc:      "Processes OpenShift templates, as `oc process` does.",
		Settings: []render.Setting{render.FilesSetting(), render.ExcludeSetting(), templateName, templateNamespace, keepNamespaces},
	}
}

func (engine) Render(ctx context.Context, step *render.Step, prior []render.Object) ([]render.Object, error) {
	items, err := load(ctx, step, prior)
	if err != nil {
		return nil, err
	}
	groups, substituter := declarations(items), newSubstituter(step.Sources.Limits())
	tellUsage(explain.From(ctx), groups, substituter)
	values, err := resolve(step, groups)
	showValues(explain.From(ctx), values)
	if err != nil {
		return nil, err
	}
	shield := sops.Of(step.Sources).Shield(func(text string) bool { return strings.Contains(text, "${") })
	objects := make([]render.Object, 0, len(items))
	for _, item := range items {
		if item.template == nil {
			objects = append(objects, item.object)
			continue
		}
		// A name that only another template declares stays as it is written.
		substituter.values = make(map[string]string, len(item.template.parameters))
		for _, param := range item.template.parameters {
			substituter.values[param.name] = values[param.name]
		}
		substituter.file = item.template.place.at.File
		shield.Cover(item.template.objects)
		made, err := item.template.process(step, substituter)
		if err != nil {
			return nil, err
		}
		for _, object := range made {
			shield.Uncover(object.Data)
		}
		objects = append(objects, made...)
	}
	substituter.isDone = true
	return objects, nil
}

// Declarations implements render.Declarer.
func (engine) Declarations(ctx context.Context, step *render.Step) ([]render.Declaration, error) {
	items, err := load(ctx, step, nil)
	if err != nil {
		return nil, err
	}
	var offered []render.Declaration
	for _, group := range declarations(items) {
		source := group.source()
		declaration := render.Declaration{
			Name:     source.name,
			Default:  source.value,
			Required: group.required() && !source.hasDefault(),
		}
		for _, param := range group {
			declaration.Title = cmp.Or(declaration.Title, param.title)
			declaration.Doc = cmp.Or(declaration.Doc, param.doc)
		}
		offered = append(offered, declaration)
	}
	return offered, nil
}
