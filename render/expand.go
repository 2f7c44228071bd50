package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/vars"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// newStep lays the Application's settings over the step's own, and expands ${X} in them.
func (r *run) newStep(planned plannedStep) (*Step, error) {
	step := &Step{Request: r.request, Sources: r.sources, At: planned.at, run: r, engine: planned.engine, settings: map[string]given{}}
	info := planned.engine.Info()
	for _, setting := range info.Settings {
		value, isSet := planned.settings[setting.Name]
		if outer, ok := r.config.settings[optionOf(info.Name, setting).Parameter]; ok {
			switch {
			case setting.Name == ExcludeSetting().Name:
				// Replacing the step's own list would deploy what it left out.
				outer.list = slices.Concat(value.list, outer.list)
				value = outer
			case !isSet || !outer.inConfig:
				value = outer
			}
			isSet = true
		}
		if !isSet {
			continue
		}
		r.spareFileNames(value.list)
		var err error
		switch name, whole := wholeReference(value.data); {
		case setting.Literal:
		case whole:
			if value, err = step.expandToYAML(value, name); err == nil && value.data == nil {
				continue
			}
		default:
			value, err = step.expandGiven(value)
		}
		if err != nil {
			return nil, At(value.at, err)
		}
		step.settings[setting.Name] = value
	}
	return step, nil
}

// wholeReference returns X if a YAML setting is one ${X} and nothing else.
func wholeReference(data any) (name string, ok bool) {
	text, _ := data.(string)
	parts := vars.Parse(strings.TrimSpace(text))
	if len(parts) != 1 || parts[0].Form == vars.Text || parts[0].Form == vars.Bare {
		return "", false
	}
	return parts[0].Name, true
}

// expandToYAML parses the text of a whole reference, and expands nothing in it.
func (s *Step) expandToYAML(value given, name string) (given, error) {
	reference, _ := value.data.(string)
	text, err := s.expand(strings.TrimSpace(reference))
	if err != nil {
		return value, err
	}
	parsed, err := Setting{Kind: YAML}.fromText(yamlval.Text([]byte(text)), Position{File: "the value of " + name}, s.Sources.Limits())
	s.Hide(parsed.data)
	return given{at: value.at, data: parsed.data}, err
}

func (s *Step) expandGiven(value given) (given, error) {
	var failed error
	text := func(text string) string {
		expanded, err := s.expand(text)
		failed = cmp.Or(failed, err)
		return expanded
	}
	expanded := given{at: value.at, text: text(value.text), data: yamlval.ReplaceStrings(yamlval.Clone(value.data), text), entries: map[string]string{}}
	for _, item := range value.list {
		expanded.list = append(expanded.list, text(item))
	}
	for _, key := range sortedKeys(value.entries) {
		expanded.entries[key] = text(value.entries[key])
	}
	return expanded, failed
}

// expand replaces ${X}. A bare $X stays, since paths and patterns hold such text.
func (s *Step) expand(text string) (string, error) {
	filler := vars.Filler{Limits: s.Sources.Limits(), Missing: "set it in plugin.env or a PARAM_FILE", Owns: func(string) bool { return true }}
	filler.Lookup = func(ref vars.Part) (vars.Value, bool, error) {
		if ref.Form == vars.Bare {
			return vars.Value{}, false, nil
		}
		value, found, err := s.Getenv(ref.Name)
		if err == nil && !found && ref.Form == vars.Braced {
			err = &Error{Fault: ref.Name + " has no value",
				Fix: fmt.Sprintf("%s, write ${%[2]s:-default}, or write $${%[2]s} for the text itself", filler.Missing, ref.Name)}
		}
		return vars.Value{Text: value}, found, err
	}
	return filler.TextWhole(text)
}
