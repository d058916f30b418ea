{{- if .Values.grafanaDashboard.enabled }}
{{- $metadata := include "controller.metadata" . | fromYaml }}
{{- $_ := set $metadata "name" (printf "%s-dashboard" $metadata.name) }}
{{- $_ = set $metadata "labels" (merge (dict) .Values.grafanaDashboard.labels $metadata.labels) }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- toYaml $metadata | nindent 2 }}
data:
  doris.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
