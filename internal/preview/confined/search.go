package confined

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/render"
)

var (
	// yttCode leaves out a comment that only addresses someone, as in "#@team please check".
	yttCode = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)[:-][ \t]+#@ \S|^[ \t]*#@ *(load\(|(if|for)(/end)? .*:\s*$|def \w+\(|\w+ *=)|#@(overlay|data|yaml|schema|assert|library)/`)
	})
	action = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{.*?\}\}`) })
	// templateAction is one that a template of an Application has, and the values in a real one seldom do.
	templateAction = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^ {0,4}\{\{|^ {0,4}(- )?(name|namespace|project|repoURL|path|targetRevision|server): .*\{\{`)
	})
)

// search returns the Applications in a file that may be anything.
func (w *handler) search(from preview.File) (apps []*preview.Application) {
	text := yamlval.Text(from.Data)
	if strings.Contains(text, "#@") && yttCode().MatchString(text) {
		return nil
	}
	documents, err := w.decode(from)
	if err != nil {
		if !preview.HoldsApplication(text) {
			return nil
		}
		broken := preview.BrokenFile(from.Name, err)
		// An ApplicationSet has braces of its own, so they do not excuse it.
		broken.MayBeTemplate = !strings.Contains(text, "generators:") && isTemplate(text)
		return []*preview.Application{broken}
	}
	for _, document := range documents {
		objects, _ := render.AppendObject(nil, document.Value, fault.Position{File: from.Name, Line: document.Line}) // data is no fault here
		for _, object := range objects {
			if app := applicationOf(object, ""); app != nil && isWhole(app, object.Data) {
				app.Found = true
				apps = append(apps, app)
			}
		}
	}
	return apps
}

// isTemplate reports whether only its actions keep a text from being YAML.
func isTemplate(text string) bool {
	if !templateAction().MatchString(text) {
		return false
	}
	var plain strings.Builder
	for line := range strings.Lines(text) {
		if strings.TrimSpace(action().ReplaceAllString(line, "")) != "" {
			plain.WriteString(action().ReplaceAllString(line, "x"))
		}
	}
	_, err := yamlval.Parse(plain.String())
	// A template that does more than fill in values need not look like YAML at all.
	return err == nil || strings.HasPrefix(text, "{{") || strings.Contains(text, "\n{{")
}

// isWhole tells an Application from a patch or a template of one.
func isWhole(app *preview.Application, object map[string]any) bool {
	telling := app.Name
	for _, source := range app.Sources {
		telling += source.RepoURL + source.Path + source.TargetRevision
	}
	if strings.Contains(telling, "{{") || strings.Contains(telling, "${") {
		return false
	}
	spec := yamlval.Get[map[string]any](object, "spec")
	if app.Kind == preview.KindSet {
		return spec["generators"] != nil && spec["template"] != nil
	}
	hasRepository := slices.ContainsFunc(app.Sources, func(source preview.Source) bool { return source.RepoURL != "" })
	return spec["destination"] != nil && (hasRepository || spec["sourceHydrator"] != nil)
}

// kustomizationIn gives a broken file no includes. What it would include is then found by itself.
func (w *handler) kustomizationIn(from preview.File) preview.Kustomization {
	k := preview.Kustomization{File: from.Name}
	documents, _ := w.decode(from)
	for _, document := range documents {
		k.IsComponent = yamlval.Get[string](document.Value, "kind") == "Component"
		for _, field := range []string{"resources", "bases", "components"} {
			for _, entry := range yamlval.Get[[]any](document.Value, field) {
				k.Includes = append(k.Includes, path.Join(path.Dir(from.Name), yamlval.Get[string](entry)))
			}
		}
		for _, chart := range yamlval.Get[[]any](document.Value, "helmCharts") {
			k.Values = append(k.Values, from.Name)
			for _, file := range append(yamlval.Get[[]any](chart, "additionalValuesFiles"), yamlval.Get[string](chart, "valuesFile")) {
				k.Values = append(k.Values, path.Join(path.Dir(from.Name), yamlval.Get[string](file)))
			}
		}
	}
	return k
}
