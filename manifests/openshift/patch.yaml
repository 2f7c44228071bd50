# A merge patch for the ArgoCD resource of OpenShift GitOps. It replaces the three
# lists below: if the resource has any of them, add its entries here first.
# Apply env-patch.tmpl after it, as docs/install.md shows.
spec:
  repo:
    # These apply to the whole repo-server, and so to other plugins too.
    extraRepoCommandArgs:
      - --plugin-tar-exclude=.git
      # Send plugins only the folder that manifest-generate-paths covers.
      # - --plugin-use-manifest-generate-paths
    sidecarContainers:
      - &loom
        name: loom
        image: registry.example.com/argocd-loom
        command: [/var/run/argocd/argocd-cmp-server]
        env:
          # Picks this sidecar's plugin.yaml and its /tmp.
          - name: PLUGIN_NAME
            value: loom
          # Trusts each CA in argocd-tls-certs-cm for the host that it is listed under.
          - &certificates {name: ARGOCD_TLS_DATA_PATH, value: "/app/config/tls"}
        envFrom:
          # More variables, such as HTTPS_PROXY: the operator gives sidecars none.
          - secretRef: {name: argocd-loom-env, optional: true}
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          # Each whole 1Gi lets one more render run at once. The rest is for the server.
          limits: {memory: 4608Mi}
        # No runAsUser: OpenShift assigns the pod's user.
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
          # An empty folder here keeps the pod's own token out. To read OpenShift
          # Templates from the cluster, mount loom-token instead.
          - name: loom-no-token
            mountPath: /var/run/secrets/kubernetes.io/serviceaccount
            readOnly: true
          - {name: tls-certs, mountPath: /app/config/tls, readOnly: true}
      # Uncomment the other names that your Applications use.
      # - {<<: *loom, name: gomplate, env: [{name: PLUGIN_NAME, value: gomplate}, *certificates]}
      # - {<<: *loom, name: carvel-ytt, env: [{name: PLUGIN_NAME, value: carvel-ytt}, *certificates]}
      # - {<<: *loom, name: oc-template, env: [{name: PLUGIN_NAME, value: oc-template}, *certificates]}
      # Claim Applications that name no plugin.
      # - {<<: *loom, name: loom-discover, env: [{name: PLUGIN_NAME, value: loom-discover}, *certificates]}
    volumes:
      - {name: loom-plugins, configMap: {name: argocd-loom-plugins}}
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
