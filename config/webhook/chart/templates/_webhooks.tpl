{{- define "zookeeper-webhook.configurationMetadata" -}}
{{- /* AKS would otherwise rewrite each namespaceSelector, and the next server-side apply would conflict with it. */ -}}
{{- $annotations := mergeOverwrite (dict "admissions.enforcer/disabled" "true") .Values.webhookAnnotations }}
{{- if eq .Values.certificates.source "cert-manager" }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace .Values.name) }}
{{- end -}}
name: {{ .Values.name }}
labels:
  {{- include "zookeeper-webhook.labels" . | nindent 2 }}
annotations:
  {{- toYaml $annotations | nindent 2 }}
{{- end }}

{{- /* What all webhooks share. It takes a dict of root, name, path and, optionally, objectSelector. */ -}}
{{- define "zookeeper-webhook.webhook" -}}
name: {{ .name }}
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
matchPolicy: Equivalent
namespaceSelector:
  {{- .root.Values.namespaceSelector | default dict | toYaml | nindent 2 }}
objectSelector:
  {{- .objectSelector | default .root.Values.objectSelector | default dict | toYaml | nindent 2 }}
{{- end }}

{{- /* It takes the operations. */ -}}
{{- define "zookeeper-webhook.onClusters" -}}
- apiGroups: [zookeeper.pravega.io]
  apiVersions: [v1beta1]
  resources: [zookeeperclusters]
  operations: [{{ . }}]
  scope: Namespaced
{{- end }}

{{- /* It takes the operations. */ -}}
{{- define "zookeeper-webhook.onSolrClouds" -}}
- apiGroups: [solr.apache.org]
  apiVersions: [v1beta1]
  resources: [solrclouds]
  operations: [{{ . }}]
  scope: Namespaced
{{- end }}

{{- define "zookeeper-webhook.notBeingDeleted" -}}
# Only the stored object's timestamp can be trusted: a server-side apply can create an object with one.
- name: not-being-deleted
  expression: oldObject == null || !has(oldObject.metadata.deletionTimestamp)
{{- end }}

{{- /* What follows the rules of a webhook that warns of a deletion. Nobody reads the warnings that Kubernetes' own controllers get. */ -}}
{{- define "zookeeper-webhook.onDeletion" -}}
failurePolicy: Ignore
sideEffects: None
timeoutSeconds: {{ min 2 .Values.timeoutSeconds }}
matchConditions:
  {{- include "zookeeper-webhook.notBeingDeleted" . | nindent 2 }}
  - name: not-by-kubernetes
    expression: >-
      !(request.userInfo.username in ['system:kube-controller-manager',
      'system:serviceaccount:kube-system:generic-garbage-collector', 'system:serviceaccount:kube-system:namespace-controller'])
{{- end }}

{{- define "zookeeper-webhook.specChanged" -}}
- name: spec-changed
  expression: oldObject == null || has(object.spec) != has(oldObject.spec) || (has(object.spec) && object.spec != oldObject.spec)
{{- with .Values.extraMatchConditions }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- /* Anyone can copy Helm's annotations, so the writer must also have a right that installing this chart takes. */ -}}
{{- define "zookeeper-webhook.createdByThisRelease" -}}
oldObject == null && has(object.metadata.annotations) &&
object.metadata.annotations[?'meta.helm.sh/release-name'].orValue('') == '{{ .Release.Name }}' &&
object.metadata.annotations[?'meta.helm.sh/release-namespace'].orValue('') == '{{ .Release.Namespace }}' &&
authorizer.group('admissionregistration.k8s.io').resource('validatingwebhookconfigurations').check('create').allowed()
{{- end }}

{{- define "zookeeper-webhook.staysStored" -}}
# A write that leaves a terminating object no finalizer deletes it and stores nothing, unless it has a grace period.
- name: stays-stored
  expression: >-
    oldObject == null || !has(oldObject.metadata.deletionTimestamp) ||
    (has(object.metadata.finalizers) && size(object.metadata.finalizers) > 0) ||
    (has(oldObject.metadata.deletionGracePeriodSeconds) && oldObject.metadata.deletionGracePeriodSeconds != 0)
{{- end }}

{{- /* A tenant can make an account of this name, but cannot give it the right to update clusters in every namespace. */ -}}
{{- define "zookeeper-webhook.byTheOperator" -}}
request.userInfo.username.matches('^system:serviceaccount:[^:]+:zookeeper-operator$') &&
authorizer.group('zookeeper.pravega.io').resource('zookeeperclusters').check('update').allowed()
{{- range .Values.operatorServiceAccounts }} ||
request.userInfo.username == 'system:serviceaccount:{{ replace "/" ":" . }}'
{{- end }}
{{- end }}

{{- /* This matches Flux, whichever account it writes as, and a Helm operation that may be adopting the cluster. */ -}}
{{- define "zookeeper-webhook.helmMayDelete" -}}
[request.?options.?fieldManager.orValue('')].exists(manager, manager == 'helm-controller' ||
!manager.matches('^(kubectl|kustomize-controller|argocd|$)') &&
['meta.helm.sh/release-name', 'meta.helm.sh/release-namespace'].exists(key,
object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key] ||
manager.contains('helm') && object.metadata.?annotations[?key].hasValue() &&
!oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.manager == manager &&
entry.?fieldsV1[?'f:metadata'][?'f:annotations'][?('f:' + key)].hasValue())))
{{- end }}

{{- /* This matches an integer of 2,000,000,000 or more, an odd quantity such as 1e1.5, and a spec of over 200 KB. */ -}}
{{- define "zookeeper-webhook.mayStopTheOperator" -}}
has(object.spec) && ['%s'.format([object.spec])].exists(text, size(text) > 200000 || text.matches(
r'[:\[ ]-?([2-9][0-9]{9}|[0-9]{11,})[,.}\]]|"[-+]?[0-9.]+[eE][-+]?([0-9]*[.]|[0-9]{4})[0-9]*"|[0-9]{100}'))
{{- end }}
