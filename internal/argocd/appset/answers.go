package appset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// answered stands in for a generator that needs a live service. The fixed
// answer is what the service would say; the generator's settings add the rest.
func (e *expansion) answered(kind string, settings any) ([]params, error) {
	var generator struct {
		Values map[string]string `json:"values"`
		Input  struct {
			Parameters params `json:"parameters"`
		} `json:"input"`
	}
	if err := decode(settings, &generator); err != nil {
		return nil, err
	}
	found, err := e.answerFor(kind, settings)
	if err != nil {
		return nil, err
	}
	for i, entry := range found {
		p := e.paramsOf(entry)
		found[i] = p
		if kind == "plugin" {
			p["generator"] = params{"input": params{"parameters": yamlval.Clone(generator.Input.Parameters)}}
		}
		if kind == "clusterDecisionResource" { // whose values are no templates
			e.addTexts(p, "values", generator.Values)
		} else if err := e.addValues(p, generator.Values); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// answerFor returns a copy of the answer with the most particular key.
func (e *expansion) answerFor(kind string, settings any) ([]params, error) {
	configMap := cmp.Or(yamlval.Get[string](settings, "configMapRef", "name"), yamlval.Get[string](settings, "configMapRef"))
	var keys []string
	for _, name := range []string{configMap, e.name} {
		if name != "" {
			keys = append(keys, kind+"/"+name)
		}
	}
	keys = append(keys, kind)
	for _, key := range keys {
		if answer, ok := e.Answers[key]; ok {
			if !slices.Contains(e.answersUsed, key) {
				e.answersUsed = append(e.answersUsed, key)
			}
			var found []params
			err := decode(answer, &found)
			return found, within("the fixed answer "+key, err)
		}
	}
	return nil, &fault.Error{Fault: fmt.Sprintf("the %s generator needs %s", kind, argocd.LiveGenerators[kind]),
		Fix: fmt.Sprintf("list its results in .argocd-loom.yaml, under the instance's generators as %s", keys[0]), Kind: fault.Unsupported}
}

// checkAnswered fails if a fixed answer leaves a gap in what an Application is
// called or where its files are. Nothing would read the files that it really
// deploys, and a change to them would look like none.
func (e *expansion) checkAnswered(template, application map[string]any) error {
	if e.answersUsed == nil {
		return nil
	}
	fields := locatingFields(application)
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if text := fields[field]; strings.Contains(text, "<no value>") || strings.Contains(text, "{{") {
			return &fault.Error{Kind: fault.Unsupported,
				Fault: fmt.Sprintf("%s is %q, and the fixed answer lacks a parameter for it", field, cmp.Or(locatingFields(template)[field], text)),
				Fix:   "add it in .argocd-loom.yaml, under the instance's generators as " + strings.Join(e.answersUsed, " or ")}
		}
	}
	return nil
}

// locatingFields returns an Application's name and its sources' places, by field.
func locatingFields(application map[string]any) map[string]string {
	sources := map[string]any{"spec.source": yamlval.Get[any](application, "spec", "source")}
	for i, source := range yamlval.Get[[]any](application, "spec", "sources") {
		sources[fmt.Sprintf("spec.sources[%d]", i)] = source
	}
	fields := map[string]string{"metadata.name": yamlval.Get[string](application, "metadata", "name")}
	for prefix, source := range sources {
		for _, key := range []string{"repoURL", "targetRevision", "path", "chart"} {
			fields[prefix+"."+key] = yamlval.Get[string](source, key)
		}
	}
	return fields
}
