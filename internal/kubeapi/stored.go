package kubeapi

import (
	"reflect"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/sops"
)

// stored returns a value as the server would keep it, so that two spellings of
// one thing are equal: without defaults, and without what is empty.
func stored(value any, t *goType) any {
	switch {
	case t == nil || sops.IsPlaceholder(value):
		return value
	case t.form == structForm:
		return storedStruct(value, t)
	case t.form == mapForm:
		entries := map[string]any{}
		fields, _ := value.(map[string]any)
		for key, entry := range fields {
			if entry != nil {
				entries[key] = stored(entry, t.element)
			}
		}
		return entries
	case t.form == listForm:
		list, _ := value.([]any)
		items := make([]any, len(list))
		for i, item := range list {
			items[i] = stored(item, t.element)
		}
		return items
	case t.form == quantityForm:
		if quantity, valid := quantityOf(value); valid {
			// 1Gi and 1073741824 are equal, but print differently.
			return quantity.MilliValue()
		}
	}
	return value
}

func storedStruct(value any, t *goType) map[string]any {
	written, _ := value.(map[string]any)
	fields := map[string]any{}
	for key, child := range written {
		m, known := t.members()[key]
		if !known || child == nil {
			continue
		}
		if child = stored(child, m.goType); !isZero(child, m.pointer) {
			fields[key] = child
		}
	}
	dropDefaults(fields, t.name)
	return fields
}

// isZero reports whether a value is the same as none. Only a pointer can tell false from absent.
func isZero(value any, pointer bool) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return !pointer && (value == "" || value == false || value == int64(0) || value == 0.0)
}

// dropDefaults removes the fields that only say what the server would set. It
// knows the structs that immutable fields reach.
func dropDefaults(fields map[string]any, structName string) {
	drop := func(key string, defaultValue any) {
		if reflect.DeepEqual(fields[key], defaultValue) {
			delete(fields, key)
		}
	}
	_, name, _ := strings.Cut(structName, ".")
	switch name {
	case "PodSpec":
		drop("dnsPolicy", "ClusterFirst")
		drop("restartPolicy", "Always")
		drop("schedulerName", "default-scheduler")
		drop("terminationGracePeriodSeconds", int64(30))
		if alias := fields["serviceAccount"]; fields["serviceAccountName"] == nil && alias != nil {
			fields["serviceAccountName"] = alias
		}
		delete(fields, "serviceAccount")
	case "Container":
		drop("terminationMessagePath", "/dev/termination-log")
		drop("terminationMessagePolicy", "File")
		drop("imagePullPolicy", defaultPullPolicy(fields["image"]))
	case "ContainerPort":
		drop("protocol", "TCP")
	case "Probe":
		drop("timeoutSeconds", int64(1))
		drop("periodSeconds", int64(10))
		drop("successThreshold", int64(1))
		drop("failureThreshold", int64(3))
	case "HTTPGetAction":
		drop("path", "/")
		drop("scheme", "HTTP")
	case "GRPCAction":
		drop("service", "")
	case "ObjectFieldSelector":
		drop("apiVersion", "v1")
	case "FileKeySelector":
		drop("optional", false)
	case "ConfigMapVolumeSource", "DownwardAPIVolumeSource", "ProjectedVolumeSource", "SecretVolumeSource":
		drop("defaultMode", int64(0o644))
	case "ServiceAccountTokenProjection":
		drop("expirationSeconds", int64(3600))
	case "HostPathVolumeSource":
		drop("type", "")
	case "ImageVolumeSource":
		drop("pullPolicy", defaultPullPolicy(fields["reference"]))
	case "AzureDiskVolumeSource", "ISCSIVolumeSource", "RBDVolumeSource", "ScaleIOVolumeSource":
		// These have many defaults, and few users.
		clear(fields)
	case "ObjectMeta":
		delete(fields, "creationTimestamp")
	case "PersistentVolumeClaim":
		// The server sets these in a StatefulSet's claims.
		delete(fields, "apiVersion")
		delete(fields, "kind")
		delete(fields, "status")
	case "PersistentVolumeClaimSpec", "PersistentVolumeSpec":
		drop("volumeMode", "Filesystem")
	case "StatefulSetSpec":
		drop("podManagementPolicy", "OrderedReady")
	case "JobSpec":
		drop("completionMode", "NonIndexed")
	case "PodFailurePolicyOnPodConditionsPattern":
		drop("status", "True")
	case "Secret":
		drop("type", "Opaque")
	case "RoleRef":
		drop("apiGroup", rbacGroup)
	case "StorageClass":
		drop("reclaimPolicy", "Delete")
		drop("volumeBindingMode", "Immediate")
	case "CSIDriverSpec":
		drop("attachRequired", true)
		drop("volumeLifecycleModes", []any{"Persistent"})
	case "PriorityClass":
		drop("preemptionPolicy", "PreemptLowerPriority")
	}
}

func defaultPullPolicy(image any) string {
	text, _ := image.(string)
	name, _, hasDigest := strings.Cut(text[strings.LastIndex(text, "/")+1:], "@")
	if _, tag, hasTag := strings.Cut(name, ":"); tag == "latest" || !hasTag && !hasDigest {
		return "Always"
	}
	return "IfNotPresent"
}
