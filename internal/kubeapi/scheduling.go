package kubeapi

func checkScheduling(podSpec *field) {
	podSpec.with("nodeSelector", checkLabels)
	podSpec.each("tolerations", checkToleration)
	podSpec.each("topologySpreadConstraints", checkSpread)
	podSpec.with("affinity", func(affinity *field) {
		affinity.with("nodeAffinity", checkNodeAffinity)
		affinity.with("podAffinity", checkPodAffinity)
		affinity.with("podAntiAffinity", checkPodAffinity)
	})
}

const (
	requiredTerms  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredTerms = "preferredDuringSchedulingIgnoredDuringExecution"
)

func checkToleration(toleration *field) {
	toleration.get("key").is(labelKey)
	toleration.enums("operator", "effect")
	switch toleration.get("operator").text() {
	case "Exists":
		toleration.forbid("value", "when operator is Exists")
	case "", "Equal":
		toleration.requireFor("key", "unless operator is Exists")
		toleration.get("value").is(labelValue)
	}
	if toleration.get("effect").text() != "NoExecute" {
		toleration.forbid("tolerationSeconds", "unless effect is NoExecute")
	}
}

func checkSpread(constraint *field) {
	constraint.need("maxSkew").between(1, anyInt)
	constraint.require("topologyKey")
	constraint.need("whenUnsatisfiable").enum()
	constraint.enums("nodeAffinityPolicy", "nodeTaintsPolicy")
	if !constraint.before(27) {
		constraint.with("labelSelector", checkSelector)
	}
}

func checkNodeAffinity(affinity *field) {
	affinity.with(requiredTerms, checkNodeSelector)
	affinity.each(preferredTerms, func(term *field) {
		term.need("weight").between(1, 100)
		term.get("preference").each("matchExpressions", checkRequirement)
	})
}

func checkNodeSelector(selector *field) {
	for term := range selector.need("nodeSelectorTerms").items() {
		term.each("matchExpressions", func(expression *field) {
			checkRequirement(expression)
			if !expression.before(33) {
				expression.eachIs("values", labelValue)
			}
		})
	}
}

func checkPodAffinity(affinity *field) {
	affinity.each(requiredTerms, checkPodAffinityTerm)
	affinity.each(preferredTerms, func(term *field) {
		term.need("weight").between(1, 100)
		checkPodAffinityTerm(term.get("podAffinityTerm"))
	})
}

func checkPodAffinityTerm(term *field) {
	term.need("topologyKey").is(labelKey)
	term.with("labelSelector", checkSelector)
	term.with("namespaceSelector", checkSelector)
	term.eachIs("namespaces", dnsLabel)
}
