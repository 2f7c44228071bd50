package main

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// definitionOf names each of the fleets' kinds in the server's OpenAPI.
var definitionOf = map[string]string{
	"configmap": "io.k8s.api.core.v1.ConfigMap", "secret": "io.k8s.api.core.v1.Secret", "service": "io.k8s.api.core.v1.Service",
	"deployment": "io.k8s.api.apps.v1.Deployment", "monitor": "com.example.v1.Monitor",
}

// writeSchemas makes kubeconform's strict schemas from a real server, and returns its version.
func writeSchemas(t stack.TB, dir string) (version string) {
	server := &scope{TB: t}
	t.Cleanup(server.end)
	defer server.end()
	cluster := stack.StartCluster(server)
	cluster.Apply(t, crd)
	var document struct {
		Info        struct{ Version string }
		Definitions map[string]any
	}
	stack.Eventually(t, "the CRD's schema", func() error {
		if err := json.Unmarshal([]byte(cluster.Kubectl(t, "get", "--raw", "/openapi/v2")), &document); err != nil {
			return err
		}
		if document.Definitions[definitionOf["monitor"]] == nil {
			return errors.New("it is not published yet")
		}
		return nil
	})
	for kind, name := range definitionOf {
		text, err := json.Marshal(standalone(document.Definitions[name], document.Definitions))
		if err != nil {
			t.Fatalf("%v", err)
		}
		stack.Write(t, dir, stack.Files{kind + ".json": string(text)})
	}
	return document.Info.Version
}

// standalone inlines references, and refuses unknown fields. It leaves
// descriptions out, which would only slow kubeconform.
func standalone(node any, definitions map[string]any) any {
	schema, isMap := node.(map[string]any)
	if !isMap {
		return node
	}
	if reference, has := schema["$ref"].(string); has {
		if strings.HasSuffix(reference, ".IntOrString") || strings.HasSuffix(reference, ".Quantity") {
			return map[string]any{"type": []string{"string", "number"}}
		}
		return standalone(definitions[strings.TrimPrefix(reference, "#/definitions/")], definitions)
	}
	result := map[string]any{}
	for key, value := range schema {
		if _, isText := value.(string); key != "description" || !isText {
			result[key] = standalone(value, definitions)
		}
	}
	if schema["type"] == "object" && schema["properties"] != nil {
		result["additionalProperties"] = false
	}
	return result
}

// scope ends the server before the timings start.
type scope struct {
	stack.TB
	cleanups []func()
}

func (s *scope) Cleanup(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func (s *scope) end() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	s.cleanups = nil
}
