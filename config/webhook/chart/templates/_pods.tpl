{{- /* The templates write out every field that the API server would default, so that GitOps tools see no drift. */ -}}

{{- /* A pod template's metadata. It takes a list of the root and a suffix for the name label, which keeps the pod out of the webhook's Service. */ -}}
{{- define "zookeeper-webhook.podMetadata" -}}
{{- $root := first . }}
{{- /* Istio's sidecar would refuse the API server's calls, and keep a Job from ending. */ -}}
{{- $labels := mergeOverwrite (dict "sidecar.istio.io/inject" "false") $root.Values.podLabels -}}
labels:
  {{- include "zookeeper-webhook.labelsWith" (list $root (last .) $labels) | nindent 2 }}
{{- with $root.Values.podAnnotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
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

{{- define "zookeeper-webhook.podSpec" -}}
{{- $security := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") -}}
schedulerName: default-scheduler
terminationGracePeriodSeconds: 30
nodeSelector:
  {{- mergeOverwrite (dict "kubernetes.io/os" "linux") .Values.nodeSelector | toYaml | nindent 2 }}
{{- range $key, $value := pick .Values "imagePullSecrets" "priorityClassName" "tolerations" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
securityContext:
  {{- include "zookeeper-webhook.overlay" (list $security .Values.podSecurityContext) | nindent 2 }}
{{- end }}

{{- /* For the pods that only call the API server. An anti-affinity that spreads the webhook's replicas could leave them no node. */ -}}
{{- define "zookeeper-webhook.clientPodSpec" -}}
dnsPolicy: ClusterFirst
{{- with pick .Values.affinity "nodeAffinity" }}
affinity: {{ toJson . }}
{{- end }}
{{ include "zookeeper-webhook.podSpec" . }}
{{- end }}

{{- define "zookeeper-webhook.container" -}}
{{- $security := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) }}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) -}}
image: {{ list $image .Values.image.digest | compact | join "@" | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePath: /dev/termination-log
terminationMessagePolicy: FallbackToLogsOnError
env:
  - name: POD_NAMESPACE
    valueFrom:
      fieldRef:
        apiVersion: v1
        fieldPath: metadata.namespace
  {{- with .Values.extraEnv }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
securityContext:
  {{- include "zookeeper-webhook.overlay" (list $security .Values.securityContext) | nindent 2 }}
{{- end }}

{{- /* It takes the name of a port. */ -}}
{{- define "zookeeper-webhook.livenessProbe" -}}
livenessProbe:
  httpGet:
    path: /healthz
    port: {{ . }}
    scheme: HTTP
  periodSeconds: 10
  timeoutSeconds: 5
  successThreshold: 1
  failureThreshold: 6
{{- end }}

{{- define "zookeeper-webhook.spread" -}}
{{- $own := dict "labelSelector" (dict "matchLabels" (include "zookeeper-webhook.selector" . | fromYaml)) }}
{{- $acrossNodes := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" }}
{{- range .Values.topologySpreadConstraints | default (list $acrossNodes) }}
- {{ if .labelSelector }}{{ toJson . }}{{ else }}{{ merge (dict) . $own | toJson }}{{ end }}
{{- end }}
{{- end }}

{{- /* The arguments that decide verdicts, which the webhook and the monitor share. */ -}}
{{- define "zookeeper-webhook.verdictArgs" -}}
{{- range $part, $value := .Values.defaultImage }}
{{- if kindIs "string" $value }}
- {{ printf "--default-image-%s=%s" $part $value | quote }}
{{- end }}
{{- end }}
{{- range $own, $known := .Values.imageBases }}
- {{ printf "--image-base=%s=%s" $own $known | quote }}
{{- end }}
{{- range $id, $severity := .Values.rules }}
- {{ printf "--rule=%s=%s" $id ($severity | default "off") | quote }}
{{- end }}
{{- with .Values.kubernetesVersion }}
- {{ printf "--kubernetes-version=%s" . | quote }}
{{- end }}
{{- with .Values.docsURL }}
- {{ printf "--docs-url=%s" . | quote }}
{{- end }}
{{- end }}

{{- /* The spec of a hook's pod. It takes a dict of root, account and args. */ -}}
{{- define "zookeeper-webhook.hookPodSpec" -}}
serviceAccountName: {{ quote .account }}
restartPolicy: Never
{{ include "zookeeper-webhook.clientPodSpec" .root }}
containers:
  - name: check
    {{- include "zookeeper-webhook.container" .root | nindent 4 }}
    args:
      {{- toYaml .args | nindent 6 }}
    resources:
      {{- toYaml .root.Values.resources | nindent 6 }}
{{- end }}
