package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

const (
	tenantCanary = "canary-7f3a"
	// noProject is why a generated value is refused before Argo CD 3.0.
	noProject = "Argo CD names no project"
	// tenantGate tells the test that its render has begun, and waits for the test.
	tenantGate = `{{ $_ := include "gate" }}`

	passwordTemplate = `apiVersion: template.openshift.io/v1
kind: Template
parameters: [{name: WHO}, {name: PASSWORD, generate: expression, from: "[a-z]{24}"}]
objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: out}, data: {value: "${WHO}", password: "${PASSWORD}"}}]
`
)

// outputting is a template for a ConfigMap named out, whose data.value is expression.
func outputting(expression string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: out}\ndata:\n  value: " + expression + "\n"
}

func tenantData(t *testing.T, objects stack.Objects, key string) any {
	t.Helper()
	return objects.Field(t, "ConfigMap", "out", "data", key)
}

// sharedSidecar is one real sidecar that several tenants use.
type sharedSidecar struct {
	*stack.RepoServer
	workDir, policyFile, policy string
	pid                         int
	// A render that reaches tenantGate sends on gate what will let it go on.
	gate chan func()
}

func startSharedSidecar(t *testing.T) *sharedSidecar {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("finding the sidecar's processes needs /proc")
	}
	s := &sharedSidecar{workDir: stack.TempDir(t), gate: make(chan func())}
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		held, release := context.WithCancel(r.Context())
		defer release()
		select {
		case s.gate <- release:
			<-held.Done()
		case <-held.Done():
		}
		fmt.Fprint(w, "open")
	}))
	t.Cleanup(gate.Close)
	s.policyFile = stack.Policy(t, fmt.Sprintf("grants:\n  - datasources: {gate: {url: %q}}\n  - {projects: [platform], env: [SIDECAR_SECRET]}\n", gate.URL))
	s.policy = stack.Read(t, s.policyFile)
	s.limitTime(t, "2m")
	s.RepoServer = stack.StartRepoServer(t, stack.Config{})
	s.pid = s.StartSidecar(t, stack.Sidecar{
		Plugin:  stack.ShippedPlugin(t, "loom", "--policy", s.policyFile),
		Env:     []string{"SIDECAR_SECRET=" + tenantCanary},
		WorkDir: s.workDir,
	})
	return s
}

// limitTime applies to the renders that start from now on.
func (s *sharedSidecar) limitTime(t *testing.T, limit string) {
	t.Helper()
	limits := fmt.Sprintf("limits: {time: %s, fetchTime: %[1]s, memory: 256Mi}\n", limit)
	stack.Write(t, filepath.Dir(s.policyFile), stack.Files{filepath.Base(s.policyFile): s.policy + limits})
}

// hold starts a render and returns once it is at tenantGate.
func (s *sharedSidecar) hold(ctx context.Context, t *testing.T, app stack.App) (release func(), result <-chan error) {
	t.Helper()
	done := make(chan error, 1)
	go func() {
		_, err := s.Client.GenerateManifest(ctx, app.Request())
		done <- err
	}()
	select {
	case release = <-s.gate:
	case err := <-done:
		t.Fatalf("the render ended before its gate: %v", err)
	}
	if len(s.processes()) == 0 {
		t.Fatal("a running render has no process that this test can see")
	}
	return release, done
}

// processes lists those that work on a request, whoever their parent now is.
func (s *sharedSidecar) processes() (found []string) {
	pattern, folder := "/proc/[0-9]*/cwd", s.workDir+"/"
	if stack.Serving() {
		// Its workers outlive their requests, but hold a repository open only during one.
		pattern, folder = "/proc/[0-9]*/fd/*", "/projects/"
	}
	links, _ := filepath.Glob(pattern)
	for _, link := range links {
		target, _ := os.Readlink(link)
		if strings.HasPrefix(target, s.workDir+"/") && strings.Contains(target, folder) && !strings.HasPrefix(link, fmt.Sprint("/proc/", s.pid, "/")) {
			found = append(found, link)
		}
	}
	return found
}

func (s *sharedSidecar) requestFolders() []string {
	if stack.Serving() {
		folders, _ := filepath.Glob(filepath.Join(s.workDir, "*", "projects", "*", "*"))
		return folders
	}
	const uuid = "????????-????-????-????-????????????" // the renders' slots lie beside them, and stay
	folders, _ := filepath.Glob(filepath.Join(s.workDir, "_cmp_server", uuid))
	return folders
}

func (s *sharedSidecar) wantNothingLeft(t *testing.T) {
	t.Helper()
	if left := s.processes(); len(left) > 0 {
		t.Errorf("processes outlived their requests: %v", left)
	}
	if stack.Serving() {
		return // it keeps them for a minute; TestServeSoak sees that they do not pile up
	}
	stack.Eventually(t, "the requests' folders to go", func() error {
		if left := s.requestFolders(); len(left) > 0 {
			return fmt.Errorf("left: %v", left)
		}
		return nil
	})
}

// wantRefusal is safe off the test's goroutine.
func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	switch {
	case err == nil:
		t.Errorf("the render succeeded, want an error with %q", words)
	case !strings.Contains(err.Error(), words), strings.Contains(err.Error(), tenantCanary), strings.Contains(err.Error(), "goroutine "):
		t.Errorf("want a short error with %q and no secret, got: %.2000v", words, err)
	}
}

func TestIsolationUnderLoad(t *testing.T) {
	const renders, atOnce = 200, 32
	sidecar := startSharedSidecar(t)
	repo := stack.NewRepo(t, stack.Files{
		"gomplate/a.yaml":  outputting("{{ .Values.WHO }}"),
		"ytt/schema.yaml":  "#@data/values-schema\n---\nwho: nobody\n",
		"ytt/a.yaml":       "#@ load(\"@ytt:data\", \"data\")\n" + outputting("#@ data.values.who"),
		"openshift/a.yaml": passwordTemplate,
	})
	runaways := stack.NewRepo(t, stack.Files{
		"time/a.yaml":      tenantGate + "{{ range 100000000000 }}{{ end }}",
		"memory/a.yaml":    outputting("#@ len(list(range(2000000000)))"),
		"recursion/a.yaml": `{{ define "x" }}{{ tmpl.Exec "x" }}{{ end }}{{ tmpl.Exec "x" }}`,
	})

	apps, alone := make([]stack.App, renders), make([]stack.Objects, renders)
	head := repo.Head(t)
	sidecar.policy += fmt.Sprintf("  - secretRevisions: [%q]\n", head)
	sidecar.limitTime(t, "2m") // writes the policy
	for i := range apps {
		name, engine := fmt.Sprint("app-", i), []string{"gomplate", "ytt", "openshift"}[i%3]
		apps[i] = stack.App{Name: name, Project: fmt.Sprint("team-", i%7), Source: repo.PluginSource(engine, "loom", map[string]string{"WHO": name})}
		if engine == "openshift" && stack.ArgoCDBefore("3.0") {
			apps[i].Source = repo.PluginSource(engine, "loom", map[string]string{"WHO": name, "PASSWORD": "of-" + name})
		}
		apps[i].Source.TargetRevision = head // saves a git ls-remote each
		alone[i] = sidecar.MustGenerate(t, apps[i])
		if got := tenantData(t, alone[i], "value"); got != name {
			t.Fatalf("%s rendered the value %v", name, got)
		}
	}

	// Only the endless loop gets a short limit, so a busy machine fails no other render.
	sidecar.limitTime(t, "10s")
	release, endless := sidecar.hold(t.Context(), t, stack.App{Source: runaways.PluginSource("time", "loom", nil)})
	sidecar.limitTime(t, "2m")
	release()
	loaded, loadEnded := context.WithCancel(t.Context())
	var crashes sync.WaitGroup
	crashes.Go(func() {
		for loaded.Err() == nil {
			for _, folder := range []string{"memory", "recursion"} {
				_, err := sidecar.Generate(stack.App{Source: runaways.PluginSource(folder, "loom", nil)})
				wantRefusal(t, err, "limit")
			}
		}
	})

	var load errgroup.Group
	load.SetLimit(atOnce)
	for i, app := range apps {
		load.Go(func() error {
			got, err := sidecar.Generate(app)
			if diff := stack.Diff(alone[i], got); err == nil && diff != "" {
				err = fmt.Errorf("%s differs from its lone render:\n%s", app.Name, diff)
			}
			return err
		})
	}
	if err := load.Wait(); err != nil {
		t.Error(err)
	}
	loadEnded()
	crashes.Wait()
	wantRefusal(t, <-endless, "time limit of 10s")
	sidecar.wantNothingLeft(t)
}

func TestIsolationBetweenTenants(t *testing.T) {
	sidecar := startSharedSidecar(t)
	render := func(t *testing.T, project, template string, env map[string]string) (stack.Objects, error) {
		t.Helper()
		repo := stack.NewRepo(t, stack.Files{"app/a.yaml": template, "own.txt": tenantCanary})
		return sidecar.Generate(stack.App{Project: project, Source: repo.PluginSource("app", "loom", env)})
	}
	wantCanary := func(t *testing.T, project, expression string) {
		t.Helper()
		objects, err := render(t, project, outputting(expression), nil)
		if err != nil || tenantData(t, objects, "value") != tenantCanary {
			t.Errorf("%s should reach the canary, but gave %v, %v", expression, objects, err)
		}
	}

	t.Run("a sibling's repository and the key", func(t *testing.T) {
		wantCanary(t, "web", `{{ file.Read "../own.txt" }}`)
		sidecar.wantNothingLeft(t)
		neighbour := stack.NewRepo(t, stack.Files{"app/a.yaml": tenantGate + outputting("x"), "secret.txt": tenantCanary, "secret.yaml": outputting(tenantCanary)})
		release, result := sidecar.hold(t.Context(), t, stack.App{Project: "bank", Source: neighbour.PluginSource("app", "loom", nil)})
		folders := slices.DeleteFunc(sidecar.requestFolders(), func(folder string) bool {
			secret, _ := os.ReadFile(filepath.Join(folder, "secret.txt"))
			return string(secret) != tenantCanary
		})
		if len(folders) != 1 {
			t.Fatal("the neighbour's repository is not where this test looks")
		}
		folder := folders[0]
		sibling := "../../" + filepath.Base(folder)
		if stack.Serving() {
			sibling = path.Join("../../..", filepath.Base(filepath.Dir(folder)), filepath.Base(folder))
		}
		for _, expression := range []string{
			`file.Read "` + sibling + `/secret.txt"`,
			`file.Read "` + folder + `/secret.txt"`,
			`file.Exists "` + sibling + `/secret.txt"`,
			`file.ReadDir "../.."`,
			`file.Read "` + filepath.Join(filepath.Dir(sidecar.policyFile), "key") + `"`,
		} {
			_, err := render(t, "web", outputting("{{ "+expression+" }}"), nil)
			wantRefusal(t, err, "outside the repository")
		}
		for _, setting := range []string{"LOOM_FILES", "PARAM_FILE"} {
			for _, engine := range []string{"gomplate", "ytt", "openshift"} {
				_, err := render(t, "web", passwordTemplate, map[string]string{"LOOM_ENGINE": engine, setting: sibling + "/secret.yaml"})
				wantRefusal(t, err, "outside the repository")
			}
		}
		release()
		if err := <-result; err != nil {
			t.Errorf("the neighbour's render failed: %v", err)
		}
	})

	t.Run("the sidecar's environment", func(t *testing.T) {
		for _, expression := range []string{`{{ getenv "SIDECAR_SECRET" }}`, `{{ .Env.SIDECAR_SECRET }}`, `{{ env.ExpandEnv "$SIDECAR_SECRET" }}`} {
			if stack.ArgoCDBefore("3.0") {
				_, err := render(t, "platform", outputting(expression), nil)
				wantRefusal(t, err, "grant")
			} else {
				wantCanary(t, "platform", expression)
			}
			_, err := render(t, "web", outputting(expression), nil)
			wantRefusal(t, err, "grant")
		}
		objects, err := render(t, "web", outputting(`{{ .Env | toJSON | quote }}`), nil)
		if err != nil {
			t.Fatal(err)
		}
		if all := fmt.Sprint(tenantData(t, objects, "value")); strings.Contains(all, tenantCanary) || !strings.Contains(all, "ARGOCD_APP_NAME") {
			t.Errorf(".Env should hold Argo CD's variables alone, but is %s", all)
		}
	})

	t.Run("generated values", func(t *testing.T) {
		repo := stack.NewRepo(t, stack.Files{"app/a.yaml": passwordTemplate})
		app := stack.App{Name: "shop", Project: "web", Source: repo.PluginSource("app", "loom", nil)}
		if stack.ArgoCDBefore("3.0") {
			_, err := sidecar.Generate(app)
			wantRefusal(t, err, noProject)
			return
		}
		stable := tenantData(t, sidecar.MustGenerate(t, app), "password")
		if again := tenantData(t, sidecar.MustGenerate(t, app), "password"); again != stable {
			t.Fatalf("the password went from %v to %v", stable, again)
		}
		seen := map[any]bool{stable: true}
		for range 2 {
			objects, err := sidecar.GenerateStreamed(app, repo.Dir)
			if err != nil {
				t.Fatal(err)
			}
			seen[tenantData(t, objects, "password")] = true
		}
		if len(seen) != 3 {
			t.Errorf("each streamed request should get a key of its own, but the passwords are %v", seen)
		}
		// Neither the name nor a look-alike of Argo CD's variable proves a project.
		app.Project = "bank"
		app.Source = repo.PluginSource("app", "loom", map[string]string{"LOOM_SECRET_ID": "shop", "ARGOCD_APP_PROJECT_NAME": "web"})
		if tenantData(t, sidecar.MustGenerate(t, app), "password") == stable {
			t.Error("another project got the password")
		}
	})

	t.Run("a request that Argo CD gives up on", func(t *testing.T) {
		repo := stack.NewRepo(t, stack.Files{"app/a.yaml": tenantGate + "{{ range 100000000000 }}{{ end }}"})
		sidecar.limitTime(t, "1h") // so that only the cancellation can end it
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		release, result := sidecar.hold(ctx, t, stack.App{Source: repo.PluginSource("app", "loom", nil)})
		release()
		giveUp()
		if err := <-result; err == nil {
			t.Error("the request was answered after it was cancelled")
		}
		stack.Eventually(t, "the render's processes to end", func() error {
			if left := sidecar.processes(); len(left) > 0 {
				return fmt.Errorf("left: %v", left)
			}
			return nil
		})
	})
	sidecar.wantNothingLeft(t)
}
