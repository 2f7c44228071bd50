# Each entry is a name and an Application's spec. The test fills in @REPO@,
# @OTHER@, @FIRST@ (the first commit) and @CHARTS@ (a host and port).
directory:
  source: {repoURL: "@REPO@", path: plain}
directory-empty-options:
  source: {repoURL: "@REPO@", path: overlay, directory: {recurse: false, jsonnet: {}}}
directory-recurse:
  source: {repoURL: "@REPO@", path: plain, directory: {recurse: true}}
directory-include:
  source: {repoURL: "@REPO@", path: plain, directory: {recurse: true, include: "{*.yml,nested/*}", exclude: "*/deeper/*"}}
directory-any-extension:
  source: {repoURL: "@REPO@", path: extensions, directory: {disableExtensionFilter: true}}
directory-overridden:
  source: {repoURL: "@REPO@", path: ./overridden/}
directory-pinned:
  source: {repoURL: "@REPO@", path: moving, targetRevision: "@FIRST@"}
directory-tag:
  source: {repoURL: "@REPO@", path: moving, targetRevision: 1.*}
directory-branch:
  source: {repoURL: "@REPO@", path: moving, targetRevision: main}
jsonnet:
  source:
    repoURL: "@REPO@"
    path: jsonnet
    directory:
      jsonnet:
        libs: [library]
        extVars: [{name: app, value: $ARGOCD_APP_NAME}, {name: ports, value: "[80, 443]", code: true}]
        tlas: [{name: tier, value: gold}, {name: replicas, value: "1 + 2", code: true}]
helm:
  source: {repoURL: "@REPO@", path: chart}
helm-values:
  source:
    repoURL: "@REPO@"
    path: chart
    helm:
      releaseName: renamed
      namespace: elsewhere
      kubeVersion: 1.29.3-gke.1
      apiVersions: [example.com/v1]
      valueFiles: [large.yaml, missing.yaml, ../values/$ARGOCD_APP_NAMESPACE.yaml, /values/region.yaml]
      ignoreMissingValueFiles: true
      values: "ignored: because valuesObject is set"
      valuesObject: {nested: {flag: false, big: 12345678901, text: "yes"}, dropped: null}
      parameters:
        - {name: count, value: "3"}
        - {name: tag, value: "1.10", forceString: true}
        - {name: hosts, value: "a,b"}
        - {name: list, value: "{a,b}"}
        - {name: revision, value: $ARGOCD_APP_REVISION_SHORT, forceString: true}
      fileParameters: [{name: note, path: note.txt}]
helm-skips:
  source: {repoURL: "@REPO@", path: chart, helm: {skipCrds: true, skipTests: true, values: "size: inline"}}
helm-overridden:
  source: {repoURL: "@REPO@", path: chart, helm: {parameters: [{name: lost, value: "true"}]}}
helm-glob:
  source: {repoURL: "@REPO@", path: chart, helm: {valueFiles: [layers/*.yaml, "none/*.yaml"], ignoreMissingValueFiles: true}}
helm-glob-deep:
  source: {repoURL: "@REPO@", path: chart, helm: {valueFiles: ["../values/{region,store}.y?ml", "/chart/layers/**/*.yaml"]}}
helm-glob-and-name:
  source: {repoURL: "@REPO@", path: chart, helm: {valueFiles: [layers/*.yaml, /chart/layers/10-first.yaml, layers/2*]}}
helm-glob-remote:
  sources:
    - {repoURL: "https://@CHARTS@", chart: shop, targetRevision: 1.2.3, helm: {valueFiles: [$ours/values/*.yaml, layers/*/values.yaml, "layers/1*.yaml"]}}
    - {repoURL: "@REPO@", ref: ours}
helm-twice:
  source: {repoURL: "@REPO@", path: chart, helm: {valueFiles: [large.yaml, layers/10-first.yaml, ./large.yaml, ../linked.yaml]}}
helm-locked:
  source: {repoURL: "@REPO@", path: inflated/charts/locked}
helm-repository:
  source: {repoURL: "https://@CHARTS@", chart: shop, targetRevision: 1.x, helm: {valueFiles: [large.yaml]}}
helm-registry:
  source: {repoURL: "@CHARTS@/charts", chart: shop, targetRevision: 1.2.3, helm: {valuesObject: {size: pulled}}}
helm-oci:
  source: {repoURL: "oci://@CHARTS@/charts/shop", path: ., targetRevision: 1.2.3, helm: {valueFiles: [large.yaml]}}
kustomize:
  source: {repoURL: "@REPO@", path: overlay}
kustomize-edits:
  source:
    repoURL: "@REPO@"
    path: overlay
    kustomize:
      namePrefix: a-
      nameSuffix: -z
      namespace: moved
      images: ["shop=registry.example.com/shop:2"]
      replicas: [{name: shop, count: 4}]
      commonLabels: {team: retail}
      commonAnnotations: {app: $ARGOCD_APP_NAME}
      commonAnnotationsEnvsubst: true
      components: [../component]
      patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'}]
kustomize-component-glob:
  source: {repoURL: "@REPO@", path: parts/empty, kustomize: {components: [../all/*]}}
kustomize-missing-components:
  source: {repoURL: "@REPO@", path: parts/empty, kustomize: {components: [../all/one, ../all/t*, ../none, ../absent], ignoreMissingComponents: true}}
kustomize-chart:
  source: {repoURL: "@REPO@", path: inflated/unset}
kustomize-chart-below-a-namespace:
  source: {repoURL: "@REPO@", path: inflated/above}
kustomize-chart-merged-in-an-overlay:
  source: {repoURL: "@REPO@", path: inflated/merged-above}
sources:
  sources:
    - {repoURL: "https://@CHARTS@", chart: shop, targetRevision: 1.2.3, helm: {valueFiles: [$ours/values/region.yaml, $theirs/values.yaml]}}
    - {repoURL: "@REPO@", ref: ours}
    - {repoURL: "@OTHER@", ref: theirs, path: extra}
    - {repoURL: "@REPO@", path: ytt, plugin: {name: loom}}
gomplate:
  project: retail
  source:
    repoURL: "@REPO@"
    path: gomplate
    targetRevision: main
    plugin:
      name: gomplate
      env: [{name: COLOUR, value: "$ARGOCD_APP_NAME $$ ${UNKNOWN}$KUBE_VERSION"}]
      parameters: [{name: values, map: {SIZE: $large}}]
ytt:
  source: {repoURL: "@REPO@", path: ytt, plugin: {name: carvel-ytt, env: [{name: count, value: "3"}]}}
ytt-overridden:
  source: {repoURL: "@REPO@", path: ytt}
openshift:
  project: retail
  source: {repoURL: "@REPO@", path: openshift, plugin: {name: oc-template, env: [{name: TEMPLATE_NAME, value: db.yaml}]}}
