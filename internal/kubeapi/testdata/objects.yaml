# Valid objects, which the end-to-end tests mutate.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  creationTimestamp: null
  labels: {app.kubernetes.io/name: shop, tier: web}
  annotations: {example.com/Owner: payments team}
  finalizers: [example.com/drain]
spec:
  replicas: 2
  revisionHistoryLimit: 3
  progressDeadlineSeconds: 300
  selector:
    matchLabels: {app: shop}
    matchExpressions:
      - {key: tier, operator: In, values: [web, edge]}
      - {key: canary, operator: DoesNotExist}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
  template:
    metadata:
      creationTimestamp: null
      labels: {app: shop, tier: web}
      annotations: {checksum/config: abc123}
    spec:
      serviceAccountName: shop
      terminationGracePeriodSeconds: 45
      imagePullSecrets: [{name: registry}]
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsUser: 1000
        fsGroup: 2000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector: {matchLabels: {app: shop}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: shop}}
      initContainers:
        - name: migrate
          image: example.com/shop:1.4
          command: [shop, migrate]
      containers:
        - name: shop
          image: example.com/shop:1.4
          imagePullPolicy: IfNotPresent
          args: [--listen, ":8080"]
          ports:
            - {name: http, containerPort: 8080, protocol: TCP}
            - {name: metrics, containerPort: 9090}
          env:
            - {name: MODE, value: live}
            - {name: PASSWORD, valueFrom: {secretKeyRef: {name: shop, key: password}}}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
          envFrom:
            - {prefix: SHOP_, configMapRef: {name: shop}}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: 1, memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          readinessProbe:
            httpGet: {path: /ready, port: http, scheme: HTTP, httpHeaders: [{name: X-Probe, value: "1"}]}
            periodSeconds: 5
            successThreshold: 2
          livenessProbe:
            tcpSocket: {port: 8080}
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}}
          volumeMounts:
            - {name: config, mountPath: /etc/shop, readOnly: true}
            - {name: scratch, mountPath: /tmp, subPath: shop}
      volumes:
        - name: config
          configMap: {name: shop, defaultMode: 0440, items: [{key: shop.ini, path: shop.ini}]}
        - name: scratch
          emptyDir: {sizeLimit: 500Mi}
        - name: tls
          secret: {secretName: shop-tls}
status: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger, namespace: books, labels: {app: ledger}}
spec:
  serviceName: ledger
  replicas: 3
  podManagementPolicy: Parallel
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Delete}
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger, role: store}}
    spec:
      containers:
        - name: ledger
          image: example.com/ledger:7
          resources: {requests: {memory: 2Gi, cpu: 0.5}}
          startupProbe: {grpc: {port: 7000}, failureThreshold: 30}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        storageClassName: fast
        resources: {requests: {storage: 10Gi}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: log-agent}
spec:
  selector: {matchLabels: {app: log-agent, example.com/part: logs}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  template:
    metadata: {labels: {app: log-agent, example.com/part: logs}}
    spec:
      dnsPolicy: None
      dnsConfig: {nameservers: [192.0.2.53], options: [{name: ndots, value: "2"}]}
      hostAliases: [{ip: 192.0.2.7, hostnames: [logs.example.com]}]
      priorityClassName: urgent
      tolerations:
        - {operator: Exists, effect: NoSchedule}
        - {key: example.com/busy, value: "yes", effect: NoExecute, tolerationSeconds: 60}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}]
      containers:
        - name: agent
          image: example.com/agent
          securityContext: {privileged: true, runAsUser: 0}
          resources:
            requests: {example.com/card: 1}
            limits: {example.com/card: 1, ephemeral-storage: 2G}
          volumeMounts: [{name: logs, mountPath: /logs, mountPropagation: HostToContainer}]
      volumes:
        - {name: logs, hostPath: {path: /var/log, type: Directory}}
        - name: identity
          projected:
            sources:
              - serviceAccountToken: {path: token, audience: logs}
              - secret: {name: agent}
              - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: worker}
spec:
  selector: {matchExpressions: [{key: app, operator: Exists}, {key: tier, operator: NotIn, values: [web]}]}
  template:
    metadata: {labels: {app: worker, tier: queue}}
    spec:
      containers: [{name: worker, image: example.com/worker:2}]
---
apiVersion: v1
kind: ReplicationController
metadata: {name: legacy}
spec:
  selector: {app: legacy}
  template:
    metadata: {labels: {app: legacy}}
    spec:
      containers: [{name: legacy, image: example.com/legacy:1}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: import, labels: {app: import}}
spec:
  backoffLimit: 2
  completions: 4
  parallelism: 2
  completionMode: Indexed
  template:
    spec:
      restartPolicy: Never
      serviceAccount: import
      containers:
        - name: import
          image: example.com/import:latest
          ports: [{containerPort: 8080}]
          env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
          resources: {limits: {memory: 1024Mi, cpu: 0.25}}
          livenessProbe: {httpGet: {port: 8080}}
          readinessProbe: {grpc: {port: 8081}}
        - {name: proxy, image: "localhost:5000/proxy"}
        - {name: pinned, image: "example.com/pinned@sha256:0000000000000000000000000000000000000000000000000000000000000000"}
      volumes:
        - {name: inbox, persistentVolumeClaim: {claimName: inbox}}
        - {name: scratch}
        - {name: settings, configMap: {name: import}}
        - {name: login, secret: {secretName: import}}
        - {name: host, hostPath: {path: /srv}}
        - {name: token, projected: {sources: [{serviceAccountToken: {path: token}}]}}
        - {name: facts, downwardAPI: {items: [{path: cpu, resourceFieldRef: {containerName: import, resource: limits.cpu}}]}}
        - name: work
          ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
---
apiVersion: batch/v1
kind: Job
metadata:
  generateName: smoke-test-
  annotations: {argocd.argoproj.io/hook: PostSync}
spec:
  manualSelector: true
  selector: {matchLabels: {run: smoke}}
  template:
    metadata: {labels: {run: smoke}}
    spec:
      restartPolicy: OnFailure
      containers: [{name: test, image: example.com/test:3}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: 30 2 * * MON-FRI
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      ttlSecondsAfterFinished: 600
      template:
        metadata: {labels: {app: report}}
        spec:
          restartPolicy: OnFailure
          containers:
            - name: report
              image: example.com/report:5
              envFrom: [{secretRef: {name: report}}]
              env: [{name: REGION, valueFrom: {configMapKeyRef: {name: shop, key: region}}}]
          volumes: [{name: archive, nfs: {server: files.example.com, path: /archive}}]
---
apiVersion: v1
kind: Pod
metadata: {name: debug.shell, labels: {purpose: debug}}
spec:
  hostname: shell
  activeDeadlineSeconds: 3600
  containers:
    - name: shell
      image: example.com/shell:1
      stdin: true
      resources: {requests: {cpu: 10m}, limits: {cpu: "2"}}
      readinessProbe: {exec: {command: ["true"]}}
  volumes: [{name: keys, csi: {driver: keys.example.com, readOnly: true}}]
---
apiVersion: v1
kind: Service
metadata: {name: shop, labels: {app: shop}}
spec:
  selector: {app: shop}
  sessionAffinity: ClientIP
  ports:
    - {name: http, port: 80, targetPort: http, appProtocol: http}
    - {name: metrics, port: 9090, targetPort: 9090, protocol: TCP}
---
apiVersion: v1
kind: Service
metadata: {name: edge}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  loadBalancerSourceRanges: [192.0.2.0/24]
  selector: {app: edge}
  ports: [{port: 443, nodePort: 30443}]
status: {loadBalancer: {}}
---
apiVersion: v1
kind: Service
metadata: {name: ledger}
spec: {clusterIP: None, selector: {app: ledger}}
---
apiVersion: v1
kind: Service
metadata: {name: mail}
spec: {type: ExternalName, externalName: mail.example.com.}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
immutable: true
data: {shop.ini: "[shop]\nopen = yes\n", region: north}
binaryData: {logo.png: iVBORw0KGgo=}
---
apiVersion: v1
kind: Secret
metadata: {name: shop}
data: {password: b3BlbiBzZXNhbWU=, API_KEY: a2V5}
stringData: {user: shop}
---
apiVersion: v1
kind: Secret
metadata: {name: shop-tls}
type: kubernetes.io/tls
data: {tls.crt: Y2VydGlmaWNhdGU=, tls.key: a2V5}
---
apiVersion: v1
kind: Secret
metadata: {name: registry}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths": {}}'}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: shop, uid: 5c1e8f0a-0000-4000-8000-000000000000}]
automountServiceAccountToken: false
imagePullSecrets: [{name: registry}]
---
apiVersion: v1
kind: Namespace
metadata: {name: payments, labels: {team: payments}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: inbox}
spec:
  accessModes: [ReadWriteMany]
  storageClassName: fast
  selector: {matchLabels: {disk: ssd}}
  dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: monday}
  resources: {requests: {storage: 5Gi}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-1}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  local: {path: /mnt/disk-1}
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-1]}]}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: team}
spec:
  hard: {requests.cpu: "20", limits.memory: 64Gi, pods: 50, count/jobs.batch: 10}
---
apiVersion: v1
kind: LimitRange
metadata: {name: team}
spec:
  limits:
    - type: Container
      min: {cpu: 1m}
      defaultRequest: {cpu: 5m}
      default: {cpu: 500m}
      max: {cpu: 8}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, annotations: {example.com/body-size: 8m}}
spec:
  ingressClassName: public
  tls: [{hosts: [shop.example.com], secretName: shop-tls}]
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: shop, port: {name: http}}}}
          - {pathType: ImplementationSpecific, backend: {service: {name: edge, port: {number: 443}}}}
    - host: "*.example.com"
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: public}
spec: {controller: example.com/ingress}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: shop}
spec:
  podSelector: {matchLabels: {app: shop}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {team: edge}}, podSelector: {}}]
      ports: [{port: http}]
  egress:
    - to: [{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.128/25]}}]
      ports: [{protocol: UDP, port: 5000, endPort: 5010}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "shop:Reader"}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [shop], verbs: [get, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: scraper}
rules:
  - {nonResourceURLs: [/metrics], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: shop}
roleRef: {kind: Role, name: "shop:Reader"}
subjects:
  - {kind: ServiceAccount, name: shop}
  - {kind: Group, name: Payments Team, apiGroup: rbac.authorization.k8s.io}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: scraper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scraper}
subjects: [{kind: ServiceAccount, name: scraper, namespace: monitoring}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
    - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 1k}}}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 300
      policies: [{type: Percent, value: 10, periodSeconds: 60}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shop}
spec:
  minAvailable: 50%
  selector: {matchLabels: {app: shop}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disks.example.com
allowVolumeExpansion: true
volumeBindingMode: WaitForFirstConsumer
parameters: {type: ssd}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disks.example.com}
spec: {fsGroupPolicy: File, volumeLifecycleModes: [Persistent, Ephemeral]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: few-replicas}
spec:
  policyName: few-replicas
  validationActions: [Warn]
  paramRef: {name: limits, parameterNotFoundAction: Allow}
  matchResources: {namespaceSelector: {matchLabels: {team: payments}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: few-replicas}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
  variables: [{name: most, expression: "9"}]
  validations: [{expression: object.spec.replicas < 10}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: mail-1}
addressType: IPv4
endpoints: [{addresses: [192.0.2.25]}]
ports: [{name: smtp, port: 25, protocol: TCP}]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandboxed}
handler: runsc
overhead: {podFixed: {memory: 64Mi}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: ovens}
webhooks:
  - name: ovens.bakery.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig: {caBundle: Y2VydGlmaWNhdGU=, service: {name: bakery, namespace: default, path: /check}}
    objectSelector: {matchLabels: {checked: "true"}}
    rules: [{apiGroups: [never.example.com], apiVersions: [v1], operations: [CREATE], resources: [ovens]}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: notes.paper.example.com}
spec:
  group: paper.example.com
  scope: Namespaced
  names: {kind: Note, plural: notes, shortNames: [nt]}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns: [{name: Title, type: string, jsonPath: .title}]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            title: {type: string, pattern: "^[A-Z]", maxLength: 80}
            tags: {type: array, items: {type: string, maxLength: 20}}
---
apiVersion: bakery.example.com/v1
kind: Oven
metadata: {name: deck, labels: {shop: north}}
spec:
  fuel: wood
  serial: OV-1234
  temperature: 240
  humidity: 0.4
  trays: 4
  capacity: 12Gi
  door: 8080
  installed: "2024-03-01T08:00:00Z"
  cleaning: 36h
  manual: bWFudWFs
  address: 192.0.2.9
  note: null
  modes: [bake, steam]
  shelves:
    - {level: 1, label: bread}
    - {level: 2, side: right, label: cakes}
  sensors: {top: {limit: 300}, floor: {limit: 280, unit: F}}
  vendor: {anything: [1, {goes: here}], known: {size: 3}}
status: {ready: true}
---
apiVersion: bakery.example.com/v1beta1
kind: Oven
metadata: {name: old}
spec: {heat: 200}
---
apiVersion: bakery.example.com/v1
kind: Recipe
metadata: {name: rye}
spec:
  namespace: north
  max-weight: 900
  minutes: {least: 40, most: 60}
  salt: 2
  flour: 1k
  baker: early-shift
  proof: 90m
  source: {url: "https://example.com/rye"}
  steps: [{name: mix, kind: knead, speed: 2}, {name: rest, kind: wait}]
  allergens: [rye, wheat]
  label:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: rye, labels: {bread: rye}}
    data: {text: Rye}
---
apiVersion: mill.example.org/v1alpha1
kind: Supplier
metadata: {name: valley-mill}
contact: {email: orders@example.org, id: 5c1e8f0a-0000-4000-8000-000000000000, since: "2019-05-01"}
networks: [192.0.2.0/24]
gateways: [192.0.2.1, "2001:db8::1"]
prices: {rye: 3, spelt: 5}
delivery: {days: [mon, thu]}
