#! Adds the plugin "loom" to Argo CD's install.yaml or core-install.yaml.
#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")
#@ load("@ytt:sha256", "sha256")
#@ load("@ytt:yaml", "yaml")

#@ loom = data.values.loom
#@ known = {"gomplate": "gomplate", "carvel-ytt": "ytt", "oc-template": "openshift"}

#@ def preset_of(entry):
#@   if entry.fromPolicy:
#@     return fail("loom.names: " + entry.name + " has both an engine and fromPolicy") if entry.engine else ["--as-plugin=" + entry.name]
#@   end
#@   return ["--engine=" + (entry.engine or known.get(entry.name) or fail("loom.names: " + entry.name + " needs an engine, or fromPolicy: true"))]
#@ end

#@ presets = {"loom": []}
#@ for entry in loom.names:
#@   presets[entry.name] = preset_of(entry)
#@   if loom.serve and entry.engine and entry.engine != known.get(entry.name):
#@     fail("loom.names: with serve, write " + entry.name + ": {engine: " + entry.engine + "} under plugins in the policy, and remove it here")
#@   end
#@ end
#@ if loom.discover:
#@   presets["loom-discover"] = []
#@ end

#@ def command(verb, preset):
#@   return ["argocd-loom", verb] + preset + ["--policy=/etc/argocd-loom/policy/policy.yaml", "--policy-optional"]
#@ end

#@ def plugin(name, preset):
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: #@ name
spec:
  generate:
    command: #@ command("generate", preset)
  parameters:
    dynamic:
      command: #@ command("parameters", preset)
  #@ if/end name == "loom-discover":
  discover:
    find:
      command: [argocd-loom, discover]
#@ end

#@ def sidecar(name, proxies):
name: #@ name.replace(".", "-")
image: #@ loom.image
#@ if loom.serve:
command: #@ command("serve", []) + ["--listen=:8085"] + (["--discover"] if loom.discover else []) + ["--skip-plugin=" + skipped for skipped in loom.skipPlugins]
ports: [{name: loom-metrics, containerPort: 8085}]
#! No readiness probe: its failure would take the repo-server out of service too.
startupProbe: {httpGet: {path: /readyz, port: loom-metrics}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 60}
livenessProbe: {httpGet: {path: /healthz, port: loom-metrics}, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
#@ else:
command: [/var/run/argocd/argocd-cmp-server]
#@ end
env:
  #! Picks this sidecar's plugin.yaml and its /tmp.
  #@ if/end not loom.serve:
  - name: PLUGIN_NAME
    value: #@ name
  #@ for/end proxy in proxies:
  - #@ proxy
  #! Trusts each CA in argocd-tls-certs-cm for the host that it is listed under.
  - name: ARGOCD_TLS_DATA_PATH
    value: /app/config/tls
envFrom:
  - secretRef: {name: argocd-loom-env, optional: true}
resources:
  requests: {cpu: 50m, memory: 128Mi}
  #! Each whole 1Gi lets one more render run at once. The rest is for the server.
  limits: {memory: 4608Mi}
#! No runAsUser: the image's is Argo CD's, and OpenShift assigns its own.
securityContext:
  runAsNonRoot: true
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
volumeMounts:
  #@ if loom.serve:
  - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
  - {name: loom-tmp, mountPath: /tmp}
  #@ else:
  - {name: var-files, mountPath: /var/run/argocd, readOnly: true}
  - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
  - {name: loom-plugins, mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPathExpr: $(PLUGIN_NAME).yaml, readOnly: true}
  - {name: loom-tmp, mountPath: /tmp, subPathExpr: $(PLUGIN_NAME)}
  #@ end
  #! Whole folders, since Kubernetes never updates a subPath.
  - {name: loom-policy, mountPath: /etc/argocd-loom/policy, readOnly: true}
  - {name: loom-key, mountPath: /etc/argocd-loom/key, readOnly: true}
  - {name: loom-credentials, mountPath: /etc/argocd-loom/credentials, readOnly: true}
  #! An empty folder here keeps the pod's own token out.
  - {name: loom-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  - {name: tls-certs, mountPath: /app/config/tls, readOnly: true}
#@ end

#! The sidecars get the proxy variables of the repo-server, which is the first container.
#@ def with_sidecars(containers, _):
#@   proxies = [variable for variable in containers[0]["env"] if variable["name"].upper() in ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"]]
#@   return list(containers) + [sidecar(name, proxies) for name in (["loom"] if loom.serve else presets)]
#@ end

#@ plugins = {name + ".yaml": yaml.encode(plugin(name, preset)) for name, preset in presets.items()}
#@ if/end not loom.serve:
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-loom-plugins
data: #@ plugins

#! These apply to the whole repo-server, and so to other plugins too.
#@overlay/match by=overlay.subset({"kind": "ConfigMap", "metadata": {"name": "argocd-cmd-params-cm"}})
#@overlay/match-child-defaults missing_ok=True
---
data:
  reposerver.plugin.tar.exclusions: .git
  #@ if/end loom.generatePaths:
  reposerver.plugin.use.manifest.generate.paths: "true"

#@overlay/match by=overlay.subset({"kind": "Deployment", "metadata": {"name": "argocd-repo-server"}})
---
spec:
  template:
    #@overlay/match-child-defaults missing_ok=True
    metadata:
      annotations:
        #! The pod reads its plugins and parameters only when it starts.
        checksum/argocd-loom: #@ sha256.sum(yaml.encode([plugins, loom.generatePaths]))
    spec:
      #@overlay/replace via=with_sidecars
      containers: []
      volumes:
        #@ if/end not loom.serve:
        - {name: loom-plugins, configMap: {name: argocd-loom-plugins}}
        - {name: loom-tmp, emptyDir: {}}
        - {name: loom-policy, configMap: {name: argocd-loom-policy, optional: true}}
        - {name: loom-key, secret: {secretName: argocd-loom-key, optional: true}}
        - {name: loom-credentials, secret: {secretName: argocd-loom-credentials, optional: true}}
        - name: loom-token
          #@ if loom.clusterTemplates:
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
          #@ else:
          emptyDir: {}
          #@ end

#! Otherwise three refused renders of a branch pause its commit for an hour, on main too.
#@overlay/match by=overlay.subset({"kind": "Deployment", "metadata": {"name": "argocd-repo-server"}})
---
spec:
  template:
    spec:
      containers:
        #@overlay/match by=overlay.index(0)
        - env:
            #@overlay/match by="name", missing_ok=True
            #@overlay/replace or_add=True
            - {name: ARGOCD_PAUSE_GEN_AFTER_FAILED_ATTEMPTS, value: "0"}

#! Argo CD's own policy would keep Prometheus out.
#@ if loom.serve:
#@overlay/match by=overlay.subset({"kind": "NetworkPolicy", "metadata": {"name": "argocd-repo-server-network-policy"}}), expects=[0, 1]
---
spec:
  ingress:
    - {from: [{namespaceSelector: {}}], ports: [{port: 8085}]}
#@ end
