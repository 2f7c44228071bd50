package kubeapi

import "strings"

// kindRules are what the server checks in an object once it has decoded it.
type kindRules struct {
	name  syntax
	check func(object *field)
}

// rulesOf returns the rules of a builtin kind. Any kind that it does not name is held to its Go type alone.
func rulesOf(object *field, key groupKind) kindRules {
	switch key.String() {
	case "ConfigMap":
		return kindRules{subdomain, checkConfigMap}
	case "Endpoints", "Node", "ServiceAccount", "ControllerRevision.apps", "Lease.coordination.k8s.io":
		return kindRules{name: subdomain}
	case "EndpointSlice.discovery.k8s.io":
		return kindRules{subdomain, checkEndpointSlice}
	case "LimitRange":
		return kindRules{subdomain, checkLimitRange}
	case "Namespace":
		return kindRules{name: dnsLabel}
	case "PersistentVolume":
		return kindRules{subdomain, checkPersistentVolume}
	case "PersistentVolumeClaim":
		return kindRules{subdomain, checkClaim}
	case "Pod":
		return kindRules{subdomain, checkPod}
	case "PodTemplate":
		return kindRules{subdomain, checkTemplateObject}
	case "ReplicationController":
		return kindRules{subdomain, checkReplicationController}
	case "ResourceQuota":
		return kindRules{subdomain, checkQuota}
	case "Secret":
		return kindRules{subdomain, checkSecret}
	case "Service":
		return kindRules{object.serviceNames(), checkService}
	case "DaemonSet.apps":
		return kindRules{subdomain, checkDaemonSet}
	case "Deployment.apps":
		return kindRules{subdomain, checkDeployment}
	case "ReplicaSet.apps":
		return kindRules{subdomain, checkReplicaSet}
	case "StatefulSet.apps":
		if object.before(27) {
			return kindRules{subdomain, checkStatefulSet}
		}
		return kindRules{dnsLabel, checkStatefulSet}
	case "CronJob.batch":
		return kindRules{subdomain, checkCronJob}
	case "Job.batch":
		return kindRules{subdomain, checkJob}
	case "HorizontalPodAutoscaler.autoscaling":
		return kindRules{subdomain, checkAutoscaler}
	case "PodDisruptionBudget.policy":
		return kindRules{pathSegment, checkDisruptionBudget}
	case "Ingress.networking.k8s.io":
		return kindRules{subdomain, checkIngress}
	case "IngressClass.networking.k8s.io":
		return kindRules{subdomain, checkIngressClass}
	case "NetworkPolicy.networking.k8s.io":
		return kindRules{subdomain, checkNetworkPolicy}
	case "ClusterRole." + rbacGroup, "Role." + rbacGroup:
		return kindRules{pathSegment, checkRole}
	case "ClusterRoleBinding." + rbacGroup, "RoleBinding." + rbacGroup:
		return kindRules{pathSegment, checkBinding}
	case "StorageClass.storage.k8s.io":
		return kindRules{subdomain, checkStorageClass}
	case "CSIDriver.storage.k8s.io":
		return kindRules{subdomain, checkDriver}
	case "ValidatingAdmissionPolicy.admissionregistration.k8s.io":
		return kindRules{subdomain, checkPolicy}
	case "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io":
		return kindRules{subdomain, checkPolicyBinding}
	case "PriorityClass.scheduling.k8s.io":
		return kindRules{subdomain, checkPriorityClass}
	case "RuntimeClass.node.k8s.io":
		return kindRules{subdomain, checkRuntimeClass}
	case "MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io":
		return kindRules{subdomain, checkWebhooks}
	case "CustomResourceDefinition.apiextensions.k8s.io":
		return kindRules{subdomain, checkDefinition}
	case "DeploymentConfig.apps.openshift.io":
		return kindRules{subdomain, checkDeploymentConfig}
	case "Route.route.openshift.io":
		return kindRules{subdomain, checkRoute}
	case "BuildConfig.build.openshift.io":
		return kindRules{name: subdomain}
	}
	return kindRules{name: pathSegment}
}

// checkBuiltin checks an object of one of the table's kinds.
func checkBuiltin(object *field, key groupKind, kind *builtinKind) {
	object.goType = kind.goType
	d := decoder{isCRD: kind.isCRD}
	d.decode(object, kind.goType)
	rules := rulesOf(object, key)
	if kind.isCRD {
		rules.name = subdomain
	}
	// A review is a question to the server, and has no name.
	if !strings.HasSuffix(key.kind, "Review") {
		checkMetadata(object.get("metadata"), rules.name, kind.namespaced)
	}
	if rules.check != nil && (key.group == "" || key.group == "apps" || key.group == "batch") {
		checkFinalizers(object.get("metadata"))
	}
	if rules.check != nil && !d.mistyped {
		rules.check(object)
	}
}

// checkAnyMetadata checks the metadata of an object that has no Go type.
func checkAnyMetadata(object *field, name syntax, namespaced bool) {
	decodeMetadata(object)
	checkMetadata(object.get("metadata"), name, namespaced)
}

func decodeMetadata(object *field) {
	new(decoder).decode(object.get("metadata"), builtins().types["meta/v1.ObjectMeta"])
}
