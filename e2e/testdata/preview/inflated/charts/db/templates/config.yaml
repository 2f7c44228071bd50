apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {host: db.{{ .Release.Namespace }}.svc}
