# Install this chart in Argo CD's namespace. The sidecar itself comes from
# argo-cd-values.yaml or manifests/.

# What Applications may reach outside their repository: see docs/policy.md.
# A change takes effect without a restart.
policy:
  version: 1
  grants: []
  # - urls: [https://raw.githubusercontent.com/my-org/]
  # - projects: [platform]
  #   templateNamespaces: [openshift]

rbac:
  # Let the repo-server's service account get OpenShift Templates in each
  # namespace that the policy lists under templateNamespaces.
  create: false
  serviceAccount: argocd-repo-server

# For a sidecar that runs `argocd-loom serve`.
metrics:
  # Have the Prometheus Operator scrape it.
  podMonitor: false
  # More labels for the PodMonitor, such as those that your Prometheus selects.
  labels: {}
  # Open the metrics port to every namespace, as Argo CD does with its own. Set this only
  # if the repo-server has a NetworkPolicy: as its only one, this would shut out Argo CD.
  networkPolicy: false
  # The app.kubernetes.io/name label of the repo-server's pods.
  repoServer: argocd-repo-server
