# A JSON patch, since a strategic merge would put the sidecar before the repo-server.
- op: add
  path: /spec/template/spec/containers/-
  value:
    name: loom
    image: argocd-loom
    command: [/var/run/argocd/argocd-cmp-server]
    env:
      # Picks this sidecar's plugin.yaml and its /tmp.
      - name: PLUGIN_NAME
        value: loom
      # Trusts each CA in argocd-tls-certs-cm for the host that it is listed under.
      - name: ARGOCD_TLS_DATA_PATH
        value: /app/config/tls
    envFrom:
      # More variables, such as HTTPS_PROXY.
      - secretRef: {name: argocd-loom-env, optional: true}
    resources:
      requests: {cpu: 50m, memory: 128Mi}
      # Each whole 1Gi lets one more render run at once. The rest is for the server.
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
      - name: loom-token
        mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        readOnly: true
      - {name: tls-certs, mountPath: /app/config/tls, readOnly: true}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: loom-plugins, configMap: {name: argocd-loom-plugins}}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: loom-tmp, emptyDir: {}}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: loom-policy, configMap: {name: argocd-loom-policy, optional: true}}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: loom-key, secret: {secretName: argocd-loom-key, optional: true}}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: loom-credentials, secret: {secretName: argocd-loom-credentials, optional: true}}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: loom-token, emptyDir: {}}
