{{- if .Values.monitoring.serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Values.name }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "zookeeper-webhook.labels" . | nindent 6 }}
  endpoints:
    - port: metrics
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Values.name }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: zookeeper-webhook
      rules:
        - alert: ZookeeperWebhookCertificateExpiring
          expr: min(zookeeper_webhook_certificate_expiry_timestamp_seconds) - time() < 86400
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: The serving certificate expires within a day and was not renewed. See the webhook's log.
        - alert: ZookeeperWebhookErrors
          expr: sum by (hook) (rate(zookeeper_webhook_requests_total{result="error"}[5m])) / sum by (hook) (rate(zookeeper_webhook_requests_total[5m])) > 0.01
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: More than 1% of requests get no verdict. See the webhook's log.
        - alert: ZookeeperWebhookSlow
          expr: histogram_quantile(0.99, sum by (hook, le) (rate(zookeeper_webhook_request_duration_seconds_bucket[5m]))) > 1
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: The slowest 1% of requests take over a second. Check the CPU limit.
{{- end }}
