package kubeapi

import "strings"

func checkWebhooks(object *field) {
	names := seen{}
	object.each("webhooks", func(webhook *field) {
		name := webhook.need("name")
		name.is(subdomain)
		names.add(name)
		if name.text() != "" && strings.Count(name.text(), ".") < 2 {
			name.fail(InvalidName, "has fewer than three parts", "write it as check.example.com")
		}
		webhook.require("admissionReviewVersions")
		webhook.eachIs("admissionReviewVersions", serviceName)
		webhook.need("sideEffects").oneOf("None", "NoneOnDryRun")
		webhook.enums("failurePolicy", "matchPolicy")
		webhook.get("timeoutSeconds").between(1, 30)
		webhook.with("namespaceSelector", checkSelector)
		webhook.with("objectSelector", checkSelector)
		client := webhook.get("clientConfig")
		client.exactlyOne("service", "url")
		client.with("service", func(service *field) {
			service.require("name", "namespace")
			service.get("port").isPort()
		})
		webhook.each("rules", checkAdmissionRule)
	})
}

func checkAdmissionRule(rule *field) {
	rule.require("apiGroups", "apiVersions", "operations", "resources")
	rule.enums("operations", "scope")
	rule.each("apiVersions", (*field).notBlank)
	rule.each("resources", (*field).notBlank)
}

func checkMatchedResources(match *field) {
	match.with("namespaceSelector", checkSelector)
	match.with("objectSelector", checkSelector)
	match.each("resourceRules", checkAdmissionRule)
	match.each("excludeResourceRules", checkAdmissionRule)
}

// checkPolicy does not compile the expressions.
func checkPolicy(policy *field) {
	spec := policy.get("spec")
	spec.enums("failurePolicy")
	spec.get("matchConstraints").require("resourceRules")
	checkMatchedResources(spec.get("matchConstraints"))
	if spec.get("auditAnnotations").isEmpty() {
		spec.require("validations")
	}
	spec.each("validations", func(validation *field) { validation.require("expression") })
	spec.each("variables", func(variable *field) { variable.require("name", "expression") })
	spec.each("matchConditions", func(condition *field) { condition.require("name", "expression") })
}

func checkPolicyBinding(binding *field) {
	spec := binding.get("spec")
	spec.need("policyName").is(subdomain)
	spec.need("validationActions").enum()
	spec.with("matchResources", checkMatchedResources)
	spec.with("paramRef", func(reference *field) { reference.exactlyOne("name", "selector") })
}
