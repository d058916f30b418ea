{{/* With one replica, a budget would either protect nothing or block a node's drain for ever. */}}
{{- define "controller.podDisruptionBudget" -}}
{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicaCount) 1) -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "controller.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "controller.selectorLabels" . | nindent 6 }}
{{- end }}
{{- end }}

{{- define "controller.serviceMonitor" -}}
{{- if .Values.serviceMonitor.enabled -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "controller.fullname" . | replace "." "-" }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "controller.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "controller.selectorLabels" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ int .Values.ports.metrics }}
      targetPort: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "controller.fullname" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- mergeOverwrite (include "controller.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "controller.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: metrics
      path: /metrics
      # A metric's own `namespace` label names the object that it is about, not the controller's pod.
      honorLabels: true
      {{- range $field, $value := pick .Values.serviceMonitor "interval" "scrapeTimeout" "relabelings" "metricRelabelings" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- end }}
{{- end }}

{{/* The kubelet's probes need no rule: a pod always accepts connections from its own node. */}}
{{- define "controller.networkPolicy" -}}
{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "controller.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "controller.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: metrics
          protocol: TCP
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  egress:
    {{- toYaml .Values.networkPolicy.egress | nindent 4 }}
{{- end }}
{{- end }}
