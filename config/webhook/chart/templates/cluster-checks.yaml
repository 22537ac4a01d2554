{{- define "zookeeper-webhook.clusterWideCheckRules" -}}
# The webhook keeps a trimmed copy of these.
- apiGroups: [""]
  resources: [nodes, persistentvolumes]
  verbs: [list, watch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [list, watch]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [list, watch]
# A Namespace's annotations set severities.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
# A HelmRelease says whether Flux would answer a denial by uninstalling the cluster. It is often in another namespace.
- apiGroups: [helm.toolkit.fluxcd.io]
  resources: [helmreleases]
  verbs: [get]
{{- end }}

{{- define "zookeeper-webhook.namespacedCheckRules" -}}
# The webhook reads these when a spec changes.
- apiGroups: [""]
  resources: [pods, persistentvolumeclaims, resourcequotas, limitranges]
  verbs: [list]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [list]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list]
- apiGroups: [""]
  resources: [services, configmaps, serviceaccounts, persistentvolumeclaims]
  verbs: [get]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [get]
{{- end }}

{{- if .Values.clusterChecks }}
{{- $rules := include "zookeeper-webhook.clusterWideCheckRules" . }}
{{- $namespaced := include "zookeeper-webhook.namespacedCheckRules" . }}
{{- range .Values.clusterChecksIn }}
{{- include "zookeeper-webhook.role" (dict "root" $ "name" "cluster-checks" "namespace" . "rules" $namespaced) }}
{{- else }}
{{- $rules = print $rules "\n" $namespaced }}
{{- end }}
{{- include "zookeeper-webhook.role" (dict "root" . "name" "cluster-checks" "rules" $rules) }}
{{- end }}
