package kubeapi

import (
	"slices"
	"strings"
)

func checkDisruptionBudget(object *field) {
	spec := object.get("spec")
	if spec.has("minAvailable") {
		spec.forbid("maxUnavailable", "beside minAvailable")
	}
	spec.get("minAvailable").isShare()
	spec.get("maxUnavailable").isShare()
	spec.with("selector", checkSelector)
	spec.enums("unhealthyPodEvictionPolicy")
}

var countedResources = []string{
	"configmaps", "persistentvolumeclaims", "pods", "replicationcontrollers", "resourcequotas", "secrets",
	"services", "services.loadbalancers", "services.nodeports",
}

func checkQuota(object *field) {
	for amount := range object.at("spec", "hard").entries() {
		amount.notNegativeQuantity()
		checkResourceName(amount)
		if strings.HasPrefix(amount.key, "count/") || slices.Contains(countedResources, amount.key) {
			amount.wholeQuantity()
		}
	}
	object.get("spec").enums("scopes")
}

func checkResourceName(amount *field) {
	amount.keyIs(qualifiedName)
	if strings.Contains(amount.key, "/") || strings.Contains(amount.key, "hugepages-") {
		return
	}
	amount.parent.child(amount.key, amount.key).oneOf(builtins().types["core/v1.ResourceName"].constants...)
}

func checkLimitRange(object *field) {
	types := seen{}
	object.get("spec").each("limits", func(limit *field) {
		limitType := limit.need("type")
		types.add(limitType)
		if !strings.Contains(limitType.text(), "/") {
			limitType.enum()
		}
		ascending := []string{"min", "defaultRequest", "default", "max"}
		for i, lower := range ascending {
			for amount := range limit.get(lower).entries() {
				checkResourceName(amount)
				for _, higher := range ascending[i+1:] {
					amount.notAbove(limit.at(higher, amount.key))
				}
			}
		}
	})
}

func checkPriorityClass(object *field) {
	const highestForUsers = 1_000_000_000
	object.enums("preemptionPolicy")
	if !strings.HasPrefix(object.at("metadata", "name").text(), "system-") && object.get("value").integer() > highestForUsers {
		object.get("value").conflict(InvalidValue, "is above what a user's class may have", "use at most 1000000000")
	}
}

func checkRuntimeClass(object *field) {
	object.need("handler").is(dnsLabel)
	for amount := range object.at("overhead", "podFixed").entries() {
		checkResource(amount)
	}
}
