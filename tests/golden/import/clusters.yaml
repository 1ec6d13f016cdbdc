version: 1
rancher:
  url: https://rancher.example.com
  version: v2.15.0
  namespaceOptions: {enabled: true, labels: {team: platform}}
  settings:
    install-uuid: 0b9c2a54-7a0e-4d0b-9a53-3f6c1d2e8a11
    cacerts: |
      -----BEGIN CERTIFICATE-----
      MIIBhzCCAS2gAwIBAgIUW1KHYlFhxzU3V3aYNVCZ63sqodYwCgYIKoZIzj0EAwIw
      GTEXMBUGA1UEAwwORHJvdmVyIHRlc3QgQ0EwHhcNMjcwMTAxMDQxNDU3WhcNNDYx
      MjI3MDQxNDU3WjAZMRcwFQYDVQQDDA5Ecm92ZXIgdGVzdCBDQTBZMBMGByqGSM49
      AgEGCCqGSM49AwEHA0IABKPIkQ2kSOllXnhKpMT/DIUoO9i5jYb2qh5Zmv9U7Zrn
      opiWZ/GXvndOpn05203xYLVy/riSXTvHivIn8vMx3IWjUzBRMB0GA1UdDgQWBBRy
      58wRVcFK4p/5r6VhLvMQjQH4wzAfBgNVHSMEGDAWgBRy58wRVcFK4p/5r6VhLvMQ
      jQH4wzAPBgNVHRMBAf8EBTADAQH/MAoGCCqGSM49BAMCA0gAMEUCIQDGYML1PpYl
      1h+GlcqdDJ6ReNz6mrJM/sSJWbXMTyVY2QIgMmnGx+TH3EmblQR+JZwrfSn5LuNa
      WPudsX68/NBTtuw=
      -----END CERTIFICATE-----
profiles:
  - name: tainted-pools
    selector: env=prod,tier in (edge,store)
    clusterAgent:
      appendTolerations:
        - {key: dedicated, operator: Equal, value: platform, effect: NoSchedule}
clusters:
  - name: shop-eu
    route: import
    id: c-a1b3e
    description: "Storefront: yes"
    labels: {env: prod, tier: edge}
    registry: {url: mirror.example.com/docker.io}
    agentEnvVars:
      - {name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}
      - {name: NO_PROXY, value: "10.0.0.0/8,.svc,.cluster.local"}
    clusterAgent:
      overrideResourceRequirements: {requests: {cpu: 0.25, memory: 1024Mi}}
      schedulingCustomization:
        priorityClass: {value: 1000}
        podDisruptionBudget: {maxUnavailable: 1}
    webhook: {replicaCount: 2}
