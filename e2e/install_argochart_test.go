package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// argoChart is a copy of the argo-cd chart, or the stand-in for it.
type argoChart struct {
	name, dir, version string
	lacksPathsSwitch   bool
	// base is the Argo CD that the stand-in's additions go into.
	base string
}

// argoCharts returns the stand-in, and the charts in ARGO_CD_CHARTS. Those need
// no network once their optional Redis dependency is dropped.
func argoCharts(t *testing.T) []argoChart {
	charts := []argoChart{{name: "helm-stand-in", dir: "testdata/argo-cd-stand-in", version: "0.0.0", base: stack.ArgoManifest(t, "core-install.yaml")}}
	for _, source := range filepath.SplitList(os.Getenv("ARGO_CD_CHARTS")) {
		dir := stack.TempDir(t)
		if err := os.CopyFS(dir, os.DirFS(source)); err != nil {
			t.Fatal(err)
		}
		var metadata map[string]any
		if err := yaml.Unmarshal([]byte(stack.Read(t, filepath.Join(dir, "Chart.yaml"))), &metadata); err != nil {
			t.Fatal(err)
		}
		delete(metadata, "dependencies")
		stack.Write(t, dir, stack.Files{"Chart.yaml": asDocument(t, metadata)})
		version := fmt.Sprint(metadata["version"])
		deployment := stack.Read(t, filepath.Join(dir, "templates", "argocd-repo-server", "deployment.yaml"))
		charts = append(charts, argoChart{name: "helm-" + strings.ReplaceAll(version, ".", "-"), dir: dir, version: version,
			lacksPathsSwitch: !strings.Contains(deployment, "PLUGIN_USE_MANIFEST_GENERATE_PATHS")})
	}
	return charts
}

func (c argoChart) installed(t *testing.T, manifests string) installation {
	if c.base == "" {
		return installed(t, manifests)
	}
	objects := stack.Parse(t, manifests)
	var additions, repoServerAdditions corev1.Pod
	stack.Convert(t, objects.Find(t, "Pod", "repo-server-additions").Object, &repoServerAdditions)
	stack.Convert(t, objects.Find(t, "Pod", "additions").Object, &additions)
	argo := installed(t, c.base)
	argo.pod.Containers[0].Env = append(argo.pod.Containers[0].Env, repoServerAdditions.Spec.Containers[0].Env...)
	return argo.with(additions.Spec.Containers, additions.Spec.Volumes, objects)
}

// withOurFiles passes the shipped values to Helm as they are.
func (c argoChart) withOurFiles(t *testing.T, namespace string, options installOptions) installation {
	args := []string{"template", "argocd", c.dir, "--namespace", namespace, "--set", fmt.Sprint("loom.image=", sidecarImage, ",loom.serve=", options.serve),
		"--values", formFile(t, "helm-chart/argo-cd-values.yaml", options.everything)}
	if options.everything {
		args = append(args, "--values", stack.Root(t, "helm-chart", "argo-cd-values-names.yaml"),
			"--set", "loom.discover=true,loom.clusterTemplates=true,repoServer.clusterAdminAccess.enabled=false")
	}
	return c.installed(t, stack.Cmd{}.Output(t, "helm", args...))
}

// inAnUmbrella merges ours into an umbrella chart's two values files, of which one
// has a sidecar. It returns the pod without that sidecar, once it has found it there.
func (c argoChart) inAnUmbrella(t *testing.T, namespace string, options installOptions) installation {
	dir := stack.Dir(t, stack.Files{
		"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: platform, version: 1.0.0, dependencies: [{name: argo-cd, alias: gitops, version: %s}]}", c.version),
		"values.yaml": `gitops:
  repoServer:
    clusterAdminAccess: {enabled: false}
    env: [{name: THEIRS, value: kept}]
    extraContainers:
    - name: theirs
      image: "example.com/{{ .Release.Name }}"
    volumes:
    - {name: theirs, emptyDir: {}}
`,
		"east.yaml": fmt.Sprintf("gitops: {loom: {clusterTemplates: %t}, configs: {params: {reposerver.plugin.use.manifest.generate.paths: %[1]t}}}", options.everything),
	})
	if err := os.CopyFS(filepath.Join(dir, "charts", "argo-cd"), os.DirFS(c.dir)); err != nil {
		t.Fatal(err)
	}
	args := []string{"install", "values", "values.yaml", "east.yaml", "--image", sidecarImage, fmt.Sprint("--serve=", options.serve)}
	if options.everything {
		args = append(args, "--names=gomplate,carvel-ytt,oc-template", "--discover")
	}
	stack.Write(t, dir, stack.Files{"values.yaml": stack.Cmd{Dir: dir}.Output(t, "argocd-loom", args...)})

	got := c.installed(t, stack.Cmd{}.Output(t, "helm3", "template", "argocd", dir, "--namespace", namespace))
	hasVolume := slices.ContainsFunc(got.pod.Volumes, func(volume corev1.Volume) bool { return volume.Name == "theirs" })
	if theirs := got.pod.Containers[1]; theirs.Name != "theirs" || theirs.Image != "example.com/argocd" || !hasVolume {
		t.Fatalf("their sidecar or its volume is lost: %v, %v", theirs, got.pod.Volumes)
	}
	assertVariable(t, got.pod.Containers[0].Env, "THEIRS", "kept")
	got.pod.Containers = slices.Delete(got.pod.Containers, 1, 2)
	return got
}

func TestInstallSettingsOfTheArgoChart(t *testing.T) {
	t.Parallel()
	const values = `
global:
  env: [{name: HTTPS_PROXY, value: "http://global:1"}, {name: no_proxy, value: .a}, {name: HTTP_PROXY, value: "http://global:1"}]
repoServer:
  env: [{name: HTTPS_PROXY, valueFrom: {secretKeyRef: {name: proxy, key: url}}}, {name: TOKEN, value: the-repo-servers}, {name: ARGOCD_PAUSE_GEN_AFTER_FAILED_ATTEMPTS, value: "0"}]
loom:
  image: "loom:1"
  names: [gomplate]
  skipPlugins: [carvel-ytt]
  imagePullPolicy: Always
  env: [{name: HTTP_PROXY, value: ""}, {name: TEXT, value: "a: {{ b }}\n# 'c'"}]
  envFrom: [{configMapRef: {name: more}}]
  resources: {limits: {memory: 8704Mi}}
  securityContext: {runAsUser: 5}
  volumeMounts: [{name: tools, mountPath: /tools}]
`
	var want corev1.Container
	if err := yaml.UnmarshalStrict([]byte(`
env:
  - {name: HTTP_PROXY, value: ""}
  - {name: TEXT, value: "a: {{ b }}\n# 'c'"}
  - {name: ARGOCD_TLS_DATA_PATH, value: "/app/config/tls"}
  - {name: HTTPS_PROXY, valueFrom: {secretKeyRef: {name: proxy, key: url}}}
  - {name: no_proxy, value: .a}
envFrom: [{secretRef: {name: argocd-loom-env, optional: true}}, {configMapRef: {name: more}}]
resources: {requests: {cpu: 50m, memory: 128Mi}, limits: {memory: 8704Mi}}
`), &want); err != nil {
		t.Fatal(err)
	}
	for _, chart := range argoCharts(t) {
		args := []string{"template", "argocd", chart.dir, "--values", stack.Root(t, "helm-chart", "argo-cd-values.yaml"),
			"--values", stack.Root(t, "helm-chart", "argo-cd-values-names.yaml"), "--values=-"}
		for mode, count := range map[string]int{"false": 2, "true": 1} {
			sidecars := chart.installed(t, stack.Cmd{Stdin: values}.Output(t, "helm", append(args, "--set=loom.serve="+mode)...)).pod.Containers[1:]
			if len(sidecars) != count || slices.Contains(sidecars[0].Command, "--skip-plugin=carvel-ytt") != (mode == "true") {
				t.Errorf("%s with serve %s has %d sidecars, and runs %v", chart.name, mode, len(sidecars), sidecars[0].Command)
			}
			for _, got := range sidecars {
				got.Env = slices.DeleteFunc(got.Env, func(env corev1.EnvVar) bool { return env.Name == "PLUGIN_NAME" })
				if diff := cmp.Diff(want, corev1.Container{Env: got.Env, EnvFrom: got.EnvFrom, Resources: got.Resources}); diff != "" {
					t.Errorf("%s's %s (-want +got):\n%s", chart.name, got.Name, diff)
				}
				if got.ImagePullPolicy != "Always" || *got.SecurityContext.RunAsUser != 5 || !*got.SecurityContext.RunAsNonRoot || got.VolumeMounts[len(got.VolumeMounts)-1].MountPath != "/tools" {
					t.Errorf("%s's %s lacks a setting: %v", chart.name, got.Name, got)
				}
			}
		}
		for mistake, want := range map[string]string{
			"--set-json=repoServer.env=[]":  "repoServer.env lacks " + pauseVariable,
			"--set=loom.image=":             "loom.image is required",
			"--set=loom.serv=true":          "loom.serv is not a setting",
			"--set-string=loom.serve=false": "loom.serve must be true or false",
			"--set=loom.names={mine}":       "configs.cmp.plugins lacks mine",
		} {
			if res := (stack.Cmd{Stdin: values}).Run(t, "helm", append(args, mistake)...); res.ExitCode == 0 || !strings.Contains(res.Stderr, want) {
				t.Errorf("%s with %s: got %q, want a failure with %q", chart.name, mistake, res.Stderr, want)
			}
		}
	}
}

func TestInstallSettingsOfYtt(t *testing.T) {
	t.Parallel()
	const first = "        - name: REDIS_PASSWORD\n"
	base := strings.ReplaceAll(stack.ArgoManifest(t, "core-install.yaml"), first, "        - {name: https_proxy, value: \"http://proxy:1\"}\n"+first)
	got := installed(t, stack.Cmd{Stdin: base}.Output(t, "ytt", "-f", "-", "-f", stack.Root(t, "manifests", "ytt"), "-v", "loom.image="+sidecarImage,
		"--data-value-yaml", "loom.serve=true", "--data-value-yaml", "loom.skipPlugins=[gomplate]"))
	sidecar := got.pod.Containers[1]
	if len(sidecar.Env) != 2 || sidecar.Env[0] != (corev1.EnvVar{Name: "https_proxy", Value: "http://proxy:1"}) || !slices.Contains(sidecar.Command, "--skip-plugin=gomplate") {
		t.Errorf("the sidecar runs %v with %v", sidecar.Command, sidecar.Env)
	}
}
