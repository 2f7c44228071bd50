package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// secretsFixture is a whole Argo CD, with its hydrator, and a repository whose
// directories generated, decrypted and plain each render a Secret named db.
type secretsFixture struct {
	*stack.ArgoCD
	repo       *stack.Repo
	policyFile string
}

func startSecretsFixture(t *testing.T) *secretsFixture {
	keyFile, recipient := newAgeKey(t)
	f := &secretsFixture{policyFile: stack.Policy(t, fmt.Sprintf("grants:\n- {secretRevisions: [main], ageKeyFiles: [%q]}\n", keyFile))}
	f.ArgoCD = stack.StartArgoCD(t, stack.Config{
		Hydrator: true,
		Sidecars: []stack.Sidecar{{Plugin: stack.ShippedPlugin(t, "loom", "--policy", f.policyFile)}},
		Env:      []string{"ARGOCD_PAUSE_GEN_AFTER_FAILED_ATTEMPTS=0"}, // as every install method sets it
	})
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  password: "
	files := stack.Files{
		"generated/secret.yaml": secret + `{{ loom.Secret "PASSWORD" "generated-[a-z0-9]{16}" }}` + "\n",
		"decrypted/secret.yaml": stack.Cmd{Stdin: secret + "decrypted-password\n"}.Output(t,
			"sops", "encrypt", "--age", recipient, "--encrypted-regex", "^stringData$", "--filename-override", "secret.yaml"),
		"plain/secret.yaml": secret + "plain-password\n",
	}
	for _, directory := range []string{"generated", "decrypted", "plain"} {
		// The older hydrators drop a dry source's plugin, but read this file.
		files[directory+"/.argocd-source.yaml"] = "plugin: {name: loom}\n"
	}
	f.repo = stack.NewRepo(t, files)
	return f
}

// waitForField returns the output of `kubectl get` once it contains expected.
func (f *secretsFixture) waitForField(t *testing.T, expected, namespace, resource, jsonPath string) (actual string) {
	t.Helper()
	stack.Eventually(t, jsonPath+" of "+resource, func() error {
		actual = f.Cmd("").Run(t, "kubectl", "get", "--namespace", namespace, resource, "--output=jsonpath="+jsonPath).Stdout
		if !strings.Contains(actual, expected) {
			return fmt.Errorf("got %q, expected %q in it", actual, expected)
		}
		return nil
	})
	return actual
}

// waitForPassword returns the live password in namespace once it starts with the first 6 bytes of prefix.
func (f *secretsFixture) waitForPassword(t *testing.T, namespace, prefix string) string {
	t.Helper()
	encodedPrefix := base64.StdEncoding.EncodeToString([]byte((prefix + "-")[:6]))
	password, err := base64.StdEncoding.DecodeString(f.waitForField(t, encodedPrefix, namespace, "secret/db", "{.data.password}"))
	if err != nil {
		t.Fatal(err)
	}
	return string(password)
}

func (f *secretsFixture) createHydratedApplication(t *testing.T, name, directory string) {
	f.Apply(t, trackedApplication(name, name, fmt.Sprintf(
		"sourceHydrator: {drySource: {repoURL: %q, path: %s, targetRevision: main}, syncSource: {targetBranch: %s, path: %[3]s}}", f.repo.URL, directory, name)))
}

func (f *secretsFixture) assertRevisionRefused(t *testing.T, application, revision, password string) {
	t.Helper()
	body, err := f.GetAsReader("/api/v1/applications/" + application + "/manifests?revision=" + revision)
	if err == nil || !strings.Contains(err.Error(), "secretRevisions") || strings.Contains(err.Error(), password) {
		t.Fatalf("revision %s gave %q and %v, expected an error that names secretRevisions and no password", revision, body, err)
	}
}

func TestSidecarSecretMaterial(t *testing.T) { stack.InOwnNetwork(t, testSecretMaterial) }

func testSecretMaterial(t *testing.T) {
	f := startSecretsFixture(t)
	directories := []string{"decrypted", "generated"}
	if stack.ArgoCDBefore("3.0") {
		directories = directories[:1] // generated values need a project name
	}
	passwords := map[string]string{}
	for _, name := range append([]string{"plain"}, directories...) {
		f.Apply(t, trackedApplication(name, name, fmt.Sprintf("source: {repoURL: %q, path: %s, targetRevision: main}", f.repo.URL, name)))
		f.createHydratedApplication(t, "hydrated-"+name, name)
	}

	t.Run("listed branch syncs", func(t *testing.T) {
		for _, name := range directories {
			passwords[name] = f.waitForPassword(t, name, name)
		}
		if passwords["decrypted"] != "decrypted-password" {
			t.Errorf("the decrypted password is %q", passwords["decrypted"])
		}
	})

	t.Run("hydrator is refused", func(t *testing.T) {
		f.waitForPassword(t, "hydrated-plain", "plain")
		for _, name := range directories {
			f.waitForField(t, "allowHydratedSecrets", "argocd", "application/hydrated-"+name, "{.status.sourceHydrator.currentOperation.message}")
		}
		history := f.repo.Git(t, "log", "--all", "--patch")
		if !strings.Contains(history, "hydrator.metadata") || strings.Contains(history, "decrypted-password") || strings.Count(history, "password: generated-") > 0 {
			t.Errorf("expected hydrated commits without a secret password:\n%s", history)
		}
	})

	t.Run("unlisted revision is refused", func(t *testing.T) {
		f.repo.Git(t, "switch", "--quiet", "--create", "unmerged")
		commit := f.repo.Commit(t, stack.Files{"README.md": "Not reviewed.\n"})
		f.repo.Git(t, "switch", "--quiet", "main")
		f.Refresh(t, "plain", "normal") // renews the repo-server's list of refs
		for _, name := range directories {
			f.assertRevisionRefused(t, name, "unmerged", passwords[name])
			f.assertRevisionRefused(t, name, commit, passwords[name])
		}
		if body, err := f.GetAsReader("/api/v1/applications/plain/manifests?revision=unmerged"); err != nil || !strings.Contains(body, "Secret") {
			t.Errorf("a render without secret material gave %q and %v", body, err)
		}
	})

	// Argo CD caches failures by commit, and by default pauses a commit after three.
	t.Run("refusals do not block the commit after its merge", func(t *testing.T) {
		for _, name := range directories {
			for range 4 {
				f.assertRevisionRefused(t, name, "unmerged", passwords[name])
			}
		}
		f.repo.Git(t, "merge", "--quiet", "--ff-only", "unmerged")
		for _, name := range directories {
			f.Refresh(t, name, "normal")
			f.waitForField(t, "Synced "+f.repo.Head(t), "argocd", "application/"+name, "{.status.sync.status} {.status.sync.revision}")
			if actual := f.waitForPassword(t, name, name); actual != passwords[name] {
				t.Errorf("the %s password changed from %q to %q", name, passwords[name], actual)
			}
		}
	})

	t.Run("allowHydratedSecrets permits the hydrator", func(t *testing.T) {
		replaceFile(t, f.policyFile, stack.Read(t, f.policyFile)+"- {allowHydratedSecrets: true}\n")
		for _, name := range directories {
			f.createHydratedApplication(t, "allowed-"+name, name)
			f.waitForPassword(t, "allowed-"+name, name)
		}
	})
}

func TestSidecar_KeepsChartPasswordAcrossCommits(t *testing.T) {
	if stack.ArgoCDBefore("3.5") {
		t.Skip("stack.Policy selects an external Helm for this Argo CD, whose passwords are random")
	}
	const secretTemplate = `apiVersion: v1
kind: Secret
metadata: {name: db}
stringData:
  password: {{ randAlphaNum 24 | quote }}
`
	repo := stack.NewRepo(t, stack.Files{
		"chart/Chart.yaml":             "{apiVersion: v2, name: db, version: 1.0.0}\n",
		"chart/templates/secret.yaml":  secretTemplate,
		"chart/templates/version.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: chart}\ndata: {version: {{ .Chart.Version | quote }}}\n",
	})
	server := stack.StartRepoServer(t, stack.Config{Sidecars: []stack.Sidecar{{Plugin: stack.ShippedPlugin(t, "loom", "--policy", stack.Policy(t, ""))}}})
	generateSecret := func(applicationName, expectedVersion string) stack.Objects {
		t.Helper()
		objects := server.MustGenerate(t, stack.App{Name: applicationName, Source: repo.PluginSource("chart", "loom", nil)})
		if version := objects.Field(t, "ConfigMap", "chart", "data", "version"); version != expectedVersion {
			t.Fatalf("the repo-server rendered chart version %v, expected %s", version, expectedVersion)
		}
		return stack.Objects{objects.Find(t, "Secret", "db")}
	}

	first := generateSecret("shop", "1.0.0")
	password := first.Field(t, "Secret", "db", "stringData", "password").(string)
	if len(password) != 24 {
		t.Fatalf("the password is %q, expected 24 characters", password)
	}

	// The upgrade adds an identical call before the existing one.
	repo.Commit(t, stack.Files{
		"chart/Chart.yaml":            "{apiVersion: v2, name: db, version: 2.0.0}\n",
		"chart/templates/secret.yaml": strings.Replace(secretTemplate, "name: db", "name: admin", 1) + "---\n" + secretTemplate,
	})
	stack.Equal(t, first, generateSecret("shop", "2.0.0"))

	if generateSecret("blog", "2.0.0").Field(t, "Secret", "db", "stringData", "password") == password {
		t.Error("another Application got the same password")
	}
}

func TestServeKeysWorkersByGrants(t *testing.T) {
	const (
		listedRepository = "ARGOCD_APP_SOURCE_REPO_URL=https://git.example.com/shop/web.git"
		otherRepository  = "ARGOCD_APP_SOURCE_REPO_URL=https://git.example.com/fork/web.git"
	)
	s := startServed(t, "grants: [{repositories: ['https://git.example.com/shop/*'], env: [REGION]}]\n",
		stack.Files{"app/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {value: '{{ getenv \"REGION\" }}'}\n"}, "REGION=eu")
	for range 2 {
		if objects, err := s.render(t, "shop", "app", listedRepository); err != nil || objects.Field(t, "ConfigMap", "a", "data", "value") != "eu" {
			t.Fatalf("the listed repository gave %v, %v", objects, err)
		}
		if _, err := s.render(t, "shop", "app", otherRepository); err == nil || !strings.Contains(err.Error(), "REGION") {
			t.Fatalf("another repository of the project gave %v, expected a refusal of REGION", err)
		}
	}
	if hitCount := s.Metric(t, "argocd_loom_cache_lookups_total", `cache="worker"`, `result="hit"`); hitCount != 2 {
		t.Errorf("%v renders reused a worker, expected 2", hitCount)
	}
}

func TestServeReportsLandlock(t *testing.T) {
	s := startServed(t, "", nil)
	if value := s.Metric(t, "argocd_loom_landlock_active"); value != 1 {
		t.Errorf("argocd_loom_landlock_active is %v, expected 1", value)
	}
	if lines := s.Log(t, "Landlock is active"); len(lines) != 1 {
		t.Errorf("expected one line about Landlock in the log:\n%s", s.LogText(t))
	}
}
