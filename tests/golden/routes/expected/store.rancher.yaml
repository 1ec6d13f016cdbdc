# store as Rancher knows it. Apply this to Rancher's own cluster, `local`.
# Deleting the Cluster deletes it from Rancher, so never prune it.
---
apiVersion: provisioning.cattle.io/v1
kind: Cluster
metadata:
  name: store
  namespace: fleet-default
spec:
  kubernetesVersion: v1.31.4+rke2r1
  rkeConfig:
    machineGlobalConfig:
      system-default-registry: mirror.example.com
  agentEnvVars:
  - name: MOTTO
    value: it's $HOME
