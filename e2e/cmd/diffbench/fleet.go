package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

const repoURL = "https://git.example.com/platform/fleet.git"

// fleet is a kind of repository, whose Applications use its engines in equal parts.
type fleet struct {
	title   string
	engines []engine
	shared  stack.Files
	// changedObjectCount is the number of an Application's objects that hold the image tag.
	changedObjectCount int
	// isNative is true if Argo CD renders it without a plugin, and so drydock can.
	isNative bool
}

// engine makes an Application's directory, which its source calls DIRECTORY.
type engine struct {
	source string
	files  func(name, tag string) stack.Files
}

func newFleet(t stack.TB, name string) *fleet {
	switch name {
	case "helm":
		return &fleet{title: "Helm Applications", engines: []engine{helmEngine}, shared: createChart(t), changedObjectCount: 1, isNative: true}
	case "kustomize":
		return &fleet{title: "Kustomize overlays", engines: []engine{kustomizeEngine}, changedObjectCount: 2, isNative: true, shared: stack.Files{
			"base/kustomization.yaml": "resources: [app.yaml]\n",
			"base/app.yaml":           objects("app", "registry.example.com/app"),
		}}
	}
	return &fleet{title: "ytt, gomplate and OpenShift templates", engines: templateEngines, changedObjectCount: 2}
}

// createChart returns the files that `helm create chart` writes.
func createChart(t stack.TB) stack.Files {
	directory, files := stack.TempDir(t), stack.Files{}
	stack.Cmd{Dir: directory}.Output(t, "helm", "create", "chart")
	err := fs.WalkDir(os.DirFS(directory), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = stack.Read(t, filepath.Join(directory, name))
		}
		return err
	})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return files
}

var helmEngine = engine{"path: chart, helm: {valueFiles: [../DIRECTORY/values.yaml]}", func(_, tag string) stack.Files {
	return stack.Files{"values.yaml": fmt.Sprintf("image: {tag: %s}\n", tag)}
}}

var kustomizeEngine = engine{"path: DIRECTORY", func(name, tag string) stack.Files {
	return stack.Files{"kustomization.yaml": fmt.Sprintf(
		"resources: [../../base]\nnamePrefix: %s-\nimages: [{name: registry.example.com/app, newTag: %s}]\n", name, tag)}
}}

const ocSource = "path: DIRECTORY, plugin: {name: oc-template, env: [{name: TEMPLATE_NAME, value: template.yaml}, {name: PARAM_FILE, value: app.params}]}"

var templateEngines = []engine{
	{"path: DIRECTORY, plugin: {name: carvel-ytt}", func(name, tag string) stack.Files {
		return stack.Files{
			"schema.yaml": "#@data/values-schema\n---\ntag: " + tag + "\n",
			"app.yaml":    "#@ load(\"@ytt:data\", \"data\")\n" + objects(name, `#@ "registry.example.com/app:" + data.values.tag`),
		}
	}},
	{"path: DIRECTORY, plugin: {name: gomplate}", func(name, tag string) stack.Files {
		return stack.Files{
			"00-values.yaml": `{{ $tag := "` + tag + "\" }}\n",
			"10-app.yaml":    objects(name, "registry.example.com/app:{{ $tag }}"),
		}
	}},
	{ocSource, func(name, tag string) stack.Files {
		return stack.Files{
			"app.params": "TAG=" + tag + "\n",
			"template.yaml": "apiVersion: template.openshift.io/v1\nkind: Template\nmetadata: {name: app}\nparameters: [{name: TAG}]\nobjects:" +
				strings.NewReplacer("---\n", "\n- ", "\n", "\n  ").Replace(objects(name, "registry.example.com/app:${TAG}")),
		}
	}},
}

// objects returns ten: five for each of two components.
func objects(name, image string) string {
	const component = `---
apiVersion: v1
kind: ServiceAccount
metadata: {name: NAME}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME}
data: {LOG_LEVEL: info, UPSTREAM: "http://NAME:80"}
---
apiVersion: v1
kind: Secret
metadata: {name: NAME}
stringData: {TOKEN: NAME-token}
---
apiVersion: v1
kind: Service
metadata: {name: NAME}
spec:
  selector: {app: NAME}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, labels: {app: NAME}}
spec:
  replicas: 2
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      serviceAccountName: NAME
      containers:
        - name: main
          image: IMAGE
          envFrom: [{configMapRef: {name: NAME}}, {secretRef: {name: NAME}}]
          readinessProbe: {httpGet: {path: /ready, port: 8080}}
          resources: {requests: {cpu: 100m, memory: 128Mi}}
`
	return strings.NewReplacer("NAME", name+"-api", "IMAGE", image).Replace(component) +
		strings.NewReplacer("NAME", name+"-jobs", "IMAGE", image).Replace(component)
}

func formatName(app int) string      { return fmt.Sprintf("app-%04d", app) }
func formatDirectory(app int) string { return "apps/" + formatName(app) }

func (f *fleet) selectEngine(app int) *engine { return &f.engines[app%len(f.engines)] }

// createRepository commits appCount Applications at oldTag.
func (f *fleet) createRepository(t stack.TB, directory string, appCount int) {
	repo := &stack.Repo{Dir: directory}
	stack.Write(t, directory, f.applications(appCount))
	stack.Write(t, directory, f.directories(appCount, oldTag))
	repo.Git(t, "init", "--quiet", "--initial-branch=main")
	repo.Git(t, "remote", "add", "origin", repoURL)
	repo.Commit(t, nil)
	repo.Git(t, "gc", "--quiet") // as a clone is
}

// directories returns what the first Applications read, at one image tag.
func (f *fleet) directories(count int, tag string) stack.Files {
	files := stack.Files{}
	maps.Copy(files, f.shared)
	for app := range count {
		for name, text := range f.selectEngine(app).files(formatName(app), tag) {
			files[formatDirectory(app)+"/"+name] = text
		}
	}
	return files
}

// applications returns manifests for ten clusters, each in a file of its own.
func (f *fleet) applications(count int) stack.Files {
	files := stack.Files{}
	for app := range count {
		files["argocd/"+formatName(app)+".yaml"] = fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  project: default
  source: {repoURL: %s, targetRevision: HEAD, %s}
  destination: {name: cluster-%d, namespace: %[1]s}
`, formatName(app), repoURL, strings.ReplaceAll(f.selectEngine(app).source, "DIRECTORY", formatDirectory(app)), app%10)
	}
	return files
}
