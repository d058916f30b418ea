{{- if .Values.grafanaDashboard.enabled }}
{{- $metadata := include "controller.metadata" . | fromYaml }}
{{- $_ := set $metadata "name" (printf "%s-dashboard" $metadata.name) }}
{{- $_ := set $metadata "labels" (merge (dict) .Values.grafanaDashboard.labels $metadata.labels) }}
{{- $clickhouse := .Values.clickhouse }}
{{- $dashboard := .Files.Get "files/dashboard.json" }}
{{- /* The file names the default tables, so that it can also be imported as it is. */}}
{{- $tables := dict "flows" $clickhouse.flowsTable "tadetector" $clickhouse.resultsTable "tadetector_series" $clickhouse.seriesTable }}
{{- range $default, $table := $tables }}
{{- $dashboard = replace (printf "`default`.`%s`" $default) (printf "`%s`.`%s`" $clickhouse.database $table) $dashboard }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- toYaml $metadata | nindent 2 }}
data:
  tad-controller.json: |
    {{- trim $dashboard | nindent 4 }}
{{- end }}
