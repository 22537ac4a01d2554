{{- define "zookeeper-webhook.eventRules" -}}
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
# The mutating phase of a create sees no UID yet, and "kubectl describe" finds Events by it.
- apiGroups: [zookeeper.pravega.io]
  resources: [zookeeperclusters]
  verbs: [get]
{{- end }}

{{- if .Values.events }}
{{- include "zookeeper-webhook.role" (dict "root" . "name" "events" "rules" (include "zookeeper-webhook.eventRules" .)) }}
{{- end }}
