{{- range .Values.objects }}
---
{{ toPrettyJson . }}
{{- end }}
