package kubeapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/version"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// oldestAssumed is the oldest release that a cluster of unknown version is taken to run.
const oldestAssumed = 29

// serves takes an alpha or beta API as turned on, unless the list of API versions says otherwise.
func (c *Cluster) serves(group, version string, kind *builtinKind) bool {
	listed := c.apiVersions[joinAPIVersion(group, version)]
	switch {
	case len(c.apiVersions) > 0 && !listed:
		return false
	case c.minor != 0:
		return kind.has(c.minor)
	}
	return listed || kind.gone == 0 || kind.gone > oldestAssumed
}

// explainUnserved reports an object that has no schema, if the cluster is sure not to serve it.
func (c *Cluster) explainUnserved(object *field, key groupKind, apiVersion string) {
	t := builtins()
	kind, known := t.kinds[key][apiVersion]
	complete := t.groups[key.group] && c.minor <= t.newest
	unlisted := len(c.apiVersions) > 0 && !c.apiVersions[joinAPIVersion(key.group, apiVersion)]
	isStable := !strings.Contains(apiVersion, "alpha") && !strings.Contains(apiVersion, "beta")
	refuse := func(at, message string) { object.get(at).fail(UnservedAPI, message, c.suggestAPI(key)) }

	switch {
	case c.apiVersions[joinAPIVersion(key.group, apiVersion)+"/"+key.kind]:
	case known && c.minor != 0 && c.minor < kind.first:
		refuse("apiVersion", fmt.Sprintf("has %s from Kubernetes 1.%d on, and the cluster has 1.%d", key.kind, kind.first, c.minor))
	case known && kind.gone != 0 && kind.gone <= cmp.Or(c.minor, oldestAssumed):
		refuse("apiVersion", fmt.Sprintf("has had no %s since Kubernetes 1.%d", key.kind, kind.gone))
	case unlisted && !c.definesGroup(key.group):
		refuse("apiVersion", "is not among the cluster's API versions, and no Application has its CRD")
	case c.isMisspelt(key) || complete && len(c.homesOf(key.kind)) == 0:
		refuse("kind", "is not a kind of this API group")
	case complete || t.kinds[key] != nil && c.minor <= t.newest && isStable:
		// OpenShift's alpha and beta CRDs come and go with its releases.
		refuse("apiVersion", "has no "+key.kind)
	case !strings.Contains(key.group, ".") && !t.groups[key.group] && !c.apiVersions[joinAPIVersion(key.group, apiVersion)]:
		// The group of a CRD must have a dot.
		refuse("apiVersion", "names no API group")
	}
}

func (c *Cluster) definesGroup(group string) bool {
	for key := range c.definitions {
		if key.group == group {
			return true
		}
	}
	return false
}

// homesOf lists the API versions that serve a kind, the most stable first.
func (c *Cluster) homesOf(kind string) (homes []string) {
	for key, versions := range builtins().kinds {
		for name, builtin := range versions {
			if key.kind == kind && c.serves(key.group, name, builtin) {
				homes = append(homes, joinAPIVersion(key.group, name))
			}
		}
	}
	slices.SortFunc(homes, func(a, b string) int {
		_, versionA := splitAPIVersion(a)
		_, versionB := splitAPIVersion(b)
		return cmp.Or(version.CompareKubeAwareVersionStrings(versionB, versionA),
			cmp.Compare(strings.Count(a, ".openshift.io"), strings.Count(b, ".openshift.io")), cmp.Compare(a, b))
	})
	return homes
}

func (c *Cluster) suggestAPI(key groupKind) string {
	homes := c.homesOf(key.kind)
	if i := slices.IndexFunc(homes, func(home string) bool { return strings.HasPrefix(home, key.group+"/") }); i >= 0 {
		return "use " + homes[i]
	}
	if len(homes) > 0 && (builtins().groups[key.group] || !strings.Contains(key.group, ".")) {
		return "use " + homes[0]
	}
	if kinds := c.kindsIn(key.group); !slices.Contains(kinds, key.kind) && isTypo(key.kind, kinds) {
		return fault.Suggest(key.kind, kinds)
	}
	return "correct apiVersion and kind, install what serves them, or remove the object"
}

func (c *Cluster) kindsIn(group string) (kinds []string) {
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(builtins().kinds)), maps.Keys(c.definitions)) {
		if key.group == group {
			kinds = append(kinds, key.kind)
		}
	}
	return kinds
}

// isMisspelt reports whether another kind was surely meant. A group of CRDs
// may hold kinds that we cannot see, and as alike as TCPRoute and TLSRoute, or
// Route and Router.
func (c *Cluster) isMisspelt(key groupKind) bool {
	const shortest = 8
	nearest, edits := fault.Nearest(key.kind, c.kindsIn(key.group))
	if nearest == "" || strings.HasPrefix(nearest, key.kind) || strings.HasPrefix(key.kind, nearest) {
		return false
	}
	return edits == 0 || edits <= 2 && len(nearest) >= shortest && capitals(nearest) == capitals(key.kind)
}

func capitals(kind string) string {
	return strings.Join(strings.FieldsFunc(kind, unicode.IsLower), "")
}
