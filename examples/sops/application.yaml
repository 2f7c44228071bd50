apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-chart
  namespace: argocd
spec:
  project: shop
  source:
    repoURL: https://git.example.com/platform/argocd-loom.git
    targetRevision: HEAD
    path: examples/sops/chart
    plugin:
      name: loom
      env:
        - name: LOOM_HELM_VALUES
          value: secrets.yaml
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
  syncPolicy:
    automated: {}
    syncOptions: [CreateNamespace=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-ksops
  namespace: argocd
spec:
  project: shop
  source:
    repoURL: https://git.example.com/platform/argocd-loom.git
    targetRevision: HEAD
    path: examples/sops/ksops
    plugin:
      name: loom
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
  syncPolicy:
    automated: {}
    syncOptions: [CreateNamespace=true]
