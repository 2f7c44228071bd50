package render

import (
	"fmt"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// plan returns the steps to run, and keeps them for refuseIgnored.
func (r *run) plan() ([]plannedStep, error) {
	steps := r.config.steps
	if len(steps) > 0 {
		if err := r.config.checkBesideSteps(); err != nil {
			return nil, err
		}
		r.explain("plan: %d steps from %s", len(steps), steps[0].at.File)
	} else {
		engine, err := r.oneEngine()
		if err != nil {
			return nil, err
		}
		steps = []plannedStep{{engine: engine}}
	}
	r.config.plan = steps
	return steps, nil
}

func (c *config) checkBesideSteps() error {
	for _, name := range append(c.renderer.choosingSettings(), FilesSetting().Name) {
		if given, ok := c.settings[name]; ok {
			return &Error{At: given.at, Fault: fmt.Sprintf("%s cannot be set beside the steps at %s", name, c.steps[0].at),
				Fix: "remove it, and set it on the step that needs it"}
		}
	}
	return nil
}

func (r *run) oneEngine() (Engine, error) {
	name, why := r.namedEngine()
	if name == "" {
		found, err := r.detect()
		if err != nil {
			return nil, err
		}
		name, why, r.config.detected = found.name, found.why, &found
	}
	engine := r.renderer.engine(name)
	if engine == nil {
		return nil, &Error{Fault: fmt.Sprintf("there is no engine %q (%s)", name, why), Fix: fault.Suggest(name, r.renderer.engineNames())}
	}
	if err := r.config.checkSelection(name, why); err != nil {
		return nil, err
	}
	r.explain("plan: %s (%s)", name, why)
	return engine, nil
}

// namedEngine returns the engine that the author or the operator chose, or "".
func (r *run) namedEngine() (name, why string) {
	if given, ok := r.config.settings[engineSetting.Name]; ok {
		return given.text, "set by " + given.at.String()
	}
	if preset := r.config.presetEngine; preset.text != "" {
		return preset.text, "preset by " + preset.at.String()
	}
	if r.request.Engine != "" {
		return r.request.Engine, "preset by --engine"
	}
	for _, c := range r.renderer.candidates() {
		if given, ok := r.config.settings[c.Setting]; ok {
			return c.name, given.at.String() + " is set"
		}
	}
	return "", ""
}

// checkSelection refuses a choice of files for an engine that selects none.
func (c *config) checkSelection(engine, why string) error {
	for _, setting := range []Setting{FilesSetting(), ExcludeSetting()} {
		if given, ok := c.settings[setting.Name]; ok && !slices.Contains(c.options[setting.Name].Engines, engine) {
			return &Error{At: given.at, Fault: fmt.Sprintf("%s has no effect on the engine %s (%s)", setting.Name, engine, why),
				Fix: "remove it, or choose another engine with LOOM_ENGINE"}
		}
	}
	return nil
}

func enginesOf(plan []plannedStep) (names []string) {
	for _, planned := range plan {
		names = append(names, planned.engine.Info().Name)
	}
	return names
}
