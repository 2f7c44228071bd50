package kustomization

import (
	"context"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// target is what an entry of resources names: a file, or else a folder.
type target struct {
	file   file
	folder *folder
}

func (b *build) resolve(ctx context.Context, f *folder, reference string) (target, error) {
	if isRemote(reference) && !f.hasLocal(reference) {
		return b.resolveRemote(ctx, f, reference)
	}
	name := f.locate(reference)
	info, err := f.sources.Stat(name)
	if err != nil {
		return target{}, err
	}
	if info.IsDir() {
		return target{folder: &folder{sources: f.sources, repo: f.repo, name: name, parent: f, reference: reference, namespace: f.namespace}}, nil
	}
	found, err := f.read(ctx, reference)
	return target{file: found}, err
}

// hasLocal reports whether a reference that looks remote, such as
// system:viewer.yaml, is a local path. Kustomize tries a local file first, but
// prefers a repository to a local directory.
func (f *folder) hasLocal(reference string) bool {
	if isURL(reference) || strings.Contains(reference, "://") {
		return false
	}
	info, err := f.sources.Stat(f.locate(reference))
	isRepository := strings.Contains(reference, "@") || strings.HasPrefix(strings.ToLower(reference), "github.com")
	return err == nil && (!info.IsDir() || !isRepository)
}

func (b *build) stageResource(ctx context.Context, f *folder, reference string) (string, error) {
	found, err := b.resolve(ctx, f, reference)
	if err != nil {
		return "", err
	}
	if found.folder != nil {
		return b.stageFolder(ctx, found.folder)
	}
	if b.onlyReads {
		return "", nil
	}
	text, objects, err := b.decodeObjects(found.file)
	if err != nil {
		return "", err
	}
	return b.stage.add(entry{name: found.file.name, data: []byte(text), provenance: provenance{in: f, reference: reference}}), b.admit(objects)
}

func (b *build) decodeObjects(found file) (text string, objects []render.Object, err error) {
	text, docs, err := b.decode(found)
	if err != nil {
		return "", nil, err
	}
	for _, doc := range docs {
		if fields, isMap := doc.Value.(map[string]any); isMap && len(fields) == 0 {
			continue
		}
		at := fault.Position{File: found.name, Line: doc.Line}
		if yamlval.Get[string](doc.Value, "kind") == "" {
			return "", nil, &fault.Error{At: at, Fault: "a document has no kind", Fix: "make it a whole object, or take the file out of the kustomization"}
		}
		if objects, err = render.AppendObject(objects, doc.Value, at); err != nil {
			return "", nil, err
		}
	}
	return text, objects, nil
}

func (b *build) stageComponent(ctx context.Context, f *folder, reference string) (string, error) {
	found, err := b.resolve(ctx, f, reference)
	if err != nil {
		return "", err
	}
	if found.folder == nil {
		return "", &fault.Error{Fault: found.file.name + " is not a folder", Fix: "name the folder that holds the component"}
	}
	return b.stageFolder(ctx, found.folder)
}

func (b *build) stageObjects(name string, from provenance, objects []render.Object) (string, error) {
	if err := b.admit(objects); err != nil {
		return "", err
	}
	return b.stage.add(entry{name: name, data: render.Encode(objects), provenance: from}), nil
}

// admit notes objects that go into the build.
func (b *build) admit(objects []render.Object) error {
	for _, object := range objects {
		b.hideIn(object.Data)
		if object.Name() == "" && !strings.HasSuffix(object.Kind(), "List") {
			return &fault.Error{At: object.At, Fault: "a " + object.Kind() + " has no metadata.name, which Kustomize needs",
				Fix: "name it, or add it in a step after this one"}
		}
	}
	b.origins.add(objects)
	return nil
}
