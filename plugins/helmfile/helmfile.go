// Package helmfile is the engine for Helmfile. It runs the helmfile on PATH,
// whose templates and hooks can run any program, so it needs the operator's
// exec grant.
package helmfile

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/engine/helmchart"
	"github.com/argocd-loom/argocd-loom/internal/engine/workdir"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/render"
)

type engine struct{}

// New returns the engine.
func New() render.Engine { return engine{} }

func (engine) Info() render.Info {
	return render.Info{Name: "helmfile", Doc: "Adds what helmfile template prints. The operator must grant exec.", Settings: settings(),
		ValueSettings: []render.Setting{stateValuesFilesSetting, stateValuesSetting, stateValuesSetSetting}}
}

func (e engine) Render(ctx context.Context, step *render.Step, prior []render.Object) ([]render.Object, error) {
	if err := refuseOtherPlugins(step); err != nil {
		return nil, err
	}
	selectors, err := selectorsOf(step)
	if err != nil {
		return nil, err
	}
	files, err := gather(step)
	if err != nil {
		return nil, err
	}
	if err := refuseUnread(step, files); err != nil {
		return nil, err
	}
	flags, err := templateFlags(step, files)
	if err != nil {
		return nil, err
	}
	explain.From(ctx).Tell(e.Info().Name, verdictOn(claimValues(step, files)))
	helmfile, err := prepare(step, files)
	if err != nil {
		return nil, err
	}
	// Helmfile itself complains only if no selector at all matches.
	if len(selectors) > 1 {
		for _, selector := range selectors {
			if _, err := helmfile.run(ctx, []string{selector}, "list", "--skip-charts"); err != nil {
				return nil, err
			}
		}
	}
	if err := helmfile.openReleaseFiles(ctx, selectors); err != nil {
		return nil, err
	}
	outputs, err := helmfile.renderReleases(ctx, selectors, flags)
	if err != nil {
		return nil, err
	}
	helmfile.warnOfMissing()
	for _, output := range outputs {
		explain.From(ctx).ShowText(files.entry, output.text)
		if prior, err = appendOutput(step, prior, output); err != nil {
			return nil, err
		}
	}
	return prior, nil
}

// program is helmfile, ready to run in a copy of the files.
type program struct {
	step  *render.Step
	files *gathered
	dir   string
	flags []string
	env   map[string]string
	// closed are the copy's encrypted files; see closeEncrypted.
	closed []closedFile
}

func prepare(step *render.Step, files *gathered) (*program, error) {
	dir, err := files.copy.Write()
	if err != nil {
		return nil, err
	}
	flags, err := globalFlags(step, files.entry, dir)
	if err != nil {
		return nil, err
	}
	p := &program{step: step, files: files, dir: dir, flags: flags, env: environ(step, dir)}
	if err := p.addAPIVersions(); err != nil {
		return nil, err
	}
	return p, p.closeEncrypted()
}

func (p *program) run(ctx context.Context, selectors []string, command string, flags ...string) ([]byte, error) {
	args := slices.Concat(p.flags, helmchart.Flags("selector", selectors...), []string{command}, flags)
	for {
		output, err := p.step.Sources.Run(ctx, render.Command{Program: "helmfile", Args: args, Dir: p.dir, Env: p.env, RepositoryCode: true})
		exit, failed := errors.AsType[*render.ExitError](err)
		if !failed {
			return output, fault.At(fault.Position{File: p.files.entry}, err)
		}
		isAskedFor := func(file closedFile) bool { return strings.Contains(exit.Stderr, file.alias) }
		if opened, err := p.open(isAskedFor); err != nil {
			return nil, err
		} else if !opened {
			return nil, p.explain(exit, selectors)
		}
	}
}

func environ(step *render.Step, dir string) map[string]string {
	env := workdir.Environ(step)
	env["PWD"] = dir
	// Remote helmfiles and charts come by git, which fails if Landlock hides its system-wide configuration.
	env["GIT_CONFIG_NOSYSTEM"] = "1"
	// This is the kube context's namespace to Helm: a release's own wins over it.
	if namespace := step.Request.Namespace(); namespace != "" {
		env["HELM_NAMESPACE"] = namespace
	}
	return env
}
