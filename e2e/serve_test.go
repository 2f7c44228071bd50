package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// served is a server, its policy, and a folder of Applications to send it.
type served struct {
	*stack.Serve
	root, policyFile string
	// policyStart names the key.
	policyStart string
}

func startServed(t *testing.T, policy string, files stack.Files, env ...string) *served {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("finding the server's processes needs /proc")
	}
	s := &served{root: stack.Dir(t, files), policyFile: stack.Policy(t, "")}
	s.policyStart = stack.Read(t, s.policyFile)
	s.setPolicy(t, policy)
	s.Serve = stack.StartServe(t, stack.ServeConfig{Args: []string{"--policy", s.policyFile}, Env: env})
	return s
}

func (s *served) setPolicy(t *testing.T, rest string) {
	replaceFile(t, s.policyFile, s.policyStart+rest)
}

// replaceFile gives a name a new file, as the kubelet does.
func replaceFile(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name+".new", []byte(text), 0o600); err != nil {
		t.Error(err)
	}
	if err := os.Rename(name+".new", name); err != nil {
		t.Error(err)
	}
}

func (s *served) render(t *testing.T, project, dir string, env ...string) (stack.Objects, error) {
	return s.Generate(t.Context(), stack.Call{Root: s.root, Dir: dir, Project: project, Env: env})
}

// field returns an entry of the data that a folder must render.
func (s *served) field(t *testing.T, key, project, dir string, env ...string) string {
	t.Helper()
	objects, err := s.render(t, project, dir, env...)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(tenantData(t, objects, key))
}

func (s *served) wantValue(t *testing.T, want, project, dir string, env ...string) {
	t.Helper()
	if got := s.field(t, "value", project, dir, env...); got != want {
		t.Errorf("%s in %s gave %q, want %q", dir, project, got, want)
	}
}

func (s *served) lastRender(t *testing.T) stack.LogLine {
	t.Helper()
	lines := s.Log(t, "generate")
	return lines[len(lines)-1]
}

func TestServeAnswersEveryNameAndDiscovery(t *testing.T) {
	const plugins = "plugins: {prefixed: {steps: [{yaml: {}}, {kustomize: {inline: {namePrefix: shop-}}}]}}\n"
	policy := stack.Policy(t, plugins)
	server := stack.StartRepoServer(t, stack.Config{Sidecars: []stack.Sidecar{
		{Plugin: stack.ShippedPlugin(t, "as-a-command", "--policy", policy)},
		{Plugin: stack.Plugin("gomplate", "echo", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: theirs}")},
	}})
	serve := server.StartServe(t, stack.ServeConfig{Args: []string{"--policy", policy, "--discover"}})
	files := stack.Files{
		"plain/a.yaml": "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: robot}",
		"empty/a.yaml": outputting(`{{ has .Env "ARGOCD_ENV_BLANK" | quote }}`),
	}
	for name, text := range sidecarApps {
		files[name] = text
	}
	repo := stack.NewRepo(t, files)

	for _, c := range []struct{ plugin, folder, env string }{
		{"loom", "gomplate", "COLOUR"}, {"carvel-ytt", "ytt", "COLOUR"}, {"oc-template", "openshift", "NAME"}, {"loom", "empty", "OTHER"},
		{"", "gomplate", "COLOUR"}, {"", "ytt", "COLOUR"},
	} {
		env := map[string]string{c.env: "green"}
		if c.folder == "empty" {
			env["BLANK"] = "" // Argo CD 2 drops it
		}
		ours, command := stack.App{Source: repo.PluginSource(c.folder, c.plugin, env)}, stack.App{Source: repo.PluginSource(c.folder, "as-a-command", env)}
		stack.Equal(t, server.MustGenerate(t, command), server.MustGenerate(t, ours))
		if c.plugin == "" {
			continue // Argo CD discovers with fewer variables for the parameters
		}
		want, _ := server.Parameters(command)
		if got, err := server.Parameters(ours); err != nil || len(got) == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s announces %v, %v; want %v", c.folder, got, err, want)
		}
	}
	server.MustGenerate(t, stack.App{Source: repo.PluginSource("plain", "prefixed", nil)}).Find(t, "ServiceAccount", "shop-robot")

	t.Run("a folder that Argo CD can render itself", func(t *testing.T) {
		before := len(serve.Log(t, "generate"))
		server.MustGenerate(t, stack.App{Source: repo.Source("plain")}).Find(t, "ServiceAccount", "robot")
		if len(serve.Log(t, "generate")) != before {
			t.Error("the server rendered it")
		}
	})
	t.Run("another sidecar's name", func(t *testing.T) {
		server.MustGenerate(t, stack.App{Source: repo.PluginSource("plain", "gomplate", nil)}).Find(t, "ConfigMap", "theirs")
		if lines := serve.Log(t, "not serving"); len(lines) != 1 || lines[0].Plugin != "gomplate" {
			t.Errorf("the log has %+v", lines)
		}
	})
	t.Run("a folder that discovery cannot look at", func(t *testing.T) {
		text := stack.Read(t, policy)
		defer replaceFile(t, policy, text)
		replaceFile(t, policy, text+"limits: {repositoryFiles: 3}\n")
		// As plain manifests these would deploy, with their fields empty.
		_, err := server.Generate(stack.App{Source: repo.Source("ytt")})
		wantRefusal(t, err, "limits.repositoryFiles")
	})
	t.Run("a name that the policy changes", func(t *testing.T) {
		replaceFile(t, policy, strings.Replace(stack.Read(t, policy), "prefixed", "renamed", 1))
		if _, err := server.Generate(stack.App{Source: repo.PluginSource("plain", "prefixed", nil)}); err == nil {
			t.Error("the old name still renders")
		}
		stack.Eventually(t, "the new name", func() error {
			_, err := server.Generate(stack.App{Source: repo.PluginSource("plain", "renamed", nil)})
			return err
		})
		if _, err := os.Lstat(serve.Socket("prefixed")); !os.IsNotExist(err) {
			t.Errorf("the old socket: %v", err)
		}
	})
}

func TestServeSkipsAName(t *testing.T) {
	serve := stack.StartServe(t, stack.ServeConfig{Args: []string{"--skip-plugin", "gomplate"}})
	if got, _ := fs.Glob(os.DirFS(serve.Sockets), "*"); !slices.Equal(got, []string{"carvel-ytt.sock", "loom.sock", "oc-template.sock"}) {
		t.Errorf("the sockets are %v", got)
	}
}

func TestServeSharesAWorkerOnlyWithinAProject(t *testing.T) {
	s := startServed(t, "grants: [{projects: [trusted], exec: true}, {projects: [filtered], filters: {cat: {command: [cat]}}}]",
		stack.Files{"app/a.yaml": outputting("{{ .Env.WHO }}")})
	const upload = "ARGOCD_APP_REVISION=streamed"
	for i, c := range []struct {
		project, env string
		worker, tree bool
	}{
		{project: "shop"}, {project: "shop", worker: true, tree: true},
		{project: "bank"}, {project: "shop", worker: true, tree: true},
		{project: "shop", env: upload}, {project: "shop", env: upload},
		{project: "trusted"}, {project: "trusted"},
		{project: "filtered"}, {project: "filtered", tree: true},
		{project: ""}, {project: "", tree: true},
	} {
		who := fmt.Sprint("call-", i)
		s.wantValue(t, who, c.project, "app", "ARGOCD_ENV_WHO="+who, c.env)
		if got := s.lastRender(t); got.ReusedWorker != c.worker || got.ReusedTree != c.tree {
			t.Errorf("%s: got %+v, want %+v", who, got, c)
		}
	}
}

func TestServeShowsNothingOfOneRenderInTheNext(t *testing.T) {
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {parts: [{name: %s}]}}"
	const patched = "resources: [widget.yaml]\npatches: [{path: patch.yaml}]\n"
	files := stack.Files{
		"defines/a.yaml":      `{{ define "kept" }}x{{ end }}{{ defineDatasource "kept" "data/a.json" }}` + outputting(`{{ (ds "kept").a }}{{ .Env.WHO }}`),
		"defines/data/a.json": `{"a": "from-"}`,
		"template/a.yaml":     outputting(`{{ tmpl.Exec "kept" }}`),
		"datasource/a.yaml":   outputting(`{{ datasourceExists "kept" | quote }}`),
		"variable/a.yaml":     outputting(`{{ getenv "WHO" "nobody" }}`),
		// Kustomize keeps its schema in a global variable, and merges a list only if the schema says so.
		"schema/kustomization.yaml": patched + "openapi: {path: schema.json}\n",
		"schema/schema.json": `{"definitions": {"w": {"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
			"properties": {"spec": {"properties": {"parts": {"type": "array", "items": {"type": "object"},
			"x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name"}}}}}}}`,
		"no-schema/kustomization.yaml": patched,
	}
	for _, folder := range []string{"schema", "no-schema"} {
		files[folder+"/widget.yaml"], files[folder+"/patch.yaml"] = fmt.Sprintf(widget, "a"), fmt.Sprintf(widget, "b")
	}
	s := startServed(t, "", files)
	s.wantValue(t, "from-you", "shop", "defines", "ARGOCD_ENV_WHO=you")
	_, err := s.render(t, "shop", "template")
	wantRefusal(t, err, "not defined")
	s.wantValue(t, "false", "shop", "datasource")
	s.wantValue(t, "nobody", "shop", "variable")
	for _, c := range []struct {
		folder string
		parts  int
	}{{"no-schema", 1}, {"schema", 2}, {"no-schema", 1}} {
		objects, err := s.render(t, "shop", c.folder, "ARGOCD_ENV_LOOM_ENGINE=kustomize")
		if err != nil {
			t.Fatal(err)
		}
		if parts, _ := objects.Field(t, "Widget", "w", "spec", "parts").([]any); len(parts) != c.parts {
			t.Errorf("%s has the parts %v", c.folder, parts)
		}
	}
	if started := s.Metric(t, "argocd_loom_cache_lookups_total", `cache="worker"`, `result="miss"`); started != 1 {
		t.Errorf("%v workers did the renders, so this showed nothing", started)
	}
}

func TestServeFollowsThePolicyAndItsFiles(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	}))
	defer site.Close()
	mounted := stack.Dir(t, stack.Files{"region": "north", "token": "first"})
	grants := fmt.Sprintf("grants: [{datasources: {region: {url: 'file://%s/region'}, echo: {url: %s}}, credentials: [{url: %[2]s, tokenFile: %[1]s/token}]}]\n", mounted, site.URL)
	s := startServed(t, grants, stack.Files{
		"password/a.yaml": passwordTemplate,
		"region/a.yaml":   outputting(`{{ include "region" }}`),
		"token/a.yaml":    outputting(`{{ include "echo" }}`),
	})

	key := filepath.Join(filepath.Dir(s.policyFile), "key")
	firstKey, first := stack.Read(t, key), s.field(t, "password", "shop", "password")
	stack.Write(t, filepath.Dir(key), stack.Files{"key": strings.Repeat("k", len(firstKey)-8) + "abcdefgh"})
	if s.field(t, "password", "shop", "password") == first {
		t.Error("a new key gave the old password")
	}
	replaceFile(t, key, firstKey)
	if s.field(t, "password", "shop", "password") != first {
		t.Error("the old key gave a new password")
	}

	s.wantValue(t, "north", "shop", "region")
	replaceFile(t, filepath.Join(mounted, "region"), "south")
	s.wantValue(t, "south", "shop", "region")
	s.wantValue(t, "first", "shop", "token")
	replaceFile(t, filepath.Join(mounted, "token"), "other")
	s.wantValue(t, "other", "shop", "token")

	s.setPolicy(t, "")
	_, err := s.render(t, "shop", "region")
	wantRefusal(t, err, "region")

	s.setPolicy(t, "grnts: []\n")
	for range 2 {
		_, err = s.render(t, "shop", "password")
		wantRefusal(t, err, fmt.Sprintf("policy.yaml:%d: ", strings.Count(s.policyStart, "\n")+1))
	}
	if _, err := s.Get("/readyz"); err != nil || s.Metric(t, "argocd_loom_policy_valid") != 0 || len(s.Log(t, "the policy is broken, so every render fails")) != 1 {
		t.Errorf("a broken policy should be logged once, show in its metric, and leave the server ready: %v", err)
	}
	s.setPolicy(t, grants)
	s.wantValue(t, "south", "shop", "region")
	s.AwaitMetric(t, 1, "argocd_loom_policy_valid")
}

func TestServeGivesAFilterItsRequestsVariables(t *testing.T) {
	s := startServed(t, `grants: [{filters: {fill: {command: [envsubst]}}}]`, stack.Files{
		"app/loom.yaml": "version: 1\nsteps: [{yaml: {}}, {filter: {name: fill}}]\n",
		"app/a.yaml":    outputting("$ARGOCD_APP_NAME-$OPERATORS-$ARGOCD_ENV_AUTHORS"),
	}, "OPERATORS=own")
	stack.Program(t, "envsubst")
	for _, name := range []string{"first", "second"} {
		s.wantValue(t, name+"-own-", "shop", "app", "ARGOCD_APP_NAME="+name, "ARGOCD_ENV_AUTHORS=x")
	}
}

func TestServeConfinesAFilterToItsOwnTree(t *testing.T) {
	if !stack.HasLandlock() {
		t.Skip("this kernel has no Landlock")
	}
	const steps = "version: 1\nsteps: [{yaml: {}}, {filter: {name: read}}]\n"
	s := startServed(t, "grants: [{filters: {read: {command: [cat]}}}]", stack.Files{"app/loom.yaml": steps, "app/a.yaml": outputting("own")})
	treesAfter := func(project, root string) []string {
		if _, err := s.Generate(t.Context(), stack.Call{Root: root, Dir: "app", Project: project}); err != nil {
			t.Fatal(err)
		}
		found, _ := filepath.Glob(filepath.Join(s.WorkDir, "*", "projects", "*", "*", "app", "a.yaml"))
		return found
	}
	own := treesAfter("shop", s.root)[0]
	treesAfter("shop", stack.Dir(t, stack.Files{"app/a.yaml": outputting(tenantCanary)}))
	all := treesAfter("bank", s.root)
	if len(all) != 3 {
		t.Fatalf("the trees have %v", all)
	}
	for _, file := range all {
		s.setPolicy(t, fmt.Sprintf("grants: [{filters: {read: {command: [cat, %q]}}}]", file))
		if file == own {
			s.wantValue(t, "own", "shop", "app")
			continue
		}
		_, err := s.render(t, "shop", "app")
		wantRefusal(t, err, "Permission denied")
	}
}

func TestServeKeepsChartsByProject(t *testing.T) {
	charts := stack.Dir(t, stack.Files{
		"db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
		"db/templates/a.yaml": outputting("{{ .Release.Name }}"),
	})
	stack.Cmd{Dir: charts}.Output(t, "helm", "package", "db")
	stack.Cmd{Dir: charts}.Output(t, "helm", "repo", "index", ".")
	var downloads atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			downloads.Add(1)
		}
		http.FileServer(http.Dir(charts)).ServeHTTP(w, r)
	}))
	defer site.Close()
	s := startServed(t, fmt.Sprintf("grants: [{projects: [shop, bank, web], urls: [%s]}]", site.URL), stack.Files{
		"app/loom.yaml": fmt.Sprintf("version: 1\nsteps: [{helm: {repo: %s, chart: db, version: 1.0.0}}]\n", site.URL),
	})
	const upload = "ARGOCD_APP_REVISION=streamed"
	for i, c := range []struct {
		project, env string
		downloads    int32
	}{{"shop", "", 1}, {"shop", "", 1}, {"bank", "", 2}, {"shop", upload, 2}, {"web", upload, 3}, {"web", "", 4}, {"web", "", 4}} {
		s.wantValue(t, "app", c.project, "app", c.env)
		if got := downloads.Load(); got != c.downloads {
			t.Errorf("after call %d there are %d downloads, want %d", i, got, c.downloads)
		}
	}
	if hits := s.Metric(t, "argocd_loom_cache_lookups_total", `cache="chart"`, `result="hit"`); hits != 3 {
		t.Errorf("the metrics have %v hits", hits)
	}
	s.setPolicy(t, "")
	_, err := s.render(t, "shop", "app")
	wantRefusal(t, err, "granted")
}

func TestServeReportsEachRender(t *testing.T) {
	s := startServed(t, "limits: {memory: 128Mi}", stack.Files{
		"good/a.yaml":       `{{ $_ := .Env.TOKEN }}` + outputting("x"),
		"prints/a.yaml":     "#@ print(\"" + tenantCanary + "\")\n" + outputting("#@ missing"),
		"refused/a.yaml":    outputting(`{{ getenv "SIDECAR_SECRET" }}`),
		"runaway/a.yaml":    outputting("#@ len(list(range(2000000000)))"),
		"steps/loom.yaml":   "version: 1\nsteps: [{yaml: {}}, {kustomize: {inline: {namePrefix: a-}}}]\n",
		"steps/a.yaml":      outputting("x"),
		"warns/a.yaml":      "{apiVersion: template.openshift.io/v1, kind: Template, objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: out, namespace: a}, data: {value: x}}]}",
		"no-plan/loom.yaml": "version: 7\n",
	}, "SIDECAR_SECRET="+tenantCanary)
	for _, c := range []struct{ folder, engine, label, result, level string }{
		{"good", "gomplate", "gomplate", "ok", "INFO"},
		{"prints", "ytt", "ytt", "bad_input", "ERROR"},
		{"refused", "gomplate", "gomplate", "not_granted", "ERROR"},
		{"runaway", "ytt", "ytt", "limit", "ERROR"},
		{"steps", "yaml+kustomize", "pipeline", "ok", "INFO"},
		{"no-plan", "", "none", "bad_input", "ERROR"},
	} {
		env := []string{"ARGOCD_APP_NAME=" + c.folder, "ARGOCD_APP_REVISION=0a1b2c"}
		if c.folder == "good" {
			env = append(env, "ARGOCD_ENV_TOKEN="+tenantCanary)
		}
		_, err := s.render(t, "shop", c.folder, env...)
		got := s.lastRender(t)
		if got.Application != c.folder || got.Project != "shop" || got.Revision != "0a1b2c" || got.Plugin != "loom" ||
			got.Engine != c.engine || got.Result != c.result || got.Level != c.level || got.RenderMS <= 0 || got.TotalMS < got.RenderMS {
			t.Errorf("got %+v, want %+v", got, c)
		}
		if (err == nil) != (got.Error == "") || err != nil && !strings.HasSuffix(err.Error(), "argocd-loom: "+got.Error) {
			t.Errorf("Argo CD got %v, and the log %q", err, got.Error)
		}
		if count := s.Metric(t, "argocd_loom_renders_total", `engine="`+c.label+`"`, `result="`+c.result+`"`); count != 1 {
			t.Errorf("%s is counted %v times", c.folder, count)
		}
	}
	if count := s.Metric(t, "argocd_loom_render_duration_seconds_count"); count != 6 || len(s.Log(t, "generate")) != 6 {
		t.Errorf("%v renders were timed, and %d logged", count, len(s.Log(t, "generate")))
	}
	if strings.Contains(s.LogText(t), tenantCanary) {
		t.Errorf("the log has a secret:\n%s", s.LogText(t))
	}
	s.wantValue(t, "x", "shop", "warns")
	if got := s.lastRender(t); got.Level != "WARN" || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "metadata.namespace") {
		t.Errorf("got %+v, want its warning", got)
	}
}
