{{- if (.Values.monitor).enabled }}
{{- $labels := include "zookeeper-webhook.labelsWith" (list . "-monitor" .Values.monitoring.labels) }}
{{- if .Values.monitoring.alerts }}
{{- $docs := .Values.docsURL | default "docs" | trimSuffix "/" }}
{{- $cluster := "{{ $labels.resource_namespace }}/{{ $labels.resource_name }}" }}
{{- $rule := "{{ $labels.rule }}" }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Values.name }}-monitor
  namespace: {{ .Release.Namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  groups:
    - name: zookeeper-ensembles
      rules:
        - alert: ZookeeperSplitBrain
          expr: >-
            max by (resource_namespace, resource_name) (zookeeper_webhook_cluster_findings{rule="split-brain"})
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: >-
              {{ $cluster }} is split into two ensembles, so clients get different data.
            runbook_url: "{{ $docs }}/procedures.md#recover-from-a-split-brain"
        # The delay covers the start of a cluster, and the restart of a single member.
        - alert: ZookeeperEnsembleDown
          expr: >-
            max by (resource_namespace, resource_name) (zookeeper_webhook_cluster_findings{rule="no-quorum"} or zookeeper_webhook_cluster_works == 0)
            unless on (resource_namespace, resource_name) zookeeper_webhook_cluster_findings{rule="split-brain"}
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: >-
              {{ $cluster }} serves no clients.
            runbook_url: "{{ $docs }}/procedures.md#recover-from-a-lost-quorum"
        # An ensemble of three survives no further loss during every rolling restart.
        - alert: ZookeeperEnsembleAtRisk
          expr: >-
            max by (resource_namespace, resource_name) (zookeeper_webhook_cluster_survives_losses == 0
            and on (resource_namespace, resource_name) zookeeper_webhook_cluster_works == 1
            and on (resource_namespace, resource_name) zookeeper_webhook_cluster_replicas >= 3)
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ $cluster }} would lose its quorum with one more member. Run "webhook status" for the cause.
            runbook_url: "{{ $docs }}/monitoring.md#what-status-finds"
        - alert: ZookeeperDiskNearlyFull
          expr: >-
            max by (resource_namespace, resource_name) (zookeeper_webhook_cluster_findings{rule="disk-nearly-full"})
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: >-
              The disks of {{ $cluster }} are nearly full.
            runbook_url: "{{ $docs }}/procedures.md#grow-a-disk"
        - alert: ZookeeperEnsembleInTrouble
          expr: >-
            max by (resource_namespace, resource_name, rule)
            (zookeeper_webhook_cluster_findings{in_trouble="true", rule!~"split-brain|no-quorum"})
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ $cluster }} has the finding {{ $rule }}. Run "webhook audit" for the remedy.
            runbook_url: "{{ $docs }}/rules.md#{{ $rule }}"
        - alert: ZookeeperEnsembleUnknown
          expr: >-
            max by (resource_namespace, resource_name) (zookeeper_webhook_cluster_unknown)
            unless on (resource_namespace, resource_name) zookeeper_webhook_cluster_works
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: >-
              The monitor cannot ask the members of {{ $cluster }}, and would miss a split brain.
            runbook_url: "{{ $docs }}/monitoring.md#how-the-members-are-asked"
    - name: zookeeper-monitor
      rules:
        - alert: ZookeeperWebhookNotCalled
          expr: >-
            max(zookeeper_webhook_called) == 0
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: >-
              The API server does not call the webhook, so ZookeeperClusters go unchecked or cannot be changed.
            runbook_url: "{{ $docs }}/procedures.md#make-the-api-server-reach-the-webhook"
        - alert: ZookeeperAuditFailing
          expr: >-
            absent(zookeeper_webhook_audit_success == 1)
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: >-
              The monitor is down or its audits fail, so the alerts on ensembles are not current. See its log.
            runbook_url: "{{ $docs }}/monitoring.md#the-monitor"
        - alert: ZookeeperAuditIncomplete
          expr: >-
            max(zookeeper_webhook_audit_omitted_clusters) > 0
            or (absent(zookeeper_webhook_called) and on () zookeeper_webhook_audit_success == 1)
          for: 1h
          labels:
            severity: info
          annotations:
            summary: >-
              The monitor cannot tell whether the webhook is called, or has too many clusters to export them all.
            runbook_url: "{{ $docs }}/monitoring.md#the-monitor"
{{- end }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Values.name }}-monitor
  namespace: {{ .Release.Namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ .Values.name }}-monitor
  endpoints:
    - port: metrics
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.name }}-dashboard
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labelsWith" (list . "-monitor" (merge (dict) .Values.monitoring.labels (dict "grafana_dashboard" "1"))) | nindent 4 }}
data:
  zookeeper-fleet.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
{{- end }}
