package builtin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// sourceFields has the fields of spec.source in the Application's schema, under
// the path of the map that holds them. A field that is no key here is a plain
// value, or takes any keys.
var sourceFields = map[string]string{
	"": "chart directory helm kustomize name path plugin ref repoURL tagPrefix targetRevision",

	"directory.":                 "disableExtensionFilter exclude include jsonnet recurse",
	"directory.jsonnet.":         "extVars libs tlas",
	"directory.jsonnet.extVars.": "code name value",
	"directory.jsonnet.tlas.":    "code name value",

	"helm.": `apiVersions fileParameters ignoreMissingValueFiles kubeVersion namespace parameters passCredentials
		releaseName skipCrds skipSchemaValidation skipTests valueFiles values valuesObject version`,
	"helm.fileParameters.": "name path",
	"helm.parameters.":     "forceString name value",

	"kustomize.": `apiVersions commonAnnotations commonAnnotationsEnvsubst commonLabels components
		forceCommonAnnotations forceCommonLabels ignoreMissingComponents images kubeVersion labelIncludeTemplates
		labelWithoutSelector namePrefix nameSuffix namespace patches replicas version`,
	"kustomize.patches.":        "options patch path target",
	"kustomize.patches.target.": "annotationSelector group kind labelSelector name namespace version",
	"kustomize.replicas.":       "count name",

	"plugin.":            "env name parameters",
	"plugin.env.":        "name value",
	"plugin.parameters.": "array map name string",
}

// addedIn has the fields that the oldest release lacks.
var addedIn = map[string]argocd.Release{
	"kustomize.ignoreMissingComponents": {Major: 3, Minor: 0},
	"kustomize.labelIncludeTemplates":   {Major: 3, Minor: 0},
	"tagPrefix":                         {Major: 3, Minor: 5},
	"directory.disableExtensionFilter":  {Major: 3, Minor: 6},
}

// FieldWarnings names each field of a source that a release of Argo CD does not
// have. Kubernetes drops such a field when it stores the Application.
func FieldWarnings(spec map[string]any, release argocd.Release) []string {
	filter := fieldFilter{release: release}
	filter.keepKnown("", spec)
	return filter.warnings
}

// fieldFilter drops the fields that a release does not have.
type fieldFilter struct {
	release argocd.Release
	// anyCase is for .argocd-source.yaml, which Argo CD reads without the schema.
	anyCase  bool
	warnings []string
}

// keepKnown returns a copy of the value at a key of sourceFields.
func (f *fieldFilter) keepKnown(parent string, value any) any {
	names := strings.Fields(sourceFields[parent])
	if len(names) == 0 {
		return value
	}
	switch value := value.(type) {
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = f.keepKnown(parent, item)
		}
		return kept
	case map[string]any:
		kept := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if name, ok := f.field(parent, key, names); ok {
				kept[name] = f.keepKnown(parent+name+".", value[key])
			}
		}
		return kept
	}
	return value
}

// field returns the name among names that a key stands for, or else warns.
func (f *fieldFilter) field(parent, key string, names []string) (name string, ok bool) {
	at := slices.IndexFunc(names, func(name string) bool {
		return name == key || f.anyCase && strings.EqualFold(name, key)
	})
	if at < 0 {
		f.warn(parent+key, fault.Suggest(key, names))
		return "", false
	}
	if added := addedIn[parent+names[at]]; f.release.Before(added.Major, added.Minor) {
		f.warn(parent+key, "it came with "+added.String())
		return "", false
	}
	return names[at], true
}

func (f *fieldFilter) warn(field, hint string) {
	warning := fmt.Sprintf("the source's field %q is ignored, since Argo CD %s has no such field; %s", field, f.release, hint)
	if !slices.Contains(f.warnings, warning) {
		f.warnings = append(f.warnings, warning)
	}
}
