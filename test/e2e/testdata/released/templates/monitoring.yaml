{{- if .Values.monitoring.serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Values.name }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labelsWith" (list . .Values.monitoring.labels) | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "zookeeper-webhook.selector" . | nindent 6 }}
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
    {{- include "zookeeper-webhook.labelsWith" (list . .Values.monitoring.labels) | nindent 4 }}
spec:
  groups:
    - name: zookeeper-webhook
      rules:
        # A failed scrape ends a replica's series at once, and one with no valid certificate cannot answer.
        - alert: ZookeeperWebhookDown
          expr: absent(zookeeper_webhook_certificate_expiry_timestamp_seconds > time())
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No replica answers, so ZookeeperClusters cannot be created or changed, or go unchecked. Running ones go on.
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
            summary: The slowest 1% of requests take over a second. Check the CPU limit, and whether reads time out.
        - alert: ZookeeperWebhookCannotRead
          expr: sum by (resource, reason) (increase(zookeeper_webhook_state_read_failures_total[1h])) > 10
          for: 10m
          labels:
            severity: info
          annotations:
            summary: Verdicts go without some cluster checks. If the reason is forbidden, grant the RBAC or turn the checks off.
{{- end }}
