package e2e

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// defaultRenderMemory is limits.memory of a policy that does not set it.
const defaultRenderMemory = 1 << 30

// pauseVariable is the number of failures after which the repo-server pauses a commit. 0 means never.
const pauseVariable = "ARGOCD_PAUSE_GEN_AFTER_FAILED_ATTEMPTS"

// enginesByName are the sidecars of a form with every option on.
var enginesByName = map[string]string{"loom": "", "loom-discover": "", "gomplate": "gomplate", "carvel-ytt": "ytt", "oc-template": "openshift"}

// TestInstall renders each form, has the API server admit its pod, and runs
// that pod. ARGO_CD_CHARTS may list folders that hold the argo-cd chart.
func TestInstall(t *testing.T) {
	t.Parallel()
	cluster := stack.StartCluster(t)
	cluster.Apply(t, stack.Read(t, "testdata/install/cluster.yaml"))
	cluster.AwaitCRDs(t)
	cluster.Apply(t, stack.Read(t, "testdata/install/repo/template/template.yaml"), "--namespace=library")
	repo := stack.NewRepoFrom(t, "testdata/install/repo")
	forms := installForms(t)
	t.Run("metrics", func(t *testing.T) {
		t.Parallel()
		checkChartMetrics(t, cluster, forms[0].render(t, "argocd", installOptions{serve: true}))
	})

	for variant, options := range map[string]installOptions{
		"default": {}, "everything": {everything: true}, "serve-alone": {serve: true}, "serve": {serve: true, everything: true},
	} {
		reference := forms[0].render(t, "argocd", options)
		for _, form := range forms {
			t.Run(form.name+"/"+variant, func(t *testing.T) {
				t.Parallel()
				namespace := form.name + "-" + variant
				got := form.render(t, namespace, options)
				checkSizing(t, got)
				assertVariable(t, got.pod.Containers[0].Env, pauseVariable, "0")
				if diff := cmp.Diff(sidecarsOf(reference), sidecarsOf(got)); diff != "" {
					t.Errorf("the sidecars differ from those of %s (-want +got):\n%s", forms[0].name, diff)
				}
				if options.serve {
					checkServeContainer(t, got, options.everything)
				} else {
					checkPlugins(t, got, options.everything)
				}
				if options.serve && form.opensMetrics {
					checkMetricsAreOpen(t, got)
				}
				if variant == "serve-alone" {
					return // it lacks only options, which the other variants run
				}
				admitted := admit(t, cluster, namespace, got)
				if form.admitOnly {
					return
				}
				// The sidecars of all forms are equal, so one stands for all in the slower checks.
				isFirst := form.name == forms[0].name
				var site *privateSite
				if isFirst && options.everything {
					site = startPrivateSite(t, cluster, namespace)
				}
				pod := stack.StartPod(t, cluster, admitted, form.user)
				checkWhatIsSent(t, pod, repo, options.everything && !form.lacksPathsSwitch)
				if !options.everything || options.serve {
					checkAnnouncements(t, pod, repo)
					wantMadeBy(t, pod, repo.PluginSource("ytt", "loom", nil), "ytt")
				}
				if !options.everything {
					return
				}
				checkNames(t, pod, repo)
				checkProbes(t, pod, admitted.Spec.Containers[1])
				if isFirst || !options.serve {
					checkPolicyAndKey(t, cluster, namespace, pod, repo)
					checkAgeKey(t, cluster, namespace, pod)
				}
				if isFirst {
					site.checkFetch(t, pod, repo)
					checkVerify(t, cluster, admitted, pod)
				}
			})
		}
	}
}

// TestInstall_KeepsRepoServerVariables covers the forms but the chart's, which inAnUmbrella does.
func TestInstall_KeepsRepoServerVariables(t *testing.T) {
	t.Parallel()
	for name, variables := range map[string][]string{
		"other variables": {"{name: THEIRS, value: kept}"},
		"another value":   {"{name: THEIRS, value: kept}", "{name: " + pauseVariable + ", value: '5'}"},
	} {
		t.Run(name, func(t *testing.T) {
			const anchor = "        - name: REDIS_PASSWORD\n"
			base := strings.ReplaceAll(stack.ArgoManifest(t, "core-install.yaml"), anchor, "        - "+strings.Join(variables, "\n        - ")+"\n"+anchor)
			for _, render := range []installRender{kustomizeForm(base), yttForm(base), openShiftForm(stack.ArgoManifest(t, "core-install.yaml"), variables...)} {
				actual := render(t, "argocd", installOptions{}).pod.Containers[0].Env
				assertVariable(t, actual, "THEIRS", "kept")
				assertVariable(t, actual, pauseVariable, "0")
			}
		})
	}
}

// assertVariable requires exactly one variable with this name, and that it has the expected value.
func assertVariable(t *testing.T, variables []corev1.EnvVar, name, expected string) {
	t.Helper()
	matches := slices.DeleteFunc(slices.Clone(variables), func(variable corev1.EnvVar) bool { return variable.Name != name })
	if !slices.Equal(matches, []corev1.EnvVar{{Name: name, Value: expected}}) {
		t.Errorf("the repo-server has %v, expected only %s=%s", matches, name, expected)
	}
}

// mountedVolume returns the source of the volume behind a mount.
func (i installation) mountedVolume(mount corev1.VolumeMount) corev1.VolumeSource {
	for _, volume := range i.pod.Volumes {
		if volume.Name == mount.Name {
			return volume.VolumeSource
		}
	}
	return corev1.VolumeSource{}
}

// sidecarsOf describes the sidecars apart from what forms may name differently:
// the volumes, and the ConfigMap of plugins. Argo CD defines the tls-certs
// volume, and only its chart marks that optional, so the flag is left out.
func sidecarsOf(i installation) map[string]any {
	sidecars := map[string]any{}
	for _, container := range i.pod.Containers[1:] {
		container = *container.DeepCopy()
		for n, mount := range container.VolumeMounts {
			container.VolumeMounts[n].Name = ""
			if strings.HasSuffix(mount.MountPath, "/plugin.yaml") {
				continue
			}
			source := new(i.mountedVolume(mount)).DeepCopy()
			if mount.Name == "tls-certs" && source.ConfigMap != nil {
				source.ConfigMap.Optional = nil
			}
			sidecars[container.Name+":"+mount.MountPath] = source
		}
		sidecars[container.Name] = container
	}
	return sidecars
}

// checkPlugins compares each sidecar's plugin.yaml with the one in the checkout.
func checkPlugins(t *testing.T, i installation, everything bool) {
	shipped := stack.Read(t, stack.Root(t, "plugin.yaml"))
	want := map[string]string{"loom": shipped}
	for name, engine := range enginesByName {
		if !everything {
			break
		}
		want[name] = strings.Replace(shipped, "name: loom", "name: "+name, 1)
		if engine != "" {
			want[name] = strings.ReplaceAll(want[name], " --policy=", " --engine="+engine+", --policy=")
		}
		if name == "loom-discover" {
			want[name] += "  discover: {find: {command: [argocd-loom, discover]}}\n"
		}
	}
	for _, container := range i.pod.Containers[1:] {
		for _, mount := range container.VolumeMounts {
			if strings.HasSuffix(mount.MountPath, "/plugin.yaml") {
				got, _ := i.objects.Field(t, "ConfigMap", i.mountedVolume(mount).ConfigMap.Name, "data", container.Name+".yaml").(string)
				stack.Equal(t, stack.Parse(t, want[container.Name]), stack.Parse(t, got))
				delete(want, container.Name)
			}
		}
	}
	if len(want) > 0 {
		t.Errorf("no sidecar serves %v", slices.Sorted(maps.Keys(want)))
	}
}

// checkSizing wants room for four renders at the policy's default limit, which
// is how many the sidecar then runs at once, and some to spare for its server.
// The repo-server's parallelism limit does not bound a plugin, so it is left alone.
func checkSizing(t *testing.T, i installation) {
	limit, _ := i.objects.Field(t, "ConfigMap", "argocd-cmd-params-cm", "data", "reposerver.parallelism.limit").(string)
	if !slices.Contains([]string{"", "0"}, limit) || strings.Contains(fmt.Sprint(i.pod.Containers[0].Args), "--parallelismlimit") {
		t.Error("the form sets the repo-server's parallelism limit")
	}
	sidecar := i.pod.Containers[1]
	if memory := sidecar.Resources.Limits.Memory(); memory.Value()/defaultRenderMemory != 4 || memory.Value()%defaultRenderMemory == 0 {
		t.Errorf("a memory limit of %s is not four renders and some to spare", memory)
	}
	if security := sidecar.SecurityContext; security.RunAsUser != nil || !*security.ReadOnlyRootFilesystem {
		t.Errorf("want a read-only root and no fixed user, got %v", security)
	}
}

// admit creates the pod and what it mounts in a new restricted namespace.
func admit(t *testing.T, cluster *stack.Cluster, namespace string, i installation) corev1.Pod {
	pod := corev1.Pod{Spec: i.pod}
	pod.APIVersion, pod.Kind, pod.Name, pod.Namespace = "v1", "Pod", "repo-server", namespace
	manifests := fmt.Sprintf(`apiVersion: v1
kind: Namespace
metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-root-ca.crt}
data: {ca.crt: %q}
`, namespace, stack.Read(t, cluster.CAFile))
	seen := map[string]bool{}
	for n, id := range i.objects.IDs() {
		object := i.objects[n]
		if !seen[id] && (object.GetKind() == "ConfigMap" || object.GetName() == "argocd-repo-server" && object.GetKind() != "NetworkPolicy") {
			manifests += asDocument(t, object.Object)
		}
		seen[id] = true
	}
	cluster.Apply(t, manifests+asDocument(t, pod), "--namespace", namespace)

	lax := pod.DeepCopy()
	lax.Name, lax.Spec.Containers[1].SecurityContext = "lax", nil
	if res := cluster.Cmd(asDocument(t, lax)).Run(t, "kubectl", "create", "--filename=-"); !strings.Contains(res.Stderr, `violates PodSecurity "restricted`) {
		t.Errorf("the namespace did not refuse a sidecar without its security context: %s", res.Stderr)
	}
	return pod
}

func asDocument(t *testing.T, object any) string {
	text, err := yaml.Marshal(object)
	if err != nil {
		t.Fatal(err)
	}
	return "---\n" + string(text)
}

// checkWhatIsSent asks a plugin of the test's own what reached it.
func checkWhatIsSent(t *testing.T, pod *stack.Pod, repo *stack.Repo, onlyGeneratePaths bool) {
	pod.StartSidecar(t, stack.Sidecar{Plugin: stack.Plugin("list", "sh", "-c",
		`printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: sent}\ndata: {names: "%s"}' "$(ls -A .. | tr '\n' ' ')"`)})
	got := pod.MustGenerate(t, stack.App{Source: repo.PluginSource("ytt", "list", nil), GeneratePaths: "."})
	names := strings.Fields(got.Field(t, "ConfigMap", "sent", "data", "names").(string))
	if slices.Contains(names, ".git") || slices.Contains(names, "gomplate") == onlyGeneratePaths {
		t.Errorf("beside the Application's folder, Argo CD sent %v", names)
	}
}

func checkAnnouncements(t *testing.T, pod *stack.Pod, repo *stack.Repo) {
	for path, wanted := range map[string][]string{
		"template": {"TOOL|Tool|What made this.|openshift|false", "OWNER||||true", "SUFFIX||||false", "skip-validation|"},
		"ytt":      {"tool||What made this.|ytt|false", "ytt-ignore-unknown-comments|"},
	} {
		announcements, err := pod.Parameters(stack.App{Source: repo.PluginSource(path, "loom", nil)})
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, a := range announcements {
			got += fmt.Sprintf("\n%s|%s|%s|%s|%t", a.Name, a.Title, a.Tooltip, a.String_, a.Required)
		}
		for _, want := range wanted {
			if !strings.Contains(got, "\n"+want) {
				t.Errorf("%s: %s is not announced in:%s", path, want, got)
			}
		}
	}
}

func checkNames(t *testing.T, pod *stack.Pod, repo *stack.Repo) {
	wantMadeBy(t, pod, repo.PluginSource("gomplate", "gomplate", nil), "gomplate")
	wantMadeBy(t, pod, repo.PluginSource("ytt", "carvel-ytt", nil), "ytt")
	wantMadeBy(t, pod, repo.PluginSource("template", "oc-template", map[string]string{"TEMPLATE_NAME": "template.yaml", "OWNER": "me", "SUFFIX": "a"}), "openshift")

	// Discovery takes ytt, leaves valid YAML alone, and is no bar to naming loom.
	wantMadeBy(t, pod, repo.Source("ytt"), "ytt")
	wantMadeBy(t, pod, repo.Source("gomplate"), "{{ print `gomplate` }}")
	wantMadeBy(t, pod, repo.PluginSource("gomplate", "loom", nil), "gomplate")
}

// checkPolicyAndKey adds the chart and the key to a pod that is already running.
func checkPolicyAndKey(t *testing.T, cluster *stack.Cluster, namespace string, pod *stack.Pod, repo *stack.Repo) {
	source := repo.PluginSource("template", "loom", map[string]string{"TEMPLATE_NAME": "library//made-by", "OWNER": "me"})
	wantFailure := func(want string) {
		t.Helper()
		pod.SyncVolumes(t)
		if _, err := pod.Generate(stack.App{Source: source}); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want an error with %q", err, want)
		}
	}
	chart := []string{"upgrade", "--install", "argocd-loom", stack.Root(t, "helm-chart"), "--namespace", namespace,
		"--set", "policy.grants[0].templateNamespaces={library}"}

	wantFailure("not granted")
	cluster.Cmd("").Output(t, "helm", chart...)
	wantFailure("the cluster forbids")
	cluster.Cmd("").Output(t, "helm", append(chart, "--set", "rbac.create=true")...)
	wantFailure("there is no key")
	cluster.Cmd(rand.Text()+rand.Text()).Output(t, "kubectl", "--namespace", namespace, "create", "secret", "generic", "argocd-loom-key", "--from-file=key=/dev/stdin")
	pod.SyncVolumes(t)
	wantMadeBy(t, pod, source, "openshift")
}

func wantMadeBy(t *testing.T, pod *stack.Pod, source v1alpha1.ApplicationSource, tool string) {
	t.Helper()
	if got := pod.MustGenerate(t, stack.App{Source: source}).Field(t, "ConfigMap", "made-by", "data", "tool"); got != tool {
		t.Errorf("%s with plugin %v: tool is %q, want %q", source.Path, source.Plugin, got, tool)
	}
}
