{{- /* What all entries share. It takes a dict of root, path and terminating. */ -}}
{{- define "zookeeper-webhook.entry" -}}
clientConfig:
  {{- with .root.Values.certificates.caBundle }}
  caBundle: {{ b64enc . }}
  {{- end }}
  service:
    name: {{ .root.Values.name }}
    namespace: {{ .root.Release.Namespace }}
    port: {{ .root.Values.port }}
    path: {{ .path }}
admissionReviewVersions: [v1]
sideEffects: None
matchPolicy: Equivalent
rules:
  - apiGroups: [zookeeper.pravega.io]
    apiVersions: [v1beta1]
    resources: [zookeeperclusters]
    operations: {{ if .terminating }}[UPDATE]{{ else }}[CREATE, UPDATE]{{ end }}
    scope: Namespaced
{{- with .root.Values.namespaceSelector }}
namespaceSelector:
  {{- toYaml . | nindent 2 }}
{{- end }}
# These keep deletions, finalizers, labels and annotations working while the webhook is down.
matchConditions:
  {{- if .terminating }}
  - name: being-deleted
    expression: has(oldObject.metadata.deletionTimestamp)
  # A write that leaves no finalizer deletes the object and stores nothing, unless the object has a grace period.
  - name: stays-stored
    expression: >-
      (has(object.metadata.finalizers) && size(object.metadata.finalizers) > 0) ||
      (has(oldObject.metadata.deletionGracePeriodSeconds) && oldObject.metadata.deletionGracePeriodSeconds != 0)
  {{- else }}
  # Only the stored object's timestamp can be trusted: a server-side apply can create an object with one.
  - name: not-being-deleted
    expression: oldObject == null || !has(oldObject.metadata.deletionTimestamp)
  {{- end }}
  - name: spec-changed
    expression: oldObject == null || has(object.spec) != has(oldObject.spec) || (has(object.spec) && object.spec != oldObject.spec)
  {{- with .root.Values.extraMatchConditions }}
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
    timeoutSeconds: {{ .Values.timeoutSeconds }}
    {{- include "zookeeper-webhook.entry" (dict "root" . "path" "/mutate" "terminating" false) | nindent 4 }}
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
    timeoutSeconds: {{ .Values.timeoutSeconds }}
    {{- include "zookeeper-webhook.entry" (dict "root" . "path" "/validate" "terminating" false) | nindent 4 }}
  # The operator still reads an object that is being deleted, so that must not take a value which it cannot decode.
  # Nothing else is refused here, and a failed call is ignored, so that no deletion waits for the webhook.
  - name: terminating.webhook.zookeeper.pravega.io
    failurePolicy: Ignore
    timeoutSeconds: {{ min 2 .Values.timeoutSeconds }}
    {{- include "zookeeper-webhook.entry" (dict "root" . "path" "/validate" "terminating" true) | nindent 4 }}
