package apps

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/vars"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// fragment is an Application, or part of one, with its references still in it.
type fragment struct {
	template *vars.Template
	value    any // nil if there is none
	at       fault.Position
}

// source is a file that is being read.
type source struct {
	name     string
	template *vars.Template
	limits   yamlval.Limits
}

func readSource(step *render.Step, name string) (*source, error) {
	data, err := step.Sources.ReadFile(name)
	if err != nil {
		return nil, err
	}
	if err := refuseReferences(step, name, data); err != nil {
		return nil, err
	}
	plain, err := sops.Of(step.Sources).Open(name, data)
	if err != nil {
		return nil, err
	}
	owns := isOurs
	if plain != nil {
		data, owns = plain.Text, func(string) bool { return false }
	}
	template, err := vars.ParseTemplate(name, yamlval.Text(data), owns)
	return &source{name, template, step.Sources.Limits()}, err
}

// refuseReferences fails on a ${X} in the unencrypted part of an encrypted file, which is never run as a template.
func refuseReferences(step *render.Step, name string, stored []byte) error {
	if !slices.Contains(stored, '$') || !sops.Of(step.Sources).Opens(name, stored) {
		return nil
	}
	template, err := vars.ParseTemplate(name, yamlval.Text(stored), isOurs)
	if err != nil {
		return err
	}
	filler := vars.Filler{Owns: isOurs, Limits: step.Sources.Limits(), Lookup: func(ref vars.Part) (vars.Value, bool, error) {
		if ref.Form == vars.Bare {
			return vars.Value{}, false, nil
		}
		return vars.Value{}, false, &fault.Error{Fault: "an encrypted file is not run as a template, so its reference to " + ref.Name + " would not be replaced",
			Fix: "write the value itself, or move the reference to an unencrypted file"}
	}}
	_, err = filler.FillFile(template)
	return err
}

// isOurs leaves Argo CD's variables for it to expand in each Application: here
// they would describe the parent.
func isOurs(name string) bool {
	return !strings.HasPrefix(name, "ARGOCD_") && name != "KUBE_VERSION" && name != "KUBE_API_VERSIONS"
}

func (s *source) at(node *yaml.Node) fault.Position {
	return fault.Position{File: s.name, Line: node.Line}
}

func (s *source) fragment(node *yaml.Node) (fragment, error) {
	value, err := yamlval.FromRoot(node, s.limits)
	return fragment{s.template, value, s.at(node)}, fault.At(s.at(node), err)
}

// readManifests returns the shared Applications by name.
func readManifests(step *render.Step) (map[string]fragment, error) {
	selection := render.Selection{Inputs: []string{"applications"}, At: step.Where(manifestsSetting), Omit: []string{path.Clean(step.Text(listSetting))}}
	if step.IsSet(manifestsSetting) {
		selection.Inputs = step.List(manifestsSetting)
	}
	files, err := step.Files(selection)
	if err != nil {
		return nil, err
	}
	manifests := map[string]fragment{}
	for _, file := range files {
		source, err := readSource(step, file.Name)
		if err != nil {
			return nil, err
		}
		for _, root := range source.template.Roots {
			if err := source.addManifest(manifests, root); err != nil {
				return nil, err
			}
		}
	}
	return manifests, nil
}

func (s *source) addManifest(manifests map[string]fragment, root *yaml.Node) error {
	manifest, err := s.fragment(root)
	if err != nil || manifest.value == nil {
		return err
	}
	name := yamlval.Get[string](manifest.value, "metadata", "name")
	switch first, taken := manifests[name]; {
	case yamlval.Get[string](manifest.value, "kind") != "Application" || !strings.HasPrefix(yamlval.Get[string](manifest.value, "apiVersion"), "argoproj.io/"):
		return &fault.Error{At: manifest.at, Fault: "a shared manifest is not an argoproj.io Application", Fix: "move it out of the folder; a yaml step can add it"}
	case name == "" || s.template.HasReferences(name):
		return &fault.Error{At: manifest.at, Fault: "a shared manifest's metadata.name is missing or is not a fixed string", Fix: "give it the name that clusters list it by; the setting name adds the cluster's"}
	case taken:
		return &fault.Error{At: manifest.at, Fault: fmt.Sprintf("the manifest at %s has the name %s too", first.at, name), Fix: "rename one"}
	}
	manifests[name] = manifest
	return nil
}
