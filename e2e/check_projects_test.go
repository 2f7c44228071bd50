package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	listers "github.com/argoproj/argo-cd/v3/pkg/client/listers/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo"
	"github.com/argoproj/argo-cd/v3/util/db"
	"github.com/argoproj/argo-cd/v3/util/settings"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

var projectSeeds = flag.Int("project-seeds", 8, "how many random fleets to compare with Argo CD's project rules")

type checkReport struct {
	Findings []struct {
		Rule, Field string
		Application struct{ Name string }
		Object      struct{ Kind, Name string }
	}
	Failures        []struct{ Error string }
	UnknownProjects []string
}

func decodeReport[T any](t *testing.T, got stack.Result) (report T) {
	t.Helper()
	if err := json.Unmarshal([]byte(got.Stdout), &report); err != nil {
		t.Fatalf("%v: %+v", err, got)
	}
	return report
}

// With the clusters' Secrets, the check must say exactly what Argo CD does. Without
// them it knows only a name or a server, and may say less but nothing else.
func TestCheckAgreesWithArgoCDsProjects(t *testing.T) {
	refusals, unsure := map[string]int{}, 0
	for seed := range uint64(*projectSeeds) {
		fleet := randomTenants(rand.New(rand.NewPCG(seed, 0)))
		want := fleet.refusedByArgoCD(t)
		got := fleet.refusedByCheck(t, true)
		for _, refusal := range want {
			refusals[strings.Fields(refusal)[1]]++
			if !slices.Contains(got, refusal) {
				t.Errorf("seed %d: the check misses %s", seed, refusal)
			}
		}
		partly := fleet.refusedByCheck(t, false)
		for _, refusal := range slices.Concat(got, partly) {
			// Argo CD refuses the objects of a refused destination too, and the check says that only once.
			if !slices.Contains(want, refusal) && !slices.Contains(fleet.implied, refusal) {
				t.Errorf("seed %d: Argo CD does not refuse %s", seed, refusal)
			}
		}
		unsure += len(got) - len(partly)
	}
	t.Logf("refusals: %v; %d fewer without the clusters' Secrets", refusals, unsure)
	if len(refusals) != 4 {
		t.Errorf("the fleets do not break every rule")
	}
}

// tenants is an Argo CD with random settings, projects and Applications.
type tenants struct {
	settings []runtime.Object
	projects []*v1alpha1.AppProject
	apps     []*v1alpha1.Application
	implied  []string
}

var (
	tenantRepos = []string{"https://git.example.com/shop/web.git", "https://git.example.com/shop/web", "https://GIT.example.com/Shop/api",
		"git@git.example.com:shop/web.git", "ssh://git@git.example.com:2222/ops/infra.git", "https://git.example.com/ops/deep/infra/"}
	repoPatterns = slices.Concat(tenantRepos, []string{"*", "*", "**", "https://git.example.com/*", "https://git.example.com/shop/*", "https://git.example.com/**",
		"git@git.example.com:shop/*", "ssh://git@git.example.com/shop/web", "https://*.example.com/*/*", "https://git.example.com/shop/{web,api}", "https://git.example.com/[", "*infra*"})
	tenantClusters    = [][2]string{{"in-cluster", v1alpha1.KubernetesInternalAPIServerAddr}, {"east", "https://east.example.com"}, {"west", "https://west.example.com:6443"}}
	namePatterns      = []string{"", "", "", "*", "east", "*st", "in-cluster", "{east,west}", "w?st"}
	serverPatterns    = []string{"", "*", "*", "https://east.example.com", "https://*.example.com*", v1alpha1.KubernetesInternalAPIServerAddr, "https://east.example.com/"}
	tenantNamespaces  = []string{"shop", "shop-a", "kube-system"}
	namespacePatterns = []string{"*", "*", "*", "", "shop", "shop*", "shop-[ab]", "kube-*"}
	groupPatterns     = []string{"*", "*", "", "apps", "*.k8s.io", "rbac.authorization.k8s.io", "example.com"}
	kindPatterns      = []string{"*", "*", "ConfigMap", "Cluster*", "Namespace", "*Role", "Widget", "Deploymen?", "["}
)

// tenantObjects are what every Application deploys. The second word of a name says its scope.
const tenantObjects = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: plain-namespaced}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: away-namespaced, namespace: kube-system}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-namespaced, namespace: shop-a}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader-namespaced}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader-wide, namespace: kube-system}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop-wide}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: widget-wide}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets-wide}, spec: {group: example.com, scope: Cluster, names: {kind: Widget}}}
`

func randomTenants(random *rand.Rand) *tenants {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	orDenial := func(choices []string) string { return pick("", "", "", "", "", "!") + pick(choices...) }
	few := func(most int, add func()) {
		for range random.IntN(most + 1) {
			add()
		}
	}
	f := &tenants{}
	const projects, apps = 30, 120
	for i := range projects {
		p := &v1alpha1.AppProject{APIVersion: "argoproj.io/v1alpha1", Kind: "AppProject",
			Name: fmt.Sprint("p", i), Namespace: "argocd", Labels: map[string]string{"tier": pick("a", "b", "c")}}
		spec := &p.Spec
		few(4, func() { spec.SourceRepos = append(spec.SourceRepos, orDenial(repoPatterns)) })
		few(2, func() {
			spec.SourceNamespaces = append(spec.SourceNamespaces, pick("team-*", "team-a", "/^team-[bc]$/", "*", "other"))
		})
		few(4, func() {
			spec.Destinations = append(spec.Destinations, v1alpha1.ApplicationDestination{Name: orDenial(namePatterns), Server: orDenial(serverPatterns), Namespace: orDenial(namespacePatterns)})
		})
		for _, list := range []*[]metav1.GroupKind{&spec.NamespaceResourceWhitelist, &spec.NamespaceResourceBlacklist} {
			few(2, func() {
				*list = append(*list, metav1.GroupKind{Group: pick(groupPatterns...), Kind: pick(kindPatterns...)})
			})
		}
		for _, list := range []*[]v1alpha1.ClusterResourceRestrictionItem{&spec.ClusterResourceWhitelist, &spec.ClusterResourceWhitelist, &spec.ClusterResourceBlacklist} {
			few(2, func() {
				*list = append(*list, v1alpha1.ClusterResourceRestrictionItem{Group: pick(groupPatterns...), Kind: pick(kindPatterns...), Name: pick("", "", "shop-*", "reader-wide")})
			})
		}
		f.projects = append(f.projects, p)
	}
	anyProject := func() string { return fmt.Sprint("p", random.IntN(projects)) }
	f.settings = append(f.settings, &corev1.ConfigMap{APIVersion: "v1", Kind: "ConfigMap", Name: "argocd-cm", Namespace: "argocd",
		Labels: map[string]string{"app.kubernetes.io/part-of": "argocd"},
		Data: map[string]string{
			"globalProjects":      "- {projectName: " + anyProject() + ", labelSelector: {matchExpressions: [{key: tier, operator: In, values: [a]}]}}",
			"resource.exclusions": pick("", "- {apiGroups: ['*.k8s.io'], kinds: [Role]}", "- {apiGroups: [apps], clusters: ['https://east*']}"),
			"resource.inclusions": pick("", "", "- {kinds: [ConfigMap, Namespace], clusters: ['*west*']}"),
		}})
	f.addSecret("argocd-secret", "", "server.secretkey", "key")
	for i := range 5 {
		f.addSecret(fmt.Sprint("repository", i), "repository", "url", pick(tenantRepos...), "project", anyProject())
	}
	f.addSecret("east", "cluster", "name", "east", "server", tenantClusters[1][1], "config", "{}")
	f.addSecret("west", "cluster", "name", "west", "server", tenantClusters[2][1], "config", "{}", "project", anyProject(), "namespaces", pick("", "shop, shop-a"))

	for i := range apps {
		app := &v1alpha1.Application{APIVersion: "argoproj.io/v1alpha1", Kind: "Application",
			Name: fmt.Sprint("a", i), Namespace: pick("argocd", "argocd", "argocd", "team-a", "team-b")}
		app.Spec.Project, app.Spec.Destination.Namespace = anyProject(), pick(tenantNamespaces...)
		if cluster := tenantClusters[random.IntN(len(tenantClusters))]; random.IntN(2) == 0 {
			app.Spec.Destination.Name = cluster[0]
		} else {
			app.Spec.Destination.Server = cluster[1] + pick("", "", "/")
		}
		source := v1alpha1.ApplicationSource{RepoURL: pick(tenantRepos...), Path: "objects"}
		if random.IntN(3) == 0 {
			app.Spec.Sources = v1alpha1.ApplicationSources{source, {RepoURL: pick(tenantRepos...), Ref: "values"}}
		} else {
			app.Spec.Source = &source
		}
		f.apps = append(f.apps, app)
	}
	return f
}

func (f *tenants) addSecret(name, role string, data ...string) {
	secret := &corev1.Secret{APIVersion: "v1", Kind: "Secret", Name: name, Namespace: "argocd", Data: map[string][]byte{},
		Labels: map[string]string{"app.kubernetes.io/part-of": "argocd", "argocd.argoproj.io/secret-type": role}}
	for pair := range slices.Chunk(data, 2) {
		secret.Data[pair[0]] = []byte(pair[1])
	}
	f.settings = append(f.settings, secret)
}

// refusedByArgoCD returns lines of an Application, a rule, and an object or a field.
func (f *tenants) refusedByArgoCD(t *testing.T) (refusals []string) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, client := t.Context(), fake.NewSimpleClientset(f.settings...)
	manager := settings.NewSettingsManager(ctx, client, "argocd")
	database := db.NewDB("argocd", manager, client)
	filter, err := manager.GetResourcesFilter()
	must(err)
	index := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	for _, project := range f.projects {
		must(index.Add(project))
	}
	for _, app := range f.apps {
		refuse := func(rule, what string) { refusals = append(refusals, app.Name+" "+rule+" "+what) }
		project, err := argo.GetAppProjectByName(ctx, app.Spec.Project, listers.NewAppProjectLister(index), "argocd", manager, database)
		must(err)
		if !project.IsAppNamespacePermitted(app, "argocd") {
			refuse("project-namespace", "metadata.namespace")
		}
		for i, source := range app.Spec.GetSources() {
			field := "spec.source.repoURL"
			if app.Spec.HasMultipleSources() {
				field = fmt.Sprintf("spec.sources[%d].repoURL", i)
			}
			if !project.IsSourcePermitted(source) {
				refuse("project-source", field)
			}
		}
		cluster, err := argo.GetDestinationCluster(ctx, app.Spec.Destination, database)
		must(err)
		allows := func(namespace string) bool {
			allowed, err := project.IsDestinationPermitted(cluster, namespace, nil)
			must(err)
			return allowed
		}
		if !allows(app.Spec.Destination.Namespace) {
			refuse("project-destination", "spec.destination")
		}
		for _, object := range stack.Parse(t, tenantObjects) {
			kind, namespaced := object.GroupVersionKind().GroupKind(), strings.HasSuffix(object.GetName(), "-namespaced")
			switch namespace := namespaceIn(app, object); {
			case filter.IsExcludedResource(kind.Group, kind.Kind, cluster.Server):
			case !project.IsGroupKindNamePermitted(kind, object.GetName(), namespaced):
				refuse("project-kind", object.GetName())
			case namespaced && !allows(namespace) && namespace == app.Spec.Destination.Namespace:
				f.implied = append(f.implied, app.Name+" project-destination "+object.GetName())
			case namespaced && !allows(namespace):
				refuse("project-destination", object.GetName())
			}
		}
	}
	return refusals
}

func namespaceIn(app *v1alpha1.Application, object *unstructured.Unstructured) string {
	if namespace := object.GetNamespace(); namespace != "" {
		return namespace
	}
	return app.Spec.Destination.Namespace
}

func jsonStream[T any](objects ...T) string {
	var stream strings.Builder
	for _, object := range objects {
		data, _ := json.Marshal(object)
		stream.WriteString("---\n" + string(data) + "\n")
	}
	return stream.String()
}

func (f *tenants) refusedByCheck(t *testing.T, seesEast bool) (refusals []string) {
	visible := slices.DeleteFunc(slices.Clone(f.settings), func(object runtime.Object) bool {
		secret, isSecret := object.(*corev1.Secret)
		return isSecret && secret.Name == "east" && !seesEast
	})
	aliases, _ := json.Marshal(tenantRepos)
	dir := stack.Dir(t, stack.Files{"objects/all.yaml": tenantObjects, "apps.yaml": jsonStream(f.apps...),
		"projects.yaml": jsonStream(f.projects...), "settings.yaml": jsonStream(visible...), ".argocd-loom.yaml": "version: 1\naliases: " + string(aliases)})
	report := decodeReport[checkReport](t, stack.Cmd{Dir: dir}.Run(t, "argocd-loom", "check", "--argocd-namespace", "argocd", "--output", "json"))
	if report.Failures != nil || report.UnknownProjects != nil {
		t.Fatalf("the check is not complete: %v, %v", report.Failures, report.UnknownProjects)
	}
	for _, finding := range report.Findings {
		what := finding.Object.Name
		if finding.Object.Kind == "Application" {
			what = finding.Field
		}
		if strings.HasPrefix(finding.Rule, "project-") {
			refusals = append(refusals, finding.Application.Name+" "+finding.Rule+" "+what)
		}
	}
	return refusals
}
