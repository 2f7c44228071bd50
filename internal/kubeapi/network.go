package kubeapi

import (
	"cmp"
	"fmt"
	"strings"
)

func checkService(object *field) {
	spec := object.get("spec")
	spec.enums("type", "sessionAffinity", "externalTrafficPolicy", "internalTrafficPolicy", "ipFamilies", "ipFamilyPolicy")
	spec.with("selector", checkLabels)
	spec.eachIs("externalIPs", ipAddress)
	spec.with("ports", checkServicePorts)

	serviceType := cmp.Or(spec.get("type").text(), "ClusterIP")
	if serviceType == "ExternalName" {
		if name := spec.need("externalName"); name.text() != "" {
			name.textIs(strings.TrimSuffix(name.text(), "."), subdomain)
		}
		return
	}
	clusterIP := spec.get("clusterIP")
	switch {
	case clusterIP.text() != "None":
		clusterIP.is(ipAddress)
		spec.requireFor("ports", "unless clusterIP is None")
	case serviceType != "ClusterIP":
		clusterIP.conflict(InvalidValue, "may be None only when type is ClusterIP", "remove clusterIP")
	}
	if serviceType != "LoadBalancer" {
		spec.forbid("loadBalancerSourceRanges", "unless type is LoadBalancer")
		spec.forbid("loadBalancerClass", "unless type is LoadBalancer")
	}
	spec.each("loadBalancerSourceRanges", func(source *field) { source.textIs(strings.TrimSpace(source.text()), ipRange) })
	if serviceType == "ClusterIP" {
		if spec.get("externalIPs").isEmpty() {
			spec.forbid("externalTrafficPolicy", "when type is ClusterIP")
		}
		spec.each("ports", func(port *field) {
			if port.get("nodePort").integer() != 0 {
				port.forbid("nodePort", "when type is ClusterIP")
			}
		})
	}
}

func checkServicePorts(ports *field) {
	names, numbers := seen{}, seen{}
	for port := range ports.items() {
		if len(ports.list()) > 1 {
			port.requireFor("name", "when there are several ports")
		}
		port.get("name").is(dnsLabel)
		names.add(port.get("name"))
		number := port.need("port")
		number.isPort()
		numbers.addAs(fmt.Sprint(number.integer(), cmp.Or(port.get("protocol").text(), "TCP")), number)
		port.enums("protocol")
		port.get("appProtocol").is(qualifiedName)
		if target := port.get("targetPort"); target.value != int64(0) {
			target.isPortOrName()
		}
	}
}

func checkEndpointSlice(slice *field) {
	slice.need("addressType").oneOf("FQDN", "IPv4", "IPv6")
	slice.each("endpoints", func(endpoint *field) { endpoint.require("addresses") })
	slice.each("ports", func(port *field) {
		port.get("name").is(dnsLabel)
		port.enums("protocol")
	})
}

// serviceNames may start with a digit from Kubernetes 1.36 on.
func (in *inspection) serviceNames() syntax {
	if in.before(36) {
		return serviceName
	}
	return dnsLabel
}

func checkIngress(object *field) {
	spec := object.get("spec")
	if !spec.has("defaultBackend") {
		spec.requireFor("rules", "without a defaultBackend")
	}
	spec.with("defaultBackend", checkBackend)
	spec.get("ingressClassName").is(subdomain)
	spec.each("tls", func(tls *field) {
		tls.each("hosts", checkHost)
		tls.get("secretName").is(subdomain)
	})
	spec.each("rules", func(rule *field) {
		rule.with("host", checkHost)
		rule.with("http", func(http *field) {
			for path := range http.need("paths").items() {
				checkIngressPath(path)
			}
		})
	})
}

func checkHost(host *field) {
	if strings.Contains(host.text(), "*") {
		host.is(wildcardHost)
		return
	}
	host.is(subdomain)
}

func checkIngressPath(entry *field) {
	pathType, path := entry.need("pathType"), entry.get("path")
	pathType.enum()
	if pathType.text() == "Exact" || pathType.text() == "Prefix" {
		entry.requireFor("path", "with this pathType")
	}
	if path.text() != "" && !strings.HasPrefix(path.text(), "/") {
		path.fail(InvalidValue, "is not an absolute path", "start it with /")
	}
	checkBackend(entry.get("backend"))
}

func checkBackend(backend *field) {
	backend.exactlyOne("resource", "service")
	backend.with("resource", func(resource *field) { resource.require("kind", "name") })
	backend.with("service", func(service *field) {
		service.need("name").is(service.serviceNames())
		port := service.get("port")
		port.get("name").is(portName)
		if port.get("number").value != int64(0) {
			port.exactlyOne("name", "number")
			port.get("number").isPort()
		}
	})
}

func checkIngressClass(object *field) { object.get("spec").require("controller") }

func checkNetworkPolicy(object *field) {
	spec := object.get("spec")
	spec.with("podSelector", checkSelector)
	spec.enums("policyTypes")
	for direction, peers := range map[string]string{"ingress": "from", "egress": "to"} {
		spec.each(direction, func(rule *field) {
			rule.each(peers, checkPeer)
			rule.each("ports", func(port *field) {
				port.enums("protocol")
				port.get("port").isPortOrName()
				if port.has("endPort") {
					port.requireFor("port", "beside endPort")
				}
			})
		})
	}
}

func checkPeer(peer *field) {
	if peer.countFields() == 0 {
		peer.union()
	}
	peer.with("podSelector", checkSelector)
	peer.with("namespaceSelector", checkSelector)
	peer.with("ipBlock", func(block *field) {
		block.need("cidr").is(ipRange)
		block.eachIs("except", ipRange)
		peer.forbid("podSelector", "beside ipBlock")
		peer.forbid("namespaceSelector", "beside ipBlock")
	})
}
