version: 1
rancher:
  url: https://rancher.example.com
  version: v2.10.4
  settings: {agent-tls-mode: system-store}
clusters:
  - {name: lab, route: import, id: c-7xk2p}
  - {name: made-in-form, route: import, id: c-m-7xk2p4bd, fleetAgent: {appendTolerations: [{key: pool}]}}
  - name: payments
    route: register
    eks: {name: payments, region: eu-west-1, credential: "cattle-global-data:cc-8d7fq"}
  - name: billing
    route: register
    aks: {name: Billing, resourceGroup: platform, resourceLocation: westeurope, credential: "cattle-global-data:cc-2b4dz"}
  - name: search
    route: register
    gke: {name: search, projectID: example-project, zone: europe-west4-a, credential: "cattle-global-data:cc-9kq5t"}
  - {name: edge-1, route: capi, namespace: edge}
  - name: store
    route: custom
    kubernetesVersion: v1.31.4+rke2r1
    registry: {url: mirror.example.com}
    agentEnvVars:
      - {name: MOTTO, value: "it's $HOME"}
