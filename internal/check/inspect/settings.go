package inspect

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

const settingsName = "argocd-cm"

// operatorKind is how the Argo CD operator and OpenShift GitOps take the settings.
var operatorKind = wire.GroupKind{Group: wire.ArgoGroup, Kind: "ArgoCD"}

// settings are what the repository shows of an Argo CD's.
type settings struct {
	// projects has several of one name if Applications or files disagree.
	projects map[string][]*project
	globals  []globalProject
	// scoped holds what Secrets add to a project. The name "" stands for any project.
	scoped map[string]grants
	// clusters have no namespace.
	clusters []destination

	exclusions, inclusions []resourceFilter
	globs                  globs
}

type globalProject struct {
	ProjectName   string
	LabelSelector metav1.LabelSelector
}

type resourceFilter struct{ APIGroups, Kinds, Clusters []string }

func readSettings(all []wire.Setting) *settings {
	s := &settings{projects: map[string][]*project{}, scoped: map[string]grants{}, globs: globs{}}
	for _, setting := range all {
		object := decode(setting.JSON)
		switch kind := wire.GroupKindOf(object); {
		case kind == wire.Project:
			s.addProject(object, setting.Namespace)
		case kind == operatorKind:
			s.addConfig(yamlval.Get[map[string]any](object, "spec", "extraConfig"))
			s.addConfig(map[string]any{
				"resource.exclusions": yamlval.Get[string](object, "spec", "resourceExclusions"),
				"resource.inclusions": yamlval.Get[string](object, "spec", "resourceInclusions"),
			})
		case kind == wire.ConfigMap && yamlval.Get[string](object, "metadata", "name") == settingsName:
			s.addConfig(yamlval.Get[map[string]any](object, "data"))
		default:
			s.addSecretsIn(object, kind != wire.Secret)
		}
	}
	return s
}

func (s *settings) addProject(object map[string]any, namespace string) {
	p := &project{namespace: namespace}
	p.isUnknown = yamlval.Into(object, p) != nil || sops.PlaceholderPointers(object["spec"]) != nil
	p.rules = sync.OnceValue(func() *rules { return s.rulesOf(p) })
	s.projects[p.Metadata.Name] = append(s.projects[p.Metadata.Name], p)
}

func (s *settings) addConfig(data map[string]any) {
	s.globals = append(s.globals, listIn[globalProject](data, "globalProjects")...)
	s.exclusions = append(s.exclusions, listIn[resourceFilter](data, "resource.exclusions")...)
	s.inclusions = append(s.inclusions, listIn[resourceFilter](data, "resource.inclusions")...)
}

// listIn reads a setting that holds YAML. A broken one counts as empty.
func listIn[T any](data map[string]any, key string) (list []T) {
	documents, _ := yamlval.Decode(yamlval.Get[string](data, key), yamlval.DefaultLimits)
	if len(documents) == 0 || yamlval.Into(documents[0].Value, &list) != nil {
		return nil
	}
	return list
}

// addSecretsIn finds a Secret, or its template in an ExternalSecret, a SealedSecret or the like.
func (s *settings) addSecretsIn(object map[string]any, isTemplate bool) {
	var visit func(value any)
	visit = func(value any) {
		for _, item := range yamlval.Get[[]any](value) {
			visit(item)
		}
		entries := yamlval.Get[map[string]any](value)
		if role := yamlval.Get[string](entries, "metadata", "labels", argocd.SecretTypeLabel); role != "" {
			s.addSecret(role, secretFields(entries, isTemplate), isTemplate && mayFetchProject(object))
			return
		}
		for _, entry := range entries {
			visit(entry)
		}
	}
	visit(object)
}

// mayFetchProject reports whether a Secret's maker gets a key `project` from elsewhere.
func mayFetchProject(maker map[string]any) bool {
	spec := maker["spec"]
	isProject := func(entry any) bool { return yamlval.Get[string](entry, "secretKey") == "project" }
	return yamlval.Get[string](spec, "encryptedData", "project") != "" || slices.ContainsFunc(yamlval.Get[[]any](spec, "data"), isProject)
}

func secretFields(secret map[string]any, isTemplate bool) map[string]string {
	fields := map[string]string{}
	for _, key := range []string{"project", "url", "name", "server", "namespaces"} {
		data := yamlval.Get[string](secret, "data", key)
		if decoded, err := base64.StdEncoding.DecodeString(data); err == nil && !isTemplate {
			data = string(decoded)
		}
		fields[key] = cmp.Or(yamlval.Get[string](secret, "stringData", key), data)
	}
	return fields
}

// isPending reports whether a text stands for another, which only a real render would have.
func isPending(text string) bool {
	return sops.IsPlaceholder(text) || strings.Contains(text, "{{") || reference().MatchString(text)
}

func isKnown(text string) bool { return text != "" && !isPending(text) }

func (s *settings) addSecret(role string, fields map[string]string, mayHaveProject bool) {
	name, server := fields["project"], strings.TrimRight(fields["server"], "/")
	if role == "cluster" && isKnown(fields["name"]) && isKnown(server) {
		s.clusters = append(s.clusters, destination{Name: fields["name"], Server: server})
	}
	if name == "" && !mayHaveProject {
		return
	}
	if !isKnown(name) || validation.IsDNS1123Subdomain(name) != nil {
		name = ""
	}
	scoped := s.scoped[name]
	switch namespaces := cmp.Or(fields["namespaces"], "*"); {
	case role == "repository" && isKnown(fields["url"]):
		scoped.SourceRepos = append(scoped.SourceRepos, fields["url"])
	case role == "repository":
		scoped.anyRepository = true
	case role == "cluster" && isKnown(server) && isKnown(namespaces):
		for namespace := range strings.SplitSeq(namespaces, ",") {
			scoped.Destinations = append(scoped.Destinations, destination{Server: server, Namespace: strings.TrimSpace(namespace)})
		}
	case role == "cluster":
		scoped.anyDestination = true
	}
	s.scoped[name] = scoped
}

// rulesOf adds what Argo CD does: the project's own Secrets, and the global projects.
// It returns nil if a part is unknown.
func (s *settings) rulesOf(p *project) *rules {
	if p.isUnknown {
		return nil
	}
	all := &rules{globs: s.globs}
	all.add(p.Spec)
	all.add(s.scoped[p.Metadata.Name])
	all.add(s.scoped[""])
	for _, global := range s.globals {
		selector, err := metav1.LabelSelectorAsSelector(&global.LabelSelector)
		if err != nil || global.ProjectName == p.Metadata.Name || !selector.Matches(labels.Set(p.Metadata.Labels)) {
			continue
		}
		found := s.projects[global.ProjectName]
		if len(found) != 1 || found[0].isUnknown {
			return nil
		}
		all.add(found[0].Spec)
	}
	return all
}

// excludes reports whether Argo CD leaves a kind alone. An unknown server matches every filter.
func (s *settings) excludes(kind wire.GroupKind, server string) bool {
	matchesAny := func(patterns []string, text string) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return s.globs.match(pattern, text) })
	}
	isForCluster := func(f resourceFilter) bool { return server == "" || matchesAny(f.Clusters, server) }
	matches := func(f resourceFilter) bool {
		hasKind := len(f.Kinds) == 0 || slices.Contains(f.Kinds, "*") || slices.Contains(f.Kinds, kind.Kind)
		return hasKind && matchesAny(f.APIGroups, kind.Group) && isForCluster(f)
	}
	return slices.ContainsFunc(s.exclusions, matches) ||
		!slices.ContainsFunc(s.inclusions, matches) && slices.ContainsFunc(s.inclusions, isForCluster)
}
