{{/*
The Deployment. Takes `root` and, all optional, what one controller adds: lists of `args`, `env`,
`volumes` and `volumeMounts`, and a `selector` to use in place of the standard one.
*/}}
{{- define "controller.deployment" -}}
{{- $own := . }}
{{- with .root -}}
{{- if and (gt (int .Values.replicaCount) 1) (not .Values.leaderElection.enabled) }}
{{- fail "replicaCount above 1 needs leaderElection.enabled, or every replica would act at once" }}
{{- end }}
{{- $selector := $own.selector | default (include "controller.selectorLabels" . | fromYaml) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "controller.metadata" . | nindent 2 }}
  {{- with .Values.deploymentAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  replicas: {{ int .Values.replicaCount }}
  {{- if not .Values.leaderElection.enabled }}
  # With no lease, the old pod must be gone before the new one acts.
  strategy:
    type: Recreate
  {{- else }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  {{- end }}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "controller.labels" . | fromYaml) $selector .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "controller.serviceAccountName" . | quote }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: {{ include "controller.binary" . }}
          image: {{ include "controller.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- if .Values.leaderElection.enabled }}
            - --leader-elect
            {{- end }}
            - --metrics-bind-address=:{{ int .Values.ports.metrics }}
            - --health-probe-bind-address=:{{ int .Values.ports.health }}
            - --log-format={{ .Values.logFormat }}
            {{- range uniq .Values.watchNamespaces }}
            - --namespace={{ . }}
            {{- end }}
            {{- range concat ($own.args | default list) .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- $env := list (dict "name" "LOG_LEVEL" "value" .Values.logLevel) }}
          env:
            {{- /* Server-side apply refuses a name that stands twice, so extraEnv replaces ours. */}}
            {{- $replaced := dict }}
            {{- range .Values.extraEnv }}
            {{- $_ := set $replaced .name true }}
            {{- end }}
            {{- range concat $env ($own.env | default list) }}
            {{- if not (hasKey $replaced .name) }}
            {{- list . | toYaml | nindent 12 }}
            {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ int .Values.ports.metrics }}
            - name: health
              containerPort: {{ int .Values.ports.health }}
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
            timeoutSeconds: 5
          # A start-up failure is one line that says what to do: show it in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with concat ($own.volumeMounts | default list) .Values.extraVolumeMounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with concat ($own.volumes | default list) .Values.extraVolumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if and (gt (int .Values.replicaCount) 1) (not .Values.topologySpreadConstraints) }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "controller.selectorLabels" . | nindent 14 }}
      {{- end }}
{{- end }}
{{- end }}
