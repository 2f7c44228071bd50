{{- /* An upgrade with --reuse-values may have no metrics. */}}
{{- $metrics := .Values.metrics | default dict }}
{{- $pods := dict "matchLabels" (dict "app.kubernetes.io/name" ($metrics.repoServer | default "argocd-repo-server")) }}
{{- if $metrics.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: argocd-loom
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge dict ($metrics.labels | default dict) (include "argocd-loom.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  selector: {{ toJson $pods }}
  podMetricsEndpoints:
    - port: loom-metrics
{{- end }}
{{- if $metrics.networkPolicy }}
{{- /* A pod's first policy closes all of its other ports. Without a cluster, lookup gives nothing. */}}
{{- with lookup "networking.k8s.io/v1" "NetworkPolicy" .Release.Namespace "" }}
{{- $others := list }}
{{- range .items }}
{{- $selected := dig "spec" "podSelector" "matchLabels" "app.kubernetes.io/name" "" . }}
{{- if and (ne .metadata.name "argocd-loom-metrics") (has "Ingress" .spec.policyTypes) (has $selected (append (values $pods.matchLabels) "")) }}
{{- $others = append $others . }}
{{- end }}
{{- end }}
{{- if not $others }}
{{- fail "the repo-server has no NetworkPolicy, so its metrics are open already and ours would shut out Argo CD: set metrics.networkPolicy to false" }}
{{- end }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: argocd-loom-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "argocd-loom.labels" . | nindent 4 }}
spec:
  podSelector: {{ toJson $pods }}
  policyTypes: [Ingress]
  ingress:
    - from: [{namespaceSelector: {}}]
      ports: [{port: 8085}]
{{- end }}
