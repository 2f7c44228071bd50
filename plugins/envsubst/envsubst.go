// Package envsubst is the engine that replaces $X and ${X} in manifests. Unlike
// gettext's envsubst it never replaces an unknown name with nothing, and works on parsed YAML.
package envsubst

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/vars"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

var namesSetting = render.Setting{Name: "names", Kind: render.List,
	Doc: "Replace only these names, each of which needs a value or a default. Default: every name that has a value, or a default outside a script."}

const missing = "set it in plugin.env or a PARAM_FILE"

type engine struct{}

// New returns the engine.
func New() render.Engine { return engine{} }

func (engine) Info() render.Info {
	return render.Info{
		Name:     "envsubst",
		Doc:      "Replaces $X and ${X} in files or, if files is not set, in the objects of earlier steps.",
		Settings: []render.Setting{render.FilesSetting(), render.ExcludeSetting(), namesSetting},
	}
}

func (engine) Render(ctx context.Context, step *render.Step, objects []render.Object) ([]render.Object, error) {
	filler, err := newFiller(step)
	if err != nil {
		return nil, err
	}
	if step.Follows() && !step.IsSet(render.FilesSetting()) {
		return fillObjects(filler, objects, sops.Of(step.Sources).Shield(holdsReference))
	}
	files, err := step.Files(render.Selection{})
	if err != nil {
		return nil, err
	}
	// Check before any file is decrypted, after which error messages are withheld.
	for _, file := range files {
		if err := refuseReferences(step, *filler, file.Name); err != nil {
			return nil, err
		}
	}
	for _, file := range files {
		found, err := readObjects(ctx, step, filler, file.Name)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// Template implements render.Templater.
func (engine) Template(ctx context.Context, step *render.Step, file, text string) (string, error) {
	filler, err := newFiller(step)
	if err != nil || !strings.Contains(text, "$") {
		return text, err
	}
	docs, err := fillFile(filler, file, text)
	if err != nil {
		return "", err
	}
	showText(ctx, file, docs)
	return encode(docs), nil
}

func encode(docs []yamlval.Document) string {
	var out []byte
	for _, doc := range docs {
		out = yamlval.Append(append(out, "---\n"...), doc.Value)
	}
	return string(out)
}

// showText has no text from before the parse, which comes first here.
func showText(ctx context.Context, file string, docs []yamlval.Document) {
	if trace := explain.From(ctx); trace.WantsText() {
		trace.ShowText("the documents of "+file+", which envsubst parses before it fills them in", encode(docs))
	}
}

func newFiller(step *render.Step) (*vars.Filler, error) {
	names, isLimited := map[string]bool{}, step.IsSet(namesSetting)
	for _, name := range step.List(namesSetting) {
		if names[name] = true; !vars.IsName(name) {
			return nil, &fault.Error{At: step.Where(namesSetting), Fault: "an entry of names is not a valid name", Fix: "write each like REGION, without the $"}
		}
	}
	filler := &vars.Filler{
		Limits:  step.Sources.Limits(),
		Missing: missing,
		Owns:    func(name string) bool { return !isLimited || names[name] },
		Lookup: func(ref vars.Part) (vars.Value, bool, error) {
			text, found, err := step.Getenv(ref.Name)
			_, isArgoCDs := step.Request.Build[ref.Name]
			switch {
			case !isLimited && ref.Form != vars.Required:
				err = nil // a script's $HOME is not the sidecar's
			case err == nil && !found && (ref.Form == vars.Bare || ref.Form == vars.Braced):
				err = &fault.Error{Fault: ref.Name + " has no value", Fix: fmt.Sprintf("%s, or write ${%s:-default}", missing, ref.Name)}
			}
			return vars.Value{Text: text, AlwaysText: isArgoCDs}, found, err
		},
	}
	if !isLimited {
		filler.CheckUnset = checkUnset
	}
	return filler, nil
}

// checkUnset refuses a reference without a value where neither its default nor
// its own text is a safe result. With names, the author has said which references are ours.
func checkUnset(ref vars.Part, context vars.Context) error {
	const listNames = "list the names to replace in the setting names (LOOM_ENVSUBST_NAMES)"
	// Lower-case names without braces are usually another program's, such as Argo CD's $values.
	isEnvStyle := ref.Form == vars.Braced || ref.Form == vars.Bare && ref.Name == strings.ToUpper(ref.Name)
	switch {
	case context.InScript && ref.Form == vars.Default:
		return &fault.Error{Fault: ref.Name + " has no value, and its default is inside a script, where it may be meant for the shell",
			Fix: fmt.Sprintf("%s; or set %s, or write $${%[2]s:-…} to keep the reference", listNames, ref.Name)}
	case context.IsWholeScalar && isEnvStyle && !context.InScript:
		return &fault.Error{Fault: ref.Name + " has no value, and the text of its reference would be deployed as the value",
			Fix: fmt.Sprintf("%s, or write ${%s:-default}; to keep the reference, write $${%[2]s}, or %s", missing, ref.Name, listNames)}
	}
	return nil
}

// refuseReferences fails if filler would replace or refuse a reference in the
// unencrypted part of an encrypted file, which is never run as a template.
func refuseReferences(step *render.Step, filler vars.Filler, file string) error {
	stored, err := step.Sources.ReadFile(file)
	if err != nil || !slices.Contains(stored, '$') || !sops.Of(step.Sources).Opens(file, stored) {
		return err
	}
	text := yamlval.Text(stored)
	if docs, err := yamlval.Decode(text, filler.Limits); err != nil || yamlval.AllData(docs) {
		return nil // decryption reports an invalid file
	}
	lookup := filler.Lookup
	filler.Lookup = func(ref vars.Part) (vars.Value, bool, error) {
		_, found, err := lookup(ref)
		if found || ref.Form == vars.Default {
			err = &fault.Error{Fault: "an encrypted file is not run as a template, so its reference to " + ref.Name + " would not be replaced",
				Fix: "write the value itself, or add the file in a yaml step before an envsubst step without files"}
		}
		return vars.Value{}, false, err
	}
	_, err = fillFile(&filler, file, text)
	return err
}

// holdsReference also finds an escaped one, which filling would change.
func holdsReference(text string) bool {
	return strings.Contains(text, "$$") || slices.ContainsFunc(vars.Parse(text), func(part vars.Part) bool { return part.Form != vars.Text })
}

func fillObjects(filler *vars.Filler, prior []render.Object, shield sops.Shield) (objects []render.Object, err error) {
	filler.KnowsFields = true
	for _, object := range prior {
		shield.Cover(object.Data)
		filled, err := filler.FillDecoded(object.Data)
		if err != nil {
			return nil, fault.At(object.At, err)
		}
		shield.Uncover(filled)
		if objects, err = render.AppendObject(objects, filled, object.At); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func readObjects(ctx context.Context, step *render.Step, filler *vars.Filler, file string) (objects []render.Object, err error) {
	text, isEncrypted, err := sops.ReadManifest(step.Sources, file)
	if err != nil {
		return nil, err
	}
	if isEncrypted || !strings.Contains(text, "$") {
		return step.DecodeUnlessData(file, text)
	}
	docs, err := fillFile(filler, file, text)
	if err != nil {
		// An unset name is harmless in a file that is skipped as data.
		lenient := *filler
		lenient.CheckUnset = nil
		var lenientErr error
		if docs, lenientErr = fillFile(&lenient, file, text); lenientErr != nil || !isAllData(docs) {
			return nil, err
		}
	}
	showText(ctx, file, docs)
	if isAllData(docs) {
		step.Skip(file, "it has no apiVersion, kind or metadata")
		return nil, nil
	}
	for _, doc := range docs {
		if objects, err = render.AppendObject(objects, doc.Value, fault.Position{File: file, Line: doc.Line}); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// isAllData is false for a string document, which may be a reference that was meant to bring objects.
func isAllData(docs []yamlval.Document) bool {
	return !slices.ContainsFunc(docs, func(doc yamlval.Document) bool {
		_, isText := doc.Value.(string)
		return isText || !render.IsData(doc.Value)
	})
}

func fillFile(filler *vars.Filler, file, text string) (docs []yamlval.Document, err error) {
	template, err := vars.ParseTemplate(file, text, filler.Owns)
	if err != nil {
		return nil, err
	}
	return filler.FillFile(template)
}
