# billing as Rancher knows it. Apply this to Rancher's own cluster, `local`.
# Deleting the Cluster deletes it from Rancher, so never prune it.
---
apiVersion: management.cattle.io/v3
kind: Cluster
metadata:
  name: c-124uv
spec:
  displayName: billing
  aksConfig:
    imported: true
    azureCredentialSecret: cattle-global-data:cc-2b4dz
    clusterName: Billing
    resourceGroup: platform
    resourceLocation: westeurope
