# No spec.version: it would become part of the name that Applications use.
# No discover: Argo CD would send each repository twice, and refuse Applications
# that name the plugin but do not match. The optional loom-discover has it.
# No preserveFileMode: Argo CD 3.6.7 would fail every render in a pod with an
# fsGroup, as on OpenShift. argocd-loom makes scripts executable by itself.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: loom
spec:
  generate:
    command: [argocd-loom, generate, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional]
  parameters:
    dynamic:
      command: [argocd-loom, parameters, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional]
