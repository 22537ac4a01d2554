{{- /* What the schema cannot refuse, or not in plain words. */ -}}
{{- define "zookeeper-webhook.checks" -}}
{{- if ne (list (int .Values.port) (int .Values.healthPort) (int .Values.metricsPort) | uniq | len) 3 }}
{{- fail "port, healthPort and metricsPort must differ" }}
{{- end }}

{{- with .Values.certificates }}
{{- if and (ne .source "files") (or .secretName .caBundle) }}
{{- fail "certificates.secretName and certificates.caBundle need certificates.source=files" }}
{{- end }}
{{- if and (ne .source "cert-manager") .issuerRef }}
{{- fail "certificates.issuerRef needs certificates.source=cert-manager" }}
{{- end }}
{{- end }}

{{- if and .Values.clusterChecksIn (not .Values.clusterChecks) }}
{{- fail "clusterChecksIn needs clusterChecks=true" }}
{{- end }}
{{- if and (eq (toString .Values.serviceAccount.create) "false") (not .Values.serviceAccount.name) }}
{{- fail "serviceAccount.create=false needs serviceAccount.name" }}
{{- end }}
{{- if (.Values.monitor).enabled }}
{{- if not .Values.monitor.interval }}
{{- fail "the monitor's default values are missing: upgrade with --reset-then-reuse-values" }}
{{- end }}
{{- if not (or .Values.monitor.serviceAccount.create .Values.monitor.serviceAccount.name) }}
{{- fail "monitor.serviceAccount.create=false needs monitor.serviceAccount.name" }}
{{- end }}
{{- if eq (include "zookeeper-webhook.monitorAccountName" .) (include "zookeeper-webhook.serviceAccountName" .) }}
{{- fail "the monitor needs a ServiceAccount of its own, or the webhook would get its rights" }}
{{- end }}
{{- else if .Values.monitoring.dashboard }}
{{- fail "monitoring.dashboard needs monitor.enabled=true" }}
{{- end }}

{{- $known := regexFindAll "\\S+" (.Files.Get "rule-ids.txt") -1 }}
{{- range $id, $_ := .Values.rules }}
{{- if not (has $id $known) }}
{{- $similar := list }}
{{- range $candidate := $known }}
{{- range regexFindAll "[a-z0-9]{3,}" (kebabcase $id) -1 }}
{{- if has . (splitList "-" $candidate) }}
{{- $similar = append $similar $candidate }}
{{- end }}
{{- end }}
{{- end }}
{{- $hint := empty $similar | ternary "" (printf " (similar: %s)" (uniq $similar | join ", ")) }}
{{- fail (printf "rules: the webhook applies no rule %q%s. The chart's rule-ids.txt lists those that it does." $id $hint) }}
{{- end }}
{{- end }}
{{- end }}
