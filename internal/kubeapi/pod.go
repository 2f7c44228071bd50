package kubeapi

import (
	"maps"
	"math"
)

// pod is what the rules of a pod's parts need to know of the whole.
type pod struct {
	spec *field
	// volumes are those that containers may mount.
	volumes seen
	// imagesOptional is for OpenShift's triggers, which fill images in.
	imagesOptional bool
}

func checkPodTemplate(template *field) {
	pod{}.checkTemplate(template)
	checkHostname(template.get("spec"))
}

func (p pod) checkTemplate(template *field) {
	checkLabelsAndAnnotations(template.get("metadata"))
	p.check(template.get("spec"))
}

func (p pod) check(spec *field) {
	p.spec = spec
	own := seen{}
	spec.each("volumes", func(volume *field) {
		// A StatefulSet's claim takes the place of a volume with its name.
		if p.volumes[volume.get("name").text()] == nil {
			own.add(volume.get("name"))
			checkVolume(volume)
		}
	})
	maps.Copy(own, p.volumes)
	p.volumes = own

	names := seen{}
	for container := range spec.need("containers").items() {
		names.add(container.get("name"))
		p.checkContainer(container)
	}
	spec.each("initContainers", func(container *field) {
		names.add(container.get("name"))
		p.checkContainer(container)
		checkInitContainer(container)
	})
	spec.forbid("ephemeralContainers", "in a manifest")

	spec.enums("restartPolicy", "dnsPolicy", "preemptionPolicy")
	for _, key := range []string{"nodeName", "priorityClassName", "runtimeClassName", "serviceAccountName"} {
		spec.with(key, func(name *field) { name.is(subdomain) })
	}
	if spec.get("serviceAccountName").isEmpty() {
		spec.get("serviceAccount").is(subdomain)
	}
	spec.get("activeDeadlineSeconds").between(1, math.MaxInt32)
	spec.with("securityContext", checkPodSecurity)
	spec.with("os", func(os *field) { os.need("name").enum() })
	spec.each("readinessGates", func(gate *field) { gate.need("conditionType").is(qualifiedName) })
	checkPodDNS(spec)
	checkScheduling(spec)
}

// checkHostname is apart, because a StatefulSet's controller overwrites both fields.
func checkHostname(spec *field) {
	spec.get("hostname").is(dnsLabel)
	spec.get("subdomain").is(dnsLabel)
}

func checkPodDNS(spec *field) {
	if spec.get("dnsPolicy").text() == "None" {
		spec.get("dnsConfig").requireFor("nameservers", "when dnsPolicy is None")
	}
	spec.with("dnsConfig", func(config *field) {
		config.eachIs("nameservers", ipAddress)
		config.each("options", func(option *field) { option.require("name") })
	})
	spec.each("hostAliases", func(alias *field) {
		alias.need("ip").is(ipAddress)
		alias.eachIs("hostnames", subdomain)
	})
}

func checkPodSecurity(context *field) {
	checkSecurity(context)
	context.get("fsGroup").between(0, math.MaxInt32)
	context.enums("fsGroupChangePolicy")
	context.each("supplementalGroups", func(group *field) { group.between(0, math.MaxInt32) })
	context.each("sysctls", func(sysctl *field) { sysctl.require("name") })
}

// checkSecurity checks what the security contexts of pods and containers share.
func checkSecurity(context *field) {
	context.get("runAsUser").between(0, math.MaxInt32)
	context.get("runAsGroup").between(0, math.MaxInt32)
	for _, key := range []string{"seccompProfile", "appArmorProfile"} {
		context.with(key, func(profile *field) {
			profile.need("type").enum()
			if profile.get("type").text() == "Localhost" && !profile.has("localhostProfile") {
				profile.requireFor("localhostProfile", "when type is Localhost")
			}
		})
	}
}
