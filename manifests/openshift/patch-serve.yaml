# Use this in place of patch.yaml and plugins.yaml to run `argocd-loom serve`: one
# container for every plugin name, with probes and metrics. It replaces the three
# lists below: if the ArgoCD resource has any of them, add its entries here first.
# Apply env-patch.tmpl after it, as docs/install.md shows.
spec:
  repo:
    # These apply to the whole repo-server, and so to other plugins too.
    extraRepoCommandArgs:
      - --plugin-tar-exclude=.git
      # Send plugins only the folder that manifest-generate-paths covers.
      # - --plugin-use-manifest-generate-paths
    sidecarContainers:
      - name: loom
        image: registry.example.com/argocd-loom
        command:
          - argocd-loom
          - serve
          - --policy=/etc/argocd-loom/policy/policy.yaml
          - --policy-optional
          - --listen=:8085
          # Claim Applications that name no plugin.
          # - --discover
        ports: [{name: loom-metrics, containerPort: 8085}]
        # No readiness probe: its failure would take the repo-server out of service too.
        startupProbe: {httpGet: {path: /readyz, port: loom-metrics}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 60}
        livenessProbe: {httpGet: {path: /healthz, port: loom-metrics}, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
        env:
          # Trusts each CA in argocd-tls-certs-cm for the host that it is listed under.
          - {name: ARGOCD_TLS_DATA_PATH, value: "/app/config/tls"}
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
          - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
          - {name: loom-tmp, mountPath: /tmp}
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
    volumes:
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
