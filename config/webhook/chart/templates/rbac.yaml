{{- /* It takes the verbs. */ -}}
{{- define "zookeeper-webhook.crdRules" -}}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [zookeeperclusters.zookeeper.pravega.io]
  verbs: [{{ . }}]
{{- end }}

{{- define "zookeeper-webhook.secretRules" -}}
# The Secret is created by server-side apply, so even "create" is limited to its name.
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ .Values.name }}-ca]
  verbs: [get, list, watch, create, update, patch]
{{- end }}

{{- define "zookeeper-webhook.injectionRules" -}}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [{{ .Values.name }}]
  verbs: [get, list, watch, patch]
{{- end }}

{{- if ne (toString .Values.serviceAccount.create) "false" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "zookeeper-webhook.serviceAccountName" . | quote }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- /* The CRD shows whether the operator is a fork, which has another default image. */ -}}
{{- include "zookeeper-webhook.role" (dict "root" . "name" "crd" "rules" (include "zookeeper-webhook.crdRules" "get, list, watch")) }}

{{- if eq .Values.certificates.source "self-managed" }}
{{- $secret := include "zookeeper-webhook.secretRules" . }}
{{- include "zookeeper-webhook.role" (dict "root" . "name" "ca" "namespace" .Release.Namespace "rules" $secret) }}
{{- include "zookeeper-webhook.role" (dict "root" . "name" "ca" "rules" (include "zookeeper-webhook.injectionRules" .)) }}
{{- end }}

{{- if .Values.conversion.enabled }}
{{- $rules := include "zookeeper-webhook.crdRules" "get, list, watch, update, patch" }}
{{- include "zookeeper-webhook.role" (dict "root" . "name" "conversion" "rules" $rules) }}
{{- end }}
