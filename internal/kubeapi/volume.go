package kubeapi

import "slices"

func checkVolume(volume *field) {
	volume.need("name").is(dnsLabel)
	// A volume with no source is an emptyDir.
	if volume.countFields("name") > 1 {
		sources := slices.DeleteFunc(volume.memberNames("name"), func(name string) bool { return !volume.has(name) })
		if len(sources) > 1 {
			volume.exactlyOne(sources...)
		}
	}
	checkHostStorage(volume)
	volume.with("configMap", func(source *field) { checkFiles(source, "name") })
	volume.with("secret", func(source *field) { checkFiles(source, "secretName") })
	volume.with("downwardAPI", checkPodFiles)
	volume.with("projected", checkProjected)
	volume.with("persistentVolumeClaim", func(source *field) { source.require("claimName") })
	volume.with("emptyDir", func(source *field) { source.get("sizeLimit").notNegativeQuantity() })
	volume.with("ephemeral", func(source *field) {
		source.require("volumeClaimTemplate")
		source.with("volumeClaimTemplate", func(template *field) {
			checkLabelsAndAnnotations(template.get("metadata"))
			checkClaimSpec(template.get("spec"))
		})
	})
}

// checkHostStorage checks the sources that a pod's volume and a PersistentVolume share.
func checkHostStorage(volume *field) {
	volume.with("hostPath", func(source *field) {
		source.require("path")
		source.enums("type")
	})
	volume.with("nfs", func(source *field) { source.require("server", "path") })
	volume.with("csi", func(source *field) { source.require("driver") })
}

func checkFiles(source *field, nameKey string) {
	source.require(nameKey)
	source.get("defaultMode").isFileMode()
	source.each("items", func(item *field) {
		item.require("key")
		item.need("path").isInnerPath()
		item.get("mode").isFileMode()
	})
}

func checkPodFiles(source *field) {
	source.get("defaultMode").isFileMode()
	source.each("items", func(item *field) {
		item.need("path").isInnerPath()
		item.exactlyOne("fieldRef", "resourceFieldRef")
		item.with("fieldRef", func(reference *field) {
			checkFieldPath(reference.need("fieldPath"), "metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations")
		})
		item.with("resourceFieldRef", func(reference *field) {
			reference.require("containerName")
			checkResourceReference(reference)
		})
	})
}

func checkProjected(projected *field) {
	projected.get("defaultMode").isFileMode()
	projected.each("sources", func(source *field) {
		source.with("configMap", func(files *field) { checkFiles(files, "name") })
		source.with("secret", func(files *field) { checkFiles(files, "name") })
		source.with("downwardAPI", checkPodFiles)
		source.with("serviceAccountToken", func(token *field) {
			token.require("path")
			token.get("expirationSeconds").between(600, 1<<32)
		})
	})
}

func (f *field) isFileMode() {
	if mode := f.integer(); mode < 0 || mode > 0o777 {
		f.fail(InvalidValue, "is not a file's mode", "write it in octal with a leading zero, as 0644, or in decimal, as 420")
	}
}
