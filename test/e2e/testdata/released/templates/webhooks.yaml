{{- $mutating := lookup "admissionregistration.k8s.io/v1" "MutatingWebhookConfiguration" "" .Values.name }}
{{- $validating := lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" .Values.name }}
{{- $default := dict "root" . "live" $mutating "path" "/mutate" "name" "default.webhook.zookeeper.pravega.io" }}
{{- $validate := dict "root" . "live" $validating "path" "/validate" "name" "validate.webhook.zookeeper.pravega.io" }}
{{- $sideEffects := .Values.events | default false | ternary "NoneOnDryRun" "None" }}
{{- $isNewDependency := and (not .Chart.IsRoot) (not $validating) (eq .Values.failurePolicy "Fail") -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "zookeeper-webhook.configurationMetadata" . | nindent 2 }}
webhooks:
  - {{ include "zookeeper-webhook.entry" $default | indent 4 | trim }}
    # The operator applies the same defaults if this fails.
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    sideEffects: {{ $sideEffects }}
    timeoutSeconds: {{ .Values.timeoutSeconds }}
    rules:
      {{- include "zookeeper-webhook.onClusters" "CREATE, UPDATE" | nindent 6 }}
    matchConditions:
      {{- include "zookeeper-webhook.notBeingDeleted" . | nindent 6 }}
      {{- include "zookeeper-webhook.specChanged" . | nindent 6 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "zookeeper-webhook.configurationMetadata" . | nindent 2 }}
webhooks:
  - {{ include "zookeeper-webhook.entry" $validate | indent 4 | trim }}
    failurePolicy: {{ .Values.failurePolicy }}
    sideEffects: {{ $sideEffects }}
    timeoutSeconds: {{ .Values.timeoutSeconds }}
    rules:
      {{- include "zookeeper-webhook.onClusters" "CREATE, UPDATE" | nindent 6 }}
    # These keep deletions, finalizers, labels and annotations working while the webhook is down.
    matchConditions:
      {{- include "zookeeper-webhook.notBeingDeleted" . | nindent 6 }}
      {{- include "zookeeper-webhook.specChanged" . | nindent 6 }}
      - name: not-by-a-controller
        expression: >-
          !({{ include "zookeeper-webhook.byAController" . | indent 10 | trim }})
      {{- if $isNewDependency }}
      - name: not-created-by-this-release
        expression: >-
          !({{ include "zookeeper-webhook.createdByThisRelease" . | indent 10 | trim }})
      {{- end }}
  # The operator still reads an object that is being deleted, so that must not take a value which it cannot decode.
  # Nothing else is refused here, and a failed call is ignored, so that no deletion waits for the webhook.
  - {{ include "zookeeper-webhook.entry" (merge (dict "name" "terminating.webhook.zookeeper.pravega.io") $validate) | indent 4 | trim }}
    failurePolicy: Ignore
    sideEffects: {{ $sideEffects }}
    timeoutSeconds: {{ min 2 .Values.timeoutSeconds }}
    rules:
      {{- include "zookeeper-webhook.onClusters" "UPDATE" | nindent 6 }}
    matchConditions:
      - name: being-deleted
        expression: has(oldObject.metadata.deletionTimestamp)
      # A write that leaves no finalizer deletes the object and stores nothing, unless the object has a grace period.
      - name: stays-stored
        expression: >-
          (has(object.metadata.finalizers) && size(object.metadata.finalizers) > 0) ||
          (has(oldObject.metadata.deletionGracePeriodSeconds) && oldObject.metadata.deletionGracePeriodSeconds != 0)
      {{- include "zookeeper-webhook.specChanged" . | nindent 6 }}
  # The controllers' own updates are judged like any other, but go on while no replica answers.
  - {{ include "zookeeper-webhook.entry" (merge (dict "name" "controllers.webhook.zookeeper.pravega.io") $validate) | indent 4 | trim }}
    failurePolicy: Ignore
    sideEffects: {{ $sideEffects }}
    timeoutSeconds: {{ .Values.timeoutSeconds }}
    rules:
      {{- include "zookeeper-webhook.onClusters" "UPDATE" | nindent 6 }}
    matchConditions:
      {{- include "zookeeper-webhook.notBeingDeleted" . | nindent 6 }}
      {{- include "zookeeper-webhook.specChanged" . | nindent 6 }}
      - name: by-a-controller
        expression: >-
          {{- include "zookeeper-webhook.byAController" . | nindent 10 }}
  # This only warns of the data that a deletion loses.
  - {{ include "zookeeper-webhook.entry" (merge (dict "name" "delete.webhook.zookeeper.pravega.io") $validate) | indent 4 | trim }}
    rules:
      {{- include "zookeeper-webhook.onClusters" "DELETE" | nindent 6 }}
    {{- include "zookeeper-webhook.onDeletion" . | nindent 4 }}
  {{- if (.Values.solrClouds).enabled }}
  {{- $solr := dict "root" . "live" $validating "path" "/validate-solrcloud" "name" "solrclouds.webhook.zookeeper.pravega.io" }}
  # A SolrCloud's labels reach the members, so more than its spec matters.
  - {{ include "zookeeper-webhook.entry" $solr | indent 4 | trim }}
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: {{ .Values.timeoutSeconds }}
    rules:
      {{- include "zookeeper-webhook.onSolrClouds" "CREATE, UPDATE" | nindent 6 }}
    matchConditions:
      {{- include "zookeeper-webhook.notBeingDeleted" . | nindent 6 }}
  - {{ include "zookeeper-webhook.entry" (merge (dict "name" "delete-solrclouds.webhook.zookeeper.pravega.io") $solr) | indent 4 | trim }}
    rules:
      {{- include "zookeeper-webhook.onSolrClouds" "DELETE" | nindent 6 }}
    {{- include "zookeeper-webhook.onDeletion" . | nindent 4 }}
  {{- end }}
  {{- if $isNewDependency }}
  # Helm creates a parent chart's clusters before any pod can answer. They are judged if one does. The next upgrade removes this.
  - {{ include "zookeeper-webhook.entry" (merge (dict "name" "first-install.webhook.zookeeper.pravega.io") $validate) | indent 4 | trim }}
    failurePolicy: Ignore
    sideEffects: {{ $sideEffects }}
    timeoutSeconds: {{ .Values.timeoutSeconds }}
    rules:
      {{- include "zookeeper-webhook.onClusters" "CREATE" | nindent 6 }}
    matchConditions:
      - name: created-by-this-release
        expression: >-
          {{- include "zookeeper-webhook.createdByThisRelease" . | nindent 10 }}
      {{- include "zookeeper-webhook.specChanged" . | nindent 6 }}
  {{- end }}
