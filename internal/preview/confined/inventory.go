package confined

import (
	"path"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/check/inspect"
	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// describe is the worker's half of Side.Describe.
func (w *handler) describe(from preview.File) (inventory []*wire.Object, err error) {
	documents, err := w.decode(from)
	for _, document := range documents {
		objects, _ := render.AppendObject(nil, document.Value, fault.Position{File: from.Name, Line: document.Line})
		for _, object := range objects {
			described := inspect.Describe(object.Data)
			described.At, inventory = object.At, append(inventory, described)
		}
	}
	return inventory, err
}

func (r *rendering) inventory(objects []render.Object) []*wire.Object {
	inventory := make([]*wire.Object, len(objects))
	for i, object := range objects {
		described := inspect.Describe(object.Data)
		described.IsUnfinished = r.hasStandIn || len(r.result.SkippedFilters) > 0
		if file, isLocal := strings.CutPrefix(object.At.File, "/"); isLocal {
			described.At = fault.Position{File: file, Line: object.At.Line}
		} else {
			described.Template = file
		}
		inventory[i] = described
	}
	return inventory
}

// place prepares the places of one source's objects for the inventory. A file of the local
// repository gets its path from the root, behind a slash. Of the others, only charts' templates stay.
func (r *rendering) place(objects []render.Object, read *sandbox.Tree, isLocal bool) {
	if !r.config.Inventory {
		return
	}
	files := map[string]bool{}
	for _, input := range read.Inputs() {
		files[input.Path] = files[input.Path] || isLocal && input.Use == sandbox.Content
	}
	placed := map[string]string{}
	for i, object := range objects {
		name := object.At.File
		if _, known := placed[name]; !known {
			placed[name] = placeOf(name, read.Folder(), files)
		}
		objects[i].At.File = placed[name]
	}
}

func placeOf(name, dir string, files map[string]bool) string {
	if file := path.Join(dir, name); files[file] {
		return "/" + file
	}
	// Helm says CHART/templates/FILE, or CHART/charts/CHART/templates/FILE.
	folder := "/templates/"
	if !strings.Contains(name, folder) {
		folder = "/crds/"
	}
	chart, template, isTemplate := strings.Cut(name, folder)
	if !isTemplate || strings.Contains(chart, ":") || path.IsAbs(name) {
		return ""
	}
	if _, subchart, _ := strings.Cut(chart, "/"); files[path.Join(dir, subchart, folder, template)] {
		return "/" + path.Join(dir, subchart, folder, template)
	}
	var found []string
	for file, isRead := range files {
		if isRead && strings.HasSuffix("/"+file, "/"+path.Base(chart)+folder+template) {
			found = append(found, "/"+file)
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	return name
}
