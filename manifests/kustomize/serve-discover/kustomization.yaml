# Makes `argocd-loom serve` claim Applications that name no plugin. List it after ../serve.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: Deployment, name: argocd-repo-server}
    patch: |
      - {op: test, path: /spec/template/spec/containers/-1/command/1, value: serve}
      - {op: add, path: /spec/template/spec/containers/-1/command/-, value: --discover}
