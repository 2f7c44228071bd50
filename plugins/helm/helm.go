// Package helm is the engine for Helm charts.
package helm

import (
	"cmp"
	"context"
	"errors"

	"github.com/argocd-loom/argocd-loom/internal/engine/helmchart"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/render"
)

const engineName = "helm"

type engine struct{}

// New returns the engine.
func New() render.Engine { return engine{} }

func (engine) Info() render.Info {
	return render.Info{Name: engineName, Doc: "Adds the objects of a Helm chart.", Settings: settings(),
		ValueSettings: []render.Setting{valuesSetting, inlineValuesSetting, setSetting, setStringSetting, setFileSetting}}
}

func (engine) Render(ctx context.Context, step *render.Step, prior []render.Object) ([]render.Object, error) {
	opts := optionsOf(step)
	if err := addValues(ctx, step, &opts); err != nil {
		return nil, err
	}
	if trace := explain.From(ctx); trace.WantsLines() {
		addPlaces(trace, step, &opts)
	}
	output, err := helmchart.Template(ctx, step.Sources, opts)
	if err != nil {
		return nil, withParamFileHint(step, fault.At(step.Where(chartSetting), err))
	}
	return helmchart.AppendOutput(step, prior, string(output))
}

// withParamFileHint is for a chart that may have failed because it does not get the values in a PARAM_FILE.
func withParamFileHint(step *render.Step, err error) error {
	problem, isOurs := errors.AsType[*fault.Error](err)
	if !isOurs || fault.KindOf(err) != fault.BadInput || step.At.File != "" || step.IsSet(valuesSetting) {
		return err
	}
	for _, value := range step.Values() {
		if value.Origin == render.FromFile {
			problem.Fix += ". Note that " + engine{}.HowToPass(value, false)
			break
		}
	}
	return problem
}

func optionsOf(step *render.Step) helmchart.Options {
	opts := helmchart.Defaults(step.Request)
	opts.Hide = step.Hide
	opts.Chart, opts.Repo = step.Text(chartSetting), step.Text(repoSetting)
	opts.Version, opts.SHA256 = step.Text(versionSetting), step.Text(sha256Setting)
	opts.ReleaseName = cmp.Or(step.Text(releaseNameSetting), opts.ReleaseName)
	opts.Namespace = cmp.Or(step.Text(namespaceSetting), opts.Namespace)
	opts.KubeVersion = cmp.Or(step.Text(kubeVersionSetting), opts.KubeVersion)
	if step.IsSet(apiVersionsSetting) {
		opts.APIVersions = step.List(apiVersionsSetting)
	}
	opts.SkipCRDs, opts.SkipHooks, opts.SkipTests = step.Bool(skipCRDsSetting), step.Bool(skipHooksSetting), step.Bool(skipTestsSetting)
	opts.SkipSchemaValidation, opts.IsUpgrade = step.Bool(skipSchemaValidationSetting), step.Bool(isUpgradeSetting)
	opts.ShowOnly = step.List(showOnlySetting)
	return opts
}
