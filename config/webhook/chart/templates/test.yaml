{{- /* What it takes to send a dry run, and to find the likely cause if it does not reach the webhook. RBAC has no verb for a dry run. */ -}}
{{- define "zookeeper-webhook.probeRules" -}}
- apiGroups: [zookeeper.pravega.io]
  resources: [zookeeperclusters]
  verbs: [list, create]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [list]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list]
{{- end }}

{{- /*
The account and its rights exist only while "helm test" runs. They have the pod's name, because Helm 3's --logs asks for a pod
of each hook's name.
*/ -}}
{{- $account := print .Values.name "-test" }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-weight" "-1" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
{{- $rules := include "zookeeper-webhook.probeRules" . }}
{{- include "zookeeper-webhook.role" (dict "root" . "name" "test" "account" $account "annotations" $hook "rules" $rules) }}
---
{{- $metadata := include "zookeeper-webhook.podMetadata" (list . "-test") | fromYaml }}
{{- $hook = dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" "helm.sh/hook-output-log-policy" "hook-failed" }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ $account }}
  namespace: {{ .Release.Namespace }}
  {{- merge (dict "annotations" $hook) $metadata | toYaml | nindent 2 }}
spec:
  {{- $args := list "install-check" "--wait=30s" }}
  {{- include "zookeeper-webhook.hookPodSpec" (dict "root" . "account" $account "args" $args) | nindent 2 }}
