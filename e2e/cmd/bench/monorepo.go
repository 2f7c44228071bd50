package main

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// newMonorepo has the recipes' Applications in equal parts, and files of 2 kB that none of them reads.
func newMonorepo(t stack.TB, recipes []recipe, appCount, fileCount int) (*stack.Repo, []stack.App) {
	files := stack.Files{}
	for i := range appCount {
		for name, text := range recipes[i%len(recipes)].workload.files(objectsPerApp) {
			files[fmt.Sprintf("apps/app-%d/%s", i, name)] = text
		}
	}
	noise := rand.NewChaCha8([32]byte{})
	for i := 0; len(files) < fileCount; i++ {
		var text [1000]byte
		_, _ = noise.Read(text[:]) // cannot fail
		files[fmt.Sprintf("other/%d/%d.txt", i/50, i)] = hex.EncodeToString(text[:])
	}
	files["plain/a.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}"
	repo := stack.NewRepo(t, files)
	head, apps := repo.Head(t), make([]stack.App, appCount)
	for i := range apps {
		r, name := recipes[i%len(recipes)], fmt.Sprint("app-", i)
		apps[i] = stack.App{Name: name, Source: repo.PluginSource("apps/"+name, r.plugin, r.workload.env)}
		apps[i].Source.TargetRevision = head
	}
	return repo, apps
}

// withAnnotations gives each Application what `argocd-loom paths` prints for it.
func withAnnotations(t stack.TB, repo *stack.Repo, apps []stack.App) []stack.App {
	var manifests string
	for _, app := range apps {
		app.Source.TargetRevision = "HEAD"
		source, err := json.Marshal(app.Source)
		if err != nil {
			t.Fatalf("%v", err)
		}
		manifests += fmt.Sprintf("---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s}\nspec: {source: %s}\n", app.Name, source)
	}
	stack.Write(t, repo.Dir, stack.Files{"applications.yaml": manifests})
	var report struct {
		Applications []struct{ Name, Annotation string }
	}
	out := stack.Cmd{Dir: repo.Dir}.Output(t, "argocd-loom", "paths", "applications.yaml", "--repo", repo.URL+"=.", "--output=json")
	if err := json.Unmarshal([]byte(out), &report); err != nil || len(report.Applications) != len(apps) {
		t.Fatalf("paths printed %.2000s: %v", out, err)
	}
	apps = slices.Clone(apps)
	for _, advice := range report.Applications {
		apps[slices.IndexFunc(apps, func(app stack.App) bool { return app.Name == advice.Name })].GeneratePaths = advice.Annotation
	}
	return apps
}

// inProjects deals the Applications out to some projects in turn.
func inProjects(apps []stack.App, projects int) []stack.App {
	apps = slices.Clone(apps)
	for i := range apps {
		apps[i].Project = fmt.Sprint("team-", i%projects)
	}
	return apps
}

// onOwnCommits gives each Application a commit of its own.
func onOwnCommits(t stack.TB, repo *stack.Repo, apps []stack.App) []stack.App {
	apps = slices.Clone(apps)
	for i := range apps {
		apps[i].Source.TargetRevision = repo.Commit(t, stack.Files{"README.md": apps[i].Name})
	}
	return apps
}
