apiVersion: catalog.cattle.io/v1
kind: UIPlugin
metadata:
  # Rancher looks only in this namespace, and the entry script's file name depends on this name.
  name: drover
  namespace: cattle-ui-plugin-system
  labels:
    app.kubernetes.io/name: drover
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
    app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
    app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
spec:
  plugin:
    name: drover
    version: {{ .Chart.AppVersion | quote }}
    {{- $advice := printf "set plugin.endpoint to the address of extensions/drover/%s in the chart repository" .Chart.AppVersion }}
    endpoint: {{ required $advice .Values.plugin.endpoint | trimSuffix "/" | quote }}
    noCache: false
    noAuth: false
    # The chart's annotations decide whether Rancher installs the plugin, and these whether the dashboard loads it.
    metadata:
      {{- range list "display-name" "rancher-version" "ui-extensions-version" }}
      {{- $key := print "catalog.cattle.io/" . }}
      {{ $key }}: {{ index $.Chart.Annotations $key | quote }}
      {{- end }}
