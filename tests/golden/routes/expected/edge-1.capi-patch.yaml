# Makes Rancher Turtles import edge-1. Use it as a patch:
# kubectl --context CONTEXT -n edge patch clusters.cluster.x-k8s.io edge-1 --type merge --patch-file edge-1.capi-patch.yaml
metadata:
  labels:
    cluster-api.cattle.io/rancher-auto-import: "true"
