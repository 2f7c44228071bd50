package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```")

// TestTutorial follows docs/tutorial.md to its end, with a whole Argo CD. The
// main module's TestManual compares the output of the steps that need no cluster.
func TestTutorial(t *testing.T) {
	t.Parallel()
	stack.InOwnNetwork(t, func(t *testing.T) {
		argo := stack.StartArgoCD(t, stack.Config{Sidecars: []stack.Sidecar{{Plugin: stack.ShippedPlugin(t, "loom")}}})
		origin := stack.TempDir(t)
		stack.Cmd{Dir: origin}.Output(t, "git", "init", "--bare", "--initial-branch=main")
		page := strings.ReplaceAll(stack.Read(t, stack.Root(t, "docs", "tutorial.md")), "https://git.example.com/you/tutorial.git", "file://"+origin)

		reader := stack.Cmd{Dir: stack.TempDir(t), Env: []string{"KUBECONFIG=" + argo.Kubeconfig,
			"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com"}}
		var last string
		for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
			switch language, text := block[1], block[2]; language {
			case "yaml":
				name, _, _ := strings.Cut(strings.TrimPrefix(text, "# "), "\n")
				stack.Write(t, reader.Dir, stack.Files{name: text})
			case "sh":
				reader.Output(t, "sh", "-c", text)
			case "console":
				for _, entry := range strings.Split("\n"+text, "\n$ ")[1:] {
					command, want, _ := strings.Cut(strings.TrimSpace(entry), "\n")
					if strings.HasPrefix(command, "argocd-loom ") {
						continue
					}
					got := strings.TrimSpace(reader.Output(t, "sh", "-c", command))
					if want != "..." && got != want {
						t.Fatalf("$ %s\n%s\nbut the tutorial shows:\n%s", command, got, want)
					}
					if _, dir, found := strings.Cut(command, "&& cd "); found {
						reader.Dir = filepath.Join(reader.Dir, dir)
					}
					if strings.HasPrefix(command, "kubectl get") {
						last = got
					}
				}
			}
		}
		if last != "Welcome" {
			t.Errorf("the tutorial last read %q from the cluster", last)
		}
	})
}

// TestChartSourceWithPlugin syncs the source of docs/engines/helm.md that has both a chart
// and a plugin. The sidecar has no grant, so only Argo CD's own login can fetch the chart.
func TestChartSourceWithPlugin(t *testing.T) {
	t.Parallel()
	stack.InOwnNetwork(t, func(t *testing.T) {
		dir := stack.Dir(t, stack.Files{
			"shop/Chart.yaml":          "{apiVersion: v2, name: shop, version: 2.4.1}",
			"shop/templates/shop.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: '{{ .Release.Name }}'}\ndata: {replicas: '{{ .Values.replicas }}'}\n",
		})
		ca := filepath.Join(dir, "ca.pem")
		index := "https://" + servePrivately(t, http.FileServer(http.Dir(filepath.Join(dir, "packed"))), ca)
		host := servePrivately(t, registry.New(registry.Logger(log.New(io.Discard, "", 0))), ca)
		stack.Write(t, dir, stack.Files{"logins.json": fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("ci:"+chartPassword)))})
		helm := stack.Cmd{Dir: dir}
		helm.Output(t, "helm", "package", "shop", "--destination", "packed")
		helm.Output(t, "helm", "repo", "index", "packed")
		helm.Output(t, "helm3", "push", "packed/shop-2.4.1.tgz", "oci://"+host+"/charts", "--ca-file", ca, "--registry-config", "logins.json")

		argo := stack.StartArgoCD(t, stack.Config{Env: []string{"SSL_CERT_FILE=" + ca}, Sidecars: []stack.Sidecar{{Plugin: stack.ShippedPlugin(t, "loom", "--policy", stack.Policy(t, ""))}}})
		_, section, _ := strings.Cut(stack.Read(t, stack.Root(t, "docs", "engines", "helm.md")), "# Let Argo CD fetch it\n")
		source := strings.ReplaceAll(fencedBlock.FindStringSubmatch(section)[2], "\n", "\n  ")
		for name, url := range map[string]string{"repository": index, "registry": host + "/charts"} {
			argo.Apply(t, trackedApplication(name, name, strings.Replace(source, "https://charts.example.com", url, 1)))
			awaitField(t, argo, "argocd", "application/"+name, "{.status.conditions[*].message}", `(?i)401|unauthorized|basic credential not found`)

			argo.Apply(t, fmt.Sprintf(repositorySecret, name, url, name == "registry", chartPassword))
			stack.Eventually(t, "Argo CD to use its login for the "+name, func() error {
				argo.Refresh(t, name, "hard")
				if problem := argo.Kubectl(t, "get", "--namespace=argocd", "application", name, "--output=jsonpath={.status.conditions}"); problem != "" {
					return fmt.Errorf("it has the conditions %s", problem)
				}
				return nil
			})
			awaitField(t, argo, name, "configmap/blue-"+name, "{.data.replicas}", `^3$`)
		}
	})
}

const repositorySecret = `
apiVersion: v1
kind: Secret
metadata: {name: %s, namespace: argocd, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {type: helm, name: charts, url: %q, enableOCI: "%t", username: ci, password: %q}
`

func awaitField(t *testing.T, argo *stack.ArgoCD, namespace, object, path, pattern string) {
	t.Helper()
	stack.Eventually(t, object+" in "+namespace, func() error {
		got := argo.Cmd("").Run(t, "kubectl", "get", "--namespace", namespace, object, "--output=jsonpath="+path).Stdout
		if !regexp.MustCompile(pattern).MatchString(got) {
			return fmt.Errorf("%s is %q, want %s", path, got, pattern)
		}
		return nil
	})
}

// TestTroubleshootingQuotesArgoCD provokes the message that docs/troubleshooting.md gives for a missing sidecar.
func TestTroubleshootingQuotesArgoCD(t *testing.T) {
	t.Parallel()
	if stack.ArgoCDBefore("3.6") {
		t.Skip("the page quotes the newest release")
	}
	repo := stack.NewRepo(t, stack.Files{"app/a.yaml": ""})
	_, err := stack.StartRepoServer(t, stack.Config{}).Generate(stack.App{Source: repo.PluginSource("app", "loom", nil)})
	quoted := regexp.MustCompile("### `(.*plugin with name.*)`").FindStringSubmatch(stack.Read(t, stack.Root(t, "docs", "troubleshooting.md")))
	if err == nil || quoted == nil || !strings.Contains(err.Error(), quoted[1]) {
		t.Errorf("Argo CD says %v, and the page quotes %q", err, quoted)
	}
}
