package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

func TestStatusFollowsTheHydrator(t *testing.T) { stack.InOwnNetwork(t, followHydrator) }

func followHydrator(t *testing.T) {
	argo := pipeline{stack.StartArgoCD(t, stack.Config{Hydrator: true})}
	withColour := func(colour string) stack.Files {
		return stack.Files{"shop/templates/look.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: look}\ndata: {colour: " + colour + "}\n"}
	}
	repo := stack.NewRepo(t, stack.Files{"shop/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n"})
	first := repo.Commit(t, withColour("red"))
	application := trackedApplication("shop", "shop",
		fmt.Sprintf("sourceHydrator: {drySource: {repoURL: %q, path: shop, targetRevision: main}, syncSource: {targetBranch: live, path: shop}}", repo.URL))
	argo.Apply(t, strings.Replace(application, "namespace: argocd", "namespace: argocd, annotations: {argocd.argoproj.io/manifest-generate-paths: .}", 1))
	webhook := func() {
		argo.Kubectl(t, "annotate", "--namespace=argocd", "--overwrite", "application", "shop", "argocd.argoproj.io/hydrate=normal", "argocd.argoproj.io/refresh=normal")
	}
	expectLive := func(res stack.Result, colour string) {
		t.Helper()
		argo.expect(t, res, 0, "Ready")
		if got := argo.Kubectl(t, "get", "--namespace=shop", "--output=jsonpath={.data.colour}", "configmap/look"); got != colour {
			t.Fatalf("the wait ended while the colour was %s, not %s", got, colour)
		}
	}
	expectLive(argo.startWait(t, first, "shop")(), "red")

	second := repo.Commit(t, withColour("green"))
	argo.expect(t, argo.startWait(t, second, "shop", "--timeout=2s")(), 3, "not "+second[:8])
	wait := argo.startWait(t, second, "shop")
	webhook()
	expectLive(wait(), "green")

	wait = argo.startWait(t, repo.Commit(t, stack.Files{"README.md": "Nothing to hydrate.\n"}), "shop")
	webhook()
	expectLive(wait(), "green")

	wait = argo.startWait(t, repo.Commit(t, withColour(`{{ fail "no colour" }}`)), "shop")
	webhook()
	argo.expect(t, wait(), 1, "argocd/shop: its hydration failed: Error: execution error")
	argo.expect(t, argo.start(t, argo.ReadOnlyToken, "shop")(), 1, "no colour")

	mended := repo.Commit(t, withColour("blue"))
	argo.expect(t, argo.startWait(t, mended, "shop", "--timeout=3s")(), 3, "another revision")
	wait = argo.startWait(t, mended, "shop")
	webhook()
	expectLive(wait(), "blue")
}
