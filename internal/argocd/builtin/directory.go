package builtin

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

type directoryOptions struct {
	Recurse bool           `json:"recurse"`
	Include string         `json:"include"`
	Exclude string         `json:"exclude"`
	Jsonnet jsonnetOptions `json:"jsonnet"`

	DisableExtensionFilter bool `json:"disableExtensionFilter"`
}

// skipMarker, anywhere in a file, makes Argo CD pass over it, from 3.1.
const skipMarker = "+argocd:skip-file-rendering"

func (s *Source) directory() ([]render.Object, error) {
	var options directoryOptions
	if err := s.options(Directory, &options); err != nil {
		return nil, err
	}
	include, err := compileGlob("include", cmp.Or(options.Include, "*"))
	if err != nil {
		return nil, err
	}
	exclude, err := compileGlob("exclude", cmp.Or(options.Exclude, "/")) // no relative path is /
	if err != nil {
		return nil, err
	}
	names, err := s.manifestNames(".", options)
	if err != nil {
		return nil, err
	}
	var objects []render.Object
	for _, name := range names {
		if !include.Match(name) || exclude.Match(name) {
			continue
		}
		data, err := s.Sources.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue // a symlink to nothing
		} else if err != nil {
			return nil, err
		}
		if s.onlyReads && path.Ext(name) != ".jsonnet" {
			continue
		}
		text := yamlval.Text(data)
		if strings.Contains(text, skipMarker) && !s.Release.Before(3, 1) {
			continue
		}
		var documents []yamlval.Document
		switch path.Ext(name) {
		case ".jsonnet":
			documents, err = s.jsonnetDocuments(name, options.Jsonnet)
		case ".json":
			documents, err = s.jsonDocument(name, text)
		default:
			documents, err = s.yamlDocuments(name, text)
		}
		if err != nil {
			return nil, err
		}
		if objects, err = appendObjects(objects, name, documents); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// compileGlob gives no separator, since in Argo CD * also matches a slash.
func compileGlob(field, pattern string) (*glob.Pattern, error) {
	compiled, err := glob.Compile(pattern)
	if err != nil {
		return nil, &fault.Error{Fault: "directory." + field + " is not a valid pattern, and Argo CD would match no file with it", Fix: "close each [ and {"}
	}
	return compiled, nil
}

func (s *Source) manifestNames(dir string, options directoryOptions) ([]string, error) {
	entries, err := s.Sources.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name)
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(name))
		if !entry.IsDir && (isManifest || options.DisableExtensionFilter) {
			names = append(names, name)
		}
		if entry.IsDir && options.Recurse && !s.Sources.IsLink(name) {
			below, err := s.manifestNames(name, options)
			if err != nil {
				return nil, err
			}
			names = append(names, below...)
		}
	}
	return names, nil
}

// yamlDocuments passes over a file that does not start with an object, unless
// it has the words of one.
func (s *Source) yamlDocuments(name, text string) ([]yamlval.Document, error) {
	documents, err := s.decode(name, text)
	leading := documents
	if err != nil {
		for piece := range strings.SplitSeq(text, "\n---") {
			var broken error
			if leading, broken = s.decode(name, piece); broken != nil || len(leading) > 0 {
				break
			}
		}
	}
	startsWithObject := len(leading) > 0 && yamlval.Get[string](leading[0].Value, "kind") != ""
	if startsWithObject || strings.Contains(text, "apiVersion:") && strings.Contains(text, "kind:") && strings.Contains(text, "metadata:") {
		return documents, err
	}
	return nil, nil
}

func (s *Source) jsonDocument(name, text string) ([]yamlval.Document, error) {
	if problem, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return nil, &fault.Error{At: fault.Position{File: name, Line: 1 + strings.Count(text[:max(problem.Offset-1, 0)], "\n")},
			Fault: "this is not one JSON object", Fix: "correct it, or leave the file out with directory.exclude"}
	}
	return s.decode(name, text)
}
