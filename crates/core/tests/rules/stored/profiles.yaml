version: 1
rancher:
  url: https://rancher.example.com
profiles:
- name: everywhere
  selector: env=prod
  scope: rancher
  agentEnvVars:
  - name: TZ
    value: CET
- name: one
  clusters:
  - c-0000a
  unset:
  - clusterAgent.appendTolerations.old
