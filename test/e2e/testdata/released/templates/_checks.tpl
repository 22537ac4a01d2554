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
