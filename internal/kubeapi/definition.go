package kubeapi

import (
	"crypto/sha256"
	"encoding/json"
	"sync"

	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/lru"
)

// definition is a CustomResourceDefinition, which may be invalid.
type definition struct {
	key        groupKind
	namespaced bool
	// versions are those that it serves. Each function compiles the version's
	// schema on its first call, and returns nil if the server would refuse it.
	versions map[string]func() *customSchema
}

// maxCachedDefinitions bounds the memory of a worker that validates many kinds.
const maxCachedDefinitions = 64

// definitionCache lets the jobs of one worker share compiled schemas.
var definitionCache = lru.New(maxCachedDefinitions)

type definitionKey struct {
	digest [sha256.Size]byte
	minor  int
}

// loadDefinition returns nil for an object that defines no kind. minor is the
// cluster's Kubernetes release, or 0 if it is unknown.
func loadDefinition(crdJSON json.RawMessage, minor int) *definition {
	key := definitionKey{sha256.Sum256(crdJSON), minor}
	if cached, isCached := definitionCache.Get(key); isCached {
		return cached.(*definition)
	}
	var object map[string]any
	_ = kubejson.Unmarshal(crdJSON, &object) // what is not an object defines no kind
	parsed := parseDefinition(object, minor)
	definitionCache.Add(key, parsed)
	return parsed
}

func parseDefinition(object map[string]any, minor int) *definition {
	crd := inspect(object, minor)
	spec := crd.get("spec")
	d := &definition{
		key:        groupKind{spec.get("group").text(), spec.at("names", "kind").text()},
		namespaced: spec.get("scope").text() != "Cluster",
		versions:   map[string]func() *customSchema{},
	}
	if key, _ := typeOf(crd); key != (groupKind{"apiextensions.k8s.io", "CustomResourceDefinition"}) || d.key.group == "" || d.key.kind == "" {
		return nil
	}
	preservesUnknownFields := spec.get("preserveUnknownFields").isTrue()
	spec.each("versions", func(version *field) {
		if !version.get("served").isTrue() {
			return
		}
		source, hasStatus := version.at("schema", "openAPIV3Schema").value, version.get("subresources").has("status")
		d.versions[version.get("name").text()] = sync.OnceValue(func() *customSchema {
			normalized := normalizeDefinition(source, minor)
			if preservesUnknownFields || holdsPlaceholder(normalized) {
				return nil
			}
			return compileSchema(normalized, hasStatus, minor)
		})
	})
	return d
}

// decodeDefinitionPart decodes a result of normalizeDefinition into its Go type.
func decodeDefinitionPart(normalized, target any) error {
	data, err := json.Marshal(normalized)
	if err != nil {
		return err
	}
	return kubejson.Unmarshal(data, target)
}

// normalizeDefinition returns a copy of a part of a CRD without what the server
// would not get or keep: nulls, which kubectl drops, and CEL rules before 1.25.
// It also shortens descriptions, which are most of the bytes to scan and decode.
func normalizeDefinition(value any, minor int) any {
	switch value := value.(type) {
	case map[string]any:
		normalized := make(map[string]any, len(value))
		for key, child := range value {
			switch text, _ := child.(string); {
			case child == nil, key == "x-kubernetes-validations" && minor != 0 && minor < firstMinorWithCEL:
			case key == "description" && text != "":
				normalized[key] = "-"
			case key == "default" || key == "enum": // data, not a schema
				normalized[key] = child
			default:
				normalized[key] = normalizeDefinition(child, minor)
			}
		}
		return normalized
	case []any:
		normalized := make([]any, len(value))
		for index, item := range value {
			normalized[index] = normalizeDefinition(item, minor)
		}
		return normalized
	}
	return value
}
