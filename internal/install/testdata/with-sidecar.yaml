# Production Argo CD.

global:
  env:
    - {name: HTTPS_PROXY, value: "http://proxy.internal:3128"}
    - {name: NO_PROXY, value: .internal}   # the mirrors

configs:
  cmp:
    create: true
    plugins:
      tanka:
        generate: {command: [tk, show, --dangerous-allow-redirect, .]}
  rbac:
    policy.csv: |
      # Not a YAML comment.
      g, platform, role:admin

repoServer:
  replicas: 2
  env:
    - name: NO_PROXY
      valueFrom: {configMapKeyRef: {name: proxy, key: except, optional: true}}
    - {name: REGISTRY_TOKEN, value: only-for-the-repo-server}

  # Ask the platform team before you change this.
  extraContainers:
  - name: tanka
    image: "registry.example.com/tanka:0.30"  # pinned
    command: [/var/run/argocd/argocd-cmp-server]
    securityContext: {runAsNonRoot: true}
    volumeMounts:
    - {name: tanka-tmp, mountPath: /tmp}
  volumes:
  - name: tanka-tmp
    emptyDir: {}
  # resources: {}

server:
  replicas: 3
