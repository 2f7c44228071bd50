package kubeapi

func checkAutoscaler(object *field) {
	spec := object.get("spec")
	target := spec.get("scaleTargetRef")
	target.need("kind").is(pathSegment)
	target.need("name").is(pathSegment)
	if !spec.before(34) && target.get("kind").text() != "ReplicationController" {
		target.requireFor("apiVersion", "for this kind")
	}
	spec.notNegative("minReplicas")
	most := spec.need("maxReplicas")
	most.between(1, anyInt)
	if most.exists() && most.integer() < spec.get("minReplicas").integer() {
		most.conflict(InvalidValue, "is below minReplicas", "raise it, or lower minReplicas")
	}
	if object.get("apiVersion").text() != "autoscaling/v2" {
		return
	}
	spec.each("metrics", checkMetric)
	spec.get("behavior").with("scaleUp", checkScalingRules)
	spec.get("behavior").with("scaleDown", checkScalingRules)
}

var metricSources = [][2]string{
	{"ContainerResource", "containerResource"}, {"External", "external"}, {"Object", "object"}, {"Pods", "pods"}, {"Resource", "resource"},
}

func checkMetric(metric *field) {
	metric.need("type").enum()
	for _, names := range metricSources {
		if metric.get("type").text() != names[0] {
			continue
		}
		metric.requireFor(names[1], "when type is "+names[0])
		metric.with(names[1], checkMetricSource)
	}
}

func checkMetricSource(source *field) {
	switch source.key {
	case "resource":
		source.require("name")
	case "containerResource":
		source.require("name", "container")
	default:
		source.get("metric").need("name").is(pathSegment)
	}
	target := source.get("target")
	target.need("type").enum()
	if target.countFields("type") == 0 {
		target.union("type")
	}
	target.get("averageUtilization").between(1, anyInt)
	target.get("averageValue").positiveQuantity()
	target.get("value").positiveQuantity()
}

func checkScalingRules(rules *field) {
	rules.get("stabilizationWindowSeconds").between(0, 3600)
	rules.enums("selectPolicy")
	rules.each("policies", func(policy *field) {
		policy.need("type").enum()
		policy.need("value").between(1, anyInt)
		policy.need("periodSeconds").between(1, 1800)
	})
}
