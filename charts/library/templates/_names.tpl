{{/* The controller's name. It is not .Chart.Name, which a parent chart's alias replaces. */}}
{{- define "controller.binary" -}}
{{- index .Chart.Annotations "controller" }}
{{- end }}

{{- define "controller.name" -}}
{{- .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* 55 characters leave room for the suffix of the metrics Service. */}}
{{- define "controller.fullname" -}}
{{- $name := include "controller.name" . }}
{{- $default := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $default | trunc 55 | trimSuffix "-" }}
{{- end }}

{{/* For objects outside the release's namespace, where another release may have the same name. */}}
{{- define "controller.globalName" -}}
{{- include "controller.fullname" . }}:{{ .Release.Namespace }}
{{- end }}

{{- define "controller.serviceAccountName" -}}
{{- if .Values.serviceAccount.create }}
{{- .Values.serviceAccount.name | default (include "controller.fullname" .) }}
{{- else }}
{{- required "serviceAccount.name is required when serviceAccount.create is false" .Values.serviceAccount.name }}
{{- end }}
{{- end }}

{{- define "controller.selectorLabels" -}}
app.kubernetes.io/name: {{ include "controller.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "controller.labels" -}}
{{- $labels := dict
  "app.kubernetes.io/component" "controller"
  "app.kubernetes.io/version" .Chart.AppVersion
  "app.kubernetes.io/managed-by" .Release.Service
  "helm.sh/chart" (printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63)
}}
{{- merge (include "controller.selectorLabels" . | fromYaml) $labels .Values.commonLabels | toYaml }}
{{- end }}

{{- define "controller.metadata" -}}
name: {{ include "controller.fullname" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "controller.labels" . | nindent 2 }}
{{- end }}

{{/* The image's repository. `localhost` is the node itself, so no stranger can supply the default. */}}
{{- define "controller.repository" -}}
{{- .Values.image.repository | default (printf "localhost/%s" (include "controller.binary" .)) }}
{{- end }}

{{- define "controller.tag" -}}
{{- .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "controller.image" -}}
{{- include "controller.repository" . }}:{{ include "controller.tag" . }}
{{- with .Values.image.digest }}@{{ . }}{{ end }}
{{- end }}
