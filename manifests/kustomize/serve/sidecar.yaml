- {op: test, path: /spec/template/spec/containers/-1/name, value: loom}
- op: replace
  path: /spec/template/spec/containers/-1/command
  value: [argocd-loom, serve, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional, "--listen=:8085"]
- op: add
  path: /spec/template/spec/containers/-1/ports
  value: [{name: loom-metrics, containerPort: 8085}]
# No readiness probe: its failure would take the repo-server out of service too.
- op: add
  path: /spec/template/spec/containers/-1/startupProbe
  value: {httpGet: {path: /readyz, port: loom-metrics}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 60}
- op: add
  path: /spec/template/spec/containers/-1/livenessProbe
  value: {httpGet: {path: /healthz, port: loom-metrics}, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
# These were for argocd-cmp-server.
- {op: test, path: /spec/template/spec/containers/-1/env/0/name, value: PLUGIN_NAME}
- {op: remove, path: /spec/template/spec/containers/-1/env/0}
- {op: remove, path: /spec/template/spec/containers/-1/volumeMounts/3/subPathExpr}
- {op: test, path: /spec/template/spec/containers/-1/volumeMounts/2/name, value: loom-plugins}
- {op: remove, path: /spec/template/spec/containers/-1/volumeMounts/2}
- {op: test, path: /spec/template/spec/containers/-1/volumeMounts/0/name, value: var-files}
- {op: remove, path: /spec/template/spec/containers/-1/volumeMounts/0}
