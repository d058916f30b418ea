{{- define "tad-controller.pod" -}}
{{- $clickhouse := .Values.clickhouse }}
{{- $sparkImage := printf "%s-spark:%s" (include "controller.repository" .) (include "controller.tag" .) }}
args:
  - {{ print "--clickhouse-database=" $clickhouse.database | quote }}
  - {{ print "--flows-table=" $clickhouse.flowsTable | quote }}
  - {{ print "--results-table=" $clickhouse.resultsTable | quote }}
  - {{ print "--series-table=" $clickhouse.seriesTable | quote }}
  {{- if $clickhouse.createFlowsTable }}
  - --create-flows-table
  {{- end }}
  {{- with $clickhouse.cluster }}
  - {{ print "--clickhouse-cluster=" . | quote }}
  {{- end }}
  - --insert-lag={{ int $clickhouse.insertLag }}
  - --flow-record-interval={{ int .Values.flowRecordInterval }}
  {{- range .Values.allFlowsNamespaces }}
  - {{ print "--all-flows-namespaces=" . | quote }}
  {{- end }}
  {{- with .Values.theiaNamespace }}
  - {{ print "--theia-namespace=" . | quote }}
  {{- end }}
  {{- if .Values.sweepUnowned }}
  - --sweep-unowned
  {{- end }}
  {{- if $clickhouse.credentials.secretName }}
  - --clickhouse-credentials-dir=/etc/clickhouse/credentials
  {{- end }}
  {{- if $clickhouse.ca.secretName }}
  - --clickhouse-ca-file=/etc/clickhouse/ca/ca.crt
  {{- end }}
  - --default-engine={{ .Values.defaultEngine }}
  - --max-concurrent-jobs={{ int .Values.maxConcurrentJobs }}
  - {{ print "--spark-image=" (.Values.spark.image | default $sparkImage) | quote }}
  {{- with .Values.spark.version }}
  - {{ print "--spark-version=" . | quote }}
  {{- end }}
  - {{ print "--spark-service-account=" .Values.spark.serviceAccount | quote }}
  - {{ print "--spark-secret-name=" .Values.spark.secretName | quote }}
  - --spark-start-timeout={{ int .Values.spark.startTimeout }}
env:
  - name: CLICKHOUSE_URL
    value: {{ quote $clickhouse.url }}
volumeMounts:
  {{- if $clickhouse.credentials.secretName }}
  - name: clickhouse-credentials
    mountPath: /etc/clickhouse/credentials
    readOnly: true
  {{- end }}
  {{- if $clickhouse.ca.secretName }}
  - name: clickhouse-ca
    mountPath: /etc/clickhouse/ca
    readOnly: true
  {{- end }}
volumes:
  {{- with $clickhouse.credentials.secretName }}
  - name: clickhouse-credentials
    secret:
      secretName: {{ quote . }}
      items:
        - {key: {{ quote $clickhouse.credentials.usernameKey }}, path: username}
        - {key: {{ quote $clickhouse.credentials.passwordKey }}, path: password}
  {{- end }}
  {{- with $clickhouse.ca.secretName }}
  - name: clickhouse-ca
    secret:
      secretName: {{ quote . }}
      items:
        - {key: {{ quote $clickhouse.ca.key }}, path: ca.crt}
  {{- end }}
{{- end }}

{{- include "controller.deployment" (set (include "tad-controller.pod" . | fromYaml) "root" .) }}
