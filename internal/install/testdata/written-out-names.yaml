# Pass this after argo-cd-values.yaml to serve the plugin names gomplate,
# carvel-ytt and oc-template too. Each name is a plugin and a sidecar: remove
# those you do not use, or add your own. Remove your old plugins of these names
# from your own values, since Helm would merge them with these.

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
      loom-discover:
        generate:
          command: [argocd-loom, generate, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional]
        parameters:
          dynamic:
            command: [argocd-loom, parameters, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional]
        discover:
          find:
            command: [argocd-loom, discover]

repoServer:
  # Helm replaces lists, so this one repeats the first sidecar.
  extraContainers:
    - &loom
      name: loom
      image: '{{ required "loom.image is required" .Values.loom.image }}'
      command: [/var/run/argocd/argocd-cmp-server]
      env:
        - name: PLUGIN_NAME
          value: loom
      resources:
        requests: {cpu: 50m, memory: 128Mi}
        limits: {memory: 4608Mi}
      securityContext:
        runAsNonRoot: true
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
      volumeMounts:
        - {name: var-files, mountPath: /var/run/argocd, readOnly: true}
        - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
        - {name: loom-plugins, mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPathExpr: $(PLUGIN_NAME).yaml, readOnly: true}
        - {name: loom-tmp, mountPath: /tmp, subPathExpr: $(PLUGIN_NAME)}
        - {name: loom-policy, mountPath: /etc/argocd-loom/policy, readOnly: true}
        - {name: loom-key, mountPath: /etc/argocd-loom/key, readOnly: true}
        - {name: loom-credentials, mountPath: /etc/argocd-loom/credentials, readOnly: true}
        - name: 'loom-{{ if not .Values.loom.clusterTemplates }}no-{{ end }}token'
          mountPath: /var/run/secrets/kubernetes.io/serviceaccount
          readOnly: true
    - {<<: *loom, name: gomplate, env: [{name: PLUGIN_NAME, value: gomplate}]}
    - {<<: *loom, name: carvel-ytt, env: [{name: PLUGIN_NAME, value: carvel-ytt}]}
    - {<<: *loom, name: oc-template, env: [{name: PLUGIN_NAME, value: oc-template}]}
    # Claim Applications that name no plugin.
    # - {<<: *loom, name: loom-discover, env: [{name: PLUGIN_NAME, value: loom-discover}]}
