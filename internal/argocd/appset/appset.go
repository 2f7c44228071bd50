// Package appset turns an ApplicationSet into the Applications that Argo CD's
// controller would make from it, with no cluster.
//
// Parameters have the Go types that Argo CD gives them, since templates can
// tell: a number is a float64, and a missing label is "" where a missing key
// of a list element is "<no value>".
package appset

import (
	"fmt"
	"io/fs"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Repositories gives git generators their files.
type Repositories interface {
	// Tree returns a repository from its root. Its listings must not show a
	// symlink as a folder. Expand wraps its error.
	Tree(repoURL, revision string) (fs.FS, error)
}

// maxApplications stops a matrix of large lists before it fills the memory.
const maxApplications = 50_000

type setSpec struct {
	GoTemplate        bool             `json:"goTemplate"`
	GoTemplateOptions []string         `json:"goTemplateOptions"`
	Generators        []map[string]any `json:"generators"`
	TemplatePatch     *string          `json:"templatePatch"`
	// ApplyNestedSelectors means something only before Argo CD 3.0.
	ApplyNestedSelectors bool `json:"applyNestedSelectors"`
	SyncPolicy           struct {
		PreserveResourcesOnDeletion bool `json:"preserveResourcesOnDeletion"`
	} `json:"syncPolicy"`
}

// expansion is the work on one ApplicationSet.
type expansion struct {
	Installation
	spec      setSpec
	name      string
	namespace string
	templates *templater
	// strictTemplates fails on a missing parameter, whatever the set's options.
	strictTemplates *templater
	clusters        []cluster // from ClusterSecrets, once a generator asks
	repos           Repositories
	// answersUsed are the keys of the fixed answers behind the current generator's results.
	answersUsed []string
}

// Installation is what the controller knows beside the ApplicationSet.
type Installation struct {
	Release argocd.Release
	// ClusterSecrets may hold other objects too, which are ignored.
	ClusterSecrets []map[string]any
	// Answers are fixed results, each a list of maps, for generators that need a
	// live service. A key is KIND/NAME, with the name of the generator's
	// configMapRef or else of the ApplicationSet, or KIND for all the others.
	Answers map[string]any
}

// Expand returns all of set's Applications in the order of its generators, or
// none. It changes none of its arguments.
func Expand(set map[string]any, installation Installation, repos Repositories) ([]map[string]any, error) {
	e := &expansion{Installation: installation, repos: repos}
	e.name, e.namespace = yamlval.Get[string](set, "metadata", "name"), yamlval.Get[string](set, "metadata", "namespace")
	err := decode(set["spec"], &e.spec)
	if err != nil {
		return nil, within("spec", err)
	}
	template := yamlval.Get[map[string]any](set, "spec", "template")
	if template == nil || e.spec.Generators == nil {
		return nil, &fault.Error{Fault: "an ApplicationSet needs spec.generators and spec.template", Fix: "add them, or check their indentation"}
	}
	if e.templates, err = newTemplater(e.spec.GoTemplate, e.spec.GoTemplateOptions, e.Release); err != nil {
		return nil, within("spec.goTemplateOptions", err)
	}
	e.strictTemplates = e.templates.strict()

	var applications []map[string]any
	for i, generator := range e.spec.Generators {
		made, err := e.applicationsOf(generator, template)
		if err == nil && len(applications)+len(made) > maxApplications {
			err = tooMany()
		}
		if err != nil {
			return nil, within(fmt.Sprintf("spec.generators[%d]", i), err)
		}
		applications = append(applications, made...)
	}
	if err := checkNames(applications); err != nil {
		return nil, err
	}
	return applications, nil
}

func (e *expansion) applicationsOf(generator, base map[string]any) ([]map[string]any, error) {
	kinds, err := kindsOf(generator)
	if err != nil {
		return nil, err
	}
	var applications []map[string]any
	for _, kind := range kinds {
		e.answersUsed = nil
		found, err := e.generate(kind, generator, nil, 0)
		if err != nil {
			return nil, err
		}
		template := applicationTemplate(yamlval.Get[map[string]any](generator, kind, "template"), base)
		for i, p := range found {
			application, err := e.application(template, p)
			if err == nil {
				err = e.checkAnswered(template, application)
			}
			if err != nil {
				return nil, within(fmt.Sprintf("%s, result %d of %d", kind, i+1, len(found)), err)
			}
			applications = append(applications, application)
		}
	}
	return applications, nil
}

func checkNames(applications []map[string]any) error {
	const fix = "build spec.template.metadata.name from parameters that tell the Applications apart"
	seen := map[string]bool{}
	for _, application := range applications {
		name := yamlval.Get[string](application, "metadata", "name")
		switch {
		case name == "":
			return &fault.Error{Fault: "a generated Application has no name", Fix: fix}
		case seen[name]:
			return &fault.Error{Fault: "two generated Applications are named " + name, Fix: fix}
		}
		seen[name] = true
	}
	return nil
}

func tooMany() error {
	return &fault.Error{Fault: fmt.Sprintf("this passes the limit of %d Applications", maxApplications), Fix: "split the ApplicationSet", Kind: fault.Limit}
}

// within says where in the ApplicationSet err arose.
func within(place string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", place, err)
}
