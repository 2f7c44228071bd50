# Pass this after argo-cd-values.yaml to serve the plugin names gomplate,
# carvel-ytt and oc-template too. Remove your old plugins of these names from
# your own values, since Helm would merge them with these.

loom:
  # Each is a sidecar: list only those that you use.
  names: [gomplate, carvel-ytt, oc-template]

configs:
  cmp:
    plugins:
      gomplate:
        generate:
          command: [argocd-loom, generate, --engine=gomplate, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional]
        parameters:
          dynamic:
            command: [argocd-loom, parameters, --engine=gomplate, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional]
      carvel-ytt:
        generate:
          command: [argocd-loom, generate, --engine=ytt, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional]
        parameters:
          dynamic:
            command: [argocd-loom, parameters, --engine=ytt, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional]
      oc-template:
        generate:
          command: [argocd-loom, generate, --engine=openshift, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional]
        parameters:
          dynamic:
            command: [argocd-loom, parameters, --engine=openshift, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional]
