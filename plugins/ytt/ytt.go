// Package ytt renders what `ytt -f .` renders. ytt's templates reach nothing
// but the files and values that are built for them here.
package ytt

import (
	"context"
	"fmt"
	"os"
	"strings"

	"carvel.dev/ytt/pkg/cmd/ui"
	"carvel.dev/ytt/pkg/files"
	"carvel.dev/ytt/pkg/version"
	"carvel.dev/ytt/pkg/workspace"
	"carvel.dev/ytt/pkg/workspace/datavalues"
	"carvel.dev/ytt/pkg/yamlmeta"
	_ "carvel.dev/ytt/pkg/yttlibraryext" // adds @ytt:toml

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// embeddedVersion answers version.require_at_least. A test holds it to go.mod.
const embeddedVersion = "0.52.0"

var (
	ignoreUnknownComments = render.Setting{Name: "ignore-unknown-comments", Kind: render.Bool, Default: "false",
		Doc: "Allow plain # comments in templates, as ytt's flag of this name does."}
	implicitMapKeyOverrides = render.Setting{Name: "implicit-map-key-overrides", Kind: render.Bool, Default: "false",
		Doc: "Let a repeated map key override the earlier one, as ytt's flag of this name does."}
)

type engine struct{}

// New returns the engine.
func New() render.Engine { return engine{} }

func (engine) Info() render.Info {
	return render.Info{
		Name:     "ytt",
		Doc:      "Renders ytt templates, and applies overlays to them and to the objects of earlier steps.",
		Settings: []render.Setting{render.FilesSetting(), render.ExcludeSetting(), ignoreUnknownComments, implicitMapKeyOverrides},
	}
}

func (engine) Render(ctx context.Context, step *render.Step, prior []render.Object) (objects []render.Object, err error) {
	s := newSession(ctx, step)
	defer s.finish(&err)
	s.addPrior(prior)
	if err := s.addFiles(); err != nil {
		return nil, err
	}
	docs, err := s.evaluate()
	if err != nil {
		return nil, err
	}
	if err := s.checkNothingSkipped(); err != nil {
		return nil, err
	}
	for _, doc := range docs {
		at := s.origin(doc.Position)
		value, err := plain(doc.Value, step.Sources.Limits())
		if err != nil {
			return nil, fault.At(at, err)
		}
		if isToolConfig(value) {
			step.Skip(at.String(), "a kapp or kbld Config is not a Kubernetes object")
		} else if objects, err = render.AppendObject(objects, value, at); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func isToolConfig(value any) bool {
	group, _, _ := strings.Cut(yamlval.Get[string](value, "apiVersion"), "/")
	// kbld also reads its settings under other kinds, and has no cluster objects at all.
	return group == "kbld.k14s.io" || group == "kapp.k14s.io" && yamlval.Get[string](value, "kind") == "Config"
}

// Template implements render.Templater. With no schema to declare any, every
// value is a data value.
func (engine) Template(ctx context.Context, step *render.Step, file, text string) (_ string, err error) {
	s := newSession(ctx, step)
	defer s.finish(&err)
	s.takesAnyValue = true
	in := &input{File: render.File{Name: file, Within: "input.yml"}, step: step, text: text, isText: true}
	if err := in.checkExpansion(); err != nil {
		return "", err
	}
	s.add(in)
	docs, err := s.evaluate()
	var out []byte
	for _, doc := range docs {
		value, err := plain(doc.Value, step.Sources.Limits())
		if err != nil {
			return "", fault.At(s.origin(doc.Position), err)
		}
		out = yamlval.Append(append(out, "---\n"...), value)
	}
	if err == nil {
		s.trace.ShowText("the text of "+file, string(out))
	}
	return string(out), err
}

// session is one run of ytt.
type session struct {
	step          *render.Step
	inputs        []*input
	byWithin      map[string][]*input
	priorLines    []int // where each earlier object starts in priorFile
	priorPlaces   []fault.Position
	takesAnyValue bool
	onlyDeclares  bool
	secretErr     error
	trace         *explain.Trace
	ignoredValues []render.Value     // those that nothing declares
	reads         *explain.Reads     // cached by references
	dataValues    *yamlmeta.Document // the final values, once they are known
}

func newSession(ctx context.Context, step *render.Step) *session {
	version.Version = embeddedVersion
	s := &session{step: step, trace: explain.From(ctx), byWithin: map[string][]*input{}}
	s.declareLoomModule()
	return s
}

// finish turns ytt's errors, and its panics on odd YAML, into ours.
func (s *session) finish(err *error) {
	if panicked := recover(); panicked != nil {
		*err = fmt.Errorf("cannot handle this input: %v", panicked)
	}
	if *err != nil {
		*err = s.translate(*err)
	}
}

func (s *session) library(validate bool) *workspace.LibraryExecution {
	list := make([]*files.File, len(s.inputs))
	for i, in := range s.inputs {
		list[i] = in.file
	}
	root := workspace.NewRootLibrary(files.NewSortedFiles(list))
	options := workspace.TemplateLoaderOpts{
		IgnoreUnknownComments:   s.step.Bool(ignoreUnknownComments),
		ImplicitMapKeyOverrides: s.step.Bool(implicitMapKeyOverrides),
	}
	factory := workspace.NewLibraryExecutionFactory(ui.NewCustomWriterTTY(false, os.Stderr, os.Stderr), options, !validate)
	return factory.New(workspace.LibraryExecutionContext{Current: root, Root: root})
}

// evaluate follows the ytt command: schema, then values, then templates and overlays.
func (s *session) evaluate() ([]*yamlmeta.Document, error) {
	library := s.library(true)
	withheld := s.withholdPossibleData()
	restore := s.hideTemplatesFromScans()
	schema, librarySchemas, err := library.Schemas(nil)
	if err != nil {
		return nil, err
	}
	s.dropLibraryPlaceholders(schema)
	var overlays []*datavalues.Envelope
	if len(s.step.Values()) > 0 {
		if overlays, err = s.valueOverlays(schema); err != nil {
			return nil, err
		}
	}
	values, libraryValues, err := library.Values(overlays, schema)
	if err != nil {
		return nil, err
	}
	s.dataValues = values.Doc
	s.showValues(values)
	restore()
	result, err := library.Eval(values, libraryValues, librarySchemas)
	if s.restoreUnread(withheld) {
		// After a failure, a file may be unread only because its template did not run.
		if repeated, repeatedErr := library.Eval(values, libraryValues, librarySchemas); err == nil || repeatedErr == nil {
			result, err = repeated, repeatedErr
		}
	}
	if err != nil {
		return nil, err
	}
	var docs []*yamlmeta.Document
	for _, doc := range result.DocSet.Items {
		if !doc.IsEmpty() {
			docs = append(docs, doc)
		}
	}
	return docs, nil
}
