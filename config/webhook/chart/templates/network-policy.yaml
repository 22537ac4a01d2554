{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Values.name }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
spec:
  podSelector:
    matchExpressions:
      # The monitor and the pods of the hooks need the API server too.
      - key: app.kubernetes.io/name
        operator: In
        values: [{{ .Values.name }}, {{ .Values.name }}-monitor, {{ .Values.name }}-guard, {{ .Values.name }}-test]
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: {{ .Values.port }}
          protocol: TCP
      {{- with .Values.networkPolicy.webhookFrom }}
      from: {{ toJson . }}
      {{- end }}
    - ports:
        - port: {{ .Values.metricsPort }}
          protocol: TCP
      {{- with .Values.networkPolicy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
    - ports:
        - port: {{ .Values.healthPort }}
          protocol: TCP
  egress:
    {{- with .Values.networkPolicy.egress }}
    {{- toYaml . | nindent 4 }}
    {{- else }}
    # A policy sees the API server's own port, and not its Service's.
    - ports:
        - port: 443
          protocol: TCP
        - port: 6443
          protocol: TCP
        - port: 8443
          protocol: TCP
    {{- end }}
{{- end }}
