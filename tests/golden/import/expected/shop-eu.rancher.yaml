# shop-eu as Rancher knows it. Apply this to Rancher's own cluster, `local`.
# Deleting the Cluster deletes it from Rancher, so never prune it.
# It holds a credential: keep it out of Git.
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-eu-registry
  namespace: fleet-default
data:
  .dockerconfigjson: eyJhdXRocyI6eyJtaXJyb3IuZXhhbXBsZS5jb20vZG9ja2VyLmlvIjp7InVzZXJuYW1lIjoicHVsbGVyIiwicGFzc3dvcmQiOiJhXHUwMDNjYlx1MDAyNmMiLCJhdXRoIjoiY0hWc2JHVnlPbUU4WWlaaiJ9fX0=
type: kubernetes.io/dockerconfigjson
---
apiVersion: management.cattle.io/v3
kind: Cluster
metadata:
  name: c-a1b3e
  labels:
    env: prod
    tier: edge
  annotations:
    rancher.io/imported-cluster-version-management: "false"
    rancher.io/operations-enabled: "false"
spec:
  displayName: shop-eu
  description: "Storefront: yes"
  importedConfig:
    privateRegistryURL: mirror.example.com/docker.io
    privateRegistryPullSecrets:
    - shop-eu-registry
  agentEnvVars:
  - name: HTTPS_PROXY
    value: http://agent:p%40ss%20word@proxy.example.com:3128
  - name: NO_PROXY
    value: 10.0.0.0/8,.svc,.cluster.local
  clusterAgentDeploymentCustomization:
    appendTolerations:
    - effect: NoSchedule
      key: dedicated
      operator: Equal
      value: platform
    overrideResourceRequirements:
      requests:
        cpu: 250m
        memory: 1Gi
    schedulingCustomization:
      priorityClass:
        value: 1000
      podDisruptionBudget:
        maxUnavailable: "1"
  webhookDeploymentCustomization:
    replicaCount: 2
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    management.cattle.io/system-namespace: "true"
  name: c-a1b3e
---
apiVersion: v1
kind: Secret
metadata:
  name: crt-token-drover
  namespace: c-a1b3e
data:
  token: YmNkZmdoamtsbW5wcXJzdHZ3eHoyNDU2Nzg5YmNkZmdoamtsbW5wcXJzdHZ3eHoyNDU2Nzg5
type: Opaque
---
apiVersion: management.cattle.io/v3
kind: ClusterRegistrationToken
metadata:
  name: drover
  namespace: c-a1b3e
spec:
  clusterName: c-a1b3e
status:
  tokenSecretName: crt-token-drover
