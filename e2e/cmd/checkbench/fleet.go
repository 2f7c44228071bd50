package main

import (
	"fmt"
	"strings"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

const (
	repoURL       = "https://git.example.com/platform/fleet.git"
	components    = 10
	objectsPerApp = 5 * components
)

// fleet is a repository whose Applications share an engine. No two objects are alike.
type fleet struct {
	name, folder string
	// source follows path in each Application.
	source string
	// app returns the files that render to some objects.
	app func(objects string) stack.Files
}

var fleets = []fleet{
	// Nothing renders faster than plain YAML, so checking weighs most here.
	{"Plain YAML", "plain", "directory: {}", func(objects string) stack.Files { return stack.Files{"app.yaml": objects} }},
	{"gomplate", "gomplate", "plugin: {name: gomplate}", func(objects string) stack.Files {
		return stack.Files{"app.yaml": `{{ $tag := "v1" }}` + "\n" + strings.ReplaceAll(objects, ":v1", ":{{ $tag }}")}
	}},
	{"Helm", "helm", "helm: {}", func(objects string) stack.Files {
		return stack.Files{
			"Chart.yaml":         "{apiVersion: v2, name: app, version: 1.0.0}\n",
			"values.yaml":        "tag: v1\n",
			"templates/app.yaml": strings.ReplaceAll(objects, ":v1", ":{{ .Values.tag }}"),
		}
	}},
}

// files has one fault, a quoted number in the first Deployment.
func (f fleet) files(apps int) stack.Files {
	files := stack.Files{"crds/monitor.yaml": crd}
	for app := range apps {
		name, objects := fmt.Sprintf("app-%04d", app), ""
		for i := range components {
			objects += strings.ReplaceAll(component, "NAME", fmt.Sprintf("%s-%d", name, i))
		}
		if app == 0 {
			objects = strings.Replace(objects, "replicas: 2", `replicas: "2"`, 1)
		}
		for file, text := range f.app(objects) {
			files["apps/"+name+"/"+file] = text
		}
		files["applications.yaml"] += fmt.Sprintf(application, name, repoURL, f.source, app%10)
	}
	return files
}

const application = `---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  project: default
  source: {repoURL: %[2]s, targetRevision: HEAD, path: apps/%[1]s, %[3]s}
  destination: {name: cluster-%[4]d, namespace: %[1]s}
`

const component = `---
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME, labels: {app: NAME}}
data: {LOG_LEVEL: info, UPSTREAM: "http://NAME:80"}
---
apiVersion: v1
kind: Secret
metadata: {name: NAME, labels: {app: NAME}}
stringData: {TOKEN: NAME-token}
---
apiVersion: v1
kind: Service
metadata: {name: NAME, labels: {app: NAME}}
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
      containers:
        - name: main
          image: registry.example.com/app:v1
          envFrom: [{configMapRef: {name: NAME}}, {secretRef: {name: NAME}}]
          readinessProbe: {httpGet: {path: /ready, port: 8080}}
          resources: {requests: {cpu: 100m, memory: 128Mi}}
---
apiVersion: example.com/v1
kind: Monitor
metadata: {name: NAME, labels: {app: NAME}}
spec:
  service: NAME
  endpoints: [{port: 8080, interval: 30s, scheme: http}]
`

const crd = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: monitors.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Monitor, plural: monitors}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [service]
              x-kubernetes-validations: [{rule: "!self.service.startsWith('kube-')"}]
              properties:
                service: {type: string, maxLength: 63}
                endpoints:
                  type: array
                  items:
                    type: object
                    properties:
                      port: {type: integer, minimum: 1, maximum: 65535}
                      interval: {type: string, pattern: "^[0-9]+[smh]$"}
                      scheme: {type: string, enum: [http, https]}
                      path: {type: string, default: /metrics}
`
