package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

const sidecarImage = "registry.example.com/platform/argocd-loom:1.0"

// installOptions are what an operator chooses.
type installOptions struct {
	// everything turns on each option but serve.
	everything, serve bool
}

// installForm is one way to add the sidecar to Argo CD.
type installForm struct {
	name string
	// render follows docs/install.md.
	render installRender
	// admitOnly is for a form whose pod another one already runs.
	admitOnly bool
	// lacksPathsSwitch is for a chart of an Argo CD before 2.14.
	lacksPathsSwitch bool
	// opensMetrics is for a form that needs no help from our chart to be scraped.
	opensMetrics bool
	user         int
}

type installRender func(t *testing.T, namespace string, options installOptions) installation

// installation is the repo-server's pod, and objects that include its ConfigMaps.
type installation struct {
	pod     corev1.PodSpec
	objects stack.Objects
}

func installForms(t *testing.T) []installForm {
	full, core := stack.ArgoManifest(t, "install.yaml"), stack.ArgoManifest(t, "core-install.yaml")
	forms := []installForm{
		{name: "kustomize", user: 999, opensMetrics: true, render: kustomizeForm(full)},
		{name: "kustomize-core", admitOnly: true, opensMetrics: true, render: kustomizeForm(core)},
		{name: "ytt", user: 999, opensMetrics: true, render: yttForm(full)},
		{name: "ytt-core", admitOnly: true, opensMetrics: true, render: yttForm(core)},
		{name: "openshift", user: 1000650000, render: openShiftForm(core)},
	}
	for _, chart := range argoCharts(t) {
		forms = append(forms,
			installForm{name: chart.name, user: 999, lacksPathsSwitch: chart.lacksPathsSwitch, render: chart.withOurFiles},
			installForm{name: chart.name + "-merged", user: 999, lacksPathsSwitch: chart.lacksPathsSwitch, admitOnly: chart.base != "", render: chart.inAnUmbrella})
	}
	return forms
}

func installed(t *testing.T, manifests string) installation {
	objects := stack.Parse(t, manifests)
	var deployment appsv1.Deployment
	stack.Convert(t, objects.Find(t, "Deployment", "argocd-repo-server").Object, &deployment)
	return installation{deployment.Spec.Template.Spec, objects}
}

// with adds to the pod as the chart and the operator do. Its objects win.
func (i installation) with(containers []corev1.Container, volumes []corev1.Volume, objects stack.Objects) installation {
	i.pod.Containers = append(i.pod.Containers, containers...)
	i.pod.Volumes = append(i.pod.Volumes, volumes...)
	i.objects = slices.Concat(objects, i.objects)
	return i
}

var commentedOption = regexp.MustCompile(`(?m)^( *)# (- \{<<|- --|reposerver\.)`)

// formFile returns the path of a copy of a shipped file, with each option that
// it offers in a comment turned on if everything is set.
func formFile(t *testing.T, path string, everything bool, replacements ...string) string {
	text := stack.Read(t, stack.Root(t, path))
	if everything {
		text = commentedOption.ReplaceAllString(text, "$1$2")
	}
	return filepath.Join(stack.Dir(t, stack.Files{"form.yaml": strings.NewReplacer(replacements...).Replace(text)}), "form.yaml")
}

func kustomizeForm(base string) installRender {
	return func(t *testing.T, namespace string, options installOptions) installation {
		components := []string{"loom"}
		further := []string{"gomplate", "carvel-ytt", "oc-template", "loom-discover"}
		if options.serve {
			components, further = append(components, "serve"), []string{"serve-discover"}
		}
		if options.everything {
			components = slices.Concat(components, []string{"generate-paths", "cluster-templates"}, further)
		}
		dir := stack.Dir(t, stack.Files{"install.yaml": base, "kustomization.yaml": fmt.Sprintf(
			"namespace: %s\nresources: [install.yaml]\ncomponents: [components/%s]\nimages: [{name: argocd-loom, newName: %q}]\n",
			namespace, strings.Join(components, ", components/"), sidecarImage)})
		if err := os.CopyFS(filepath.Join(dir, "components"), os.DirFS(stack.Root(t, "manifests", "kustomize"))); err != nil {
			t.Fatal(err)
		}
		return installed(t, stack.Cmd{}.Output(t, "kustomize", "build", dir))
	}
}

func yttForm(base string) installRender {
	return func(t *testing.T, _ string, options installOptions) installation {
		dir := stack.Dir(t, stack.Files{"install.yaml": base})
		if err := os.CopyFS(dir, os.DirFS(stack.Root(t, "manifests", "ytt"))); err != nil {
			t.Fatal(err)
		}
		args := []string{"render", dir, "--env", "loom__image=" + sidecarImage, "--env", fmt.Sprint("loom__serve=", options.serve)}
		if options.everything {
			args = append(args, "--env", "loom__names=[{name: gomplate}, {name: carvel-ytt}, {name: oc-template}]",
				"--env", "loom__discover=true", "--env", "loom__generatePaths=true", "--env", "loom__clusterTemplates=true")
		}
		return installed(t, stack.Cmd{}.Output(t, "argocd-loom", args...))
	}
}

// openShiftForm patches an ArgoCD resource whose spec.repo.env has these variables, each as YAML.
func openShiftForm(base string, variables ...string) installRender {
	return func(t *testing.T, _ string, options installOptions) installation {
		edits := []string{"registry.example.com/argocd-loom", sidecarImage}
		patch, plugins := "patch.yaml", stack.Parse(t, stack.Read(t, stack.Root(t, "manifests", "openshift", "plugins.yaml")))
		if options.serve {
			patch, plugins = "patch-serve.yaml", nil
		}
		if options.everything {
			edits = append(edits, "- name: loom-no-token", "- name: loom-token")
		}
		resource := "apiVersion: argoproj.io/v1beta1\nkind: ArgoCD\nmetadata: {name: openshift-gitops}\n"
		if len(variables) > 0 {
			resource += "spec: {repo: {env: [" + strings.Join(variables, ", ") + "]}}\n"
		}
		runPatch := func(input string, args ...string) string {
			return stack.Cmd{Stdin: input}.Output(t, "oc", append([]string{"patch", "--local", "--filename=-"}, args...)...)
		}
		patched := runPatch(resource, "--output=yaml", "--type=merge", "--patch-file", formFile(t, "manifests/openshift/"+patch, options.everything, edits...))
		// An empty patch prints the resource, as oc get does.
		envPatch := runPatch(patched, "--output=go-template-file="+stack.Root(t, "manifests", "openshift", "env-patch.tmpl"), "--type=merge", "--patch={}")
		patched = runPatch(patched, "--output=yaml", "--type=json", "--patch", envPatch)
		var repo struct {
			Env                  []corev1.EnvVar
			ExtraRepoCommandArgs []string
			SidecarContainers    []corev1.Container
			Volumes              []corev1.Volume
		}
		text, _ := yaml.Marshal(stack.Parse(t, patched).Field(t, "ArgoCD", "openshift-gitops", "spec", "repo"))
		if err := yaml.UnmarshalStrict(text, &repo); err != nil {
			t.Fatal(err)
		}
		argo := installed(t, base)
		argo.pod.Containers[0].Args = append(argo.pod.Containers[0].Args, repo.ExtraRepoCommandArgs...)
		argo.pod.Containers[0].Env = append(argo.pod.Containers[0].Env, repo.Env...)
		return argo.with(repo.SidecarContainers, repo.Volumes, plugins)
	}
}
