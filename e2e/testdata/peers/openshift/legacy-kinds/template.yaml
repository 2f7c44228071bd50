apiVersion: v1
kind: Template
metadata: {name: kinds}
parameters: [{name: KIND}]
objects:
  - {apiVersion: v1, kind: "${KIND}", metadata: {name: a}, spec: {to: {name: a}}}
  - {apiVersion: v1, kind: BuildConfig, metadata: {name: a}}
  - {apiVersion: v1, kind: ClusterResourceQuota, metadata: {name: a}}
  - {apiVersion: v1, kind: Deployment, metadata: {name: a}}
  - apiVersion: v1
    kind: DeploymentConfig
    metadata: {name: a}
    spec: {template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}
  - {apiVersion: v1, kind: EgressNetworkPolicy, metadata: {name: a}}
  - {apiVersion: v1, kind: Group, metadata: {name: a}}
  - {apiVersion: v1, kind: ImageStreamTag, metadata: {name: a}}
  - {apiVersion: v1, kind: OAuthClient, metadata: {name: a}}
  - {apiVersion: v1, kind: ProjectRequest, metadata: {name: a}}
  - {apiVersion: v1, kind: RoleBinding, metadata: {name: a}}
  - {apiVersion: v1, kind: SecurityContextConstraints, metadata: {name: a}}
  - {apiVersion: v1, kind: Service, metadata: {name: a}}
