{{- define "zookeeper-webhook.configurationMetadata" -}}
{{- /* AKS would otherwise rewrite each namespaceSelector, and the next server-side apply would conflict with it. */ -}}
{{- $annotations := mergeOverwrite (dict "admissions.enforcer/disabled" "true") (.Values.webhookAnnotations | default dict) }}
{{- if eq .Values.certificates.source "cert-manager" }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace .Values.name) }}
{{- end -}}
name: {{ .Values.name }}
labels:
  {{- include "zookeeper-webhook.labels" . | nindent 2 }}
annotations:
  {{- toYaml $annotations | nindent 2 }}
{{- end }}

{{- /*
Where AKS has already rewritten the selector it owns it, and any other value conflicts. So its version stays for as long as
it is ours apart from AKS's two keys. It takes an entry's dict.
*/ -}}
{{- define "zookeeper-webhook.namespaceSelector" -}}
{{- $selector := .root.Values.namespaceSelector | default dict }}
{{- $ours := $selector }}
{{- $name := .name }}
{{- $isEnforced := false }}
{{- range dig "metadata" "managedFields" list .live }}
{{- $isEnforced = or $isEnforced (eq .manager "admissionsenforcer") }}
{{- end }}
{{- range .live.webhooks }}
{{- if and $isEnforced (eq .name $name) }}
{{- $expressions := list }}
{{- range .namespaceSelector.matchExpressions }}
{{- if or (has . ($ours.matchExpressions | default list)) (not (has .key (list "control-plane" "kubernetes.azure.com/managedby"))) }}
{{- $expressions = append $expressions . }}
{{- end }}
{{- end }}
{{- $sameLabels := deepEqual (.namespaceSelector.matchLabels | default dict) ($ours.matchLabels | default dict) }}
{{- if and $sameLabels (deepEqual $expressions ($ours.matchExpressions | default list)) }}
{{- $selector = .namespaceSelector }}
{{- end }}
{{- end }}
{{- end }}
{{- with $selector -}}
namespaceSelector:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- /* What all entries share. It takes a dict of root, live (the installed configuration), name and path. */ -}}
{{- define "zookeeper-webhook.entry" -}}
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
{{ include "zookeeper-webhook.namespaceSelector" . }}
{{- with .root.Values.objectSelector }}
objectSelector:
  {{- toYaml . | nindent 2 }}
{{- end }}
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

{{- /* What follows the rules of an entry that warns of a deletion. Nobody reads the warnings that Kubernetes' own controllers get. */ -}}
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

{{- /*
A refused write stops the operator's whole reconcile, and may make Flux uninstall a release, and so delete its disks.
A tenant can make an account of either name, but cannot give it the right to update clusters in every namespace.
*/ -}}
{{- define "zookeeper-webhook.byAController" -}}
oldObject != null && (
(request.userInfo.username.matches('^system:serviceaccount:[^:]+:zookeeper-operator$') ||
request.userInfo.username.matches('^system:serviceaccount:[^:]+:helm-controller$') &&
oldObject.?spec.?persistence.?reclaimPolicy.orValue('Delete') == 'Delete') &&
authorizer.group('zookeeper.pravega.io').resource('zookeeperclusters').check('update').allowed()
{{- range .Values.operatorServiceAccounts }} ||
request.userInfo.username == 'system:serviceaccount:{{ replace "/" ":" . }}'
{{- end }})
{{- end }}
