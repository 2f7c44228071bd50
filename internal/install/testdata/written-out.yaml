# Values for the argo-cd chart (not for the chart in this folder). They add the
# plugin "loom" to Argo CD. Helm replaces lists: if you already set
# repoServer.extraContainers or repoServer.volumes, see docs/install.md.

loom:
  # The image that you built from the Dockerfile.
  image: ""
  # Give the sidecar a service account token, to read OpenShift Templates.
  clusterTemplates: false

configs:
  # These apply to the whole repo-server, and so to other plugins too.
  params:
    reposerver.plugin.tar.exclusions: .git
    # Send plugins only the folder that manifest-generate-paths covers (Argo CD 2.14).
    # reposerver.plugin.use.manifest.generate.paths: true
  cmp:
    create: true
    plugins:
      loom:
        generate:
          command: [argocd-loom, generate, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional]
        parameters:
          dynamic:
            command: [argocd-loom, parameters, --policy=/etc/argocd-loom/policy/policy.yaml, --policy-optional]

repoServer:
  extraContainers:
    - &loom
      name: loom
      image: '{{ required "loom.image is required" .Values.loom.image }}'
      command: [/var/run/argocd/argocd-cmp-server]
      env:
        # Picks this sidecar's plugin.yaml and its /tmp.
        - name: PLUGIN_NAME
          value: loom
      resources:
        requests: {cpu: 50m, memory: 128Mi}
        # Each whole 1Gi lets one more render run at once. The rest is for argocd-cmp-server.
        limits: {memory: 4608Mi}
      # No runAsUser: the image's is Argo CD's, and OpenShift assigns its own.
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
        # Whole folders, since Kubernetes never updates a subPath.
        - {name: loom-policy, mountPath: /etc/argocd-loom/policy, readOnly: true}
        - {name: loom-key, mountPath: /etc/argocd-loom/key, readOnly: true}
        - {name: loom-credentials, mountPath: /etc/argocd-loom/credentials, readOnly: true}
        # An empty folder here keeps the pod's own token out.
        - name: 'loom-{{ if not .Values.loom.clusterTemplates }}no-{{ end }}token'
          mountPath: /var/run/secrets/kubernetes.io/serviceaccount
          readOnly: true
  volumes:
    - {name: loom-plugins, configMap: {name: argocd-cmp-cm}}
    - {name: loom-tmp, emptyDir: {}}
    - {name: loom-policy, configMap: {name: argocd-loom-policy, optional: true}}
    - {name: loom-key, secret: {secretName: argocd-loom-key, optional: true}}
    - {name: loom-credentials, secret: {secretName: argocd-loom-credentials, optional: true}}
    - {name: loom-no-token, emptyDir: {}}
    - name: loom-token
      projected:
        sources:
          - serviceAccountToken: {path: token}
          - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
