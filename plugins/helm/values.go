package helm

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/engine/helmchart"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// addValues gives the chart its values, in rising precedence.
func addValues(ctx context.Context, step *render.Step, opts *helmchart.Options) error {
	for _, name := range step.List(chartValuesSetting) {
		opts.Values = append(opts.Values, helmchart.File{Name: name, InChart: true})
	}
	for _, setting := range []render.Setting{valuesSetting, optionalValuesSetting} {
		refs, err := listValueFiles(step, setting)
		if err != nil {
			return fault.At(step.Where(setting), err)
		}
		for _, ref := range refs {
			file, err := read(ctx, step, ref)
			if ref.Optional && errors.Is(err, fs.ErrNotExist) {
				step.Skip(step.Redact(file.Name), "it is optional, and missing")
				continue
			} else if err != nil {
				return fault.At(step.Where(setting), err)
			}
			text := yamlval.Text(file.Data)
			if engine := step.Text(templateSetting); engine != "" && sops.Of(step.Sources).Opens(file.Name, file.Data) {
				if err := refuseTemplateCode(ctx, step, engine, file.Name, text); err != nil {
					return err
				}
			} else if engine != "" {
				written := text
				if text, err = step.Template(ctx, engine, file.Name, written); err != nil {
					return err
				}
				if text != written {
					file.At, file.Template = fault.Position{File: file.Name + " (templated)"}, written
				}
			}
			file.Data = []byte(text)
			opts.Values = append(opts.Values, file)
		}
	}
	if inline := step.YAML(inlineValuesSetting); inline != nil {
		if _, isMap := inline.(map[string]any); !isMap {
			return &fault.Error{At: step.Where(inlineValuesSetting), Fault: "inline-values is not a map", Fix: "write `name: value` lines; files go in values"}
		}
		opts.Values = append(opts.Values, helmchart.File{Name: inlineValuesSetting.Name, Data: yamlval.Encode(inline)})
	}
	opts.OnDefaultValues = func(data []byte) { rejectNestedEnv(step, append([]helmchart.File{{Data: data}}, opts.Values...)) }
	return addSetValues(ctx, step, opts)
}

func addSetValues(ctx context.Context, step *render.Step, opts *helmchart.Options) error {
	opts.Set, opts.SetString, opts.SetFile = map[string]string{}, map[string]string{}, map[string]helmchart.File{}
	for key, text := range step.Map(setSetting) {
		opts.Set[key] = typed(text)
	}
	for key, text := range step.Map(setStringSetting) {
		opts.SetString[key] = literal(text)
	}
	files := step.Map(setFileSetting)
	for _, key := range slices.Sorted(maps.Keys(files)) {
		ref, err := sops.ParseReference(files[key])
		if err == nil {
			opts.SetFile[key], err = read(ctx, step, ref)
		}
		if err != nil {
			return fault.At(step.Where(setFileSetting), err)
		}
	}
	for _, value := range step.Values() {
		// Other parameters, like env, are for ${X} and for the other steps.
		if value.InValues {
			step.Claim(value.Name)
			opts.Set[value.Name] = typed(value.Text)
			delete(opts.SetString, value.Name) // Helm would let these win
			delete(opts.SetFile, value.Name)
		}
	}
	return nil
}

// typed spells a value for --set: text, unless it is a {list}.
func typed(text string) string {
	if strings.HasPrefix(text, "{") && strings.Index(text, "}") == len(text)-1 {
		return text
	}
	return literal(text)
}

// literal escapes all that --set would otherwise drop, split at or read as a list.
func literal(text string) string {
	return strings.NewReplacer(`\`, `\\`, ",", `\,`, "{", `\{`).Replace(text)
}

// read returns a file or URL. Its Name is safe to print, even after an error.
func read(ctx context.Context, step *render.Step, ref sops.Reference) (helmchart.File, error) {
	file, err := readPathOrURL(ctx, step, ref.Name)
	if err == nil && (ref.IsSecret || sops.Of(step.Sources).Opens(file.Name, file.Data)) {
		step.NoteSecretFile(string(file.Data))
	}
	return file, err
}

func readPathOrURL(ctx context.Context, step *render.Step, name string) (helmchart.File, error) {
	if !strings.Contains(name, "://") {
		data, err := step.Sources.ReadFile(name)
		return helmchart.File{Name: name, Data: data}, err
	}
	response, err := step.Sources.Fetch(ctx, name, nil)
	if err != nil {
		return helmchart.File{Name: "a URL"}, err
	}
	return helmchart.File{Name: response.URL, Data: response.Body}, nil
}
