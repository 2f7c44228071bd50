// Package jsonnet is the engine for Jsonnet. It is embedded, and imports only
// the repository's files.
package jsonnet

import (
	"context"
	"path"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/engine/jsonnet"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

const defaultEntry = "main.jsonnet"

var (
	libsSetting = render.Setting{Name: "libs", Kind: render.List,
		Doc: "Folders to import from, as with jsonnet -J. The later wins. After them come the entry file's folder, lib and vendor beside the nearest jsonnetfile.json, and the Application's folder."}
	extStrSetting = render.Setting{Name: "ext-str", Kind: render.Map,
		Doc: "Strings for std.extVar. They win over values of the same name."}
	extCodeSetting = render.Setting{Name: "ext-code", Kind: render.Map,
		Doc: "Jsonnet expressions for std.extVar."}
	tlaStrSetting = render.Setting{Name: "tla-str", Kind: render.Map,
		Doc: "Strings for a file that is a function. They win over values of the same name."}
	tlaCodeSetting = render.Setting{Name: "tla-code", Kind: render.Map,
		Doc: "Jsonnet expressions for a file that is a function."}
)

type engine struct{}

// New returns the engine.
func New() render.Engine { return engine{} }

func (engine) Info() render.Info {
	return render.Info{
		Name: "jsonnet",
		Doc:  "Adds the objects that main.jsonnet, or each of files, evaluates to.",
		Settings: []render.Setting{render.FilesSetting(), render.ExcludeSetting(),
			libsSetting, extStrSetting, extCodeSetting, tlaStrSetting, tlaCodeSetting},
		ValueSettings: []render.Setting{extStrSetting, extCodeSetting, tlaStrSetting, tlaCodeSetting},
	}
}

func (e engine) Render(ctx context.Context, step *render.Step, objects []render.Object) ([]render.Object, error) {
	if dryrun.IsPartial(ctx) {
		return nil, dryrun.ErrNeedsObjects
	}
	entries, others, err := selectFiles(step)
	if err != nil {
		return nil, err
	}
	evaluator, err := newEvaluator(step)
	if err != nil {
		return nil, err
	}
	used := usage{}
	explain.From(ctx).Tell(e.Info().Name, used.verdict)
	if err := bindVariables(step, evaluator, used); err != nil {
		return nil, err
	}
	given, err := givenArguments(step, evaluator, entries)
	if err != nil {
		return nil, err
	}
	for _, file := range entries {
		arguments, err := argumentsFor(step, evaluator, file, given, used)
		if err != nil {
			return nil, err
		}
		text, err := evaluator.Evaluate(file, arguments)
		if err != nil {
			return nil, err
		}
		explain.From(ctx).ShowText(file, text)
		if objects, err = appendOutput(objects, file, text, step.Sources.Limits()); err != nil {
			return nil, err
		}
		if err := checkTankaSpec(step, file); err != nil {
			return nil, err
		}
	}
	return objects, checkOthers(step, evaluator, others)
}

// selectFiles returns the files to evaluate, and the others that a folder or a glob holds.
func selectFiles(step *render.Step) (entries, others []string, err error) {
	selection := render.Selection{AnyExtension: true}
	if !step.IsSet(render.FilesSetting()) {
		if _, err := step.Sources.Stat(defaultEntry); err != nil {
			problem := fault.From(fault.At(step.At, err))
			problem.Fix = "name the files to evaluate in the step's files, or in LOOM_FILES"
			return nil, nil, problem
		}
		selection.Inputs, selection.At = []string{defaultEntry}, step.At
	}
	files, err := step.Files(selection)
	if err != nil {
		return nil, nil, err
	}
	for _, file := range files {
		if file.Named || strings.EqualFold(path.Ext(file.Name), ".jsonnet") {
			entries = append(entries, file.Name)
		} else {
			others = append(others, file.Name)
		}
	}
	if len(entries) == 0 {
		return nil, nil, &fault.Error{At: step.Where(render.FilesSetting()), Fault: "the step selects no .jsonnet file", Fix: "correct files and exclude"}
	}
	return entries, others, nil
}

// checkOthers refuses a manifest that was selected, and would not be deployed.
func checkOthers(step *render.Step, evaluator *jsonnet.Evaluator, others []string) error {
	for _, file := range others {
		if evaluator.Imported(file) {
			continue
		}
		if render.IsManifestName(file) && path.Base(file) != tankaSpec {
			data, err := step.Sources.ReadFile(file)
			if err != nil {
				return err
			}
			if yamlval.HoldsObject(yamlval.Text(data)) {
				return &fault.Error{At: fault.Position{File: file}, Fault: "this manifest is among the step's files, but is not Jsonnet",
					Fix: "select only *.jsonnet, and add a yaml step if the manifest is to be deployed"}
			}
		}
		step.Skip(file, "it is not a .jsonnet file")
	}
	return nil
}

func newEvaluator(step *render.Step) (*jsonnet.Evaluator, error) {
	libraries, err := libraryFolders(step)
	if err != nil {
		return nil, fault.At(step.Where(libsSetting), err)
	}
	return jsonnet.New(jsonnet.Options{
		Files:         decrypting{step.Sources},
		Libraries:     libraries,
		MoreLibraries: func(entry string) []string { return bundlerFolders(step.Sources, entry) },
		CodeAsText:    true,
		Hide:          step.Hide,
		MissingImportFix: "correct the path, or add its folder to libs. Packages are not downloaded: run `jb install` and commit vendor. " +
			"With manifest-generate-paths, that annotation must cover the folder",
		MissingVariableFix: "give the Application a value of that name, or set it in ext-str, ext-code, tla-str or tla-code",
	}), nil
}
