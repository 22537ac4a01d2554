{{- if (.Values.networkPolicy).enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Values.name }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
spec:
  podSelector:
    {{- if and .Values.conversion.enabled .Values.conversion.guardUninstall }}
    matchExpressions:
      # The Job that guards an uninstall needs the API server too.
      - key: app.kubernetes.io/name
        operator: In
        values: [{{ .Values.name }}, {{ .Values.name }}-guard]
    {{- else }}
    matchLabels:
      {{- include "zookeeper-webhook.selector" . | nindent 6 }}
    {{- end }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: {{ .Values.port }}
      {{- with .Values.networkPolicy.webhookFrom }}
      from: {{ toJson . }}
      {{- end }}
    - ports:
        - port: {{ .Values.metricsPort }}
      {{- with .Values.networkPolicy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
    - ports:
        - port: {{ .Values.healthPort }}
  egress:
    {{- with .Values.networkPolicy.egress }}
    {{- toYaml . | nindent 4 }}
    {{- else }}
    # A policy sees the API server's own port, and not its Service's.
    - ports:
        - port: 443
        - port: 6443
        - port: 8443
    {{- end }}
{{- end }}
