package render

import (
	"fmt"
	"slices"
	"strings"
)

// lovelyPrefix starts the variables of argocd-lovely-plugin, which are never meant for anything else.
const lovelyPrefix = "LOVELY_"

// checkForeignValues refuses another plugin's setting that no step or template used.
func (r *run) checkForeignValues(read Folder) error {
	if r.ignoresUnknownValues() {
		return nil
	}
	for _, value := range slices.Concat(r.config.fromEnv, r.config.fromParameters) {
		if value.Text == "" || value.InValues {
			continue
		}
		engine, instead := r.adviceFor(variableName(value.Name))
		if instead == "" || r.uses(value.Name, read) {
			continue
		}
		r.failedStep = ""
		if i := r.stepOf(engine); i >= 0 && len(r.config.steps) > 0 {
			r.failedStep = fmt.Sprintf("%s: step %d (%s)", r.config.plan[i].at, i+1, engine)
		}
		return &Error{At: value.At, Fault: "this is another plugin's setting, and nothing here uses it",
			Fix: instead + "; then remove it, or set LOOM_IGNORE_UNKNOWN_VALUES=true"}
	}
	return nil
}

// uses reports whether a step or a template used a value. An engine that takes
// every value is believed only if a file that it read has the name.
func (r *run) uses(name string, read Folder) bool {
	if !r.config.claimedAll || r.lookedUp[name] {
		return r.claimed[name]
	}
	for file, text := range read.Texts() {
		if !strings.HasPrefix(file, ".argocd-source") && strings.Contains(text, name) {
			return true
		}
	}
	return false
}

// isForeign reports whether a name is spelt exactly as another plugin's variable.
func (r *Renderer) isForeign(name string) bool {
	return slices.ContainsFunc(r.candidates(), func(c candidate) bool {
		instead, _ := c.adviceFor(name)
		return instead != ""
	})
}

// adviceFor looks a variable up in Foreign, where the longest name wins.
func (c candidate) adviceFor(variable string) (instead string, known bool) {
	longest := 0
	for name, text := range c.Foreign {
		if name == variable {
			return text, true
		}
		if prefix, isPattern := strings.CutSuffix(name, "*"); isPattern && len(prefix) > longest && strings.HasPrefix(variable, prefix) {
			instead, longest = text, len(prefix)
		}
	}
	return instead, longest > 0
}

// adviceFor says what to write in place of a variable, and for which engine.
// Where the engines were named, a variable for another one is plainly not meant.
func (r *run) adviceFor(variable string) (engine, instead string) {
	isLovelys := strings.HasPrefix(variable, lovelyPrefix)
	for _, c := range r.renderer.candidates() {
		isDetectable := len(c.Markers) > 0 || c.Find != nil
		if !isLovelys && (r.config.detected == nil || !isDetectable) && r.stepOf(c.name) < 0 {
			continue
		}
		if instead, known := c.adviceFor(variable); known {
			return c.name, instead
		}
	}
	if isLovelys {
		return "", "write what it did as steps in a loom.yaml"
	}
	return "", ""
}

// stepOf returns the index of an engine's first step, or -1.
func (r *run) stepOf(engine string) int {
	return slices.IndexFunc(r.config.plan, func(step plannedStep) bool { return step.engine.Info().Name == engine })
}
