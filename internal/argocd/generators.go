package argocd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// LiveGenerators maps each generator that a preview cannot run to what it needs.
var LiveGenerators = map[string]string{
	"clusterDecisionResource": "a live cluster",
	"oci":                     "an OCI artifact's files, which previews do not fetch",
	"plugin":                  "the plugin's live service",
	"pullRequest":             "the git host's live API",
	"scmProvider":             "the git host's live API",
}

// CheckGeneratorKey checks the key of a fixed answer: KIND or KIND/NAME, where
// KIND is one of LiveGenerators.
func CheckGeneratorKey(key string) error {
	kind, name, hasName := strings.Cut(key, "/")
	switch {
	case kind == "clusters":
		return &fault.Error{Fault: "the clusters generator takes no fixed answer", Fix: "list the clusters under the instance's clusters"}
	case LiveGenerators[kind] == "":
		return &fault.Error{Fault: fmt.Sprintf("%q is not a generator that needs a live service", kind),
			Fix: fault.Suggest(kind, slices.Collect(maps.Keys(LiveGenerators)))}
	case hasName && (name == "" || strings.ContainsAny(name, "/ \t*")):
		return &fault.Error{Fault: fmt.Sprintf("%q is not a name", name),
			Fix: "write " + kind + " alone, or " + kind + "/NAME with the name of an ApplicationSet or of the generator's configMapRef"}
	}
	return nil
}
