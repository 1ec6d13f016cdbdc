# payments as Rancher knows it. Apply this to Rancher's own cluster, `local`.
# Deleting the Cluster deletes it from Rancher, so never prune it.
---
apiVersion: management.cattle.io/v3
kind: Cluster
metadata:
  name: c-2qp2e
spec:
  displayName: payments
  eksConfig:
    imported: true
    amazonCredentialSecret: cattle-global-data:cc-8d7fq
    displayName: payments
    region: eu-west-1
