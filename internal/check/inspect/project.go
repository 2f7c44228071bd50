package inspect

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gobwas/glob"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/check/wire"
)

// project is an AppProject.
type project struct {
	Metadata struct {
		Name   string
		Labels map[string]string
	}
	Spec grants

	namespace string
	// isUnknown marks one that is malformed or encrypted.
	isUnknown bool
	// rules must not be called before all settings are read.
	rules func() *rules
}

// grants are the spec of a project, or what Secrets add to it.
type grants struct {
	SourceRepos, SourceNamespaces                          []string
	Destinations                                           []destination
	ClusterResourceWhitelist, ClusterResourceBlacklist     []kindPattern
	NamespaceResourceWhitelist, NamespaceResourceBlacklist []kindPattern
	// anyRepository and anyDestination stand for Secrets that cannot be read here.
	anyRepository, anyDestination bool
}

// destination is a project's patterns, or a place, whose name or server may be unknown.
type destination struct{ Name, Server, Namespace string }

type kindPattern struct{ Group, Kind, Name string }

// rules are all that a project allows. A test in e2e holds them to Argo CD's own code.
type rules struct {
	grants
	globs globs
}

func (r *rules) add(spec grants) {
	r.anyRepository = r.anyRepository || spec.anyRepository
	r.anyDestination = r.anyDestination || spec.anyDestination
	r.SourceRepos = append(r.SourceRepos, spec.SourceRepos...)
	r.Destinations = append(r.Destinations, spec.Destinations...)
	r.ClusterResourceWhitelist = append(r.ClusterResourceWhitelist, spec.ClusterResourceWhitelist...)
	r.ClusterResourceBlacklist = append(r.ClusterResourceBlacklist, spec.ClusterResourceBlacklist...)
	r.NamespaceResourceBlacklist = append(r.NamespaceResourceBlacklist, spec.NamespaceResourceBlacklist...)
	// This list allows all if it is missing, and nothing if it is empty.
	if spec.NamespaceResourceWhitelist != nil {
		r.NamespaceResourceWhitelist = append(append([]kindPattern{}, r.NamespaceResourceWhitelist...), spec.NamespaceResourceWhitelist...)
	}
}

// globs keeps compiled patterns. An invalid one is nil, and matches nothing.
type globs map[[2]string]*glob.Pattern

func (g globs) match(pattern, text string, separators ...rune) bool {
	key := [2]string{pattern, string(separators)}
	compiled, known := g[key]
	if !known {
		compiled, _ = glob.Compile(pattern, separators...)
		g[key] = compiled
	}
	return compiled != nil && compiled.Match(text)
}

func isDenial(pattern string) bool { return strings.HasPrefix(pattern, "!") }

// passes reports whether a text matches a pattern, or escapes a denial.
func (g globs) passes(pattern, text string, separators ...rune) bool {
	if isDenial(pattern) {
		return !g.match(pattern[1:], text, separators...)
	}
	return pattern == "*" || g.match(pattern, text, separators...)
}

func (r *rules) allowsRepository(repoURL string) bool {
	repoURL, allowed := normalURL(repoURL), r.anyRepository
	for _, pattern := range r.SourceRepos {
		if denied, ok := strings.CutPrefix(pattern, "!"); ok {
			pattern = "!" + normalURL(denied)
		} else {
			pattern = normalURL(pattern)
		}
		passes := r.globs.passes(pattern, repoURL, '/')
		if !passes && isDenial(pattern) {
			return false
		}
		allowed = allowed || passes
	}
	return allowed
}

var scpLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^/:]*@[^@]+$`) })

// normalURL is the form in which Argo CD compares URLs, and patterns too.
func normalURL(text string) string {
	if text = strings.ToLower(strings.TrimSpace(text)); scpLike().MatchString(text) {
		text = "ssh://" + strings.Replace(text, ":", "/", 1)
	}
	parsed, err := url.Parse(strings.TrimSuffix(text, ".git"))
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(parsed.String(), "ssh://")
}

// allowsDestination gives an unknown name or server the benefit of the doubt.
func (r *rules) allowsDestination(to destination, release argocd.Release) bool {
	// Earlier releases let an entry's other half overrule a denial.
	isStrict := !release.Before(3, 6)
	allowed := r.anyDestination
	for _, entry := range r.Destinations {
		name, server := r.globs.half(entry.Name, to.Name), r.globs.half(entry.Server, to.Server)
		inNamespace, isDenied := r.globs.passes(entry.Namespace, to.Namespace), name.isDenied || server.isDenied
		switch matches := name.mayPass || server.mayPass; {
		case inNamespace && isDenied && (isStrict || !matches):
			return false
		case inNamespace:
			allowed = allowed || matches
		case isDenial(entry.Namespace) && (server.passes || name.passes && isStrict):
			return false
		}
	}
	return allowed
}

// halfMatch is how a cluster's name, or its server, fares with a pattern.
type halfMatch struct{ passes, mayPass, isDenied bool }

func (g globs) half(pattern, text string) halfMatch {
	if text == "" {
		return halfMatch{passes: pattern == "*", mayPass: pattern != ""}
	}
	passes := g.passes(pattern, text)
	return halfMatch{passes, passes, !passes && isDenial(pattern)}
}

// listAgainst names the list of the project that keeps an object out, or returns "".
func (r *rules) listAgainst(target wire.Target, scope wire.Scope) string {
	isIn := func(list []kindPattern) bool {
		return slices.ContainsFunc(list, func(entry kindPattern) bool {
			return matchesPath(entry.Kind, target.Kind) && matchesPath(entry.Group, target.Group) &&
				(scope == wire.Namespaced || entry.Name == "" || matchesPath(entry.Name, target.Name))
		})
	}
	switch {
	case scope == wire.Namespaced && isIn(r.NamespaceResourceBlacklist):
		return "namespaceResourceBlacklist"
	case scope == wire.Namespaced && r.NamespaceResourceWhitelist != nil && !isIn(r.NamespaceResourceWhitelist):
		return "namespaceResourceWhitelist"
	case scope == wire.ClusterWide && isIn(r.ClusterResourceBlacklist):
		return "clusterResourceBlacklist"
	case scope == wire.ClusterWide && !isIn(r.ClusterResourceWhitelist):
		return "clusterResourceWhitelist"
	}
	return ""
}

func matchesPath(pattern, text string) bool {
	matches, _ := path.Match(pattern, text)
	return matches
}

// hasSourceNamespace reports whether Applications in a namespace may use the project.
func (p *project) hasSourceNamespace(namespace string, g globs) bool {
	return slices.ContainsFunc(p.Spec.SourceNamespaces, func(pattern string) bool {
		if len(pattern) > 2 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
			// Argo CD's regular expressions can do more than Go's, so one that fails here may match there.
			matches, err := regexp.MatchString(pattern[1:len(pattern)-1], namespace)
			return matches || err != nil
		}
		return g.match(pattern, namespace)
	})
}
