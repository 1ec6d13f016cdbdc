# search as Rancher knows it. Apply this to Rancher's own cluster, `local`.
# Deleting the Cluster deletes it from Rancher, so never prune it.
---
apiVersion: management.cattle.io/v3
kind: Cluster
metadata:
  name: c-czhy5
spec:
  displayName: search
  gkeConfig:
    imported: true
    googleCredentialSecret: cattle-global-data:cc-9kq5t
    clusterName: search
    projectID: example-project
    zone: europe-west4-a
