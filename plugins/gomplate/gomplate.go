// Package gomplate renders what `cat ./* | gomplate` renders, except that
// files never fuse and templates reach nothing but their step's Sources.
//
// gomplate's own Renderer cannot be confined, so this runs text/template with
// gomplate's function packages.
package gomplate

import (
	"context"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/random"
	"github.com/argocd-loom/argocd-loom/render"
)

var (
	configSetting = render.Setting{Name: "config",
		Doc: "The path of gomplate's config file, such as ../../.gomplate.yaml. Default: the folder's own .gomplate.yaml."}
	leftDelim = render.Setting{Name: "left-delim", Literal: true,
		Doc: "The text that opens a template action. Default: {{, or leftDelim in .gomplate.yaml."}
	rightDelim = render.Setting{Name: "right-delim", Literal: true,
		Doc: "The text that closes a template action. Default: }}, or rightDelim in .gomplate.yaml."}
	passthrough = render.Setting{Name: "passthrough", Kind: render.List,
		Doc: "Files, folders or globs to deploy as they are, untemplated."}
	datasourcesSetting = render.Setting{Name: "datasources", Kind: render.Map,
		Doc: "Datasources by name: files or folders in the repository, granted URLs, env:NAME or merge:a|b."}
	templateObjects = render.Setting{Name: "template-objects", Kind: render.Bool, Default: "false",
		Doc: "Template the strings in the objects of earlier steps. Then only the files that are named are read."}
)

type engine struct{}

// New returns the engine.
func New() render.Engine { return engine{} }

func (engine) Info() render.Info {
	return render.Info{
		Name: "gomplate",
		Doc:  "Renders Go templates with gomplate's functions and datasources.",
		Settings: []render.Setting{
			render.FilesSetting(), render.ExcludeSetting(), configSetting, leftDelim, rightDelim, passthrough, datasourcesSetting, templateObjects,
		},
	}
}

func (engine) Render(ctx context.Context, step *render.Step, prior []render.Object) ([]render.Object, error) {
	if dryrun.IsPartial(ctx) {
		return nil, dryrun.ErrNeedsObjects
	}
	templates := random.Templates[[]render.Object]{Namespace: step.Request.Namespace(), Decode: func(objects []render.Object) ([]random.Object, error) {
		decoded := make([]random.Object, len(objects))
		for i, object := range objects {
			decoded[i] = random.Object{Data: object.Data, At: object.At}
		}
		return decoded, nil
	}}
	return runSessions(ctx, step, prior, templates, func(s *session) ([]render.Object, error) { return s.renderObjects(prior) })
}

// renderObjects does not change prior, since it may be called again.
func (s *session) renderObjects(prior []render.Object) ([]render.Object, error) {
	inputs, err := s.readInputs()
	if err != nil {
		return nil, err
	}
	if err := s.execute(inputs); err != nil {
		return nil, err
	}
	objects := slices.Clone(prior)
	if s.step.Bool(templateObjects) {
		shield := sops.Of(s.step.Sources).Shield(func(text string) bool { return strings.Contains(text, s.left) })
		for i := range objects {
			object := &objects[i]
			object.Data = yamlval.Get[map[string]any](yamlval.Clone(object.Data))
			shield.Cover(object.Data)
			if err := s.templateStrings(object.Data); err != nil {
				return nil, fault.At(object.At, err)
			}
			shield.Uncover(object.Data)
		}
	}
	for i, in := range inputs {
		found, err := s.objectsOf(in, s.out.piecesOf(i))
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// Template implements render.Templater.
func (engine) Template(ctx context.Context, step *render.Step, file, text string) (string, error) {
	templates := random.Templates[string]{IsInput: true, Decode: func(output string) ([]random.Object, error) {
		return random.DecodeYAML(file+" (templated)", output, step.Sources.Limits())
	}}
	return runSessions(ctx, step, nil, templates, func(s *session) (string, error) {
		if err := s.execute([]input{{File: render.File{Name: file}, text: text}}); err != nil {
			return "", err
		}
		return s.out.text.String(), nil
	})
}

func (s *session) objectsOf(in input, pieces []piece) ([]render.Object, error) {
	// defineDatasource names its files only as the templates run.
	if skip, err := s.isSideFile(in); skip || err != nil {
		return nil, err
	}
	if in.isEncrypted {
		return s.decodeEncrypted(in)
	}
	if in.untemplated {
		return s.step.Decode(in.Name, in.text)
	}
	var objects []render.Object
	for _, p := range pieces {
		found, err := s.step.Decode(in.Name, s.out.text.String()[p.start:p.end])
		if err != nil {
			return nil, s.outputError(err, p)
		}
		for _, object := range found {
			object.At = s.out.origin(p, object.At)
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// decodeEncrypted returns the objects of an encrypted input, which is never run.
// It refuses an action in their unencrypted part, unless the file is passed through.
func (s *session) decodeEncrypted(in input) ([]render.Object, error) {
	objects, err := s.step.DecodeUnlessData(in.Name, in.text)
	if err != nil || len(objects) == 0 || in.isPassedThrough {
		return objects, err
	}
	stored, err := s.step.Sources.ReadFile(in.Name)
	if err != nil {
		return nil, err
	}
	if before, _, found := strings.Cut(string(stored), s.left); found {
		return nil, &fault.Error{At: fault.Position{File: in.Name, Line: 1 + strings.Count(before, "\n")},
			Fault: "an encrypted file is not run as a template, so this " + s.left + " action would be deployed as text",
			Fix:   "move the secret values to an encrypted value file; or, if the action is meant for another program, list the file in LOOM_GOMPLATE_PASSTHROUGH"}
	}
	return objects, nil
}

// templateStrings templates each string alone, so that no result can change
// an object's structure.
func (s *session) templateStrings(object map[string]any) (err error) {
	yamlval.ReplaceStrings(object, func(text string) string {
		if err == nil {
			err = s.unread.check("", text)
		}
		if err == nil && strings.Contains(text, s.left) {
			text, err = s.templates.Inline(text)
			err = s.templateError(err)
		}
		return text
	})
	return err
}
