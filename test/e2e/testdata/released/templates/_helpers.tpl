{{- /* "helm upgrade --reuse-values" brings the old chart's values alone, so a template must work without any key that came after 0.1.0. */ -}}

{{- define "zookeeper-webhook.selector" -}}
app.kubernetes.io/name: {{ .Values.name }}
{{- end }}

{{- /* It takes a list of the root and more labels. */ -}}
{{- define "zookeeper-webhook.labelsWith" -}}
{{- $root := first . }}
{{- $own := include "zookeeper-webhook.selector" $root | fromYaml }}
{{- mergeOverwrite (dict) ($root.Values.commonLabels | default dict) (last . | default dict) $own | toYaml }}
{{- end }}

{{- define "zookeeper-webhook.labels" -}}
{{ include "zookeeper-webhook.labelsWith" (list . dict) }}
{{- end }}

{{- define "zookeeper-webhook.image" -}}
{{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
{{- end }}

{{- /* It takes a list of the defaults and the user's fields. */ -}}
{{- define "zookeeper-webhook.overlay" -}}
{{- $given := last . | default dict }}
{{- $result := mergeOverwrite (first .) $given }}
{{- range $field, $value := $given }}
{{- if kindIs "invalid" $value }}
{{- $_ := unset $result $field }}
{{- end }}
{{- end }}
{{- toYaml $result }}
{{- end }}

{{- define "zookeeper-webhook.podSecurity" -}}
{{- $defaults := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- include "zookeeper-webhook.overlay" (list $defaults .Values.podSecurityContext) }}
{{- end }}

{{- define "zookeeper-webhook.containerSecurity" -}}
{{- $defaults := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) }}
{{- include "zookeeper-webhook.overlay" (list $defaults .Values.securityContext) }}
{{- end }}

{{- define "zookeeper-webhook.placement" -}}
{{- range $key, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{- define "zookeeper-webhook.spread" -}}
{{- $own := dict "labelSelector" (dict "matchLabels" (include "zookeeper-webhook.selector" . | fromYaml)) }}
{{- $acrossNodes := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" }}
{{- range .Values.topologySpreadConstraints | default (list $acrossNodes) }}
- {{ if .labelSelector }}{{ toJson . }}{{ else }}{{ merge (dict) . $own | toJson }}{{ end }}
{{- end }}
{{- end }}
