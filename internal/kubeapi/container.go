package kubeapi

import (
	"slices"
	"strings"
)

var probes = []string{"livenessProbe", "readinessProbe", "startupProbe"}

func (p pod) checkContainer(container *field) {
	container.need("name").is(dnsLabel)
	if !p.imagesOptional {
		container.require("image")
	}
	container.enums("imagePullPolicy", "terminationMessagePolicy")
	container.with("ports", p.checkPorts)
	container.with("volumeMounts", p.checkMounts)
	container.each("env", checkVariable)
	container.each("envFrom", checkVariableSource)
	container.with("resources", checkResources)
	container.with("securityContext", checkContainerSecurity)
	for _, key := range probes {
		container.with(key, checkProbe)
	}
	container.with("lifecycle", func(lifecycle *field) {
		lifecycle.with("postStart", checkHook)
		lifecycle.with("preStop", checkHook)
	})
}

func checkInitContainer(container *field) {
	if container.has("restartPolicy") {
		return
	}
	for _, key := range append([]string{"lifecycle"}, probes...) {
		container.forbid(key, "in an init container without restartPolicy: Always")
	}
}

func (p pod) checkPorts(ports *field) {
	names := seen{}
	for port := range ports.items() {
		port.get("name").is(portName)
		names.add(port.get("name"))
		port.need("containerPort").isPort()
		port.get("hostPort").between(0, 65535)
		port.enums("protocol")
	}
}

func (p pod) checkMounts(mounts *field) {
	paths := seen{}
	for mount := range mounts.items() {
		if name := mount.need("name"); name.text() != "" && p.volumes[name.text()] == nil {
			name.conflict(InvalidName, "names no volume of the pod", "correct it, or add the volume to "+p.spec.get("volumes").path().String())
		}
		paths.add(mount.need("mountPath"))
		mount.with("subPath", (*field).isInnerPath)
		mount.with("subPathExpr", (*field).isInnerPath)
		mount.enums("mountPropagation")
	}
}

func (f *field) isInnerPath() {
	if strings.HasPrefix(f.text(), "/") || slices.Contains(strings.Split(f.text(), "/"), "..") {
		f.fail(InvalidValue, "leaves the volume", "use a relative path without '..'")
	}
}

func (f *field) isVariableName() {
	if f.before(32) {
		f.is(strictEnvName)
		return
	}
	f.is(envName)
}

func checkVariable(variable *field) {
	variable.need("name").isVariableName()
	variable.with("valueFrom", func(source *field) {
		variable.forbid("value", "beside valueFrom")
		source.union()
		for _, key := range []string{"configMapKeyRef", "secretKeyRef"} {
			source.with(key, func(reference *field) {
				reference.need("name").is(subdomain)
				reference.need("key").is(dataKey)
			})
		}
		source.with("fieldRef", func(reference *field) {
			checkFieldPath(reference.need("fieldPath"), "metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.host",
				"spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs")
		})
		source.with("resourceFieldRef", checkResourceReference)
	})
}

func checkResourceReference(reference *field) {
	resource := reference.need("resource")
	divisors := []string{"1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"}
	switch {
	case strings.HasSuffix(resource.text(), ".cpu"):
		divisors = []string{"1", "1m"}
	case strings.Contains(resource.text(), ".hugepages-"):
		return
	}
	resource.oneOf("limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu", "requests.ephemeral-storage", "requests.memory")
	divisor := reference.get("divisor")
	if quantity, valid := quantityOf(divisor.value); valid && !quantity.IsZero() && !slices.Contains(divisors, quantity.String()) {
		divisor.conflict(InvalidQuantity, "is not a unit of this resource", "use one of "+strings.Join(divisors, ", "))
	}
}

func checkFieldPath(path *field, allowed ...string) {
	if !strings.HasPrefix(path.text(), "metadata.labels['") && !strings.HasPrefix(path.text(), "metadata.annotations['") {
		path.oneOf(allowed...)
	}
}

func checkVariableSource(source *field) {
	source.get("prefix").isVariableName()
	source.union("prefix")
	source.with("configMapRef", func(reference *field) { reference.need("name").isPrefixOf(subdomain) })
	source.with("secretRef", func(reference *field) { reference.need("name").isPrefixOf(subdomain) })
}

func checkResources(resources *field) {
	limits := resources.get("limits")
	for limit := range limits.entries() {
		checkResource(limit)
	}
	for request := range resources.get("requests").entries() {
		checkResource(request)
		limit := limits.get(request.key)
		request.notAbove(limit)
		if strings.Contains(request.key, "/") && !strings.Contains(request.key, "kubernetes.io/") {
			limits.requireFor(request.key, "for a resource that cannot be overcommitted")
			if compareQuantities(request, limit) < 0 {
				request.conflict(InvalidQuantity, "is below its limit, and this resource cannot be overcommitted", "make them equal")
			}
		}
	}
}

func checkResource(amount *field) {
	amount.notNegativeQuantity()
	switch name := amount.key; {
	case name == "cpu" || name == "memory" || name == "ephemeral-storage" || name == "pids" || strings.HasPrefix(name, "hugepages-"):
	case strings.Contains(name, "/"):
		amount.keyIs(qualifiedName)
	default:
		amount.keyOnly().fail(InvalidName, "is not a resource of containers", "use cpu, memory, ephemeral-storage, or a name with a prefix such as example.com/")
	}
}

func checkContainerSecurity(context *field) {
	checkSecurity(context)
	if context.get("privileged").isTrue() && context.get("allowPrivilegeEscalation").value == false {
		context.forbid("allowPrivilegeEscalation", "to be false in a privileged container")
	}
}

func checkProbe(probe *field) {
	probe.exactlyOne("exec", "grpc", "httpGet", "tcpSocket")
	checkAction(probe)
	probe.notNegative("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")
	if threshold := probe.get("successThreshold"); probe.key != "readinessProbe" && threshold.integer() > 1 {
		threshold.fail(InvalidValue, "must be 1 in this probe", "remove it")
	}
}

func checkHook(hook *field) {
	hook.union()
	checkAction(hook)
}

func checkAction(handler *field) {
	handler.with("exec", func(exec *field) { exec.require("command") })
	handler.with("grpc", func(grpc *field) { grpc.need("port").isPort() })
	handler.with("tcpSocket", func(socket *field) { socket.need("port").isPortOrName() })
	handler.with("httpGet", func(request *field) {
		request.need("port").isPortOrName()
		request.enums("scheme")
		request.each("httpHeaders", func(header *field) { header.need("name").is(headerName) })
	})
}
