# Makes the sidecar run `argocd-loom serve`: one container for every plugin name, with
# probes and metrics. List it after ../loom, in place of the components for other names.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: Deployment, name: argocd-repo-server}
    path: sidecar.yaml
  # Argo CD's own policy would keep Prometheus out.
  - target: {kind: NetworkPolicy, name: argocd-repo-server-network-policy}
    patch: |
      - {op: add, path: /spec/ingress/-, value: {from: [{namespaceSelector: {}}], ports: [{port: 8085}]}}
