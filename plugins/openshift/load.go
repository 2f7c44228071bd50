package openshift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// item is a Template to process, or else an object to pass through.
type item struct {
	template *template
	object   render.Object
}

type loader struct {
	step  *render.Step
	items []item
	// holdsTemplate has an entry for each input that has been read.
	holdsTemplate map[string]bool
}

// load returns the prior objects, then whatever the step's inputs hold.
func load(ctx context.Context, step *render.Step, prior []render.Object) ([]item, error) {
	l := &loader{step: step, holdsTemplate: map[string]bool{}}
	hasInputs := step.IsSet(templateName) || step.IsSet(render.FilesSetting())
	for _, object := range prior {
		if hasInputs || !isTemplate(object.Data) {
			l.items = append(l.items, item{object: object})
		} else if err := l.addTemplate(object.Data, place{at: object.At}); err != nil {
			return nil, err
		}
	}
	if l.foundTemplate(0) {
		return l.items, nil
	}
	for _, name := range step.List(templateName) {
		if err := l.addNamed(ctx, name); err != nil {
			return nil, fault.At(step.Where(templateName), err)
		}
	}
	if step.IsSet(render.FilesSetting()) || !hasInputs {
		if _, err := l.addFiles(render.Selection{}); err != nil {
			return nil, err
		}
	}
	if !hasInputs && len(prior) > 0 && !l.foundTemplate(0) {
		return nil, &fault.Error{At: step.At, Fault: "there is no Template among the objects of earlier steps, nor in the folder",
			Fix: "name the step's input with files or template-name"}
	}
	return l.items, nil
}

func (l *loader) foundTemplate(since int) bool {
	return slices.ContainsFunc(l.items[since:], func(item item) bool { return item.template != nil })
}

// addNamed reads one entry of TEMPLATE_NAME.
func (l *loader) addNamed(ctx context.Context, name string) error {
	if strings.Contains(name, "://") {
		return l.addURL(ctx, name)
	}
	if namespace, inCluster, ok := clusterName(name); ok {
		if _, err := l.step.Sources.Stat(path.Clean(name)); errors.Is(err, fs.ErrNotExist) {
			return l.addFromCluster(ctx, namespace, inCluster)
		}
	}
	found, err := l.addFiles(render.Selection{Inputs: []string{name}, At: l.step.Where(templateName)})
	if err == nil && !found {
		return &fault.Error{Fault: name + " holds no Template", Fix: "correct the name; plain manifests belong in LOOM_FILES"}
	}
	return err
}

// clusterName reads name or namespace//name. It refuses whatever looks like a
// file, so that a mistyped path cannot deploy a template from the cluster.
func clusterName(text string) (namespace, name string, ok bool) {
	const letters, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	namespace, name, qualified := strings.Cut(text, "//")
	if !qualified {
		namespace, name = "", text
	}
	// What follows the dot in eap7.4 or app.v2-basic is no extension.
	extension := strings.TrimPrefix(path.Ext(name), ".")
	hasExtension := strings.IndexAny(extension, letters) == 0 && !strings.Contains(extension, "-")
	isName := strings.Trim(name, letters+digits+"-.") == "" && strings.IndexAny(name, letters+digits) == 0
	isNamespace := namespace != "" && strings.Trim(namespace, letters+digits+"-") == ""
	return namespace, name, isName && !hasExtension && (isNamespace || !qualified)
}

func (l *loader) addFiles(selection render.Selection) (foundTemplate bool, err error) {
	files, err := l.step.Files(selection)
	if err != nil {
		return false, err
	}
	for _, file := range files {
		text, _, err := sops.ReadManifest(l.step.Sources, file.Name)
		if err != nil {
			return false, err
		}
		if err := l.addOnce(file.Name, file.Name, text); err != nil {
			return false, err
		}
		foundTemplate = foundTemplate || l.holdsTemplate[file.Name]
	}
	return foundTemplate, nil
}

func (l *loader) addURL(ctx context.Context, url string) error {
	response, err := l.step.Sources.Fetch(ctx, url, nil)
	if err != nil {
		return err
	}
	body, err := sops.Of(l.step.Sources).Bytes(response.URL, response.Body)
	if err != nil {
		return err
	}
	text := yamlval.Text(body)
	err = l.addOnce(url, response.URL, text)
	switch {
	case err == nil && l.holdsTemplate[url]:
		return nil
	case strings.HasPrefix(strings.TrimSpace(text), "<"):
		return &fault.Error{Fault: response.URL + " is an HTML page, not YAML or JSON",
			Fix: "use the URL of the raw file; a login page means that the operator must add `credentials` to the policy"}
	case err == nil:
		return &fault.Error{Fault: response.URL + " holds no Template", Fix: "correct the URL"}
	}
	return err
}

func (l *loader) addFromCluster(ctx context.Context, namespace, name string) error {
	noFile := ""
	if namespace == "" {
		noFile = fmt.Sprintf("there is no file %s, and ", name)
		namespace = cmp.Or(l.step.Text(templateNamespace), l.step.Request.Namespace())
	}
	if namespace == "" {
		return &fault.Error{Fault: noFile + "no namespace in which to look for a cluster template",
			Fix: "write namespace//" + name + ", or give the Application a destination namespace"}
	}
	body, err := l.step.Sources.ClusterTemplate(ctx, namespace, name)
	if problem, ok := errors.AsType[*fault.Error](err); ok {
		return &fault.Error{Fault: noFile + problem.Fault, Fix: problem.Fix, Kind: problem.Kind}
	} else if err != nil {
		return err
	}
	title := namespace + "//" + name
	return l.addOnce(title, title, string(body))
}

// addOnce adds the documents in text, unless the input has been read before.
// Messages call it file, since a URL may hold a token.
func (l *loader) addOnce(input, file, text string) error {
	if _, seen := l.holdsTemplate[input]; seen {
		return nil
	}
	docs, err := yamlval.DecodeFile(file, text, l.step.Sources.Limits())
	if err != nil {
		return err
	}
	if yamlval.AllData(docs) {
		l.step.Skip(file, "it has no apiVersion, kind or metadata")
		docs = nil
	}
	before, source := len(l.items), &source{text: text}
	for _, doc := range docs {
		if err := l.add(doc.Value, place{at: fault.Position{File: file, Line: doc.Line}, source: source, doc: doc}); err != nil {
			return err
		}
	}
	l.holdsTemplate[input] = l.foundTemplate(before)
	return nil
}

func (l *loader) add(value any, where place) error {
	fields, _ := value.(map[string]any)
	if isTemplate(fields) {
		return l.addTemplate(fields, where)
	}
	// Passing it through would leave out all of its objects.
	if _, hasObjects := fields["objects"]; hasObjects && (strings.EqualFold(yamlval.Get[string](fields, "kind"), "Template") || fields["parameters"] != nil) {
		return where.errorOf("this looks like a Template, but its kind or apiVersion is another", "write `kind: Template` and `apiVersion: template.openshift.io/v1`")
	}
	if isList(fields) {
		for i, entry := range yamlval.Get[[]any](fields, "items") {
			if entry == nil {
				continue
			}
			if err := l.add(entry, where.below("items", i)); err != nil {
				return err
			}
		}
		return nil
	}
	objects, err := render.AppendObject(nil, value, where.at)
	for _, object := range objects {
		l.items = append(l.items, item{object: object})
	}
	return where.refine(err)
}

func (l *loader) addTemplate(fields map[string]any, where place) error {
	template, err := readTemplate(fields, where)
	l.items = append(l.items, item{template: template})
	return err
}
