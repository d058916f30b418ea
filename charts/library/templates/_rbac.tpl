{{/* A role and its binding. Takes `root`, `name`, `rules` and, for a Role, `namespace`. */}}
{{- define "controller.grant" }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" .name "labels" (include "controller.labels" .root | fromYaml) }}
{{- with .namespace }}
{{- $_ := set $metadata "namespace" . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "controller.serviceAccountName" .root | quote }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}

{{/*
The ServiceAccount and what it may do: the rules of files/rules.yaml, events and its own Lease.
With watchNamespaces nothing is granted across the cluster, so the `cluster` rules are left out.
*/}}
{{- define "controller.rbac" }}
{{- if .Values.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "controller.serviceAccountName" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "controller.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- if .Values.rbac.create }}
{{- $file := .Files.Get "files/rules.yaml" | required "files/rules.yaml is missing" | fromYaml }}
{{- with $file.Error }}
{{- fail (printf "files/rules.yaml: %s" .) }}
{{- end }}
{{- $events := dict "apiGroups" (list "events.k8s.io") "resources" (list "events") "verbs" (list "create" "patch") }}
{{- $rules := append ($file.namespaced | default list) $events }}
{{- $name := include "controller.globalName" . }}
{{- range uniq .Values.watchNamespaces }}
{{- include "controller.grant" (dict "root" $ "name" $name "namespace" . "rules" $rules) }}
{{- else }}
{{- include "controller.grant" (dict "root" $ "name" $name "rules" (concat $rules ($file.cluster | default list))) }}
{{- end }}
{{- if .Values.leaderElection.enabled }}
{{- /* A request to create has no name yet, so that verb cannot be limited to one Lease. */}}
{{- $leases := dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") }}
{{- $create := merge (dict "verbs" (list "create")) $leases }}
{{- $hold := merge (dict "verbs" (list "get" "update") "resourceNames" (list (index .Chart.Annotations "lease"))) $leases }}
{{- $name := printf "%s-leader-election" (include "controller.fullname" .) }}
{{- include "controller.grant" (dict "root" . "name" $name "namespace" .Release.Namespace "rules" (list $create $hold)) }}
{{- end }}
{{- end }}
{{- end }}
