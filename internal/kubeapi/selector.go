package kubeapi

import "slices"

func checkSelector(selector *field) {
	selector.with("matchLabels", checkLabels)
	selector.each("matchExpressions", func(expression *field) {
		checkRequirement(expression)
		expression.eachIs("values", labelValue)
	})
}

// checkRequirement checks one expression of a selector of labels or of nodes.
func checkRequirement(expression *field) {
	expression.need("key").is(labelKey)
	operator := expression.need("operator")
	operator.enum()
	switch operator.text() {
	case "In", "NotIn", "Gt", "Lt":
		expression.requireFor("values", "with this operator")
	case "Exists", "DoesNotExist":
		expression.forbid("values", "with this operator")
	}
}

// checkOwnSelector checks the selector by which a workload finds its pods.
func checkOwnSelector(spec *field) {
	selector := spec.get("selector")
	if len(selector.get("matchLabels").fields())+len(selector.get("matchExpressions").list()) == 0 {
		selector.fail(MissingField, "is required", "set matchLabels to labels of the pod template")
	}
	checkSelectsTemplate(spec)
}

func checkSelectsTemplate(spec *field) {
	selector := spec.get("selector")
	checkSelector(selector)
	labels := spec.at("template", "metadata", "labels")
	checkLabelsMatch(selector.get("matchLabels"), labels)
	selector.each("matchExpressions", func(expression *field) {
		if !satisfies(labels, expression) {
			expression.conflict(SelectorMismatch, "does not match the labels of the pod template", "change "+labels.path().String()+" to match it")
		}
	})
}

func checkLabelsMatch(wanted, labels *field) {
	for want := range wanted.entries() {
		// A server-side apply keeps a null label, as an empty one.
		if _, present := labels.fields()[want.key]; !present || labels.get(want.key).text() != want.text() {
			want.conflict(SelectorMismatch, "does not match the labels of the pod template", "give "+labels.path().String()+" the same label")
		}
	}
}

// satisfies passes an expression that is malformed, since that is a problem of its own.
func satisfies(labels, expression *field) bool {
	key, values := expression.get("key").text(), expression.get("values").list()
	// A null label is empty or absent, by how it is applied.
	if value, present := labels.fields()[key]; present && value == nil {
		return true
	}
	listed := labels.has(key) && slices.Contains(values, any(labels.get(key).text()))
	switch operator := expression.get("operator").text(); {
	case key == "":
		return true
	case operator == "In":
		return listed || len(values) == 0
	case operator == "NotIn":
		return !listed
	case operator == "Exists":
		return labels.has(key)
	case operator == "DoesNotExist":
		return !labels.has(key)
	}
	return true
}
