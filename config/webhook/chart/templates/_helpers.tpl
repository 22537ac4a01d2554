{{- /* "helm upgrade --reuse-values" passes only the old chart's values, so the templates must work without the keys that this release adds. */ -}}

{{- define "zookeeper-webhook.selector" -}}
app.kubernetes.io/name: {{ .Values.name }}
{{- end }}

{{- /* It takes a list of the root, a suffix for the name, and more labels. */ -}}
{{- define "zookeeper-webhook.labelsWith" -}}
{{- $root := first . }}
{{- $own := dict "app.kubernetes.io/name" (print $root.Values.name (index . 1)) }}
{{- mergeOverwrite (dict) $root.Values.commonLabels (last .) $own | toYaml }}
{{- end }}

{{- define "zookeeper-webhook.labels" -}}
{{ include "zookeeper-webhook.labelsWith" (list . "" dict) }}
{{- end }}

{{- define "zookeeper-webhook.serviceAccountName" -}}
{{ .Values.serviceAccount.name | default .Values.name }}
{{- end }}

{{- define "zookeeper-webhook.monitorAccountName" -}}
{{ (.Values.monitor.serviceAccount).name | default (print .Values.name "-monitor") }}
{{- end }}

{{- /*
A role and its binding. It takes a dict of root, name (the suffix of both), account and rules. With a namespace it makes a Role, and
otherwise a ClusterRole. component (the suffix of the name label) and annotations are optional.
*/ -}}
{{- define "zookeeper-webhook.role" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- include "zookeeper-webhook.roleMetadata" . | nindent 2 }}
rules:
  {{- .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- include "zookeeper-webhook.roleMetadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .root.Values.name }}-{{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .account | default (include "zookeeper-webhook.serviceAccountName" .root) | quote }}
    namespace: {{ .root.Release.Namespace }}
{{- end }}

{{- define "zookeeper-webhook.roleMetadata" -}}
name: {{ .root.Values.name }}-{{ .name }}
{{- with .namespace }}
namespace: {{ quote . }}
{{- end }}
labels:
  {{- include "zookeeper-webhook.labelsWith" (list .root (.component | default "") dict) | nindent 2 }}
{{- with .annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
