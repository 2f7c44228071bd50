package main

import (
	"fmt"
	"strings"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// workload is an Application of any size, and the recipe that renders it today.
type workload struct {
	name  string
	files func(objects int) stack.Files
	env   map[string]string
	peer  pipeline
	// peerLimit is the most objects that the peer is asked for, if it is not linear.
	peerLimit int
}

const validateFalse = `{"metadata":{"annotations":{"argocd.argoproj.io/sync-options":"Validate=false"}}}`

var workloads = []workload{
	{
		name: "openshift", files: openshiftApp, env: map[string]string{"TEMPLATE_NAME": "template.yaml", "PARAM_FILE": "app.params"},
		peer: pipeline{
			{"oc", "process", "--local", "--filename=template.yaml", "--param-file=app.params"},
			{"oc", "patch", "--local", "--filename=-", "--type=merge", "--patch=" + validateFalse, "--output=json"},
		},
	},
	{name: "gomplate", files: gomplateApp, peer: pipeline{{"cat", "00-common.yaml", "10-services.yaml"}, {"gomplate"}}},
	{name: "gomplate-ds", files: datasourceApp, peer: pipeline{{"cat", "services.yaml"}, {"gomplate"}}, peerLimit: 1000},
	{name: "ytt", files: yttApp, peer: pipeline{{"ytt", "-f", "."}}},
	{name: "helm-ytt", files: helmApp, peer: pipeline{{"helm", "template", "app", "chart"}, {"ytt", "-f", "-", "-f", "overlay.yaml"}}},
}

// service is two objects. Each engine writes NAME, REPLICAS and IMAGE in its own way.
func service(name, replicas, image string) string {
	return strings.NewReplacer("NAME", name, "REPLICAS", replicas, "IMAGE", image).Replace(`---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  labels:
    app: NAME
spec:
  replicas: REPLICAS
  selector:
    matchLabels:
      app: NAME
  template:
    metadata:
      labels:
        app: NAME
    spec:
      containers:
        - name: web
          image: IMAGE
          ports:
            - containerPort: 8080
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
---
apiVersion: v1
kind: Service
metadata:
  name: NAME
spec:
  selector:
    app: NAME
  ports:
    - port: 80
      targetPort: 8080
`)
}

const image = "registry.example.com/web:1.4"

func openshiftApp(objects int) stack.Files {
	var template strings.Builder
	template.WriteString("apiVersion: template.openshift.io/v1\nkind: Template\nmetadata: {name: app}\n" +
		"parameters: [{name: PREFIX}, {name: COUNT}, {name: PULL}]\nobjects:")
	asList := strings.NewReplacer("---\n", "\n- ", "\n", "\n  ")
	for i := range objects / 2 {
		template.WriteString(asList.Replace(service(fmt.Sprint("${PREFIX}-", i), "${{COUNT}}", "${PULL}")))
	}
	return stack.Files{"template.yaml": template.String(), "app.params": "PREFIX=web\nCOUNT=2\nPULL=" + image + "\n"}
}

func gomplateApp(objects int) stack.Files {
	return stack.Files{
		"00-common.yaml": fmt.Sprintf("{{ $image := getenv \"ARGOCD_ENV_IMAGE\" %q }}\n", image),
		"10-services.yaml": fmt.Sprintf("{{ range seq %d }}{{ $name := print \"web-\" . }}\n", objects/2) +
			service("{{ $name }}", "{{ add 1 1 }}", "{{ $image | quote }}") + "{{ end }}\n",
	}
}

// datasourceApp calls ds once for each object, on a file with an entry for each service.
func datasourceApp(objects int) stack.Files {
	var data strings.Builder
	for i := range objects / 2 {
		fmt.Fprintf(&data, "web-%d:\n  replicas: 2\n  image: %s\n", i, image)
	}
	return stack.Files{
		".gomplate.yaml":     "datasources: {services: {url: data/services.yaml}}\n",
		"data/services.yaml": data.String(),
		"services.yaml": "{{ range $name, $_ := ds \"services\" }}\n" +
			service("{{ $name }}", `{{ (index (ds "services") $name).replicas }}`, `{{ (index (ds "services") $name).image }}`) + "{{ end }}\n",
	}
}

func yttApp(objects int) stack.Files {
	return stack.Files{
		"schema.yaml": "#@data/values-schema\n---\nreplicas: 2\nimage: " + image + "\n",
		"services.yaml": fmt.Sprintf("#@ load(\"@ytt:data\", \"data\")\n#@ for i in range(%d):\n#@ name = \"web-{}\".format(i)\n", objects/2) +
			service("#@ name", "#@ data.values.replicas", "#@ data.values.image") + "#@ end\n",
	}
}

func helmApp(objects int) stack.Files {
	return stack.Files{
		"loom.yaml":         "version: 1\nsteps:\n  - helm: {chart: chart}\n  - ytt: {files: [overlay.yaml]}\n",
		"chart/Chart.yaml":  "apiVersion: v2\nname: app\nversion: 1.0.0\n",
		"chart/values.yaml": "replicas: 2\nimage: " + image + "\n",
		"chart/templates/services.yaml": fmt.Sprintf("{{ range until %d }}{{ $name := print \"web-\" . }}\n", objects/2) +
			service("{{ $name }}", "{{ $.Values.replicas }}", "{{ $.Values.image }}") + "{{ end }}\n",
		"overlay.yaml": `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "Deployment"}), expects="1+"
---
spec:
  replicas: 3
`,
	}
}

// helmKustomizeApp patches the chart of helmApp with a kustomization.
func helmKustomizeApp(objects int) stack.Files {
	files := helmApp(objects)
	delete(files, "overlay.yaml")
	files["loom.yaml"] = "version: 1\nsteps:\n  - helm: {chart: chart}\n  - kustomize: {input: rendered.yaml}\n"
	files["kustomization.yaml"] = "resources: [rendered.yaml]\nnamePrefix: shop-\nimages: [{name: registry.example.com/web, newTag: '1.5'}]\n"
	return files
}
