# Values for the argo-cd chart (not for the chart in this folder). They add the
# plugin "loom" to Argo CD. Helm replaces lists, so if you have sidecars, volumes or
# repoServer.env of your own, or an umbrella chart, merge them with `argocd-loom install values`.

loom:
  image: ""
  imagePullPolicy: ""
  # Run `argocd-loom serve`: one container for every plugin name, with probes and metrics.
  serve: false
  # With serve: plugin names to leave to a sidecar of your own, such as gomplate.
  skipPlugins: []
  # Without serve: more plugin names. Each is a sidecar, and an entry of configs.cmp.plugins.
  names: []
  # Claim Applications that name no plugin.
  discover: false
  # Give the sidecar a service account token, to read OpenShift Templates.
  clusterTemplates: false
  # The sidecar also gets the proxy variables of global.env and repoServer.env.
  env: []
  envFrom: []
  # Mounts of volumes that you add to repoServer.volumes.
  volumeMounts: []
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
  # Makes the containers from the settings above. Leave it as it is: an upgrade replaces it.
  template: |
    {{- $loom := .Values.loom }}
    {{- range $key, $value := omit $loom "image" "imagePullPolicy" "skipPlugins" "names" "env" "envFrom" "volumeMounts" "resources" "securityContext" "template" }}
      {{- if not (has $key (list "serve" "discover" "clusterTemplates")) }}{{ fail (print "loom." $key " is not a setting of argocd-loom") }}{{ end }}
      {{- if kindIs "string" $value }}{{ fail (print "loom." $key " must be true or false, without quotes") }}{{ end }}
    {{- end }}
    {{- $inherited := dict "ARGOCD_TLS_DATA_PATH" (dict "name" "ARGOCD_TLS_DATA_PATH" "value" "/app/config/tls") }}
    {{- $variableNames := list }}
    {{- range concat (.Values.global.env | default list) (.Values.repoServer.env | default list) }}
      {{- $variableNames = append $variableNames .name }}
      {{- if regexMatch "(?i)^(https?|no)_proxy$" .name }}{{ $_ := set $inherited .name (tpl (toYaml .) $ | fromYaml) }}{{ end }}
    {{- end }}
    {{- if not (has "ARGOCD_PAUSE_GEN_AFTER_FAILED_ATTEMPTS" $variableNames) }}
      {{- fail "repoServer.env lacks ARGOCD_PAUSE_GEN_AFTER_FAILED_ATTEMPTS=0: add it with argocd-loom install values" }}
    {{- end }}
    {{- range $loom.env }}{{ $_ := unset $inherited .name }}{{ end }}
    {{- $names := list "loom" }}
    {{- if not $loom.serve }}
      {{- $names = concat $names ($loom.names | default list) (empty $loom.discover | ternary list (list "loom-discover")) | uniq }}
      {{- range $names }}
        {{- if not (hasKey $.Values.configs.cmp.plugins .) }}{{ fail (print "configs.cmp.plugins lacks " . ": add it with argocd-loom install values") }}{{ end }}
      {{- end }}
    {{- end }}
    {{- range $name := $names }}
    {{- /* The first name is written in repoServer.extraContainers. */}}
    {{- if ne $name "loom" }}
    - name: {{ replace "." "-" $name | quote }}
    {{- end }}
      image: {{ required "loom.image is required" $loom.image | quote }}
      {{- with $loom.imagePullPolicy }}
      imagePullPolicy: {{ quote . }}
      {{- end }}
      {{- if $loom.serve }}
      command:
        - argocd-loom
        - serve
        - --policy=/etc/argocd-loom/policy/policy.yaml
        - --policy-optional
        - --listen=:8085
        {{- if $loom.discover }}
        - --discover
        {{- end }}
        {{- range $loom.skipPlugins }}
        - {{ print "--skip-plugin=" . | quote }}
        {{- end }}
      ports: [{name: loom-metrics, containerPort: 8085}]
      {{- /* No readiness probe: its failure would take the repo-server out of service too. */}}
      startupProbe: {httpGet: {path: /readyz, port: loom-metrics}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 60}
      livenessProbe: {httpGet: {path: /healthz, port: loom-metrics}, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
      {{- else }}
      command: [/var/run/argocd/argocd-cmp-server]
      {{- end }}
      env:
        {{- if not $loom.serve }}
        - {name: PLUGIN_NAME, value: {{ quote $name }}}
        {{- end }}
        {{- range $loom.env }}
        - {{ toJson . }}
        {{- end }}
        {{- range $inherited }}
        - {{ toJson . }}
        {{- end }}
      envFrom:
        - secretRef: {name: argocd-loom-env, optional: true}
        {{- range $loom.envFrom }}
        - {{ toJson . }}
        {{- end }}
      resources: {{ toJson $loom.resources }}
      securityContext: {{ toJson $loom.securityContext }}
      volumeMounts:
        {{- if $loom.serve }}
        - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
        - {name: loom-tmp, mountPath: /tmp}
        {{- else }}
        - {name: var-files, mountPath: /var/run/argocd, readOnly: true}
        - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
        - {name: loom-plugins, mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPathExpr: $(PLUGIN_NAME).yaml, readOnly: true}
        - {name: loom-tmp, mountPath: /tmp, subPathExpr: $(PLUGIN_NAME)}
        {{- end }}
        - {name: loom-policy, mountPath: /etc/argocd-loom/policy, readOnly: true}
        - {name: loom-key, mountPath: /etc/argocd-loom/key, readOnly: true}
        - {name: loom-credentials, mountPath: /etc/argocd-loom/credentials, readOnly: true}
        - {name: loom-{{ if not $loom.clusterTemplates }}no-{{ end }}token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
        - {name: tls-certs, mountPath: /app/config/tls, readOnly: true}
        {{- range $loom.volumeMounts }}
        - {{ toJson . }}
        {{- end }}
    {{- end }}

configs:
  params:
    # This applies to the whole repo-server, and so to other plugins too.
    reposerver.plugin.tar.exclusions: .git
    # Send every plugin only the folder that manifest-generate-paths covers (Argo CD 2.14).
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
  env:
    # Otherwise three refused renders of a branch pause its commit for an hour, on main too.
    - {name: ARGOCD_PAUSE_GEN_AFTER_FAILED_ATTEMPTS, value: "0"}
  extraContainers:
    # The chart runs this list as a template, so loom.template writes the rest of the entry.
    - name: loom{{ tpl .Values.loom.template . }}
  volumes:
    - {name: loom-plugins, configMap: {name: argocd-cmp-cm}}
    - {name: loom-tmp, emptyDir: {}}
    - {name: loom-policy, configMap: {name: argocd-loom-policy, optional: true}}
    - {name: loom-key, secret: {secretName: argocd-loom-key, optional: true}}
    - {name: loom-credentials, secret: {secretName: argocd-loom-credentials, optional: true}}
    # Mounted in place of loom-token, this keeps the pod's own token out.
    - {name: loom-no-token, emptyDir: {}}
    - name: loom-token
      projected:
        sources:
          - serviceAccountToken: {path: token}
          - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
