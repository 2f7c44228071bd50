# Adds the plugin "loom" to Argo CD's install.yaml or core-install.yaml.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

configMapGenerator:
  - name: argocd-loom-plugins
    files: [loom.yaml=plugin.yaml]

patches:
  # Otherwise three refused renders of a branch pause its commit for an hour, on main too.
  - target: {kind: Deployment, name: argocd-repo-server}
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: argocd-repo-server}
      spec:
        template:
          spec:
            containers:
              - name: argocd-repo-server
                env: [{name: ARGOCD_PAUSE_GEN_AFTER_FAILED_ATTEMPTS, value: "0"}]
  - target: {kind: Deployment, name: argocd-repo-server}
    path: sidecar.yaml
  # This applies to the whole repo-server, and so to other plugins too.
  - target: {kind: ConfigMap, name: argocd-cmd-params-cm}
    patch: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: argocd-cmd-params-cm}
      data:
        reposerver.plugin.tar.exclusions: .git
