package install

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

const argoChart = "argo-cd"

var (
	// tellingKeys are the argo-cd chart's that other charts are unlikely to have.
	tellingKeys = []string{"repoServer", "applicationSet", "configs", "dex", "redis-ha", "redisSecretInit", "commitServer", "loom"}
	// commonKeys are the rest of its top-level keys.
	commonKeys = []string{
		"global", "crds", "controller", "server", "redis", "externalRedis", "notifications", "openshift", "extraObjects",
		"nameOverride", "fullnameOverride", "namespaceOverride", "kubeVersionOverride", "apiVersionOverrides", "createAggregateRoles", "createClusterRoles",
	}
)

// chartKey returns the path to the argo-cd chart's values, which is empty for the
// top. Helm ignores values at any other, so it refuses rather than guess.
func chartKey(files valuesFiles, values map[string]any, named string) ([]string, error) {
	if named == "." {
		return nil, nil
	}
	found := placesOfChart(values, nil)
	refuse := func(problem, fix string) error {
		return &fault.Error{At: fault.Position{File: files[0].name}, Fault: problem, Fix: fix}
	}
	if named != "" {
		key := strings.Split(named, ".")
		if slices.Contains(key, "") {
			return nil, refuse("--key "+named+" has an empty part", "write it as in argo-cd or spec.values")
		}
		_, exists := yamlval.Get[map[string]any](values, key[:len(key)-1]...)[key[len(key)-1]]
		if !exists && len(found) > 0 {
			return nil, refuse("there is no key "+named+", and the argo-cd chart's values seem to be at "+describeKeys(found), "correct --key, or add that key to the file")
		}
		return key, nil
	}

	if dependencies := argoDependencies(files); len(dependencies) > 0 {
		found = dependencies
	}
	const fix = "name the key with --key, such as --key argo-cd for an umbrella chart or --key . for the top"
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, refuse("the argo-cd chart's values could be at "+describeKeys(found), fix)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(commonKeys, key) {
			return nil, refuse("the argo-cd chart has no value "+key+", and its values are not found below", fix)
		}
	}
	return nil, nil
}

func placesOfChart(values map[string]any, path []string) (places [][]string) {
	isTelling := func(key string) bool {
		_, isMap := values[key].(map[string]any)
		_, exists := values[key]
		return isMap || exists && values[key] == nil
	}
	if slices.ContainsFunc(tellingKeys, isTelling) || len(path) > 0 && path[len(path)-1] == argoChart {
		places = append(places, path)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		// Inside the chart's own values, such a name means something else.
		isCharts := slices.Contains(tellingKeys, key) || slices.Contains(commonKeys, key)
		if below, isMap := values[key].(map[string]any); !isCharts && (isMap || values[key] == nil) {
			places = append(places, placesOfChart(below, slices.Concat(path, []string{key}))...)
		}
	}
	return places
}

// argoDependencies returns the keys that a Chart.yaml beside the files gives the argo-cd chart.
func argoDependencies(files valuesFiles) (keys [][]string) {
	for _, file := range files {
		chart, err := readValues(filepath.Join(filepath.Dir(file.name), "Chart.yaml"))
		if err != nil {
			continue // most values have none
		}
		for _, dependency := range yamlval.Get[[]any](chart.values, "dependencies") {
			if yamlval.Get[string](dependency, "name") == argoChart {
				keys = append(keys, []string{cmp.Or(yamlval.Get[string](dependency, "alias"), argoChart)})
			}
		}
		break
	}
	return keys
}

func describeKeys(keys [][]string) string {
	var words []string
	for _, key := range keys {
		words = append(words, cmp.Or(strings.Join(key, "."), "the top"))
	}
	return strings.Join(words, " or ")
}
