apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cmd-params-cm}
data:
  {{- range $key, $value := .Values.configs.params }}
  {{ $key }}: {{ quote $value }}
  {{- end }}
{{- if .Values.configs.cmp.create }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cmp-cm}
data:
  {{- range $name, $spec := .Values.configs.cmp.plugins }}
  {{ $name }}.yaml: {{ dict "apiVersion" "argoproj.io/v1alpha1" "kind" "ConfigManagementPlugin" "metadata" (dict "name" $name) "spec" $spec | toYaml | quote }}
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: Pod
metadata: {name: repo-server-additions}
spec:
  containers:
    - env: {{- concat .Values.global.env .Values.repoServer.env | toYaml | nindent 8 }}
---
apiVersion: v1
kind: Pod
metadata: {name: additions}
spec:
  containers: {{- tpl (toYaml .Values.repoServer.extraContainers) . | nindent 4 }}
  volumes: {{- toYaml .Values.repoServer.volumes | nindent 4 }}
