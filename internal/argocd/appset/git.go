package appset

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

type gitGenerator struct {
	RepoURL         string            `json:"repoURL"`
	Revision        string            `json:"revision"`
	Directories     []pattern         `json:"directories"`
	Files           []pattern         `json:"files"`
	PathParamPrefix string            `json:"pathParamPrefix"`
	Values          map[string]string `json:"values"`
}

func (e *expansion) git(settings any) ([]params, error) {
	var g gitGenerator
	if err := decode(settings, &g); err != nil {
		return nil, err
	}
	if g.RepoURL == "" || len(g.Directories)+len(g.Files) == 0 {
		return nil, &fault.Error{Fault: "it takes repoURL, and directories or files", Fix: "add what is missing"}
	}
	tree, err := e.repos.Tree(g.RepoURL, g.Revision)
	if err != nil {
		return nil, err
	}
	generate := e.gitFiles
	if len(g.Directories) > 0 {
		generate = e.gitDirectories
	}
	found, err := generate(g, tree)
	if err != nil {
		return nil, err
	}
	for _, p := range found {
		if err := e.addValues(p, g.Values); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (e *expansion) gitDirectories(g gitGenerator, tree fs.FS) ([]params, error) {
	dirs, err := findDirectories(tree, g.Directories)
	found := make([]params, len(dirs))
	for i, dir := range dirs {
		found[i] = params{}
		e.addPath(found[i], g.PathParamPrefix, dir, "")
	}
	return found, err
}

func (e *expansion) gitFiles(g gitGenerator, tree fs.FS) ([]params, error) {
	if e.Release.Before(3, 1) { // whose schema drops the field
		for i := range g.Files {
			g.Files[i].Exclude = false
		}
	}
	files, err := findFiles(tree, g.Files)
	if err != nil {
		return nil, err
	}
	var found []params
	for _, file := range files {
		entries, err := readEntries(tree, file)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			p := e.paramsOf(entry)
			e.addPath(p, g.PathParamPrefix, path.Dir(file), path.Base(file))
			found = append(found, p)
		}
	}
	return found, nil
}

// readEntries reads a file that holds a map or a list of maps. An empty file is an empty map.
func readEntries(tree fs.FS, file string) ([]params, error) {
	data, err := fs.ReadFile(tree, file)
	if err != nil {
		return nil, err
	}
	value, err := firstDocument(file, yamlval.Text(data))
	if err != nil {
		return nil, err
	}
	if _, isList := value.([]any); !isList {
		value = []any{value}
	}
	var entries []params
	if decode(value, &entries) != nil {
		return nil, &fault.Error{At: fault.Position{File: file}, Fault: "the file is neither a map nor a list of maps",
			Fix: "exclude it, or narrow the pattern, whose * also matches /"}
	}
	return entries, nil
}

// addPath adds the parameters that describe a folder and, if there is one, a file in it.
func (e *expansion) addPath(p params, prefix, dir, file string) {
	about := params{"basename": path.Base(dir), "basenameNormalized": normalize(path.Base(dir))}
	if file != "" {
		about["filename"], about["filenameNormalized"] = file, normalize(file)
	}
	segments := strings.Split(dir, "/")
	if e.spec.GoTemplate {
		about["path"], about["segments"] = dir, segments
		if prefix == "" {
			p["path"] = about
		} else {
			p[prefix] = params{"path": about}
		}
		return
	}
	name := "path"
	if prefix != "" {
		name = prefix + ".path"
	}
	p[name] = dir
	for key, value := range about {
		p[name+"."+key] = value
	}
	for i, segment := range segments {
		p[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
}
