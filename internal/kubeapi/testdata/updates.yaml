# Each document is an object and edits to it, as JSON merge patches. The key of
# a refused edit is the path of its problem. The end-to-end tests apply each.
object:
  apiVersion: apps/v1
  kind: Deployment
  spec:
    selector: {matchLabels: {app: shop}}
    template:
      metadata: {labels: {app: shop, tier: web}}
      spec: {containers: [{name: shop, image: "shop:1"}]}
refused:
  spec.selector.matchLabels.tier: {spec: {selector: {matchLabels: {tier: web}}}}
allowed:
  - {spec: {replicas: 3, template: {metadata: {labels: {tier: edge}}}}}
  - {spec: {selector: {matchExpressions: []}}}
---
object:
  apiVersion: apps/v1
  kind: DaemonSet
  spec:
    selector: {matchLabels: {app: shop, tier: web}}
    template:
      metadata: {labels: {app: shop, tier: web}}
      spec: {containers: [{name: shop, image: "shop:1"}]}
refused:
  spec.selector.matchLabels.tier: {spec: {selector: {matchLabels: {tier: null}}}}
---
object:
  apiVersion: apps/v1
  kind: ReplicaSet
  spec:
    selector: {matchLabels: {app: shop}}
    template:
      metadata: {labels: {app: shop}}
      spec: {containers: [{name: shop, image: "shop:1"}]}
refused:
  spec.selector.matchExpressions: {spec: {selector: {matchExpressions: [{key: app, operator: Exists}]}}}
---
object:
  apiVersion: apps/v1
  kind: StatefulSet
  spec:
    serviceName: ledger
    selector: {matchLabels: {app: ledger}}
    template:
      metadata: {labels: {app: ledger, tier: store}}
      spec: {containers: [{name: ledger, image: "ledger:1"}]}
    volumeClaimTemplates:
      - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
refused:
  spec.selector.matchLabels.tier: {spec: {selector: {matchLabels: {tier: store}}}}
  spec.serviceName: {spec: {serviceName: books}}
  spec.podManagementPolicy: {spec: {podManagementPolicy: Parallel}}
  spec.volumeClaimTemplates: {spec: {volumeClaimTemplates: null}}
  spec.volumeClaimTemplates[0].spec.resources.requests.storage:
    spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]}
  spec.volumeClaimTemplates[0].metadata.labels:
    spec: {volumeClaimTemplates: [{metadata: {name: data, labels: {v: "2"}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}
  spec.volumeClaimTemplates[0].spec.storageClassName:
    spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}
allowed:
  - {spec: {replicas: 5, minReadySeconds: 10, podManagementPolicy: OrderedReady, updateStrategy: {type: OnDelete, rollingUpdate: null}}}
  - spec:
      volumeClaimTemplates:
        - apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: data, creationTimestamp: null, annotations: {}}
          spec: {accessModes: [ReadWriteOnce], volumeMode: Filesystem, resources: {requests: {storage: 1073741824}}}
          status: {}
---
object:
  apiVersion: batch/v1
  kind: Job
  spec:
    completions: 2
    parallelism: 2
    template:
      spec: {restartPolicy: Never, containers: [{name: run, image: "run:1"}]}
refused:
  spec.template.spec.containers[0].image: {spec: {template: {spec: {containers: [{name: run, image: "run:2"}]}}}}
  spec.template.metadata: {spec: {template: {metadata: {annotations: {checksum: abc}}}}}
  spec.template.spec.automountServiceAccountToken: {spec: {template: {spec: {automountServiceAccountToken: false}}}}
  spec.completions: {spec: {completions: 3}}
  spec.completionMode: {spec: {completionMode: Indexed}}
  spec.podFailurePolicy: {spec: {podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [3]}}]}}}
allowed:
  - {spec: {parallelism: 1, backoffLimit: 1, activeDeadlineSeconds: 60, completionMode: NonIndexed}}
  - spec:
      template:
        spec:
          dnsPolicy: ClusterFirst
          hostNetwork: false
          securityContext: {}
          containers: [{name: run, image: "run:1", imagePullPolicy: IfNotPresent, resources: {}, env: []}]
---
object:
  apiVersion: batch/v1
  kind: Job
  spec:
    suspend: true
    completionMode: Indexed
    completions: 2
    parallelism: 2
    manualSelector: true
    selector: {matchLabels: {run: once}}
    template:
      metadata: {labels: {run: once, tier: batch}}
      spec: {restartPolicy: Never, containers: [{name: run, image: "run:1"}]}
refused:
  spec.selector.matchLabels.tier: {spec: {selector: {matchLabels: {tier: batch}}}}
allowed:
  - {spec: {completions: 3, parallelism: 3}}
  - {spec: {template: {spec: {nodeSelector: {disk: ssd}}}}}
---
object:
  apiVersion: batch/v1
  kind: Job
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: run, image: run, resources: {limits: {cpu: 0.7}}}]}}}
allowed:
  - {spec: {template: {spec: {containers: [{name: run, image: run, imagePullPolicy: Always, resources: {limits: {cpu: 700m}}}]}}}}
---
object:
  apiVersion: batch/v1
  kind: CronJob
  spec:
    schedule: "@daily"
    jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: run, image: "run:1"}]}}}}
allowed:
  - {spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: run, image: "run:2"}]}}}}}}
---
object:
  apiVersion: v1
  kind: Pod
  spec: {containers: [{name: run, image: "run:1"}]}
refused:
  spec.restartPolicy: {spec: {restartPolicy: Never}}
  spec.containers: {spec: {containers: [{name: run, image: "run:1"}, {name: more, image: "run:1"}]}}
  spec.containers[0].name: {spec: {containers: [{name: walk, image: "run:1"}]}}
  spec.containers[0].command: {spec: {containers: [{name: run, image: "run:1", command: [go]}]}}
  spec.containers[0].args: {spec: {containers: [{name: run, image: "run:1", args: [fast]}]}}
  spec.containers[0].env: {spec: {containers: [{name: run, image: "run:1", env: [{name: A, value: b}]}]}}
allowed:
  - {spec: {restartPolicy: Always, containers: [{name: run, image: "run:2"}]}}
---
object: {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}}
refused:
  spec.clusterIP: {spec: {clusterIP: None}}
allowed:
  - {spec: {type: NodePort, selector: {app: shop}}}
  - {spec: {type: ExternalName, externalName: example.com}}
---
object: {apiVersion: v1, kind: Service, spec: {clusterIP: None, selector: {app: a}, ports: [{port: 80}]}}
refused:
  spec.clusterIP: {spec: {clusterIP: 10.96.0.77}}
allowed:
  - {spec: {clusterIP: null}}
---
object: {apiVersion: v1, kind: Service, spec: {type: LoadBalancer, loadBalancerClass: example.com/a, ports: [{port: 80}]}}
refused:
  spec.loadBalancerClass: {spec: {loadBalancerClass: example.com/b}}
allowed:
  - {spec: {type: NodePort, loadBalancerClass: null}}
---
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  spec: {accessModes: [ReadWriteOnce], storageClassName: fast, volumeName: disk-1, resources: {requests: {storage: 2Gi}}}
status: {phase: Bound, capacity: {storage: 2Gi}}
refused:
  spec.accessModes[0]: {spec: {accessModes: [ReadWriteMany]}}
  spec.storageClassName: {spec: {storageClassName: slow}}
  spec.volumeName: {spec: {volumeName: disk-2}}
  spec.volumeMode: {spec: {volumeMode: Block}}
  spec.selector: {spec: {selector: {matchLabels: {disk: ssd}}}}
  spec.resources.requests.storage: {spec: {resources: {requests: {storage: 1Gi}}}}
allowed:
  - {spec: {resources: {requests: {storage: 3Gi}}}}
  - {spec: {volumeMode: Filesystem, resources: {requests: {storage: 2048Mi}}}}
---
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
allowed:
  - {spec: {storageClassName: fast, volumeName: disk-1}}
---
object:
  apiVersion: v1
  kind: PersistentVolume
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: a.example.com, volumeHandle: one}}
refused:
  spec.volumeMode: {spec: {volumeMode: Block}}
  spec.csi.driver: {spec: {csi: {driver: b.example.com}}}
  spec.csi.volumeHandle: {spec: {csi: {volumeHandle: two}}}
  spec.csi.volumeAttributes: {spec: {csi: {volumeAttributes: {share: x}}}}
allowed:
  - {spec: {capacity: {storage: 2Gi}, persistentVolumeReclaimPolicy: Delete, accessModes: [ReadWriteMany]}}
---
object:
  apiVersion: v1
  kind: PersistentVolume
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nfs: {server: a.example.com, path: /a}}
refused:
  spec.nfs.server: {spec: {nfs: {server: b.example.com}}}
---
object:
  apiVersion: v1
  kind: PersistentVolume
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}
refused:
  spec.hostPath.path: {spec: {hostPath: {path: /b}}}
allowed:
  - {spec: {hostPath: {type: ""}}}
---
object:
  apiVersion: v1
  kind: PersistentVolume
  spec:
    accessModes: [ReadWriteOnce]
    capacity: {storage: 1Gi}
    local: {path: /a}
    nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: Exists}]}]}}
refused:
  spec.local.path: {spec: {local: {path: /b}}}
---
object: {apiVersion: v1, kind: Secret, data: {user: c2hvcA==}}
refused:
  type: {type: example.com/login}
allowed:
  - {type: Opaque, immutable: true, data: {user: b3RoZXI=}}
---
object: {apiVersion: v1, kind: Secret, immutable: true, data: {user: c2hvcA==}}
refused:
  data: {stringData: {user: other}}
  immutable: {immutable: false}
allowed:
  - {stringData: {user: shop}}
---
object: {apiVersion: v1, kind: ConfigMap, immutable: true, data: {a: b}}
refused:
  data: {data: {a: c}}
  immutable: {immutable: null}
allowed:
  - {metadata: {labels: {tier: web}}}
---
object: {apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: 5}, scopes: [BestEffort, Terminating]}}
refused:
  spec.scopes: {spec: {scopes: [BestEffort]}}
allowed:
  - {spec: {hard: {pods: 6}, scopes: [Terminating, BestEffort]}}
---
object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: a}}
refused:
  roleRef.name: {roleRef: {name: b}}
allowed:
  - {roleRef: {apiGroup: rbac.authorization.k8s.io}, subjects: [{kind: User, name: a}]}
---
object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: a}}
refused:
  roleRef.name: {roleRef: {name: b}}
---
object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: a.example.com}
refused:
  provisioner: {provisioner: b.example.com}
  parameters: {parameters: {type: ssd}}
  reclaimPolicy: {reclaimPolicy: Retain}
  volumeBindingMode: {volumeBindingMode: WaitForFirstConsumer}
allowed:
  - {reclaimPolicy: Delete, volumeBindingMode: Immediate, allowVolumeExpansion: true, mountOptions: [ro]}
---
object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {requiresRepublish: false}}
refused:
  spec.attachRequired: {spec: {attachRequired: false}}
  spec.volumeLifecycleModes: {spec: {volumeLifecycleModes: [Ephemeral]}}
allowed:
  - {spec: {attachRequired: true, volumeLifecycleModes: [Persistent], requiresRepublish: true}}
---
object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 5}
refused:
  value: {value: 6}
  preemptionPolicy: {preemptionPolicy: Never}
allowed:
  - {description: five, preemptionPolicy: PreemptLowerPriority}
---
object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a}
refused:
  handler: {handler: b}
---
object: {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/a}}
refused:
  spec.controller: {spec: {controller: example.com/b}}
---
object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: []}
refused:
  addressType: {addressType: IPv6}
---
object: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: {matchLabels: {app: a}}}}
allowed:
  - {spec: {selector: {matchLabels: {app: b}}}}
---
object:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  spec:
    group: desk.example.com
    scope: Namespaced
    names: {kind: Pen, plural: pens}
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
refused:
  spec.scope: {spec: {scope: Cluster}}
  spec.names.kind: {spec: {names: {kind: Quill}}}
allowed:
  - {spec: {names: {shortNames: [pn]}}}
---
object:
  apiVersion: bakery.example.com/v1
  kind: Recipe
  spec:
    namespace: north
    allergens: [rye, wheat]
    steps: [{name: mix, kind: knead, speed: 1}, {name: rest, kind: wait}]
refused:
  spec.namespace: {spec: {namespace: south}}
  spec.allergens: {spec: {allergens: [rye, nuts]}}
  spec.steps[0].kind: {spec: {steps: [{name: rest, kind: fold}, {name: mix, kind: knead, speed: 1}]}}
allowed:
  - {spec: {allergens: [wheat, rye], namespace: null}}
  - {spec: {steps: [{name: fold, kind: fold}, {name: mix, kind: knead, speed: 3}]}}
