# lab as Rancher knows it. Apply this to Rancher's own cluster, `local`.
# Deleting the Cluster deletes it from Rancher, so never prune it.
---
apiVersion: management.cattle.io/v3
kind: Cluster
metadata:
  name: c-7xk2p
spec:
  displayName: lab
