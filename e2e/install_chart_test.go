package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

func TestInstallChart(t *testing.T) {
	t.Parallel()
	chart := stack.Root(t, "helm-chart")
	for _, helm := range []string{"helm", "helm3"} {
		stack.Cmd{}.Output(t, helm, "lint", "--strict", chart)

		// Helm holds numbers as floats, which the policy must not get as 1e+06.
		for _, values := range []string{"{}", `policy: {limits: {aliases: 2000000, input: 100000000}, grants: [{urls: ["https://example.com/a/"]}]}`} {
			objects := stack.Parse(t, stack.Cmd{Stdin: values}.Output(t, helm, "template", chart, "--values=-"))
			if len(objects) != 1 {
				t.Errorf("%s with %s: got %v, want only the policy", helm, values, objects.IDs())
			}
			policy := objects.Field(t, "ConfigMap", "argocd-loom-policy", "data", "policy.yaml").(string)
			stack.Cmd{}.Output(t, "argocd-loom", "policy", "check", filepath.Join(stack.Dir(t, stack.Files{"policy.yaml": policy}), "policy.yaml"))
		}

		for values, want := range map[string]string{
			"policy: {grants: [{url: [https://example.com/]}]}": "'url' not allowed",
			"policy: {grants: [{projects: []}]}":                "/projects",
			"polcy: {}":                                         "'polcy' not allowed",
			"rbac: {create: true}":                              "add templateNamespaces",
		} {
			if res := (stack.Cmd{Stdin: values}).Run(t, helm, "template", chart, "--values=-"); res.ExitCode == 0 || !strings.Contains(res.Stderr, want) {
				t.Errorf("%s with %s: got %q, want a failure with %q", helm, values, res.Stderr, want)
			}
		}
	}
}

// checkChartMetrics needs a cluster, since the chart looks at the namespace's NetworkPolicies.
func checkChartMetrics(t *testing.T, cluster *stack.Cluster, i installation) {
	cluster.Kubectl(t, "create", "namespace", "metrics")
	chart := []string{"argocd-loom", stack.Root(t, "helm-chart"), "--namespace=metrics", "--set=metrics.networkPolicy=true"}
	if res := cluster.Cmd("").Run(t, "helm", append([]string{"install"}, chart...)...); !strings.Contains(res.Stderr, "would shut out Argo CD") {
		t.Errorf("as the repo-server's only NetworkPolicy, got %q", res.Stderr)
	}
	argos := i.objects.Find(t, "NetworkPolicy", "argocd-repo-server-network-policy").DeepCopy()
	argos.SetNamespace("metrics")
	cluster.Apply(t, asDocument(t, argos.Object))
	cluster.Cmd("").Output(t, "helm", append([]string{"install"}, chart...)...)

	objects := stack.Parse(t, stack.Cmd{}.Output(t, "helm", append([]string{"template", "--set=metrics.podMonitor=true,metrics.labels.release=mine"}, chart...)...))
	port := i.pod.Containers[1].Ports[0]
	pods := i.objects.Field(t, "Deployment", "argocd-repo-server", "spec", "selector")
	for what, c := range map[string]struct{ want, got any }{
		"the monitored pods":  {pods, objects.Field(t, "PodMonitor", "argocd-loom", "spec", "selector")},
		"the monitored port":  {"[map[port:" + port.Name + "]]", objects.Field(t, "PodMonitor", "argocd-loom", "spec", "podMetricsEndpoints")},
		"the monitor's label": {"mine", objects.Field(t, "PodMonitor", "argocd-loom", "metadata", "labels", "release")},
		"the opened pods":     {pods, objects.Field(t, "NetworkPolicy", "argocd-loom-metrics", "spec", "podSelector")},
		"the opened port":     {openToAll(port), objects.Field(t, "NetworkPolicy", "argocd-loom-metrics", "spec", "ingress").([]any)[0]},
	} {
		if fmt.Sprint(c.got) != fmt.Sprint(c.want) {
			t.Errorf("%s: got %v, want %v", what, c.got, c.want)
		}
	}
}

// openToAll is how a NetworkPolicy's rule for a port prints.
func openToAll(port corev1.ContainerPort) string {
	return fmt.Sprintf("map[from:[map[namespaceSelector:map[]]] ports:[map[port:%d]]]", port.ContainerPort)
}
