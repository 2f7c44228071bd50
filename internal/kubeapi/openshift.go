package kubeapi

import "strings"

// No test runs OpenShift's server, so these rules keep to what its API documents.

func checkDeploymentConfig(object *field) {
	spec := object.get("spec")
	spec.notNegative("replicas", "minReadySeconds", "revisionHistoryLimit")
	spec.require("template")
	spec.with("template", func(template *field) {
		pod{imagesOptional: true}.checkTemplate(template)
		checkLabelsMatch(spec.get("selector"), template.at("metadata", "labels"))
	})
	spec.at("strategy", "type").oneOf("Custom", "Recreate", "Rolling")
}

func checkRoute(object *field) {
	spec := object.get("spec")
	spec.get("to").require("name")
	spec.at("to", "kind").oneOf("Service")
	spec.at("to", "weight").between(0, 256)
	spec.with("port", func(port *field) { port.require("targetPort") })
	spec.get("wildcardPolicy").oneOf("None", "Subdomain")
	// The server still takes some old spellings with capitals.
	termination := spec.at("tls", "termination")
	if name := strings.ToLower(termination.text()); name != "edge" && name != "passthrough" && name != "reencrypt" {
		termination.oneOf("edge", "passthrough", "reencrypt")
	}
}
