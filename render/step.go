package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/derive"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Step is what an engine works from: the request, its settings and values,
// and the way to files and URLs. It is not safe for concurrent use.
type Step struct {
	Request *Request
	Sources Sources
	// At is the step's place in loom.yaml, and zero outside a pipeline.
	At Position

	run      *run
	engine   Engine
	settings map[string]given // by the setting's own name
	isHanded bool
}

// IsSet reports whether the author gave the setting, even as an empty list.
func (s *Step) IsSet(setting Setting) bool {
	_, ok := s.settings[setting.Name]
	return ok
}

// Follows reports whether something came before the step, even if it gave no objects.
func (s *Step) Follows() bool { return s.run.follows }

// Where returns the place a setting was given, or else the step's.
func (s *Step) Where(setting Setting) Position { return cmp.Or(s.settings[setting.Name].at, s.At) }

// Text returns a Text setting, or its default.
func (s *Step) Text(setting Setting) string {
	if value, ok := s.settings[setting.Name]; ok {
		return value.text
	}
	return setting.Default
}

// Bool returns a Bool setting, or its default.
func (s *Step) Bool(setting Setting) bool { return s.Text(setting) == "true" }

// List returns a List setting.
func (s *Step) List(setting Setting) []string { return s.settings[setting.Name].list }

// Map returns a Map setting.
func (s *Step) Map(setting Setting) map[string]string { return s.settings[setting.Name].entries }

// YAML returns a YAML setting, or nil.
func (s *Step) YAML(setting Setting) any { return s.settings[setting.Name].data }

// Warn tells a person at a terminal something that is no error. Argo CD shows
// stderr only on failure, so what users must see is an error instead.
func (s *Step) Warn(at Position, message string) { s.run.warn(at, message) }

func (r *run) warn(at Position, message string) {
	warning := (&Error{At: at, Fault: message}).Error()
	if !r.warned[warning] {
		r.warned[warning] = true
		r.result.Warnings = append(r.result.Warnings, warning)
	}
}

// Skip records for --explain that something was left out, and why.
func (s *Step) Skip(what, why string) {
	if s.run.usage != nil {
		s.run.usage.files[what] = true
	}
	s.run.explain("  skipped %s: %s", what, why)
}

// ReadText returns a file as text with LF line ends and no byte-order mark.
// A file that SOPS has encrypted is decrypted; Sources gives it as it is stored.
func (s *Step) ReadText(name string) (string, error) {
	data, err := s.Sources.ReadFile(name)
	if err == nil {
		data, err = s.run.sources.opener.Bytes(name, data)
	}
	return yamlval.Text(data), err
}

// Decode returns the objects in a stream of YAML or JSON, with lists
// flattened. A document that is no object is an error.
func (s *Step) Decode(file, text string) ([]Object, error) {
	docs, err := yamlval.DecodeFile(file, text, s.Sources.Limits())
	if err != nil {
		return nil, err
	}
	return objectsOf(file, docs)
}

// DecodeUnlessData is Decode for an untemplated file, which is skipped if all
// its documents are data.
func (s *Step) DecodeUnlessData(file, text string) ([]Object, error) {
	docs, err := yamlval.DecodeFile(file, text, s.Sources.Limits())
	if err != nil {
		return nil, err
	}
	if yamlval.AllData(docs) {
		s.Skip(file, "it has no apiVersion, kind or metadata")
		return nil, nil
	}
	return objectsOf(file, docs)
}

func objectsOf(file string, docs []yamlval.Document) (objects []Object, err error) {
	objects = make([]Object, 0, len(docs))
	for _, doc := range docs {
		if objects, err = AppendObject(objects, doc.Value, Position{File: file, Line: doc.Line}); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// Template passes the text of one of the step's inputs through another
// engine, which must be a [Templater].
func (s *Step) Template(ctx context.Context, engine, file, text string) (string, error) {
	templater, ok := s.run.renderer.engine(engine).(Templater)
	if !ok {
		names := slices.DeleteFunc(s.run.renderer.engineNames(), func(name string) bool {
			_, ok := s.run.renderer.engine(name).(Templater)
			return !ok
		})
		return "", &Error{At: s.At, Fault: fmt.Sprintf("%q cannot template an input", engine), Fix: fault.Suggest(engine, names)}
	}
	step, err := s.run.newStep(plannedStep{engine: s.run.renderer.engine(engine), at: s.At})
	if err != nil {
		return "", err
	}
	step.Sources = s.Sources
	return templater.Template(ctx, step, file, text)
}

// Secret returns the Application's stable generated value for a name. It
// matches expression, which is in OpenShift's syntax: [a-z0-9]{16}.
func (s *Step) Secret(name, expression string) (string, error) {
	if err := derive.Check(expression); err != nil {
		return "", &Error{Fault: fmt.Sprintf("the expression of %s is invalid: %v", name, err), Fix: "write it like [a-zA-Z0-9]{16}"}
	}
	value, err := s.run.deriveSecret(name, expression)
	if err != nil {
		return "", err
	}
	s.Hide(value)
	s.run.result.Generated[name] = value
	return value, nil
}
