{{- /* Helm deletes no hook on upgrade, rollback or uninstall, and none is rendered for an object that exists. */}}
{{- $hook := dict "helm.sh/hook" "post-install,post-upgrade" "helm.sh/hook-delete-policy" "hook-failed" }}
{{- if not (lookup "v1" "Namespace" "" "kube-system") }}
  {{- /* Argo CD and `helm template` cannot look at the cluster, so a Job does. */}}
  {{- range required "This chart needs access to the cluster." .Values.job }}
---
{{ toPrettyJson . }}
  {{- end }}
{{- else if not (lookup "apps/v1" "Deployment" "cattle-system" "cattle-cluster-agent") }}
  {{- range (lookup "batch/v1" "Job" "default" "").items }}
    {{- if hasPrefix "cattle-cleanup-" .metadata.name }}
      {{- fail (printf "Rancher's clean-up Job default/%s would delete the agent. Wait until it is gone, or delete it." .metadata.name) }}
    {{- end }}
  {{- end }}
  {{- $objects := list }}
  {{- range .Values.support }}
    {{- if not (lookup .apiVersion .kind (.metadata.namespace | default "") .metadata.name) }}
      {{- $objects = append $objects . }}
    {{- end }}
  {{- end }}
  {{- range $name, $data := .Values.secrets }}
    {{- $type := hasKey $data ".dockerconfigjson" | ternary "kubernetes.io/dockerconfigjson" "Opaque" }}
    {{- $replace := dict "helm.sh/hook-delete-policy" "before-hook-creation" }}
    {{- $metadata := dict "name" $name "namespace" "cattle-system" "annotations" $replace }}
    {{- $objects = append $objects (dict "apiVersion" "v1" "kind" "Secret" "metadata" $metadata "type" $type "data" $data) }}
  {{- end }}
  {{- /* With this record, Rancher's `kubectl apply` removes what it no longer wants. */}}
  {{- $agent := deepCopy .Values.deployment }}
  {{- $_ := set $agent.metadata.annotations "kubectl.kubernetes.io/last-applied-configuration" (toJson .Values.deployment) }}
  {{- range $order, $object := append $objects $agent }}
    {{- $marks := merge (dict "helm.sh/hook-weight" (toString $order)) ($object.metadata.annotations | default dict) $hook }}
    {{- $_ := set $object.metadata "annotations" $marks }}
---
{{ toPrettyJson $object }}
  {{- end }}
{{- end }}
