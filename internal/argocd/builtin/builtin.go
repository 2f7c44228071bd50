// Package builtin renders the source types that Argo CD has built in:
// directories, Helm charts and kustomizations.
package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// Type is a source's type, as Argo CD names it.
type Type string

// The types.
const (
	Directory Type = "Directory"
	Helm      Type = "Helm"
	Kustomize Type = "Kustomize"
	Plugin    Type = "Plugin"
)

// Source is one source of an Application.
type Source struct {
	// Spec is the source as written, under its folder's overrides.
	Spec map[string]any
	// Request holds Argo CD's variables.
	Request *render.Request
	// Sources is open at the source's folder, and Root at its repository's root.
	Sources *sandbox.Sources
	Root    render.Files
	// Revisions are further names of the revision that Root holds.
	Revisions []string
	// Refs holds the roots of the Application's sources that have a ref, by $name.
	Refs map[string]render.Files
	// Release is the Argo CD to behave as.
	Release argocd.Release

	redactor fault.Redactor
	// onlyReads says that the objects of plain files are not needed.
	onlyReads bool
}

// Normalize returns a source without the fields that no release has, and without
// its empty helm, kustomize or directory, which Argo CD drops before it chooses a type.
func Normalize(spec map[string]any) map[string]any {
	normal := yamlval.Get[map[string]any](new(fieldFilter).keepKnown("", spec))
	maps.DeleteFunc(normal, func(key string, value any) bool {
		return slices.Contains([]string{"helm", "kustomize", "directory"}, key) && isEmpty(value)
	})
	return normal
}

// isEmpty looks no deeper than directory.jsonnet: a false in valuesObject counts.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		for key, field := range value {
			if inner, ok := field.(map[string]any); ok && key != "jsonnet" && len(inner) > 0 || !isEmpty(field) {
				return false
			}
		}
		return true
	}
	return value == nil || value == "" || value == false
}

// DeclaredType returns the type that a source names, or "" if it names none.
func DeclaredType(spec map[string]any) (Type, error) {
	var declared Type
	for _, candidate := range []Type{Directory, Helm, Kustomize, Plugin} {
		if spec[candidate.key()] == nil {
			continue
		}
		if declared != "" {
			return "", &fault.Error{Fault: fmt.Sprintf("the source has both %s and %s", declared.key(), candidate.key()), Fix: "remove one"}
		}
		declared = candidate
	}
	return declared, nil
}

func (t Type) key() string { return strings.ToLower(string(t)) }

// Detect returns the type that Argo CD gives a folder when no plugin claims it.
func Detect(files render.Files) (Type, error) {
	entries, err := files.ReadDir(".")
	detected := Directory
	// In Argo CD too, the last name decides.
	for _, entry := range entries {
		switch {
		case entry.IsDir:
		case strings.HasSuffix(entry.Name, "Chart.yaml"):
			detected = Helm
		case entry.Name == "kustomization.yaml", entry.Name == "kustomization.yml", entry.Name == "Kustomization":
			detected = Kustomize
		}
	}
	return detected, err
}

// Render returns the objects of a Directory, Helm or Kustomize source. There may be none.
func (s *Source) Render(ctx context.Context, as Type) (objects []render.Object, err error) {
	s.warnOfOverrides()
	s.Sources.AllowDigestMismatch = true
	switch as {
	case Helm:
		objects, err = s.helm(ctx)
	case Kustomize:
		objects, err = s.kustomize(ctx)
	default:
		objects, err = s.directory()
	}
	s.warnOfCiphertext(objects)
	s.redactor.Hide(sops.Of(s.Sources).Secrets())
	for _, input := range s.Sources.Inputs() {
		if err != nil && !input.Missing {
			s.redactor.Spare(path.Base(input.Path))
		}
	}
	return objects, s.redactor.Error(err)
}

// warnOfOverrides names the unknown fields that came after [Normalize].
func (s *Source) warnOfOverrides() {
	filter := fieldFilter{anyCase: true}
	filter.keepKnown("", s.Spec)
	for _, warning := range filter.warnings {
		s.Sources.Warn(".argocd-source*.yaml: " + warning)
	}
}

// options reads the source's section for a type, less what the release does not have.
func (s *Source) options(of Type, into any) error {
	filter := fieldFilter{release: s.Release, anyCase: true}
	err := yamlval.Into(filter.keepKnown(of.key()+".", s.Spec[of.key()]), into)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return &fault.Error{Fault: strings.TrimSuffix(of.key()+"."+mistyped.Field, ".") + " has the wrong type",
			Fix: "write it as the Application's schema says; a number or a boolean that is meant as text needs quotes"}
	}
	return err
}

func (s *Source) text(key string) string { return yamlval.Get[string](s.Spec, key) }

func (s *Source) expand(text string) string { return argocd.Expand(text, s.Request.Build) }

func (s *Source) decode(file, text string) ([]yamlval.Document, error) {
	return yamlval.DecodeFile(file, text, s.Sources.Limits())
}

// appendObjects is render.AppendObject for a file's documents, without advice that is for plugins.
func appendObjects(objects []render.Object, file string, documents []yamlval.Document) (_ []render.Object, err error) {
	for i := 0; err == nil && i < len(documents); i++ {
		objects, err = render.AppendObject(objects, documents[i].Value, fault.Position{File: file, Line: documents[i].Line})
	}
	if problem, ok := errors.AsType[*fault.Error](err); ok && errors.Is(err, yamlval.ErrNotAnObject) {
		problem.Fix = "give it an apiVersion and a kind; in a directory source, directory.exclude can leave the file out"
	}
	return objects, err
}
