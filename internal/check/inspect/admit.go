package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
)

func admit(job *wire.Admission) []wire.Decision {
	s := readSettings(job.Settings)
	decisions := make([]wire.Decision, len(job.Requests))
	for i, request := range job.Requests {
		decisions[i] = s.decide(request)
	}
	return decisions
}

// decide refuses only what every project of that name does.
func (s *settings) decide(request wire.Request) (all wire.Decision) {
	to := s.destinationOf(request)
	for _, p := range s.projectsFor(request) {
		if p.rules() == nil {
			all = wire.Decision{}
			break
		}
		own := p.decide(request, to)
		if !all.HasProject {
			all = own
			continue
		}
		all.Problems = slices.DeleteFunc(all.Problems, func(problem kubeapi.Problem) bool {
			return !slices.ContainsFunc(own.Problems, func(other kubeapi.Problem) bool { return slices.Equal(other.Path, problem.Path) })
		})
		maps.DeleteFunc(all.Refused, func(i int, _ kubeapi.Problem) bool { return own.Refused[i].Rule == "" })
	}
	for i, target := range request.Targets {
		if s.excludes(target.GroupKind, to.Server) {
			all.Excluded = append(all.Excluded, i)
			delete(all.Refused, i)
		}
	}
	return all
}

// destinationOf completes the cluster's name or server from the cluster Secrets.
func (s *settings) destinationOf(request wire.Request) destination {
	to := destination{request.ClusterName, request.ClusterServer, request.DestinationNamespace}
	for _, cluster := range s.clusters {
		if cluster.Server == to.Server || to.Server == "" && cluster.Name == to.Name {
			return destination{cluster.Name, cluster.Server, to.Namespace}
		}
	}
	if to.Server == argocd.LocalServer {
		to.Name = cmp.Or(to.Name, argocd.LocalCluster)
	}
	return to
}

// projectsFor passes over a project in another namespace, which may be another Argo CD's.
func (s *settings) projectsFor(request wire.Request) []*project {
	home := cmp.Or(request.ArgoNamespace, request.Namespace)
	return slices.DeleteFunc(slices.Clone(s.projects[request.Project]), func(p *project) bool {
		isInvited := request.ArgoNamespace == "" && p.hasSourceNamespace(home, s.globs)
		return home != "" && p.namespace != "" && p.namespace != home && !isInvited
	})
}

func (p *project) decide(request wire.Request, to destination) wire.Decision {
	allowed, name := p.rules(), p.Metadata.Name
	decision := wire.Decision{HasProject: true, Refused: map[int]kubeapi.Problem{}}
	refuse := func(rule string, path kubeapi.Path, message, fix string) {
		decision.Problems = append(decision.Problems, kubeapi.Problem{Rule: rule, Path: path, Message: message, Fix: fix})
	}
	if own := request.ArgoNamespace; own != "" && cmp.Or(request.Namespace, own) != own && !p.hasSourceNamespace(request.Namespace, allowed.globs) {
		refuse(wire.ProjectNamespace, kubeapi.Path{"metadata", "namespace"},
			fmt.Sprintf("the project %s takes no Applications from this namespace", name), "add the namespace to the project's sourceNamespaces")
	}
	for _, repository := range request.Repositories {
		if isKnown(repository.URL) && !allowed.allowsRepository(repository.URL) {
			refuse(wire.ProjectSource, repository.Path,
				fmt.Sprintf("the project %s does not allow this repository", name), "correct the URL, or add it to the project's sourceRepos")
		}
	}
	isAllowed := map[string]bool{}
	allowsNamespace := func(namespace string) bool {
		if _, known := isAllowed[namespace]; !known {
			isAllowed[namespace] = slices.ContainsFunc([]string{to.Name, to.Server, namespace}, isPending) ||
				allowed.allowsDestination(destination{to.Name, to.Server, namespace}, request.Release)
		}
		return isAllowed[namespace]
	}
	if !allowsNamespace(to.Namespace) {
		refuse(wire.ProjectDestination, kubeapi.Path{"spec", "destination"},
			fmt.Sprintf("the project %s does not allow this cluster with the namespace %q", name, to.Namespace), destinationFix)
		isAllowed[to.Namespace] = true // said once is enough
	}
	isAllowed[""] = true // that is a missing namespace
	for i, target := range request.Targets {
		if problem := p.problemOf(target, allowsNamespace); problem.Rule != "" {
			decision.Refused[i] = problem
		}
	}
	return decision
}

const destinationFix = "correct it, or add it to the project's destinations"

// problemOf refuses a kind of unknown scope only if it would in either scope.
func (p *project) problemOf(target wire.Target, allowsNamespace func(string) bool) kubeapi.Problem {
	scope := target.Scope
	if sops.IsPlaceholder(target.Kind) || scope != wire.Namespaced && sops.IsPlaceholder(target.Name) {
		return kubeapi.Problem{}
	}
	if scope == wire.UnknownScope {
		if p.rules().listAgainst(target, wire.ClusterWide) == "" {
			return kubeapi.Problem{}
		}
		scope = wire.Namespaced
	}
	if list := p.rules().listAgainst(target, scope); list != "" {
		fix := "remove the object, or add its group and kind to the project's " + list
		if strings.HasSuffix(list, "Blacklist") {
			fix = "remove the object, or take its kind out of the project's " + list
		}
		return kubeapi.Problem{Rule: wire.ProjectKind, Path: kubeapi.Path{"kind"}, Fix: fix,
			Message: fmt.Sprintf("the project %s does not allow this kind", p.Metadata.Name)}
	}
	if scope == wire.Namespaced && !allowsNamespace(target.Namespace) {
		return kubeapi.Problem{Rule: wire.ProjectDestination, Path: kubeapi.Path{"metadata", "namespace"}, Fix: destinationFix,
			Message: fmt.Sprintf("the project %s does not allow this namespace on this cluster", p.Metadata.Name)}
	}
	return kubeapi.Problem{}
}
