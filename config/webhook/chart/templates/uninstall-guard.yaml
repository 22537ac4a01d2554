{{- if and .Values.conversion.enabled .Values.conversion.guardUninstall }}
# Helm's error has only a failed Job's name, so the name is the message. The pod's log has the commands.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Values.name | trunc 24 | trimSuffix "-" }}-retire-v2alpha1-first-or-helm-rollback
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  completions: 1
  parallelism: 1
  completionMode: NonIndexed
  manualSelector: false
  podReplacementPolicy: TerminatingOrFailed
  suspend: false
  template:
    metadata:
      {{- include "zookeeper-webhook.podMetadata" (list . "-guard") | nindent 6 }}
    spec:
      {{- $args := list "uninstall-check" (print "--namespace=" .Release.Namespace) (print "--service=" .Values.name) }}
      {{- $args = concat $args (list (print "--helm-release=" .Release.Name) (print "--helm-revision=" .Release.Revision)) }}
      {{- $account := include "zookeeper-webhook.serviceAccountName" . }}
      {{- include "zookeeper-webhook.hookPodSpec" (dict "root" . "account" $account "args" $args) | nindent 6 }}
{{- end }}
