{{- define "zookeeper-webhook.clusterWideMonitorRules" -}}
{{ include "zookeeper-webhook.probeRules" . }}
{{ include "zookeeper-webhook.crdRules" "get" }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: [""]
  resources: [nodes, persistentvolumes]
  verbs: [list]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [list]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [list]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  verbs: [list]
{{- end }}

{{- define "zookeeper-webhook.namespacedMonitorRules" -}}
- apiGroups: [""]
  resources: [pods, services, configmaps, serviceaccounts, persistentvolumeclaims, resourcequotas, limitranges]
  verbs: [list]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [list]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [list]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list]
{{- end }}

{{- define "zookeeper-webhook.portForwardRules" -}}
# A port-forward over WebSocket is a GET, and one over SPDY is a POST.
- apiGroups: [""]
  resources: [pods/portforward]
  verbs: [get, create]
{{- end }}

{{- /* The namespaces that the monitor reads, with commas between them. It is empty for all. */ -}}
{{- define "zookeeper-webhook.monitoredNamespaces" -}}
{{- with .Values.clusterChecksIn }}{{ concat . $.Values.monitor.askMembersIn | uniq | join "," }}{{ end }}
{{- end }}

{{- if (.Values.monitor).enabled }}
{{- include "zookeeper-webhook.checks" . }}
{{- $account := include "zookeeper-webhook.monitorAccountName" . }}
{{- $role := dict "root" . "component" "-monitor" "account" $account }}
{{- if .Values.monitor.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote $account }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labelsWith" (list . "-monitor" dict) | nindent 4 }}
  {{- with .Values.monitor.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- $rules := include "zookeeper-webhook.clusterWideMonitorRules" . }}
{{- $namespaced := include "zookeeper-webhook.namespacedMonitorRules" . }}
{{- range include "zookeeper-webhook.monitoredNamespaces" . | splitList "," | compact }}
{{- include "zookeeper-webhook.role" (merge (dict "name" "monitor" "namespace" . "rules" $namespaced) $role) }}
{{- else }}
{{- $rules = print $rules "\n" $namespaced }}
{{- end }}
{{- include "zookeeper-webhook.role" (merge (dict "name" "monitor" "rules" $rules) $role) }}

{{- range .Values.monitor.askMembersIn }}
{{- $forward := include "zookeeper-webhook.portForwardRules" $ }}
{{- include "zookeeper-webhook.role" (merge (dict "name" "monitor-members" "namespace" . "rules" $forward) $role) }}
{{- end }}
---
# The monitor may create clusters only for its dry run. A real cluster's pods could mount any Secret of their namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Values.name }}-monitor
  labels:
    {{- include "zookeeper-webhook.labelsWith" (list . "-monitor" (dict "webhook.zookeeper.pravega.io/probe" "policy")) | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [zookeeper.pravega.io]
        apiVersions: ["*"]
        resources: [zookeeperclusters]
        operations: [CREATE]
        scope: "*"
  validations:
    - expression: >-
        request.dryRun ||
        request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:{{ $account }}'
      reason: Forbidden
      message: the monitor may create a ZookeeperCluster only as a dry run
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Values.name }}-monitor
  labels:
    {{- include "zookeeper-webhook.labelsWith" (list . "-monitor" dict) | nindent 4 }}
spec:
  policyName: {{ .Values.name }}-monitor
  validationActions: [Deny]
{{- end }}
