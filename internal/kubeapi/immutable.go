package kubeapi

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

const recreateFix = "undo the edit, rename the object, or delete it so that it is created anew"

// ValidateUpdate compares two forms of one object. problems are those of the edit
// itself, such as a change of an immutable field. ratcheted are those of [Cluster.Validate]
// for after that the server lets pass, since the update leaves the invalid value unchanged.
func (c *Cluster) ValidateUpdate(before, after map[string]any) (problems, ratcheted []Problem) {
	e := edit{inspect(before, c.minor), inspect(after, c.minor)}
	key, version := typeOf(e.after)
	if oldKey, oldVersion := typeOf(e.before); oldKey != key || oldVersion != version {
		return nil, nil
	}
	builtin := builtins().kinds[key][version]
	if builtin == nil || builtin.isCRD {
		return c.compareCustomUpdate(before, after)
	}
	e.before.goType, e.after.goType = builtin.goType, builtin.goType
	if e.before.decodes() && e.after.decodes() {
		e.checkBuiltin(key)
	}
	return e.after.result(), nil
}

// decodes reports whether every value of an object has its type.
func (f *field) decodes() bool {
	var d decoder
	d.decode(f, f.goType)
	f.problems = nil
	return !d.mistyped && f.goType.form == structForm
}

// edit is one field on both sides of a change.
type edit struct{ before, after *field }

func (e edit) at(keys ...string) edit { return edit{e.before.at(keys...), e.after.at(keys...)} }

func (e edit) checkBuiltin(key groupKind) {
	spec := e.at("spec")
	switch key.String() {
	case "DaemonSet.apps", "Deployment.apps", "ReplicaSet.apps":
		spec.fixed("selector")
	case "StatefulSet.apps":
		spec.fixed("selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates")
	case "Job.batch":
		spec.checkJob()
	case "Pod":
		spec.checkPod()
	case "Service":
		spec.checkService()
	case "PersistentVolumeClaim":
		spec.checkClaim()
	case "PersistentVolume":
		spec.fixed("volumeMode", "hostPath", "local", "nfs")
		spec.at("csi").fixed("driver", "volumeHandle", "volumeAttributes")
	case "Secret":
		e.fixed("type")
		e.checkSealed(secretValues)
	case "ConfigMap":
		e.checkSealed(configMapValues)
	case "ResourceQuota":
		if !slices.Equal(sortedTexts(spec.before.get("scopes")), sortedTexts(spec.after.get("scopes"))) {
			spec.at("scopes").refuse(immutableMessage)
		}
	case "ClusterRoleBinding." + rbacGroup, "RoleBinding." + rbacGroup:
		e.fixed("roleRef")
	case "StorageClass.storage.k8s.io":
		e.fixed("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode")
	case "CSIDriver.storage.k8s.io":
		spec.fixed("attachRequired", "volumeLifecycleModes")
	case "PriorityClass.scheduling.k8s.io":
		e.fixed("value", "preemptionPolicy")
	case "RuntimeClass.node.k8s.io":
		e.fixed("handler")
	case "IngressClass.networking.k8s.io":
		spec.fixed("controller")
	case "EndpointSlice.discovery.k8s.io":
		e.fixed("addressType")
	case "CustomResourceDefinition.apiextensions.k8s.io":
		spec.fixed("scope")
		spec.at("names").fixed("kind")
	}
}

const immutableMessage = "cannot change once the object exists"

func (e edit) refuse(message string) {
	if !holdsPlaceholder(e.before.value) && !holdsPlaceholder(e.after.value) {
		e.after.fail(ImmutableField, message, recreateFix)
	}
}

// fixed reports children that differ after the server's defaults, each at its first difference.
func (e edit) fixed(keys ...string) {
	before, after := storedStruct(e.before.value, e.before.declaredType()), storedStruct(e.after.value, e.after.declaredType())
	for _, key := range keys {
		if at, differs := e.at(key).firstDifference(before[key], after[key]); differs {
			message := immutableMessage
			if len(at.after.path()) > len(e.after.path())+1 {
				message = "is part of " + e.after.get(key).path().String() + ", which " + message
			}
			at.refuse(message)
		}
	}
}

// firstDifference compares the stored forms of an edit's sides. A placeholder equals anything.
func (e edit) firstDifference(before, after any) (at edit, differs bool) {
	oldFields, wasMap := before.(map[string]any)
	newFields, isMap := after.(map[string]any)
	oldItems, wasList := before.([]any)
	newItems, isList := after.([]any)
	switch {
	case wasMap && isMap:
		for _, key := range sets.List(sets.KeySet(oldFields).Union(sets.KeySet(newFields))) {
			if at, differs := e.at(key).firstDifference(oldFields[key], newFields[key]); differs {
				return at, true
			}
		}
		return e, false
	case wasList && isList && len(oldItems) == len(newItems) && len(e.after.list()) == len(newItems) && len(e.before.list()) == len(oldItems):
		for i := range newItems {
			if at, differs := e.item(i).firstDifference(oldItems[i], newItems[i]); differs {
				return at, true
			}
		}
		return e, false
	}
	return e, !reflect.DeepEqual(before, after) && !holdsPlaceholder(before) && !holdsPlaceholder(after)
}

func (e edit) item(i int) edit {
	return edit{e.before.item(i, e.before.list()[i]), e.after.item(i, e.after.list()[i])}
}

func sortedTexts(list *field) (texts []string) {
	for item := range list.items() {
		texts = append(texts, item.text())
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// fixedOnceSet is for fields that the cluster fills in, so that setting one may only repeat its choice.
func (e edit) fixedOnceSet(keys ...string) {
	for _, key := range keys {
		if !e.before.get(key).isEmpty() && !e.after.get(key).isEmpty() {
			e.fixed(key)
		}
	}
}

func (e edit) checkJob() {
	// Such a Job deletes itself, so the change may well create a new one.
	if e.before.has("ttlSecondsAfterFinished") {
		return
	}
	e.fixed("completionMode", "podFailurePolicy")
	e.fixedOnceSet("selector")
	if e.after.get("completionMode").text() != "Indexed" {
		e.fixedOnceSet("completions")
	}
	// Each release lets more of a suspended Job's template change.
	if !e.before.get("suspend").isTrue() {
		e.fixed("template")
	}
}

func (e edit) checkPod() {
	e.fixed("restartPolicy")
	containers := e.at("containers")
	if len(containers.before.list()) != len(containers.after.list()) {
		containers.refuse(immutableMessage)
		return
	}
	for i := range containers.after.list() {
		containers.item(i).fixed("name", "command", "args", "env")
	}
}

func (e edit) checkService() {
	oldType, newType := e.before.get("type").text(), e.after.get("type").text()
	if oldType == "ExternalName" || newType == "ExternalName" || holdsPlaceholder([]any{oldType, newType}) {
		return
	}
	e.fixedOnceSet("clusterIP")
	// The server gave an address to a Service that asked for none in particular.
	if e.before.get("clusterIP").isEmpty() && e.before.get("clusterIPs").isEmpty() && e.after.get("clusterIP").text() == "None" {
		e.at("clusterIP").refuse("cannot become None once the Service has an address")
	}
	if oldType == "LoadBalancer" && newType == "LoadBalancer" {
		e.fixedOnceSet("loadBalancerClass")
	}
}

func (e edit) checkClaim() {
	e.fixed("accessModes", "volumeMode", "selector")
	e.fixedOnceSet("storageClassName", "volumeName")
	if size := e.at("resources", "requests", "storage"); compareQuantities(size.after, size.before) < 0 {
		size.refuse("cannot shrink")
	}
}

// checkSealed checks a ConfigMap or a Secret with immutable: true.
func (e edit) checkSealed(values func(object *field) map[string]string) {
	if !e.before.get("immutable").isTrue() {
		return
	}
	e.fixed("immutable")
	if !maps.Equal(values(e.before), values(e.after)) && !holdsPlaceholder(e.before.value) {
		e.after.get("data").conflict(ImmutableField, "cannot change, because immutable is true", recreateFix)
	}
}

func secretValues(secret *field) map[string]string {
	values := map[string]string{}
	for key, entry := range secretData(secret) {
		if entry.at.exists() {
			values[key] = entry.value
		}
	}
	return values
}

func configMapValues(configMap *field) map[string]string {
	values := map[string]string{}
	for entry := range configMap.get("data").entries() {
		values[entry.key] = entry.text()
	}
	for entry := range configMap.get("binaryData").entries() {
		values[entry.key] = entry.decoded()
	}
	return values
}
