apiVersion: v2
name: drover
description: Bring Kubernetes clusters into Rancher and keep their agents healthy
type: application
version: 0.0.0
appVersion: 0.0.0
annotations:
  catalog.cattle.io/display-name: Drover
  catalog.cattle.io/namespace: cattle-ui-plugin-system
  catalog.cattle.io/os: linux
  catalog.cattle.io/permits-os: linux,windows
  catalog.cattle.io/rancher-version: ">= 2.10.0-0"
  catalog.cattle.io/scope: management
  catalog.cattle.io/ui-component: plugins
  catalog.cattle.io/ui-extensions-version: ">= 3.0.0 < 4.0.0"
