package apps

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

const (
	head    = "apiVersion: argoproj.io/v1alpha1\nkind: Application\n"
	shop    = head + "metadata: {name: shop}\n"
	oneShop = "clusters: [{name: dev, apps: [shop]}]"
)

func app(list, manifest string) rendertest.App {
	return rendertest.App{Files: map[string]string{"clusters.yaml": list, "applications/shop.yaml": manifest}}
}

func TestErrors(t *testing.T) {
	for name, c := range map[string]struct{ list, manifest, want string }{
		"empty":            {"# none yet", shop, "clusters.yaml: this is not one YAML document"},
		"second document":  {oneShop + "\n---\n" + oneShop, shop, "not one YAML document"},
		"clusters as map":  {"clusters:\n  dev: {apps: [shop]}", shop, "clusters.yaml:2: clusters is missing, or not a list"},
		"no apps":          {"clusters:\n- name: dev\n  apps:", shop, "clusters.yaml:3: apps is missing, or not a list"},
		"misspelt key":     {"clusters:\n- name: dev\n  app: [shop]", shop, "clusters.yaml:3: a cluster has the unknown key \"app\"\n  fix: did you mean apps?"},
		"lost dash":        {"clusters:\n- name: a\n  apps: [shop]\n  name: b\n  apps: [shop]", shop, "clusters.yaml:4: a cluster has this key twice"},
		"cluster twice":    {"clusters:\n- {name: a, apps: []}\n- {name: a, apps: []}", shop, "clusters.yaml:3: the cluster a is also listed at line 2"},
		"no name":          {"clusters: [{apps: [shop]}]", shop, "name is missing or invalid"},
		"empty server":     {"clusters: [{name: a, server: '', apps: [shop]}]", shop, "server is not a string"},
		"invalid name":     {"clusters: [{name: Dev_1, apps: [shop]}]", shop, "not one that Kubernetes takes"},
		"misspelt app":     {"clusters:\n- name: a\n  apps:\n  - shpo", shop, "clusters.yaml:4: no shared manifest has the name \"shpo\"\n  fix: did you mean shop?"},
		"app twice":        {"clusters: [{name: a, apps: [shop, shop]}]", shop, "the same name"},
		"override's level": {"clusters: [{name: a, override: {source: {}}, apps: [shop]}]", shop, "override has the unknown key \"source\""},
		"map as value":     {"clusters: [{name: a, values: {A: {b: c}}, apps: [shop]}]", shop, "the value A is not one string"},
		"reserved value":   {"clusters: [{name: a, values: {CLUSTER: b}, apps: [shop]}]", shop, "cannot have this name"},
		"unused value":     {"clusters: [{name: a, apps: [{name: shop, values: {TGA: 1}}]}]", shop, "does not use the value TGA"},
		"missing value":    {oneShop, shop + "spec:\n  project: ${TEAM}", "applications/shop.yaml:5: TEAM has no value\n  fix: add it to the values of the cluster dev at clusters.yaml:1"},
		"alias in itself":  {"clusters: [&a {<<: *a}]", shop, "limit"},
		"other kind":       {oneShop, shop + "---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject}", "applications/shop.yaml:5: a shared manifest is not"},
		"manifest twice":   {oneShop, shop + "---\n" + shop, "has the name shop too"},
		"reference as key": {oneShop, head + "metadata: {name: 'shop-${CLUSTER}'}", "is not a fixed string"},
	} {
		if _, err := app(c.list, c.manifest).Render(t, New()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestOutputLimitStopsThePairs(t *testing.T) {
	var list strings.Builder
	list.WriteString("clusters:\n")
	for i := range 100 {
		fmt.Fprintf(&list, "- {name: c%d, apps: [shop]}\n", i)
	}
	list.WriteString("- {name: last, apps: [never-reached]}\n")
	large := app(list.String(), shop)
	large.Options.Policy = policy.Default()
	large.Options.Policy.Limits.Output = 1 << 10
	if _, err := large.Render(t, New()); !errors.Is(err, render.ErrRefused) {
		t.Errorf("got %v, want a refusal", err)
	}
}

func FuzzList(f *testing.F) {
	for _, seed := range []string{
		oneShop,
		"defaults: {spec: {a: [{name: b}]}}\nclusters: [&c {name: a, server: '${S:-s}', values: {V: 1}, apps: [{name: shop, override: {spec: null}}]}, {<<: [*c], name: b}]",
		"clusters: [{name: a, ${K}: b, override: {metadata: 3}, apps: [shop]}]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		outcome := func() string {
			result, err := app(list, shop+"spec: {a: [{name: '${V:-c}'}]}").Render(t, New())
			if err != nil {
				return err.Error()
			}
			for _, object := range result.Objects {
				if object.Kind() != "Application" || !isObjectName(object.Name()) {
					t.Errorf("got %v", object.Data)
				}
			}
			return string(result.YAML)
		}
		if first, second := outcome(), outcome(); first != second {
			t.Errorf("two renders differ:\n%s\n%s", first, second)
		}
	})
}
