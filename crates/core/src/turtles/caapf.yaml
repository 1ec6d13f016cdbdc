apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: FleetAddonConfig
metadata:
  name: fleet-addon-config
spec:
  clusterClass: {patchResource: true, setOwnerReferences: true}
  cluster:
    agentNamespace: cattle-fleet-system
    applyClassGroup: true
    patchResource: true
    setOwnerReferences: true
    selector:
      matchLabels: {cluster-api.cattle.io/rancher-auto-import: "true"}
      matchExpressions: [{key: cluster-api.cattle.io/disable-fleet-auto-import, operator: DoesNotExist}]
    namespaceSelector:
      matchLabels: {cluster-api.cattle.io/rancher-auto-import: "true"}
      matchExpressions: [{key: cluster-api.cattle.io/disable-fleet-auto-import, operator: DoesNotExist}]
