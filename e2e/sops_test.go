package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// newAgeKey returns a key's file and its recipient.
func newAgeKey(t *testing.T) (file, recipient string) {
	t.Helper()
	file = filepath.Join(stack.TempDir(t), "key.age")
	stack.Cmd{}.Output(t, "age-keygen", "-o", file)
	return file, strings.TrimSpace(stack.Cmd{}.Output(t, "age-keygen", "-y", file))
}

// sopsExample returns a repository with examples/sops, encrypted for recipient alone.
func sopsExample(t *testing.T, recipient string) *stack.Repo {
	t.Helper()
	repo := stack.NewRepoFrom(t, stack.Root(t, "examples", "sops"))
	key := filepath.Join(repo.Dir, "example-key.txt")
	former := strings.TrimSpace(stack.Cmd{}.Output(t, "age-keygen", "-y", key))
	for _, file := range []string{"chart/secrets.yaml", "ksops/payments.yaml"} {
		sops := stack.Cmd{Dir: repo.Dir, Env: []string{"SOPS_AGE_KEY_FILE=" + key}}
		sops.Output(t, "sops", "rotate", "--in-place", "--add-age", recipient, "--rm-age", former, file)
	}
	repo.Commit(t, nil)
	return repo
}

func TestSOPSKeysStayWithTheirProject(t *testing.T) { stack.InOwnNetwork(t, syncEncryptedFiles) }

func syncEncryptedFiles(t *testing.T) {
	shopKey, shop := newAgeKey(t)
	bankKey, _ := newAgeKey(t)
	policy := stack.Policy(t, fmt.Sprintf("grants:\n- {projects: [shop], ageKeyFiles: [%q]}\n- {projects: [bank], ageKeyFiles: [%q]}\n", shopKey, bankKey))
	argo := stack.StartArgoCD(t, stack.Config{Sidecars: []stack.Sidecar{{Plugin: stack.ShippedPlugin(t, "loom", "--policy", policy)}}})
	repo := sopsExample(t, shop)
	deploy := func(project string) {
		argo.Apply(t, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s, namespace: argocd}, spec: {
  sourceRepos: ["*"], destinations: [{server: "*", namespace: %[1]s}], clusterResourceWhitelist: [{group: "", kind: Namespace}]}}`, project))
		rewrite := strings.NewReplacer("https://git.example.com/platform/argocd-loom.git", repo.URL, "examples/sops/", "", "shop", project)
		argo.Apply(t, rewrite.Replace(stack.Read(t, filepath.Join(repo.Dir, "application.yaml"))))
	}
	await := func(want string, get ...string) (got string) {
		stack.Eventually(t, strings.Join(get, " "), func() error {
			if got = argo.Cmd("").Run(t, "kubectl", append([]string{"get"}, get...)...).Stdout; !strings.Contains(got, want) {
				return fmt.Errorf("got %q, want %q", got, want)
			}
			return nil
		})
		return got
	}
	inBase64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

	deploy("shop")
	await(inBase64("correct-horse"), "--namespace=shop", "secret", "db", "--output=jsonpath={.data.password}")
	await(inBase64("battery-staple"), "--namespace=shop", "secret", "payments", "--output=jsonpath={.data.token}")

	// The same commit is now in Argo CD's cache, decrypted.
	deploy("bank")
	for app, file := range map[string]string{"bank-chart": "secrets.yaml", "bank-ksops": "payments.yaml"} {
		message := await("no age key fits", "--namespace=argocd", "application", app, "--output=jsonpath={.status.conditions[*].message}")
		for _, want := range []string{file, shop, "ageKeyFiles", "bank"} {
			if !strings.Contains(message, want) {
				t.Errorf("the error of %s lacks %q: %s", app, want, message)
			}
		}
	}
	if secrets := argo.Kubectl(t, "get", "--namespace=bank", "secrets", "--output=name"); secrets != "" {
		t.Errorf("the other project got %s", secrets)
	}

	// Whoever can read an Application can upload files as it.
	app := stack.App{Project: "shop", Source: repo.PluginSource("ksops", "loom", nil)}
	if objects, err := argo.RepoServer.GenerateStreamed(app, repo.Dir); err == nil || !strings.Contains(err.Error(), "uploaded files never get the keys") {
		t.Errorf("an upload gave %v, %v", objects.IDs(), err)
	}
}

// checkAgeKey gives a running pod a key, as docs/sops.md does.
func checkAgeKey(t *testing.T, cluster *stack.Cluster, namespace string, pod *stack.Pod) {
	key, recipient := newAgeKey(t)
	cluster.Cmd("").Output(t, "kubectl", "--namespace", namespace, "create", "secret", "generic", "argocd-loom-credentials", "--from-file=shop.age="+key)
	cluster.Cmd("").Output(t, "helm", "upgrade", "argocd-loom", stack.Root(t, "helm-chart"), "--namespace", namespace,
		"--set", "policy.grants[0].projects={shop},policy.grants[0].ageKeyFiles={/etc/argocd-loom/credentials/shop.age}")
	pod.SyncVolumes(t)
	got := pod.MustGenerate(t, stack.App{Project: "shop", Source: sopsExample(t, recipient).PluginSource("ksops", "loom", nil)})
	if token := got.Field(t, "Secret", "payments", "stringData", "token"); token != "battery-staple" {
		t.Errorf("the token is %q", token)
	}
}

// standInForKsops gives Kustomize what ksops does for a generator's files.
const standInForKsops = `#!/bin/sh
cat >/dev/null
echo 'apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
-'
sops decrypt secret.yaml | sed 's/^/  /'
`

func TestKsopsHashesAndMergesAsInKustomize(t *testing.T) {
	key, recipient := newAgeKey(t)
	const generator = `apiVersion: viaduct.ai/v1
kind: ksops
metadata: {name: secrets, annotations: {config.kubernetes.io/function: "exec: {path: ksops}"}}
files: [secret.yaml]
`
	secret := func(behavior, rest string) string {
		return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  labels: {%s: label}\n"+
			"  annotations: {kustomize.config.k8s.io/needs-hash: \"true\", kustomize.config.k8s.io/behavior: %[1]s}\ntype: Opaque\n%s\n", behavior, rest)
	}
	dir := stack.Dir(t, stack.Files{
		"create/kustomization.yaml":  "{namePrefix: shop-, resources: [pod.yaml], generators: [ksops.yaml]}",
		"create/pod.yaml":            "{apiVersion: v1, kind: Pod, metadata: {name: api}, spec: {volumes: [{name: db, secret: {secretName: db}}]}}",
		"create/secret.yaml":         secret("create", "data: {user: c2hvcA==, password: YmFzZQ==}"),
		"merge/kustomization.yaml":   "{resources: [../create], generators: [ksops.yaml]}",
		"merge/secret.yaml":          secret("merge", "data: {password: bWVyZ2Vk}"),
		"replace/kustomization.yaml": "{resources: [../create], generators: [ksops.yaml]}",
		"replace/secret.yaml":        secret("replace", "data: {password: cmVwbGFjZWQ=}"),
	})
	programs := stack.Dir(t, stack.Files{"ksops": standInForKsops})
	if err := os.Chmod(filepath.Join(programs, "ksops"), 0o700); err != nil {
		t.Fatal(err)
	}
	run := stack.Cmd{Dir: dir, Env: []string{"SOPS_AGE_KEY_FILE=" + key, "PATH=" + programs + string(os.PathListSeparator) + os.Getenv("PATH")}}
	for _, folder := range []string{"create", "merge", "replace"} {
		stack.Write(t, dir, stack.Files{folder + "/ksops.yaml": generator})
		run.Output(t, "sops", "encrypt", "--in-place", "--age", recipient, "--encrypted-regex", "^data$", folder+"/secret.yaml")
		want := run.Output(t, "kustomize", "build", "--enable-alpha-plugins", "--enable-exec", folder)
		stack.Equal(t, stack.Parse(t, want), stack.Parse(t, run.Output(t, "argocd-loom", "render", folder, "--age-key-file", key)))
	}
}
