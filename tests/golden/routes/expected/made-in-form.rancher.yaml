# made-in-form as Rancher knows it. Apply this to Rancher's own cluster, `local`.
# Deleting the Cluster deletes it from Rancher, so never prune it.
---
apiVersion: provisioning.cattle.io/v1
kind: Cluster
metadata:
  name: made-in-form
  namespace: fleet-default
  annotations:
    provisioning.cattle.io/management-cluster-name: c-m-7xk2p4bd
spec:
  fleetAgentDeploymentCustomization:
    appendTolerations:
    - key: pool
