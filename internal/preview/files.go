package preview

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/filetree"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// BesideRoots returns the manifests with one of the words that may have been applied by hand with
// the roots. They are by the name of their configured instance, or else under "".
func (s *Side) BesideRoots(scope Scope, words ...string) (map[string][]File, error) {
	names, err := namesBesideRoots(s.files, scope)
	files := map[string][]File{}
	for instance := range names {
		for _, name := range names[instance] {
			data, _ := s.readSmall(name) // the search for roots has reported a failure
			text := yamlval.Text(data)
			if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) }) {
				files[instance] = append(files[instance], File{name, data})
			}
		}
	}
	return files, err
}

func namesBesideRoots(root filetree.FS, scope Scope) (map[string][]string, error) {
	names := map[string][]string{}
	if scope.Path != "." || !scope.Config.HasRoots() {
		all := &listing{files: root, skip: scope.Skip, seen: map[string]bool{}}
		err := all.add(path.Clean(scope.Path))
		// A kustomization may patch the files below it.
		kustomized := map[string]bool{}
		for _, name := range all.kustomizations {
			kustomized[path.Dir(name)] = true
		}
		names[""] = slices.DeleteFunc(all.manifests, func(name string) bool { return name != scope.Path && kustomized[path.Dir(name)] })
		return names, err
	}
	for _, instance := range scope.instances() {
		for _, configured := range instance.Roots {
			if configured.File == "" {
				continue
			}
			found, err := glob(root, configured.File, false, scope.Skip)
			if err != nil {
				return nil, err
			}
			names[instance.Name] = append(names[instance.Name], found...)
		}
	}
	return names, nil
}

// Manifests returns the files in dir that match a glob, and the manifests in the folders that do.
func (s *Side) Manifests(dir, pattern string) (files []File, err error) {
	root := s.session.Side(dir).files
	names, err := glob(root, pattern, false, nil)
	if err != nil {
		return nil, err
	}
	below, err := glob(root, path.Join(pattern, "**", "*"), false, func(name string) bool { return !render.IsManifestName(name) })
	if err != nil {
		return nil, err
	}
	limit := s.session.config.Options.Policy.Limits.Input
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(names, below...)))) {
		if info, err := fs.Stat(root, name); err == nil && (!info.Mode().IsRegular() || info.Size() > int64(limit)) {
			return nil, &fault.Error{At: fault.Position{File: name}, Fault: fmt.Sprintf("this is not a regular file of at most %s", limit), Fix: "split it, or leave it out"}
		}
		data, err := root.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, File{name, data})
	}
	return files, nil
}

// HasRecipe reports whether a folder says how to render it. Applications in it are then its raw material.
func (s *Side) HasRecipe(dir string) bool {
	return slices.ContainsFunc(append([]string{"loom.yaml", "Chart.yaml"}, kustomizationNames...), func(file string) bool {
		_, err := s.files.Stat(path.Join(dir, file))
		return err == nil
	})
}
