package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

func checkServeContainer(t *testing.T, i installation, discovers bool) {
	sidecar := i.pod.Containers[1]
	if len(i.pod.Containers) != 2 || slices.Contains(sidecar.Command, "--discover") != discovers {
		t.Errorf("got %d containers, and the command %v", len(i.pod.Containers), sidecar.Command)
	}
	if sidecar.StartupProbe == nil || sidecar.LivenessProbe == nil || sidecar.ReadinessProbe != nil {
		t.Fatal("want a startup and a liveness probe, and no readiness probe to take the repo-server out of service")
	}
}

// checkMetricsAreOpen is for the forms that change Argo CD's own NetworkPolicy.
func checkMetricsAreOpen(t *testing.T, i installation) {
	rules := i.objects.Field(t, "NetworkPolicy", "argocd-repo-server-network-policy", "spec", "ingress").([]any)
	if len(rules) != 3 || fmt.Sprint(rules[2]) != openToAll(i.pod.Containers[1].Ports[0]) {
		t.Errorf("want Argo CD's two rules and ours, got %v", rules)
	}
}

// checkProbes asks what the kubelet and Prometheus would, of a sidecar that has probes.
func checkProbes(t *testing.T, pod *stack.Pod, sidecar corev1.Container) {
	t.Helper()
	if sidecar.StartupProbe == nil {
		return
	}
	for _, probe := range []*corev1.Probe{sidecar.StartupProbe, sidecar.LivenessProbe} {
		if _, err := pod.Get(sidecar, *probe.HTTPGet); err != nil {
			t.Error(err)
		}
	}
	metrics, err := pod.Get(sidecar, corev1.HTTPGetAction{Path: "/metrics", Port: intstr.FromString("loom-metrics")})
	if err != nil || !strings.Contains(metrics, "loom_renders_total") {
		t.Errorf("the metrics are %.300q, %v", metrics, err)
	}
}

// checkVerify runs the step of docs/install.md, on a sound install and on broken ones.
func checkVerify(t *testing.T, cluster *stack.Cluster, admitted corev1.Pod, pod *stack.Pod) {
	verify := func(pod *stack.Pod, code int, want string, names ...string) {
		t.Helper()
		res := pod.Exec(t, append([]string{"argocd-loom", "install", "verify"}, names...)...)
		if res.ExitCode != code || !strings.Contains(res.Stdout+res.Stderr, want) {
			t.Errorf("verify %v: got %+v, want exit code %d and %q", names, res, code, want)
		}
	}
	verify(pod, 0, "carvel-ytt, gomplate, list, loom, loom-discover, oc-template", "gomplate", "oc-template")
	verify(pod, 0, "Landlock is active")
	verify(pod, 1, "no sidecar serves the plugin mine", "mine")

	cluster.Kubectl(t, "--namespace", admitted.Namespace, "patch", "configmap", "argocd-loom-policy", "--patch", `data: {policy.yaml: "version: 1\ngrant: []"}`)
	pod.SyncVolumes(t)
	verify(pod, 1, "policy.yaml:2")
	// A mistake in the policy must not take the repo-server down, now or after a restart.
	if sidecar := admitted.Spec.Containers[1]; sidecar.StartupProbe != nil {
		checkProbes(t, pod, sidecar)
		verify(stack.StartPod(t, cluster, admitted, 999), 1, "policy.yaml:2")
	}
}
