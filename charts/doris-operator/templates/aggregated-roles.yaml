{{- if .Values.dorisOperator.enableAggregatedClusterRole }}
{{- $verbs := dict "view" (list "get" "list" "watch") "edit" (list "create" "update" "patch" "delete" "deletecollection") }}
{{- $kinds := dict "doris.selectdb.com" (list "dorisclusters" "dorisbackups" "dorisrestores" "dorisscheduledbackups" "dorisusers") "disaggregated.cluster.doris.com" (list "dorisdisaggregatedclusters") }}
{{- range $role, $granted := $verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "controller.globalName" $ }}:{{ $role }}
  labels:
    {{- include "controller.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  {{- range $group, $resources := $kinds }}
  - apiGroups: [{{ $group }}]
    resources:
      {{- range $resources }}
      - {{ . }}
      {{- if eq $role "view" }}
      - {{ . }}/status
      {{- end }}
      {{- end }}
    verbs: {{ toJson $granted }}
  {{- end }}
{{- end }}
{{- end }}
