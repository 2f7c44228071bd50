package kubeapi

import "strings"

func checkClaim(claim *field) { checkClaimSpec(claim.get("spec")) }

func checkClaimSpec(spec *field) {
	spec.need("accessModes").enum()
	spec.at("resources", "requests").need("storage").positiveQuantity()
	spec.get("storageClassName").is(subdomain)
	spec.enums("volumeMode")
	spec.with("selector", checkSelector)
	// The server drops a dataSource of a kind that it does not know, but never a dataSourceRef within the namespace.
	spec.with("dataSourceRef", func(source *field) {
		if !source.has("namespace") {
			source.require("kind", "name")
		}
	})
}

func checkPersistentVolume(volume *field) {
	spec := volume.get("spec")
	spec.need("accessModes").enum()
	spec.get("capacity").need("storage").positiveQuantity()
	spec.get("storageClassName").is(subdomain)
	spec.enums("persistentVolumeReclaimPolicy", "volumeMode")
	spec.union("accessModes", "capacity", "claimRef", "mountOptions", "nodeAffinity", "persistentVolumeReclaimPolicy",
		"storageClassName", "volumeAttributesClassName", "volumeMode")
	checkHostStorage(spec)
	spec.with("csi", func(source *field) { source.require("volumeHandle") })
	spec.with("local", func(source *field) {
		source.require("path")
		spec.requireFor("nodeAffinity", "for a local volume")
	})
	spec.with("nodeAffinity", func(affinity *field) { checkNodeSelector(affinity.get("required")) })
}

func checkStorageClass(class *field) {
	if provisioner := class.need("provisioner"); provisioner.text() != "" {
		provisioner.textIs(strings.ToLower(provisioner.text()), qualifiedName)
	}
	class.get("reclaimPolicy").oneOf("Delete", "Retain")
	class.enums("volumeBindingMode")
}

func checkDriver(driver *field) { driver.get("spec").enums("fsGroupPolicy", "volumeLifecycleModes") }
