{{- if .Values.prometheusRule.enabled }}
{{- $metadata := include "controller.metadata" . | fromYaml }}
{{- $_ := set $metadata "labels" (merge (dict) .Values.prometheusRule.labels $metadata.labels) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | trim | nindent 2 }}
{{- end }}
