package main

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

const (
	objectsPerApp = 10
	// parallelism is how many renders the install forms' sidecar runs at once.
	parallelism = 4
)

// recipe is a plugin as teams write it today, and the workload that it renders.
type recipe struct {
	plugin, script string
	workload       workload
}

var recipes = []recipe{
	{"oc-template", `oc process --local -f "$ARGOCD_ENV_TEMPLATE_NAME" --param-file "$ARGOCD_ENV_PARAM_FILE" | ` +
		`oc patch --local -f - --type merge -p '` + validateFalse + `' -o json`, workloads[0]},
	{"gomplate", "cat ./* | gomplate", workloads[1]},
	{"carvel-ytt", "ytt -f .", workloads[3]},
}

var helmKustomizeRecipe = recipe{"loom", "helm template app chart >rendered.yaml && kustomize build",
	workload{name: "helm-kustomize", files: helmKustomizeApp}}

// sidecar starts one kind of sidecar, for the plugin names of some recipes.
type sidecar struct {
	name  string
	start func(t stack.TB, server *stack.RepoServer, recipes []recipe)
}

var (
	floorSidecar = sidecar{"The floor", func(t stack.TB, server *stack.RepoServer, recipes []recipe) {
		self, err := os.Executable()
		if err != nil {
			t.Fatalf("%v", err)
		}
		name := recipes[0].plugin
		server.StartSidecar(t, stack.Sidecar{Plugin: stack.Plugin(name, "unused"), Server: self, Env: []string{floorVariable + "=" + name}})
	}}
	recipeSidecar = sidecar{"Shell", func(t stack.TB, server *stack.RepoServer, recipes []recipe) {
		for _, r := range recipes {
			server.StartSidecar(t, stack.Sidecar{Plugin: stack.Plugin(r.plugin, "sh", "-c", r.script)})
		}
	}}
	generateSidecar = sidecar{"`generate`", func(t stack.TB, server *stack.RepoServer, recipes []recipe) {
		for _, r := range recipes {
			flags := []string{"--policy", stack.Policy(t, "")}
			if r.plugin != "loom" {
				flags = append(flags, "--engine", r.workload.name)
			}
			server.StartSidecar(t, stack.Sidecar{Plugin: stack.ShippedPlugin(t, r.plugin, flags...)})
		}
	}}
	serveSidecar = sidecar{"`serve`", func(t stack.TB, server *stack.RepoServer, _ []recipe) {
		server.StartServe(t, stack.ServeConfig{Args: []string{"--policy", stack.Policy(t, "")}})
	}}
)

// scene is a burst of renders, as after a push.
type scene struct {
	name    string
	recipes []recipe
	repo    *stack.Repo
	apps    []stack.App
}

// compareServers runs each scene through the real repo-server, with each kind of sidecar.
func compareServers(t stack.TB, appCount, fileCount int, annotated bool, runs int) {
	prepare := func(name string, recipes []recipe) scene {
		repo, apps := newMonorepo(t, recipes, appCount, fileCount)
		if annotated {
			apps = withAnnotations(t, repo, apps)
		}
		return scene{name, recipes, repo, apps}
	}
	fmt.Printf("\n%d Applications in %d files, %d at a time. Annotations: %t.\n", appCount, fileCount, parallelism, annotated)
	fmt.Println("\n| Applications | Sidecar | Wall ms for each | Its CPU ms for each | Its MiB afterwards |\n|---|---|--:|--:|--:|")
	for _, r := range append([]recipe{helmKustomizeRecipe}, recipes...) {
		prepare(r.workload.name, []recipe{r}).compare(t, runs, floorSidecar, recipeSidecar, generateSidecar, serveSidecar)
	}
	mixed := prepare("", recipes)
	scene{"20 projects", recipes, mixed.repo, inProjects(mixed.apps, 20)}.compare(t, runs, generateSidecar, serveSidecar)
	scene{"A commit each", recipes, mixed.repo, onOwnCommits(t, mixed.repo, mixed.apps)}.compare(t, runs, generateSidecar, serveSidecar)
}

// compare prints the medians of interleaved runs. All sidecars must give the same objects.
func (s scene) compare(t stack.TB, runs int, sidecars ...sidecar) {
	var want []stack.Objects
	walls, cpus, memory := make([][]time.Duration, len(sidecars)), make([][]time.Duration, len(sidecars)), make([]int64, len(sidecars))
	for range runs {
		for i, sidecar := range sidecars {
			got, wall, cost := s.run(t, sidecar)
			walls[i], cpus[i], memory[i] = append(walls[i], wall), append(cpus[i], cost.CPU), max(memory[i], cost.Memory)
			if sidecar.name == floorSidecar.name {
				continue
			}
			if want == nil {
				want = got
			}
			for j := range got {
				if diff := stack.Diff(want[j], got[j]); diff != "" || len(got[j]) != objectsPerApp {
					t.Fatalf("%s: %s has %d objects:\n%.2000s", sidecar.name, s.apps[j].Name, len(got[j]), diff)
				}
			}
		}
	}
	forEach := func(totals []time.Duration) float64 { return median(totals).Seconds() * 1000 / float64(len(s.apps)) }
	for i, sidecar := range sidecars {
		fmt.Printf("| %s | %s | %.1f | %.1f | %d |\n", s.name, sidecar.name, forEach(walls[i]), forEach(cpus[i]), memory[i]>>20)
	}
}

// run starts each sidecar cold, with no tree and no project's worker.
func (s scene) run(t stack.TB, sidecar sidecar) (results []stack.Objects, wall time.Duration, cost stack.Cost) {
	server := stack.StartRepoServer(t, stack.Config{Args: []string{"--plugin-tar-exclude=.git", "--plugin-use-manifest-generate-paths"}})
	// The clone is not what is measured.
	plain := s.repo.Source("plain")
	plain.TargetRevision = s.apps[0].Source.TargetRevision
	server.MustGenerate(t, stack.App{Source: plain})
	sidecar.start(t, server, s.recipes)
	cost = server.Measure(func() { results, wall = renderAll(t, server, s.apps) })
	return results, wall, cost
}

func renderAll(t stack.TB, server *stack.RepoServer, apps []stack.App) (results []stack.Objects, total time.Duration) {
	results = make([]stack.Objects, len(apps))
	var renders errgroup.Group
	renders.SetLimit(parallelism)
	started := time.Now()
	for i, app := range apps {
		renders.Go(func() (err error) {
			results[i], err = server.Generate(app)
			return err
		})
	}
	if err := renders.Wait(); err != nil {
		t.Fatalf("%v", err)
	}
	return results, time.Since(started)
}
