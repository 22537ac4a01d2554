{{- define "zookeeper-webhook.matching" -}}
admissionReviewVersions: [v1]
sideEffects: None
timeoutSeconds: {{ .Values.timeoutSeconds }}
matchPolicy: Equivalent
rules:
  - apiGroups: [zookeeper.pravega.io]
    apiVersions: [v1beta1]
    resources: [zookeeperclusters]
    operations: [CREATE, UPDATE]
    scope: Namespaced
{{- with .Values.namespaceSelector }}
namespaceSelector:
  {{- toYaml . | nindent 2 }}
{{- end }}
# These keep deletions, finalizers, labels and annotations working while the webhook is down.
matchConditions:
  - name: not-being-deleted
    expression: "!has(object.metadata.deletionTimestamp)"
  - name: spec-changed
    expression: oldObject == null || has(object.spec) != has(oldObject.spec) || (has(object.spec) && object.spec != oldObject.spec)
  {{- with .Values.extraMatchConditions }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ .Values.name }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
  {{- if eq .Values.certificates.source "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ .Values.name }}
  {{- end }}
webhooks:
  - name: default.webhook.zookeeper.pravega.io
    # The operator applies the same defaults if this fails.
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    clientConfig:
      {{- with .Values.certificates.caBundle }}
      caBundle: {{ b64enc . }}
      {{- end }}
      service:
        name: {{ .Values.name }}
        namespace: {{ .Release.Namespace }}
        port: {{ .Values.port }}
        path: /mutate
    {{- include "zookeeper-webhook.matching" . | nindent 4 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ .Values.name }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
  {{- if eq .Values.certificates.source "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ .Values.name }}
  {{- end }}
webhooks:
  - name: validate.webhook.zookeeper.pravega.io
    failurePolicy: {{ .Values.failurePolicy }}
    clientConfig:
      {{- with .Values.certificates.caBundle }}
      caBundle: {{ b64enc . }}
      {{- end }}
      service:
        name: {{ .Values.name }}
        namespace: {{ .Release.Namespace }}
        port: {{ .Values.port }}
        path: /validate
    {{- include "zookeeper-webhook.matching" . | nindent 4 }}
