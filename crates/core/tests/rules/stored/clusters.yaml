version: 1
rancher:
  url: https://rancher.example.com
  version: v2.15.0
  settings: {agent-tls-mode: system-store}
profiles:
  - name: tainted-pools
    selector: env=prod,tier in (edge,store)
    agentEnvVars: [{name: TZ, value: UTC}, {name: LEVEL, value: info}]
    clusterAgent:
      appendTolerations: [{key: dedicated, operator: Equal, value: platform, effect: NoSchedule}]
      overrideResourceRequirements: {requests: {cpu: 250m, memory: 512Mi}}
  - name: everywhere
    selector: ""
    fleetAgent: {overrideAffinity: {}}
    webhook: {replicaCount: 2}
clusters:
  - name: shop-eu
    route: import
    id: c-7xk2p
    description: Storefront
    labels: {env: prod, tier: edge}
    annotations: {example.com/owner: shop}
    versionManagement: false
    registry: {url: mirror.example.com/docker.io}
    agentEnvVars: [{name: TZ, value: CET}]
    clusterAgent:
      appendTolerations: [{key: spot, operator: Exists}]
      overrideResourceRequirements: {requests: {memory: 1Gi}}
  - {name: edge-1, route: capi, namespace: stores}
  - {name: plant, route: custom, kubernetesVersion: v1.34.1+k3s1}
  - name: payments
    route: register
    eks: {name: payments, region: eu-west-1, credential: "cattle-global-data:cc-8d7fq"}
  - {name: legacy, route: existing, unset: [fleetAgent]}
