{{- if .Values.deletionProtection }}
{{- range .Files.Get "protection.yaml" | replace "zookeeper-webhook" .Values.name | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- $_ := set $object.metadata "labels" (include "zookeeper-webhook.labels" $ | fromYaml) }}
{{- if not $.Chart.IsRoot }}
{{- /* Uninstalling a parent chart would otherwise remove the protection just before that chart's clusters. */ -}}
{{- $_ := set $object.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
