{{- $validating := lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" .Values.name }}
{{- $default := dict "root" . "path" "/mutate" "name" "default.webhook.zookeeper.pravega.io" }}
{{- $validate := dict "root" . "path" "/validate" "name" "validate.webhook.zookeeper.pravega.io" }}
{{- $sideEffects := .Values.events | ternary "NoneOnDryRun" "None" }}
{{- $isNewDependency := and (not .Chart.IsRoot) (not $validating) (eq .Values.failurePolicy "Fail") -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "zookeeper-webhook.configurationMetadata" . | nindent 2 }}
webhooks:
  - {{ include "zookeeper-webhook.webhook" $default | indent 4 | trim }}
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
  - {{ include "zookeeper-webhook.webhook" $validate | indent 4 | trim }}
    failurePolicy: {{ .Values.failurePolicy }}
    sideEffects: {{ $sideEffects }}
    timeoutSeconds: {{ .Values.timeoutSeconds }}
    rules:
      {{- include "zookeeper-webhook.onClusters" "CREATE, UPDATE" | nindent 6 }}
    # These keep deletions, finalizers, labels and annotations working while the webhook is down.
    matchConditions:
      {{- include "zookeeper-webhook.staysStored" . | nindent 6 }}
      {{- include "zookeeper-webhook.specChanged" . | nindent 6 }}
      - name: not-by-a-controller
        expression: >-
          !(oldObject != null && (
          {{ include "zookeeper-webhook.byTheOperator" . | indent 10 | trim }}))
      # The next two webhooks take the updates of a cluster that is being deleted, and those that Helm could answer by deleting it.
      # Any tenant can send such an update, so it must still wait for an answer if it may hold a value that stops the operator for
      # everyone. Every such value is an integer beyond 32 bits, or a quantity that is very long or has an odd exponent.
      - name: must-wait
        expression: >-
          oldObject == null || !(has(oldObject.metadata.deletionTimestamp) ||
          {{ include "zookeeper-webhook.helmMayDelete" . | indent 10 | trim }}) ||
          {{- include "zookeeper-webhook.mayStopTheOperator" . | nindent 10 }}
      {{- if $isNewDependency }}
      - name: not-created-by-this-release
        expression: >-
          !({{ include "zookeeper-webhook.createdByThisRelease" . | indent 10 | trim }})
      {{- end }}
  # The operator still reads an object that is being deleted, so that must not take a value which it cannot decode.
  # Nothing else is refused here, and a failed call is ignored, so that no deletion waits for the webhook.
  - {{ include "zookeeper-webhook.webhook" (merge (dict "name" "terminating.webhook.zookeeper.pravega.io") $validate) | indent 4 | trim }}
    failurePolicy: Ignore
    sideEffects: {{ $sideEffects }}
    timeoutSeconds: {{ min 2 .Values.timeoutSeconds }}
    rules:
      {{- include "zookeeper-webhook.onClusters" "UPDATE" | nindent 6 }}
    matchConditions:
      - name: being-deleted
        expression: has(oldObject.metadata.deletionTimestamp)
      {{- include "zookeeper-webhook.staysStored" . | nindent 6 }}
      {{- include "zookeeper-webhook.specChanged" . | nindent 6 }}
  # A refused write stops the operator's whole reconcile, and may make Helm or Flux delete the cluster.
  # So these updates are checked like any other, but go on while no replica answers.
  - {{ include "zookeeper-webhook.webhook" (merge (dict "name" "controllers.webhook.zookeeper.pravega.io") $validate) | indent 4 | trim }}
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
          ({{ include "zookeeper-webhook.byTheOperator" . | indent 10 | trim }}) ||
          {{- include "zookeeper-webhook.helmMayDelete" . | nindent 10 }}
  # This only warns of the data that a deletion loses.
  - {{ include "zookeeper-webhook.webhook" (merge (dict "name" "delete.webhook.zookeeper.pravega.io") $validate) | indent 4 | trim }}
    rules:
      {{- include "zookeeper-webhook.onClusters" "DELETE" | nindent 6 }}
    {{- include "zookeeper-webhook.onDeletion" . | nindent 4 }}
  {{- if .Values.solrClouds.enabled }}
  {{- $solr := dict "root" . "path" "/validate-solrcloud" "name" "solrclouds.webhook.zookeeper.pravega.io" }}
  # A SolrCloud's labels reach the members, so more than its spec matters.
  - {{ include "zookeeper-webhook.webhook" $solr | indent 4 | trim }}
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: {{ .Values.timeoutSeconds }}
    rules:
      {{- include "zookeeper-webhook.onSolrClouds" "CREATE, UPDATE" | nindent 6 }}
    matchConditions:
      {{- include "zookeeper-webhook.notBeingDeleted" . | nindent 6 }}
  - {{ include "zookeeper-webhook.webhook" (merge (dict "name" "delete-solrclouds.webhook.zookeeper.pravega.io") $solr) | indent 4 | trim }}
    rules:
      {{- include "zookeeper-webhook.onSolrClouds" "DELETE" | nindent 6 }}
    {{- include "zookeeper-webhook.onDeletion" . | nindent 4 }}
  {{- end }}
  {{- if eq .Values.failurePolicy "Ignore" }}
  {{- $onlyProbes := dict "matchLabels" (dict "webhook.zookeeper.pravega.io/probe" "explain") }}
  # The API server hides the errors that it ignores. "webhook audit" and "helm test" learn them from a dry run with this label.
  - {{ include "zookeeper-webhook.webhook" (merge (dict "name" "probe.webhook.zookeeper.pravega.io" "objectSelector" $onlyProbes) $validate) | indent 4 | trim }}
    failurePolicy: Fail
    sideEffects: {{ $sideEffects }}
    timeoutSeconds: {{ .Values.timeoutSeconds }}
    rules:
      {{- include "zookeeper-webhook.onClusters" "CREATE" | nindent 6 }}
    matchConditions:
      - name: dry-run
        expression: request.dryRun
  {{- end }}
  {{- if $isNewDependency }}
  # Helm creates a parent chart's clusters before any pod can answer. They are checked if one does. The next upgrade removes this.
  - {{ include "zookeeper-webhook.webhook" (merge (dict "name" "first-install.webhook.zookeeper.pravega.io") $validate) | indent 4 | trim }}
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
