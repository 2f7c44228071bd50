package kubeapi

const rbacGroup = "rbac.authorization.k8s.io"

func isClusterWide(object *field) bool {
	kind := object.get("kind").text()
	return kind == "ClusterRole" || kind == "ClusterRoleBinding"
}

func checkRole(role *field) {
	role.each("rules", func(rule *field) {
		rule.require("verbs")
		if rule.get("nonResourceURLs").isEmpty() {
			rule.require("apiGroups", "resources")
			return
		}
		if !isClusterWide(role) {
			rule.forbid("nonResourceURLs", "in a Role")
		}
		for _, key := range []string{"apiGroups", "resources", "resourceNames"} {
			rule.forbid(key, "beside nonResourceURLs")
		}
	})
	role.with("aggregationRule", func(rule *field) {
		for selector := range rule.need("clusterRoleSelectors").items() {
			checkSelector(selector)
		}
	})
}

func checkBinding(binding *field) {
	role := binding.get("roleRef")
	role.get("apiGroup").oneOf(rbacGroup)
	role.need("name").is(pathSegment)
	if isClusterWide(binding) {
		role.need("kind").oneOf("ClusterRole")
	} else {
		role.need("kind").oneOf("ClusterRole", "Role")
	}
	binding.each("subjects", func(subject *field) {
		name, kind := subject.need("name"), subject.need("kind")
		kind.oneOf("Group", "ServiceAccount", "User")
		if kind.text() != "ServiceAccount" {
			subject.get("apiGroup").oneOf(rbacGroup)
			return
		}
		name.is(subdomain)
		subject.forbid("apiGroup", "for a ServiceAccount")
		if isClusterWide(binding) {
			subject.requireFor("namespace", "for a ServiceAccount in a ClusterRoleBinding")
		}
	})
}
