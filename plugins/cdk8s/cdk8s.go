// Package cdk8s is the engine for cdk8s apps in JavaScript or TypeScript. It
// runs the repository's code, so it needs the operator's exec grant.
package cdk8s

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/engine/workdir"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

var (
	pathSetting = render.Setting{Name: "path", Default: ".",
		Doc: "The folder that holds cdk8s.yaml, package.json and package-lock.json."}
	includeSetting = render.Setting{Name: "include", Kind: render.List,
		Doc: "Files and folders outside that folder that the app needs."}
	scriptsSetting = render.Setting{Name: "scripts", Kind: render.List,
		Doc: "Scripts of package.json to run before the app, such as compile."}
)

type engine struct{}

// New returns the engine.
func New() render.Engine { return engine{} }

func (engine) Info() render.Info {
	return render.Info{
		Name:     "cdk8s",
		Doc:      "Installs a cdk8s app's locked npm packages, and adds what it synthesises. The operator must grant exec.",
		Settings: []render.Setting{pathSetting, includeSetting, scriptsSetting},
	}
}

func (engine) Render(ctx context.Context, step *render.Step, prior []render.Object) ([]render.Object, error) {
	folder := path.Clean(step.Text(pathSetting))
	config, err := readConfig(step, folder)
	if err != nil {
		return nil, fault.At(step.Where(pathSetting), err)
	}
	dir, err := stage(step, folder, config.output)
	if err != nil {
		return nil, err
	}
	if err := synthesise(ctx, step, dir, config); err != nil {
		return nil, err
	}
	objects, err := readOutput(step, filepath.Join(dir, config.output), path.Join(folder, config.output))
	if err != nil {
		return nil, fault.At(config.at, err)
	}
	return append(prior, objects...), nil
}

// launcher runs a command as an npm script would, or a program with arguments,
// and sends all that it prints to stderr: tsc and validations report on stdout.
// `npm exec --call` will not do, since an npx inside it inherits the call.
const launcher = `
const [, command, ...args] = process.argv;
process.env.PATH = path.resolve("node_modules/.bin") + path.delimiter + process.env.PATH;
process.exitCode = child_process.spawnSync(command, args, {shell: args.length == 0, stdio: ["ignore", 2, 2]}).status ?? 1;`

func synthesise(ctx context.Context, step *render.Step, dir string, config *config) error {
	// Without yes, npx fetches no package that is not locked.
	env := map[string]string{"npm_config_yes": "false", "npm_config_audit": "false", "npm_config_fund": "false", "npm_config_update_notifier": "false"}
	run := func(what, fix, program string, args ...string) error {
		_, err := step.Sources.Run(ctx, render.Command{Program: program, Args: args, Dir: dir, Env: env, RepositoryCode: true})
		if exit, ok := errors.AsType[*render.ExitError](err); ok {
			problem := fmt.Sprintf("%s failed with exit code %d:\n%s", what, exit.Code, shorten(exit.Stderr, dir))
			return &fault.Error{At: config.at, Fault: strings.TrimSuffix(problem, ":\n"), Fix: fix}
		}
		return fault.At(config.at, err)
	}
	launch := func(what, fix string, command ...string) error {
		return run(what, fix, "node", append([]string{"--eval", launcher, "--"}, command...)...)
	}
	if err := run("npm ci", "run npm install and commit package-lock.json, or check that the registry can be reached", "npm", "ci", "--include=dev"); err != nil {
		return err
	}
	step.ClaimAll()
	for _, value := range step.Values() {
		step.Claim(value.Name) // the app may read any of them from its environment
	}
	maps.Copy(env, workdir.Environ(step))
	env["CDK8S_OUTDIR"] = config.output
	for _, script := range step.List(scriptsSetting) {
		if err := launch("the script "+script, "correct it, or the setting scripts", "npm", "run", "--", script); err != nil {
			return err
		}
	}
	if config.hasValidations {
		return launch("cdk8s synth", "correct what it reports; validations need cdk8s-cli in package.json", "cdk8s synth --no-check-upgrade")
	}
	// All that `cdk8s synth` would do, without the 150 packages that it needs.
	return launch("the app", "correct it; files outside its folder need the setting include", config.app)
}

// shorten drops what differs on each render, and the frames that are not the author's.
func shorten(stderr, dir string) string {
	var kept []string
	for line := range strings.SplitSeq(stderr, "\n") {
		text := strings.TrimSpace(line)
		isForeignFrame := strings.HasPrefix(text, "at ") && (strings.Contains(text, "node:") || strings.Contains(text, "node_modules"))
		if text != "" && !isForeignFrame && !strings.Contains(text, "/_logs") && !strings.HasPrefix(text, "npm warn") {
			kept = append(kept, "    "+strings.ReplaceAll(strings.ReplaceAll(line, dir+string(filepath.Separator), ""), dir, "."))
		}
	}
	return strings.Join(kept, "\n")
}
